import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import ndtr

import bandit_lib as bl
from bandit_engine import Simplex
from bandit_lib.side_observations import (
    UCB,
    LPExploration,
    Problem,
    Thompson,
    exact_lower_bound,
    lower_bound,
)
from bandit_lib.side_observations.bounds import cheapest_plays, information_needed
from tests.cases import PATH, SCOUT, bare, own_noise_and, same_law
from tests.helpers import assert_near

STAR = Problem([1, 0.5, 0.5, 0.5, 0], own_noise_and(5, {(4, j): 0.5 for j in range(4)}))


@pytest.mark.parametrize(
    ("problem", "value"),
    [
        (Problem([1, 0.5, 0], own_noise_and(3, {})), 6),
        (Problem([1, 0.5, 0], np.ones((3, 3))), 0),
        (Problem([1, 0.5, 0], own_noise_and(3, {(2, 1): 1})), 5),
        (Problem([1, 0.5, 0], own_noise_and(3, {(2, 1): 0.5})), 2),
        (Problem([1, 0.5, 0], own_noise_and(3, {(1, 2): 1})), 4),
        (Problem([1, 0.5, 0], own_noise_and(3, {(0, 1): 100})), 2),
        (Problem([1, 0.5, 0], own_noise_and(3, {(0, 1): 1e9})), 2),
        (STAR, 2),
        (STAR.without_side_observations(), 14),
        (PATH, 2113 / 360),
        (SCOUT, 2.5),
        (Problem([3], [[1]]), 0),
        (Problem([1, 1], own_noise_and(2, {})), 0),
        (Problem([1, 1, 0], own_noise_and(3, {})), 2),
        (Problem([1, 0], [[np.inf, 1], [1, np.inf]]), 2),
    ],
)
def test_lower_bound(problem, value):
    assert lower_bound(problem).value == pytest.approx(value)


def test_the_best_arm_gets_the_fewest_plays_that_will_do():
    assert lower_bound(STAR.without_side_observations()).plays == pytest.approx([8, 8, 8, 8, 2])
    assert lower_bound(STAR).plays == pytest.approx([0, 0, 0, 0, 2])


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_two_solvers_agree_at_any_scale(unit):
    rng = np.random.default_rng(0)
    for arms in rng.integers(2, 9, 40):
        noise = np.where(rng.random((arms, arms)) < 0.4, rng.lognormal(size=(arms, arms)), np.inf)
        noise[rng.permutation(arms), np.arange(arms)] = 1
        problem = Problem(rng.random(arms) * unit, noise * unit)
        bound = lower_bound(problem)
        program = Simplex(problem.weights, problem.gaps)
        fast = cheapest_plays(problem.gaps, problem.weights, problem.means.argmax(), program)
        assert fast @ problem.gaps == pytest.approx(bound.value, rel=1e-6)
        for plays in (fast, bound.plays):
            assert (plays @ problem.weights >= information_needed(problem.gaps) * (1 - 1e-6)).all()


def only_the_last_sees(noise, unit=1):
    return Problem(np.array([1, 0.5, 0]) * unit, np.array([[np.inf] * 3] * 2 + [noise]) * unit)


@pytest.mark.parametrize(
    ("problem", "linear", "exact"),
    [
        (only_the_last_sees([1, 1, 1]), 8, 16),
        (only_the_last_sees([1, 1, 1], unit=1e-6), 8e-6, 16e-6),
        (only_the_last_sees([1, 1, 1], unit=1e6), 8e6, 16e6),
        (only_the_last_sees([2, 1, 1]), 32, 40),
        (only_the_last_sees([1e-4, 1, 1]), 8, 8),
        (only_the_last_sees([1e-100, 1, 1]), 8, 8),
        (only_the_last_sees([1e100, 1, 1]), 8e200, 8e200),
        (STAR, 2, 2),
        (PATH, 2113 / 360, 2113 / 360),
        (Problem([1, 0], [[np.inf, 1], [1, np.inf]]), 2, 2),
        (Problem([1, 0.5, 0], np.ones((3, 3))), 0, 0),
        (Problem([3], [[1]]), 0, 0),
    ],
)
def test_exact_lower_bound(problem, linear, exact):
    assert lower_bound(problem).value == pytest.approx(linear)
    assert exact_lower_bound(problem).value == pytest.approx(exact, rel=1e-5)


def test_the_exact_plan_plays_the_best_arm_without_limit_if_it_sees_anything():
    assert exact_lower_bound(STAR).plays == pytest.approx([np.inf, 0, 0, 0, 2], abs=1e-5)
    blind = exact_lower_bound(only_the_last_sees([1, 1, 1]))
    assert blind.plays == pytest.approx([0, 0, 16], abs=1e-5)


