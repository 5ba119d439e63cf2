"""A run in the index kernel is the very run that would be played alone."""

import math
import os
import subprocess
import sys

import joblib
import numpy as np
import pytest

import bandit_lib as bl
from bandit_engine.running import simulate
from bandit_engine.running.job import Job
from bandit_engine.shortcuts.index_kernel import PlayAlone
from bandit_engine.shortcuts.rules import kernel_applies
from bandit_lib.stochastic import (
    KLUCB,
    MOSS,
    UCB1,
    UCBV,
    Bernoulli,
    Empirical,
    Gaussian,
    IndexPolicy,
    Table,
    Thompson,
)
from tests.cases import THREE_ARMS, OwnKL, OwnUCB, set_up

RUNS = 70  # A full group of runs, and one that is mostly idle.
PROBLEMS = {
    "one arm": Bernoulli([0.5]),
    "close": Bernoulli([0.5, 0.5, 0.49]),
    "sure": Bernoulli([1, 0, 1, 0, 1]),
    "many": Bernoulli(np.linspace(0.9, 0.1, 131)),
    "drawn": lambda rng: Bernoulli(rng.random(7)),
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
    """For each job that tried the kernel, whether it stayed there. Openings do not count."""
    found, side_by_side = [], Job._side_by_side

    def watched(job, *arguments):
        try:
            records = side_by_side(job, *arguments)
        except PlayAlone:
            found.append(False)
            raise
        found.extend([True] * (len(job.runs) > 2))
        return records

    monkeypatch.setattr(Job, "_side_by_side", watched)
    return found


def both_ways(monkeypatch, problem, policy, horizon=400, runs=RUNS, **options):
    pulls = not callable(problem)
    together = bl.simulate(problem, policy, horizon, runs, 5, count_pulls=pulls, **options)
    with monkeypatch.context() as patch:
        patch.setattr(simulate, "FEWEST_RUNS_IN_THE_KERNEL", math.inf)
        alone = bl.simulate(problem, policy, horizon, runs, 5, count_pulls=pulls, **options)
    for name in ("reward", "regret", "pulls"):
        assert np.array_equal(getattr(together, name), getattr(alone, name)), name


@pytest.mark.parametrize("policy", [UCB1(), OwnUCB(0.5), Formula()], ids=str)
def test_the_kernel_changes_no_number(policy, monkeypatch, finished):
    for problem in PROBLEMS.values():
        both_ways(monkeypatch, problem, policy)
    # A reader's `start` is called for each drawn instance, so those runs are played alone.
    assert finished == [True] * (len(PROBLEMS) - isinstance(policy, Formula))


def test_a_prior_of_integers_truncates_no_posterior():
    policy, problem = Thompson(), Empirical([[0.2, 0.9, 0.4], [0.3, 0.6]])
    policy.prior = 2, 2
    ours, expected = (
        bl.simulate(problem, x, 300, 3, compiled=False).regret for x in (policy, Thompson((2, 2)))
    )
    assert np.array_equal(ours, expected)


def test_a_patched_world_gets_no_kernel(monkeypatch):
    assert kernel_applies(set_up(THREE_ARMS, UCB1(), 100))
    monkeypatch.setattr(bl.stochastic.problem.World, "score", lambda self, arm, rounds: None)
    assert not kernel_applies(set_up(THREE_ARMS, UCB1(), 100))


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
    for horizon in 10_000, 15_000, 40_000:  # The last is sure to leap, so it does not try.
        both_ways(monkeypatch, THREE_ARMS, policy, horizon)
    assert finished == [True, False]


def test_neither_the_runs_nor_the_workers_matter():
    whole = bl.simulate(PROBLEMS["drawn"], UCB1(), 200, 700).regret
    for runs, jobs in (3, 1), (19, 1), (64, 1), (129, 2), (700, 2):
        part = bl.simulate(PROBLEMS["drawn"], UCB1(), 200, runs, n_jobs=jobs).regret
        assert np.array_equal(part, whole[:runs])


def test_the_kernel_leaves_no_worker_idle(monkeypatch, finished):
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
        *((THREE_ARMS, x) for x in (Peeking(), Cooling(), Primed(), Forgetful(), UCBV())),
        *((THREE_ARMS, x) for x in (OwnKL(), KLUCB(), MOSS(9))),  # Ceilings spare more work.
        (Table(np.eye(3)), UCB1()),
    ],
    ids=str,
)
def test_what_is_more_than_a_quick_formula_gets_no_kernel(problem, policy):
    assert not kernel_applies(set_up(problem, policy, horizon=3))


def test_an_error_in_the_kernel_is_the_one_that_python_would_raise():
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
        "    result = bl.simulate(S.Bernoulli(np.arange(70) / 70), S.UCB1(), 500, runs)\n"
        "    print(result.regret.tolist())"
    )
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = [
        subprocess.check_output([sys.executable, "-c", script], env=x) for x in (None, plain)
    ]
    assert printed[0] == printed[1]
