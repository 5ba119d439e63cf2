"""A function of rng in place of a problem."""

import random
import types

import networkx as nx
import numba
import numpy as np
import pytest
from scipy import stats

import bandit_lib as bl
from bandit_engine.compiling.program import Program
from bandit_engine.running import simulate, waves
from bandit_lib import blocking, recharging
from bandit_lib import combinatorial as cb
from bandit_lib import side_observations as side
from bandit_lib.stochastic import MOSS, UCB1, Bernoulli, Gaussian, Policy, Table, Thompson

SHARED = np.random.default_rng(0)


def uniform(rng):
    return Bernoulli(rng.random(rng.integers(2, 6)))


def desk(rng):
    return blocking.Problem(rng.random((2, 2)), [0.5, 0.5], rng.integers(1, 4, 2))


def instance(draw, seed, run):
    return draw(np.random.default_rng(np.random.SeedSequence(seed).spawn(run + 1)[run]))


@pytest.mark.parametrize(
    ("draw", "policy"),
    [
        (uniform, UCB1()),
        (lambda rng: Bernoulli(stats.beta.rvs(1, 2, size=3, random_state=rng)), UCB1()),
        (lambda rng: Bernoulli(stats.dirichlet([1, 2]).rvs(random_state=rng)[0]), UCB1()),
        (lambda rng: (Bernoulli, Gaussian)[rng.integers(2)](rng.random(3)), Thompson()),
        (desk, blocking.Rounding()),
        (desk, blocking.UCBGreedy()),
        (lambda rng: cb.Problem(rng.random(3), rng.integers(1, 4, 3)), cb.UCBGreedy()),
        (lambda rng: recharging.Problem(np.sort(rng.random((3, 2))), 1), recharging.Greedy()),
        (
            lambda rng: side.GraphProblem(rng.random(4), nx.gnp_random_graph(4, 0.5, rng)),
            side.UCBN(),
        ),
    ],
)
def test_run_r_is_run_r_of_its_own_instance(draw, policy):
    result = bl.simulate(draw, policy, 60, 6, seed=3)
    for run in range(6):
        alone = bl.simulate(instance(draw, 3, run), policy, 60, run + 1, seed=3)
        assert np.array_equal(result.regret[run], alone.regret[run])


def test_how_the_runs_are_played_makes_no_difference(monkeypatch):
    whole = bl.simulate(uniform, UCB1(), 50, 20).regret
    assert np.array_equal(whole[:4], bl.simulate(uniform, UCB1(), 50, 4, compiled=False).regret)
    assert np.array_equal(whole, bl.simulate(uniform, UCB1(), 50, 20, n_jobs=2).regret)
    monkeypatch.setattr(waves, "WAVE_BYTES", 2000)
    assert np.array_equal(whole, bl.simulate(uniform, UCB1(), 50, 20).regret)


def test_policies_meet_the_same_instances_and_the_mean_is_bayesian_regret():
    contest = bl.compare(lambda rng: Bernoulli(rng.random(2)), [UCB1(), Thompson()], 2, 600)
    ucb, thompson = contest.results.values()
    assert np.allclose(ucb.reward + ucb.regret, thompson.reward + thompson.regret)
    # UCB1 plays each arm once, and two uniform means lie 1/3 apart on average.
    low, high = bl.Estimate.of(ucb.regret[:, -1]).interval(0.999)
    assert low < 1 / 3 < high < low + 0.08


def test_the_program_is_not_read_for_each_run(monkeypatch):
    made = []
    monkeypatch.setattr(simulate, "Program", lambda *x: made.append(x) or Program(*x))
    bl.simulate(uniform, UCB1(), 10, 500)
    assert len(made) == 3  # The first run's with its kernel, and one for all the others.


class Cheat(Policy):
    knows_means = True

    def start(self, problem):
        arm = int(problem.means.argmax())
        self.best = lambda: arm

    def select(self, t, rng):
        return self.best()


def test_a_function_that_varies_with_the_instance_is_not_frozen(monkeypatch):
    result = bl.simulate(lambda rng: Bernoulli(rng.random(2)), Cheat(), 5, 12)
    assert not result.regret.any()
    monkeypatch.setattr(waves, "MOST_PROGRAMS", 1)
    with pytest.raises(ValueError, match="each run would be compiled afresh"):
        bl.simulate(lambda rng: Bernoulli(rng.random(2)), Cheat(), 5, 12, compiled=True)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda rng: Bernoulli(np.random.rand(2)), "problem .* global"),  # noqa: NPY002
        (lambda rng: Bernoulli([random.choice([0, 1]), 0]), "problem .* global"),
        (lambda rng: Bernoulli(SHARED.random(2)), "problem .* global"),
        (lambda rng: Bernoulli(np.random.default_rng().random(2)), "problem .* global"),
        (lambda rng: Bernoulli(stats.beta.rvs(1, 1, size=2)), "problem .* global"),
        (lambda: Bernoulli([0.5]), "problem must take one argument"),
        (lambda rng: rng.random(2), "problem must return"),
        (Bernoulli, "problem must be one"),
        (uniform, "problem must keep the number of arms"),
        (lambda rng: Table(np.ones((2, rng.integers(9, 30)))), "horizon must be at most"),
    ],
)
def test_a_bad_function_is_refused(draw, message):
    with pytest.raises((TypeError, ValueError), match=f"^{message}"):
        bl.simulate(draw, UCB1(), 10, 100, count_pulls=True, compiled=False)


