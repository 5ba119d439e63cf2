"""Exact rates, the clairvoyant optimum and the hard instance."""

import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

import bandit_lib as bl
from bandit_lib import blocking, stochastic
from bandit_lib._solve import mdp
from bandit_lib.blocking import Greedy, Problem, Rounding, hardness, one_arm
from tests.cases import BLOCKING_RATES, BOAT, DESK
from tests.helpers import assert_near

BEST_ONLINE = [25 / 2, 17 / 2, 3 / 8, 1 / 12, 19 / 30, 27 / 50]


class Charged(blocking.Scored):
    def __init__(self, prices):
        self.prices = np.array(prices)

    def score_table(self, problem):
        return problem.means - self.prices[:, None]


def awkward_problems(count, most_arms=3, longest_delay=4):
    """Full of ties, zeros and rare contexts, and so of periodic and reducible chains."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        arms, contexts = rng.integers(1, [most_arms, 3], endpoint=True)
        weights = np.append(1, rng.choice([0, 0.001, 1, 2], contexts - 1))
        delays = rng.integers(1, longest_delay, arms, endpoint=True)
        yield Problem(rng.integers(0, 4, (arms, contexts)), weights / weights.sum(), delays)


def best_rate_by_lp(problem):
    """Over the long-run shares of (waits, context, move), with no code from the library."""
    states = list(itertools.product(*map(range, problem.delays)))
    rewards, columns = [], []
    for (s, waits), j in itertools.product(enumerate(states), range(problem.contexts)):
        for move in [None, *(arm for arm, wait in enumerate(waits) if wait == 0)]:
            after = [problem.delays[i] if i == move else wait for i, wait in enumerate(waits)]
            balance = np.zeros((len(states), problem.contexts))
            balance[s, j] = 1
            balance[states.index(tuple(max(wait - 1, 0) for wait in after))] -= problem.frequencies
            columns.append([1, *balance.ravel()])
            rewards.append(0 if move is None else problem.means[move, j])
    matrix = np.transpose(columns)
    return -linprog(-np.array(rewards), A_eq=matrix, b_eq=np.arange(len(matrix)) == 0).fun


@pytest.mark.parametrize(("row", "best"), list(zip(BLOCKING_RATES, BEST_ONLINE, strict=True)))
def test_reference_rates(row, best):
    problem, _, rounding, greedy = row
    assert blocking.optimal_rate(problem) == pytest.approx(best, rel=1e-10)
    assert blocking.rate(problem, Greedy()) == pytest.approx(greedy, rel=1e-10)
    assert blocking.rate(problem, Rounding()) == pytest.approx(rounding)


def test_the_optimum_agrees_with_a_linear_program():
    for problem in awkward_problems(120):
        best = blocking.optimal_rate(problem)
        assert best == pytest.approx(best_rate_by_lp(problem), abs=1e-5), problem
        assert blocking.rate(problem, Greedy()) <= best + 1e-9


def test_greedy_earns_its_exact_rate_ties_included():
    for problem in awkward_problems(30, most_arms=4, longest_delay=6):
        simulated = blocking.measured_rate(problem, Greedy(), 20_000, runs=40)
        assert_near(simulated, blocking.rate(problem, Greedy()))


def test_a_chain_with_two_recurrent_classes_one_of_them_periodic():
    successors = np.array([[1, 2], [1, 1], [3, 3], [2, 2]])
    chances, rewards = np.tile([0.25, 0.75], (4, 1)), np.array([9.0, 4, 0, 2])
    rates, values = mdp.long_run(successors, chances, rewards)
    assert rates == pytest.approx([1.75, 4, 1, 1])
    assert rates + values == pytest.approx(rewards + np.sum(chances * values[successors], axis=1))


def test_a_table_of_scores_is_all_that_a_policy_needs():
    assert blocking.rate(BOAT, Charged([25])) == pytest.approx(12.5)
    assert blocking.rate(BOAT, Charged([100])) == 0
    assert blocking.rate(BOAT, one_arm.Accept([1, 1, 0, 0])) == pytest.approx(12.5)
    policy = Charged([0.55, 0.1, 0.35])
    reward = bl.simulate(DESK, policy, 520, runs=30, times=[20], compiled=False).reward
    assert_near(np.diff(reward) / 500, blocking.rate(DESK, policy))


@pytest.mark.parametrize("unit", [0, 1e-12, 1e12])
def test_the_unit_of_money_only_scales_the_answers(unit):
    for problem, answer in [
        (DESK, blocking.optimal_rate),
        (DESK, lambda problem: blocking.clairvoyant_reward(problem, [0, 1, 2, 2, 0, 1])),
        (BOAT, blocking.clairvoyant_rate),
    ]:
        scaled = Problem(problem.means * unit, problem.frequencies, problem.delays)
        assert answer(scaled) == pytest.approx(answer(problem) * unit, rel=1e-9, abs=0)


def test_rate_refuses_a_policy_whose_rule_it_does_not_know():
    class Learner(Greedy):
        knows_means = False

    class Changed(Rounding):
        def select(self, t, context, free, rng):
            return -1

    for policy, reason in [(Learner(), "learns"), (Changed(), "exact_rate"), (Greedy, "instance")]:
        with pytest.raises(TypeError, match=f"^policy.*{reason}"):
            blocking.rate(DESK, policy)
    with pytest.raises(TypeError, match=r"^problem"):
        blocking.optimal_rate(stochastic.Bernoulli([0.5]))


@pytest.mark.parametrize(
    ("arms", "contexts", "delay"), [(1, 1, 10**12), (6, 2, 7), (500, 2, 9), (5, 1000, 7)]
)
def test_a_large_problem_is_refused(arms, contexts, delay):
    problem = Problem(np.ones((arms, contexts)), [1 / contexts] * contexts, [delay] * arms)
    with pytest.raises(ValueError, match=r"^problem has more than"):
        blocking.optimal_rate(problem)
    with pytest.raises(ValueError, match=r"^problem has more than"):
        blocking.rate(problem, Greedy())


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: blocking.clairvoyant_reward(DESK, [0] * 101), "contexts"),
        (lambda: blocking.clairvoyant_reward(BOAT, [4]), "contexts"),
        (lambda: blocking.clairvoyant_rate(DESK), "problem"),
        (lambda: blocking.clairvoyant_rate(Problem([[1]], [1], [10**12])), "problem"),
        (lambda: blocking.clairvoyant_curve(BOAT, 10**9), "horizon"),
        (lambda: hardness.instance(0, 3), "frequency"),
        (lambda: hardness.instance(0.1, 1), "delay"),
        (lambda: hardness.block_rate(BOAT), "problem"),
    ],
)
def test_bad_input(call, name):
    with pytest.raises(ValueError, match=f"^{name} "):
        call()


def test_the_clairvoyant_reward_is_the_best_of_all_schedules():
    rng = np.random.default_rng(0)
    for problem in awkward_problems(25):
        contexts = rng.integers(problem.contexts, size=5)
        best = 0
        for schedule in itertools.product(range(-1, problem.arms), repeat=5):
            plays = [(t, arm) for t, arm in enumerate(schedule) if arm >= 0]
            pairs = itertools.combinations(plays, 2)
            if all(i != k or u - t >= problem.delays[i] for (t, i), (u, k) in pairs):
                best = max(best, sum(problem.means[arm, contexts[t]] for t, arm in plays))
        assert blocking.clairvoyant_reward(problem, contexts) == pytest.approx(best)


@pytest.mark.parametrize("delay", [1, 2, 3, 7])
def test_the_clairvoyant_curve_is_the_average_over_all_sequences(delay):
    problem = Problem([[0.7, 0.3, 0.1]], [0.2, 0.3, 0.5], [delay])
    average = sum(
        problem.frequencies[contexts].prod() * blocking.clairvoyant_reward(problem, contexts)
        for contexts in map(list, itertools.product(range(3), repeat=5))
    )
    assert blocking.clairvoyant_curve(problem, 5)[-1] == pytest.approx(average)


def test_reference_clairvoyant_rates():
    assert blocking.clairvoyant_rate(BOAT) == pytest.approx(14.979, abs=5e-4)
    for eps, d, expected, error in [
        (0.1, 2, 107 / 77, 1e-10),
        (0.1, 3, 8 / 11, 1e-10),
        (0.01, 3, 0.8203, 5e-5),
        (0.001, 3, 0.8320, 5e-5),
    ]:
        problem = hardness.instance(eps, d)
        assert blocking.clairvoyant_rate(problem) == pytest.approx(expected, abs=error)
        assert blocking.optimal_rate(problem) == pytest.approx(1 / (d - 1))


def test_the_block_policy_by_hand():
    problem = hardness.instance(0.12, 2)  # Blocks of 6.
    blocks = ["111111", "111011", "111101", "011011", "11"]
    plays = hardness.block_schedule(problem, [int(context) for context in "".join(blocks)])
    assert np.flatnonzero(plays).tolist() == [0, 2, 9]