def test_the_exact_bound_agrees_with_a_grid_of_second_worlds():
    rng = np.random.default_rng(0)
    for arms in rng.integers(2, 7, 40):
        noise = np.where(rng.random((arms, arms)) < 0.3, rng.uniform(0.3, 3, (arms, arms)), np.inf)
        noise[rng.integers(arms, size=arms), np.arange(arms)] = 1
        problem = Problem(rng.random(arms), noise)
        gaps, weights = problem.gaps, problem.weights
        moves = [(j, x) for j in np.flatnonzero(gaps) for x in np.linspace(0, 1, 201)]
        rows = [x**2 * weights[:, gaps.argmin()] + (1 - x) ** 2 * weights[:, j] for j, x in moves]
        grid = linprog(gaps, -np.array(rows), [-2 / gaps[j] ** 2 for j, _ in moves]).fun
        assert exact_lower_bound(problem).value == pytest.approx(grid, rel=1e-3)


@pytest.mark.parametrize(("arms", "decades", "count"), [(5, 8, 60), (5, 30, 20), (40, 0.5, 8)])
def test_the_exact_bound_keeps_its_theorem_on_large_or_badly_scaled_problems(arms, decades, count):
    rng = np.random.default_rng(1)
    for _ in range(count):
        seen = rng.random((arms, arms)) < 0.3
        seen[rng.integers(arms, size=arms), np.arange(arms)] = True
        noise = np.where(seen, 10 ** rng.uniform(-decades, decades, seen.shape), np.inf)
        problem = Problem(rng.random(arms), noise)
        linear, exact = lower_bound(problem).value, exact_lower_bound(problem).value
        cap = 1 if seen.diagonal()[problem.gaps.argmin()] else 2
        assert linear * (1 - 1e-5) <= exact <= cap * linear * (1 + 1e-5)


def test_the_exact_bound_refuses_what_it_cannot_take():
    with pytest.raises(ValueError, match=r"^problem has tied best arms"):
        exact_lower_bound(Problem([1, 1, 0], np.ones((3, 3))))
    with pytest.raises(TypeError, match=r"^problem"):
        exact_lower_bound([1, 0])


@pytest.mark.parametrize(
    ("problem", "ratios"), [(PATH, [1.31, 1.16, 1.06]), (SCOUT, [1.51, 1.31, 1.20])]
)
def test_the_algorithm_matches_the_reference_regret(problem, ratios):
    result = bl.simulate(problem, LPExploration(1, 0.5), 10**12, runs=400, times=[10**4, 10**6])
    assert_near(result.regret / np.log(result.times) / lower_bound(problem).value, ratios, 0.01)
    assert (sum(result.diagnostics.values()) == result.times).all()


def test_estimates_are_weighted_by_precision():
    policy = Problem([0, 0], [[1, np.inf], [0.5, 1]]).started(UCB())
    policy.update(0, np.array([5.0, np.nan]))
    policy.update(1, np.array([10.0, -3.0]))
    assert policy.information.tolist() == [5, 1]
    assert policy.estimates.tolist() == [9, -3]


@pytest.mark.parametrize(
    ("t", "explored", "information", "branch"),
    [
        # The floor is n^0.9 / (2 s² K) = n^0.9 / 10, which passes 2 at n = 27.9.
        (1000, 27, 2, "planned"),
        (1000, 28, 2, "forced"),
        # Its cap is ln² t / s², which passes 50 at t = 1177.4.
        (1177, 1100, 50, "planned"),
        (1178, 1100, 50, "forced"),
    ],
)
def test_forced_exploration_observes_the_least_known_arm(t, explored, information, branch):
    policy = SCOUT.started(LPExploration())
    policy.estimates[:] = [0.5, 0.4, 0.3, 0.2, 0.1]
    policy.information[:] = [99, 99, information, 99, 99]
    policy.diagnostics[-1] = explored
    arm = policy.select(t, np.random.default_rng(0))
    assert policy.diagnostic_names[policy.branch] == branch
    assert arm == 4 or branch == "planned"


@pytest.mark.parametrize("policy", [LPExploration(), UCB(), Thompson()])
@pytest.mark.parametrize("means", [[2.0], [1.0, 1.0]])
def test_one_arm_and_tied_arms(policy, means):
    problem = Problem(means, own_noise_and(len(means), {}))
    result = bl.simulate(problem, policy, 2000, runs=2, compiled=False)
    assert (result.regret == 0).all()
    assert (result.reward[:, -1] == 2000 * means[0]).all()


def test_estimates_that_tie_exactly():
    problem = Problem([1, 1, 0], own_noise_and(3, {}) * 1e-30)
    assert bl.simulate(problem, LPExploration(), 100, runs=5).regret.max() < 100**0.9 / 6 + 1