def test_a_function_that_keeps_its_changes_is_refused():
    base = np.full(10, 0.5)

    def draw(rng):
        base[rng.integers(10)] = 0.6
        return Bernoulli(base)

    with pytest.raises(ValueError, match="what it kept from an earlier call"):
        bl.simulate(draw, UCB1(), 10)


def test_so_is_one_that_keeps_a_change_from_a_late_run():
    base = np.array([0.5, 0.4])

    def draw(rng):
        base[1] -= 0.01 * (rng.random() < 0.02)
        return Bernoulli(base)

    assert [instance(draw, 0, run).means[1] for run in range(3)] == [0.4] * 3
    with pytest.raises(ValueError, match="what it kept from an earlier call"):
        bl.simulate(draw, UCB1(), 5, 400)


def test_a_global_that_varies_with_the_instance_is_refused():
    best = np.zeros(1, dtype=int)

    class Leaky(Policy):
        knows_means = True

        def start(self, problem):
            best[0] = problem.means.argmax()

        def select(self, t, rng):
            return best[0]

    assert not bl.simulate(uniform, Leaky(), 5, 8, compiled=False).regret.any()
    for seed in range(4):
        with pytest.raises(ValueError, match="reads a global that changes"):
            bl.simulate(uniform, Leaky(), 5, 20, seed)


def test_a_readers_start_sees_what_each_draw_has_left_for_it():
    hint = {}

    def draw(rng):
        hint["arm"] = (means := rng.random(4)).argmax()
        return Bernoulli(means)

    class Advised(Policy):
        def start(self, problem):
            self.arm = hint["arm"]

        def select(self, t, rng):
            return self.arm

    assert not bl.simulate(draw, Advised(), 5, 8, compiled=False).regret.any()
    table = bl.sweep(
        {"a": draw, "b": lambda rng: draw(rng.spawn(1)[0])}, [Advised()], 5, 8, compiled=False
    )
    assert not table["regret"].any()


def test_a_drawn_model_is_checked_and_can_pay_a_truth_as_a_float():
    class Coins(bl.stochastic.Problem):
        def draw(self, arm, t, rng):
            return float(rng.random() < self.means[arm])

    class Unfinished(Coins):
        def __init__(self):
            self.arms = 2

    with pytest.raises(TypeError, match=r"^problem Unfinished must call super"):
        bl.simulate(lambda rng: Unfinished(), UCB1(), 9)
    assert numba.njit(lambda x: float(x < 1) + 2 * float(x > 1) + float(x))(0) == 1


@pytest.mark.parametrize(
    ("draw", "policy"),
    [
        (uniform, Thompson()),
        (lambda rng: Bernoulli([rng.choice([1, 0.9]), 0.2]), MOSS(100)),
        (lambda rng: Gaussian(rng.random(3), rng.choice([1, 2])), Thompson()),
        (lambda rng: side.Problem(rng.random(2), np.ones((2, 2))), side.UCB()),
    ],
)
def test_runs_that_share_a_start_keep_their_own_means(draw, policy):
    result = bl.simulate(draw, policy, 25_000, 40, seed=3)
    for run in (0, 1, 2, 17, 39):
        alone = bl.simulate(instance(draw, 3, run), policy, 25_000, run + 1, seed=3)
        assert np.array_equal(result.regret[run], alone.regret[run])


def test_global_randomness_in_a_few_runs_is_refused():
    def draw(rng):
        return Bernoulli(stats.beta.rvs(1, 1, size=2) if rng.random() < 0.02 else [0.5, 0.4])

    assert instance(draw, 0, 0).means[0] == 0.5
    with pytest.raises(ValueError, match="uses global randomness"):
        bl.simulate(draw, UCB1(), 5, 400)


def test_a_formula_that_reads_what_each_draw_has_left_is_refused():
    widths = np.zeros(1)

    def draw(rng):
        widths[0] = rng.random()
        return Bernoulli([0.5, 0.4])

    class Leaky(bl.stochastic.IndexPolicy):
        def index(self, average, pulls, log_n):
            return average + widths[0] / pulls

    with pytest.raises(ValueError, match="reads a global that changes"):
        bl.simulate(draw, Leaky(), 5, 100, compiled=True)


@pytest.mark.parametrize("holder", ["array", "class", "object"])
def test_a_readers_start_sees_the_settings_that_each_draw_has_changed(holder):
    class Advised(Policy):
        advice = 0

        def start(self, problem):
            self.arm = int(getattr(self.advice, "arm", self.advice))

        def select(self, t, rng):
            return self.arm

    policy = Advised()
    if holder != "class":
        policy.advice = np.zeros((), int) if holder == "array" else types.SimpleNamespace(arm=0)

    def draw(rng):
        best = int((means := rng.random(2)).argmax())
        if holder == "array":
            policy.advice[...] = best
        else:
            setattr(*((Advised, "advice") if holder == "class" else (policy.advice, "arm")), best)
        return Bernoulli(means)

    for runs in (7, 40):
        assert not bl.simulate(draw, policy, 5, runs).regret.any()


def test_a_second_hidden_attribute_is_each_runs_own():
    class Unknown(Gaussian):
        hidden_from_learners = ("means", "sigma")

    def draw(rng):
        return Unknown([0, 1], sigma=rng.choice([0.01, 10]))

    few, many = (bl.simulate(draw, bl.stochastic.Greedy(), 100, n, 1).regret for n in (7, 40))
    assert np.array_equal(few, many[:7])
