"""A run in a lane is the very run that would be played alone."""

import math
import os
import subprocess
import sys

import joblib
import networkx as nx
import numpy as np
import pytest
from bandit_lib._run.lanes import kl, ranking

import bandit_lib as bl
from bandit_engine.running import batches
from bandit_lib import blocking, combinatorial, recharging
from bandit_lib import side_observations as side
from bandit_lib.stochastic import (
    IMED,
    KLUCB,
    MOSS,
    UCB1,
    UCBV,
    Bernoulli,
    Empirical,
    Exp3,
    Gaussian,
    Greedy,
    IndexPolicy,
    Table,
    Thompson,
)
from tests.cases import THREE_ARMS, OwnKL, OwnUCB, bare

RUNS = 70  # A full set of lanes, and one that is mostly idle.
PROBLEMS = {
    "one arm": Bernoulli([0.5]),
    "close": Bernoulli([0.5, 0.5, 0.49]),
    "sure": Bernoulli([1, 0, 1, 0, 1]),
    "a full block": Bernoulli(np.linspace(0.1, 0.9, 64)),
    "three blocks": Bernoulli(np.linspace(0.9, 0.1, 131)),
    "drawn": lambda rng: Bernoulli(rng.random(7)),
    "drawn in two sizes": lambda rng: Bernoulli(rng.random(rng.integers(2, 4))),
}


class Timeless(IndexPolicy):
    any_rewards = True

    def index(self, average, pulls, log_n):
        return average + 1 / pulls


class Formula(IndexPolicy):
    any_rewards = True

    def start(self, problem):
        super().start(problem)
        self.width = 1 / problem.arms

    def bonus(self, pulls, log_n):
        return math.sqrt(self.width * log_n / pulls)

    def index(self, average, pulls, log_n):
        return min(1.0, average**2 + self.bonus(pulls, log_n))


@pytest.fixture
def finished(monkeypatch):
    """For each batch that tried lanes, whether it stayed in them."""
    found = []

    def watched(job, runs):
        records = ranking.play_in_lanes(job, runs)
        found.extend([records is not None] * (len(runs) > 2))
        return records

    monkeypatch.setattr(batches, "play_in_lanes", watched)
    return found


def both_ways(monkeypatch, problem, policy, horizon=400, runs=RUNS, **options):
    pulls = not callable(problem)
    together = bl.simulate(problem, policy, horizon, runs, 5, count_pulls=pulls, **options)
    with monkeypatch.context() as patch:
        patch.setattr(ranking, "FEWEST_RUNS", math.inf)
        alone = bl.simulate(problem, policy, horizon, runs, 5, count_pulls=pulls, **options)
    for name in ("reward", "regret", "pulls"):
        assert np.array_equal(getattr(together, name), getattr(alone, name)), name


@pytest.mark.parametrize(
    "policy", [UCB1(), MOSS(400), UCBV(), Greedy(), OwnUCB(0.5), Timeless(), Formula()], ids=str
)
def test_lanes_change_no_number(policy, monkeypatch, finished):
    for problem in PROBLEMS.values():
        finished.clear()
        both_ways(monkeypatch, problem, policy)
        assert finished and all(finished)


@pytest.mark.parametrize(
    "policy", [KLUCB(), IMED(), Thompson(), Thompson((0.5, 2)), Exp3(400)], ids=str
)
def test_nor_do_those_that_need_a_logarithm(policy, monkeypatch, finished):
    for name in PROBLEMS.keys() - {"three blocks"}:
        finished.clear()
        both_ways(monkeypatch, PROBLEMS[name], policy)
        assert finished and all(finished)


@pytest.mark.parametrize("policy", [KLUCB(), IMED(), Thompson()], ids=str)
def test_not_even_where_averages_differ_by_rounding_error(policy, monkeypatch, finished):
    for samples in [[0.1, 0.2, 0.3]] * 4, [[1, 1 - 1e-13], [1], [1 - 1e-9, 1], [0, 1e-14], [0]]:
        both_ways(monkeypatch, Empirical(samples, bounds=(0, 1)), policy)
    assert finished == [True, True]


def test_the_series_is_within_its_stated_error():
    rng = np.random.default_rng(0)
    edges = 10 ** rng.uniform(-15, 0, 1000)
    p, q = (rng.permutation([*edges, *(1 - edges), *rng.random(1000)]) for _ in range(2))
    p[:200] = rng.integers(2, size=200)
    errors = list(map(kl.rough_kl, p, q)) - bl.stochastic.kl(p, q)
    assert abs(errors).max() < kl.ERROR / 4