def test_the_algorithm_needs_no_arm_to_see_itself():
    problem = Problem([1, 0], [[np.inf, 1], [1, np.inf]])
    result = bl.simulate(problem, LPExploration(), 10**12, runs=400)
    assert result.log_slope(since=10**6).mean == pytest.approx(2 * 2, rel=0.2)


def test_each_problem_gets_its_own_default_factor():
    blind, policy = only_the_last_sees([1, 1, 1]), LPExploration()
    for problem, factor in [(PATH, 1), (blind, 2), (PATH, 1)]:
        default, given = (bl.simulate(problem, p, 300, 5) for p in (policy, LPExploration(factor)))
        assert np.array_equal(default.regret, given.regret)
    assert policy.factor is None
    assert blind.started(PATH.started(policy)).factor == 2
    assert blind.started(PATH.started(LPExploration(1))).factor == 1


def test_a_result_with_the_default_factor_is_saved_and_loaded(tmp_path):
    bl.simulate(PATH, LPExploration(), 100, runs=2).save(tmp_path / "result.npz")
    assert bl.load(tmp_path / "result.npz").parameters == {"factor": None, "gamma": 0.9}


def test_by_default_tied_best_arms_cost_the_square_of_ln_t():
    problem = Problem([1, 1, 0], own_noise_and(3, {}))
    result = bl.simulate(problem, LPExploration(), 10**6, runs=3, times=[10**4, 10**5])
    # The worse arm is kept at the floor's cap. Without it, regret is a power of T.
    assert np.median(result.regret, axis=0) == pytest.approx(np.log(result.times) ** 2, abs=1)


def test_by_default_an_arm_that_sees_nothing_is_trusted_with_a_chance_under_one_over_t():
    # An unlucky first look makes arm 2 pass the test, and playing it shows nothing.
    problem = Problem([1, 0], [[1, 1], [np.inf, np.inf]])
    result = bl.simulate(problem, LPExploration(), 10, runs=40_000, times=[3, 5])
    trapped = result.regret == result.times - 2
    assert_near(trapped, ndtr(-1 - np.sqrt(2 * np.log(result.times))))


def scouted(sigma):
    return Problem(STAR.means, own_noise_and(5, {(4, j): sigma for j in range(4)}))


def final(problem, policy, runs, horizon=10**12):
    return bl.simulate(problem, policy, horizon, runs, times=[horizon]).regret[:, -1]


@pytest.mark.parametrize(
    ("sigma", "lp", "error", "ucb"),
    [(0.75, 175.7, 1.3, 255), (1, 273.4, 1.8, 308), (2, 360.8, 2.1, 374)],
)
def test_the_defaults_match_the_reference_regret_on_three_scouts(sigma, lp, error, ucb):
    assert_near(final(scouted(sigma), LPExploration(), 200), lp, error)
    assert_near(final(scouted(sigma), UCB(), 100), ucb, error)


def test_a_floor_of_root_n_loses_to_ucb_on_a_blurred_scout():
    # A cap can only favour it, and tames the tail that would spoil the margin.
    slow = np.minimum(final(scouted(2), LPExploration(gamma=0.5), 600), 2500)
    ratio = bl.Estimate.of(slow) / bl.Estimate.of(final(scouted(2), UCB(), 100))
    assert ratio.mean - ratio.margin() > 1


def test_the_forced_branch_rescues_runs_that_are_stuck_on_two_tied_arms():
    forced, unforced = (
        bl.Estimate.of(final(scouted(2), LPExploration(gamma=gamma), 400, 10**4) > 10**4 / 4)
        for gamma in (0.9, 1e-9)
    )
    assert forced.mean + forced.margin() < 0.025 < unforced.mean - unforced.margin()


@pytest.mark.parametrize("factor", [1, 1.1])
def test_with_a_sharp_scout_a_slim_factor_beats_ucb(factor):
    lp, ucb = (bl.Estimate.of(final(SCOUT, p, 60)) for p in (LPExploration(factor), UCB()))
    assert lp.mean + lp.margin() < ucb.mean - ucb.margin()


def test_leaps_keep_the_law_where_the_floor_meets_its_cap():
    # The close pair takes so many rounds that the last arm is forced up to ln² t.
    problem = Problem([1, 0.8, -3], own_noise_and(3, {}))
    assert np.median(final(problem, LPExploration(), 20, 10**4)) > 4 * np.log(500) ** 2
    assert same_law(problem, LPExploration(), 20_000, 200) > 1e-4
    stepped = bl.simulate(problem, LPExploration(), 1500, 2, leaps=False)
    printed = bl.simulate(problem, bare(LPExploration()), 1500, 2, compiled=False)
    assert np.array_equal(stepped.regret, printed.regret)
