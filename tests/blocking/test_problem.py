import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

import bandit_lib as bl
from bandit_lib import blocking
from bandit_lib.blocking import Greedy, Problem, Rounding, one_arm
from tests.cases import BLOCKING_RATES, BOAT
from tests.helpers import assert_near


@pytest.mark.parametrize(("problem", "lp", "rounding", "greedy"), BLOCKING_RATES)
def test_reference_rates(problem, lp, rounding, greedy):
    assert blocking.solve_lp(problem).value == pytest.approx(lp)
    assert blocking.rounding_rate(problem) == pytest.approx(rounding)
    assert_near(blocking.measured_rate(problem, Rounding(), 20_000), rounding)
    assert_near(blocking.measured_rate(problem, Greedy(), 20_000), greedy)


def test_lp_agrees_with_scipy_and_rounding_keeps_its_guarantee():
    rng = np.random.default_rng(0)
    for case in range(60):
        problem = blocking.random_problem(rng, *rng.integers(1, 25, 3), heavy_tailed=case % 2)
        arms, contexts = problem.means.shape
        rows = [np.kron(np.eye(arms), np.ones(contexts)), np.kron(np.ones(arms), np.eye(contexts))]
        limits = [*1 / problem.delays, *problem.frequencies]
        value = -linprog(-problem.means.ravel(), np.vstack(rows), limits).fun
        assert problem.plan.value == pytest.approx(value, rel=1e-8)
        assert blocking.rounding_rate(problem) >= blocking.guarantee(problem) * value * (1 - 1e-8)


def test_the_numbering_of_arms_does_not_choose_among_tied_plans():
    rng = np.random.default_rng(1)
    for _ in range(10):
        means, delays = rng.integers(0, 3, (3, 3)), rng.integers(2, 4, 3)
        rates = [
            blocking.rounding_rate(Problem(means[order], [0.1, 0.2, 0.7], delays[order]))
            for order in map(list, itertools.permutations(range(3)))
        ]
        assert rates == pytest.approx([rates[0]] * 6)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_unit_of_money_does_not_change_the_plan(unit):
    problem = Problem(BOAT.means * unit, BOAT.frequencies, BOAT.delays)
    assert problem.plan.shares == pytest.approx(BOAT.plan.shares)


def test_means_over_many_orders_of_magnitude_are_solved():
    rng = np.random.default_rng(0)
    for _ in range(150):
        means, delays = 10 ** rng.uniform(-7, 8, (4, 5)), rng.integers(1, 50, 4)
        problem = Problem(means, rng.dirichlet([0.3] * 5), delays)
        best_pair = means * np.minimum(problem.frequencies, 1 / delays[:, None])
        assert best_pair.max() * (1 - 1e-6) <= problem.plan.value <= best_pair.sum() * (1 + 1e-6)


def test_a_learner_is_refused_rewards_in_money():
    class Learner(Greedy):
        knows_means = False

    with pytest.raises(ValueError, match=r"^policy.*means in \[0, 1\]"):
        bl.simulate(BOAT, Learner(), 2)


def test_an_arm_is_free_again_after_exactly_its_delay():
    result = bl.simulate(Problem([[1]], [1], [3]), Greedy(), 7, runs=1, times=range(1, 8))
    assert result.reward[0].tolist() == [1, 1, 1, 2, 2, 2, 3]
    assert result.regret[0] == pytest.approx(result.times / 3 - result.reward[0])


@pytest.mark.parametrize("policy", [Greedy(), Rounding()])
def test_edge_cases(policy):
    never_blocked = Problem([[0.5, 9.0]], [1, 0], [1])
    assert (bl.simulate(never_blocked, policy, 100).reward[:, -1] == 50).all()
    worthless = Problem([[0, 0], [0, 0]], [0.5, 0.5], [2, 3])
    assert not bl.simulate(worthless, policy, 100, count_pulls=True).pulls.any()


def test_policies_meet_the_same_contexts():
    # With d = 1 both serve every context, though only rounding draws at random.
    problem = Problem([[0.1, 0.5, 0.9]], [0.2, 0.3, 0.5], [1])
    greedy, rounding = (bl.simulate(problem, policy, 500) for policy in (Greedy(), Rounding()))
    assert np.array_equal(greedy.reward, rounding.reward)


def test_many_contexts_come_with_their_frequencies():
    frequencies = np.arange(50) / np.arange(50).sum()
    problem = Problem(np.eye(50), frequencies, [1] * 50)
    result = bl.simulate(problem, Greedy(), 5000, times=[5000], count_pulls=True)
    assert_near(result.pulls[:, -1] / 5000, frequencies)


def test_the_problem_refuses_a_blocked_arm():
    class Impatient(Greedy):
        def select(self, t, context, free, rng):
            return 0

    with pytest.raises(ValueError, match="blocked"):
        bl.trace(BOAT, Impatient(), 2)


@pytest.mark.parametrize(("eps", "d"), [(0.1, 3), (0.01, 20)])
def test_one_arm_switches_at_the_predicted_reward(eps, d):
    switch = 1 + 1 / (eps * (d - 1))
    assert one_arm.best_chances(one_arm.good_or_meh(switch * 0.999, eps, d)).tolist() == [1, 1]
    assert one_arm.best_chances(one_arm.good_or_meh(switch * 1.001, eps, d)).tolist() == [1, 0]


@pytest.mark.parametrize("digits", [1, 12])
def test_many_contexts_get_the_answers_of_the_simplex_method(digits, monkeypatch):
    drawn = blocking.random_problem(np.random.default_rng(3), 3, 1600, 9)
    problem = blocking.Problem(drawn.means.round(digits), drawn.frequencies, drawn.delays)

    def answers():
        online = blocking.online_bound(problem)
        assert np.all(online.shares.sum(axis=0) <= problem.frequencies * (1 + 1e-9))
        return blocking.solve_lp(problem).value, online.value

    quick = answers()
    monkeypatch.setattr("bandit_lib._solve.lp.MANY_ROWS", 10**9)
    assert quick == pytest.approx(answers(), rel=1e-9)


def test_one_arm_rates():
    assert one_arm.accept_rate(BOAT, one_arm.best_chances(BOAT)) == pytest.approx(12.5)
    chances = [1, 0.5, 0.25, 0]
    simulated = blocking.measured_rate(BOAT, one_arm.Accept(chances), 20_000)
    assert_near(simulated, one_arm.accept_rate(BOAT, chances))