def coarse(rng, *shape):
    """Means among which ties and zeros are common."""
    return rng.integers(4, size=shape) / 3


def desk(rng, arms):
    delays = rng.integers(1, arms + 3, arms)
    return blocking.Problem(coarse(rng, arms, 20), rng.dirichlet(np.ones(20)), delays)


def team(rng, arms):
    return combinatorial.Problem(coarse(rng, arms), rng.integers(1, 2 * arms + 1, arms))


def playlist(rng, arms):
    return recharging.Problem(np.sort(coarse(rng, arms, 4) * coarse(rng, arms, 1)))


def network(rng, arms):
    return side.GraphProblem(coarse(rng, arms), nx.gnp_random_graph(arms, 0.3, seed=arms))


@pytest.mark.parametrize(
    ("make", "most", "policy"),
    [
        *((desk, 30, x) for x in (blocking.Greedy(), blocking.UCBGreedy(), blocking.FICBB())),
        (desk, 6, blocking.Priced()),
        *((team, 70, x) for x in (combinatorial.Greedy(), combinatorial.UCBGreedy())),
        *((team, 70, x) for x in (combinatorial.Interleave(), combinatorial.UCBInterleave())),
        (playlist, 70, recharging.Greedy()),
        *((network, 64, x) for x in (side.UCBN(), side.UCBMaxN(), side.Exp3SET(400, 3))),
    ],
    ids=lambda x: getattr(x, "__name__", str(x)),
)
def test_in_the_other_models(make, most, policy, monkeypatch, finished):
    rng = np.random.default_rng(0)
    for arms in 1, 2, 3, 4, 5, most:
        both_ways(monkeypatch, make(rng, arms), policy)
    assert finished == [True] * 6


@pytest.mark.parametrize("policy", [side.UCBMaxN(), side.Exp3SET(400)], ids=str)
def test_on_a_graph_with_drawn_means(policy, monkeypatch, finished):
    graph = nx.star_graph(4)
    both_ways(monkeypatch, lambda rng: side.GraphProblem(rng.random(5), graph), policy)
    assert finished == [True]


def test_labels_of_any_shape_are_left_alone(monkeypatch, finished):
    problem = combinatorial.Problem({"a": 0.5, ("b", 1): 0.4}, [2, 3])
    both_ways(monkeypatch, problem, combinatorial.Greedy())
    assert finished == [True]


def test_a_prior_of_integers_truncates_no_posterior():
    policy, problem = Thompson(), Empirical([[0.2, 0.9, 0.4], [0.3, 0.6]])
    policy.prior = 2, 2
    ours, expected = (bl.simulate(problem, x, 300, RUNS).regret for x in (policy, Thompson((2, 2))))
    assert np.array_equal(ours, expected)


def test_a_policy_patched_with_anothers_method_plays_by_it(monkeypatch):
    monkeypatch.setattr(side.UCBMaxN, "select", side.UCBN.select)
    problem = side.GraphProblem([0.1, 0.5, 0.6, 0.3], nx.path_graph(4))
    ours, expected = (
        bl.simulate(problem, x(), 300, RUNS).regret for x in (side.UCBMaxN, side.UCBN)
    )
    assert np.array_equal(ours, expected)


def test_a_patched_world_gets_no_lanes(monkeypatch, finished):
    monkeypatch.setattr(combinatorial.problem.World, "worth", lambda self: 7.0)
    result = bl.simulate(combinatorial.Problem([1], [1]), combinatorial.Greedy(), 3, RUNS)
    assert not finished and np.all(result.reward[:, -1] == 21)


@pytest.mark.parametrize(
    ("problems", "policy"),
    [
        ([Gaussian([0, -0.1, 0.2], [1, 2, 3]), lambda rng: Gaussian(rng.random(3))], Timeless()),
        ([Empirical([[1, 2, 5], [3, 3], [1, 5]], bounds=(1, 5))], UCB1()),
    ],
)
def test_on_other_rewards(problems, policy, monkeypatch, finished):
    for problem in problems:
        both_ways(monkeypatch, problem, policy)
    assert finished == [True] * len(problems)


def test_drawn_data_is_not_taken_for_the_first_instances(monkeypatch, finished):
    both_ways(monkeypatch, lambda rng: Empirical(list(rng.random((2, 3)))), UCB1(), 50)
    assert not finished


@pytest.mark.parametrize("policy", [UCB1(), OwnUCB(0.5)], ids=str)
def test_a_run_that_comes_to_leap_is_played_alone(policy, monkeypatch, finished):
    both_ways(monkeypatch, THREE_ARMS, policy, 15_000)
    both_ways(monkeypatch, THREE_ARMS, policy, 15_000, leaps=False)
    both_ways(monkeypatch, THREE_ARMS, policy, 30_000)
    assert finished == [False, True]


def test_neither_the_runs_nor_the_workers_matter():
    whole = bl.simulate(PROBLEMS["drawn"], UCB1(), 200, 700).regret
    for runs, jobs in (3, 1), (19, 1), (64, 1), (129, 2), (700, 2):
        part = bl.simulate(PROBLEMS["drawn"], UCB1(), 200, runs, n_jobs=jobs).regret
        assert np.array_equal(part, whole[:runs])


def test_lanes_leave_no_worker_idle(monkeypatch, finished):
    monkeypatch.setattr(joblib, "effective_n_jobs", lambda _: 4)
    bl.simulate(THREE_ARMS, UCB1(), 10, RUNS, n_jobs=4)
    assert not finished


class Peeking(IndexPolicy):
    def start(self, problem):
        super().start(problem)
        self.counted = self.pulls

    def most(self):
        return self.counted[0]

    def index(self, average, pulls, log_n):
        return average + self.most() / pulls


class Cooling(IndexPolicy):
    heat = 1.0

    def index(self, average, pulls, log_n):
        self.heat *= 0.99
        return average + self.heat / pulls


class Primed(IndexPolicy):
    index = Timeless.index

    def start(self, problem):
        super().start(problem)
        self.update_many(0, 1.5, 2)


class Forgetful(Timeless):
    def update(self, arm, reward):
        self.update_many(arm, reward / 2, 1)


@pytest.mark.parametrize(
    ("problem", "policy"),
    [
        *((THREE_ARMS, x) for x in (Peeking(), Cooling(), Primed(), Forgetful(), bare(UCB1()))),
        (THREE_ARMS, OwnKL()),  # Ceilings spare more of its work.
        *((Gaussian([0, 1]), x) for x in (KLUCB(), IMED(), Thompson())),
        (THREE_ARMS, Thompson((0.1, 0.1))),
        (combinatorial.Problem([1, 1], [2, 2], combinatorial.TopK(2, 2)), combinatorial.Greedy()),
        (combinatorial.Problem([1, 1], [[0.5, 0.5]] * 2), combinatorial.Greedy()),
        (combinatorial.Coverage([[1]], [1], [2]), combinatorial.Greedy()),
        (recharging.Problem([[0, 1], [0, 1]], plays=2), recharging.Greedy()),
        (Table(np.eye(3)), UCB1()),
    ],
    ids=str,
)
def test_what_is_more_than_a_quick_formula_gets_no_lanes(problem, policy):
    simulation = bl._run.simulate.Simulation(
        problem, policy, 3, RUNS, 0, None, None, False, True, True, False
    )
    assert simulation.setup.together is None


def test_an_error_in_a_lane_is_the_one_that_python_would_raise():
    class Late(IndexPolicy):
        def index(self, average, pulls, log_n):
            return average + max(0.0, math.log(max(7 - log_n, 0.0))) / pulls

    with pytest.raises(ValueError, match="a logarithm needs a positive number"):
        bl.simulate(THREE_ARMS, Late(), 2000, RUNS)


@pytest.mark.slow("other processes")
def test_the_numbers_do_not_depend_on_the_vector_width(tmp_path):
    script = (
        "import bandit_lib as bl, numpy as np; S = bl.stochastic\n"
        "for runs in 70, 2:\n"
        "    result = bl.simulate(S.Bernoulli(np.arange(70) / 70), S.UCBV(), 500, runs)\n"
        "    print(result.regret.tolist())"
    )
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = [
        subprocess.check_output([sys.executable, "-c", script], env=x) for x in (None, plain)
    ]
    assert printed[0] == printed[1]


def test_a_readers_member_is_not_taken_for_the_engines_of_that_name():
    class Shown(IndexPolicy):
        index = Timeless.index

        def show(self):
            print(np.random.rand())  # noqa: NPY002

        record = show

    together, alone = (bl.simulate(THREE_ARMS, Shown(), 50, runs).regret for runs in (RUNS, 2))
    assert np.array_equal(together[:2], alone)
