import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import blocking
from bandit_lib.blocking import Greedy, Priced, Problem, UCBPriced, best_prices, online_bound, rate
from tests.cases import BOAT, diagonal

OFFERS = [100, 50, 20, 0]
QUIET_BOAT = Problem([OFFERS], [0.05, 0.1, 0.35, 0.5], [3])


def small_problems(count):
    rng = np.random.default_rng(0)
    for case in range(count):
        yield blocking.random_problem(rng, rng.integers(2, 5), rng.integers(1, 9), 6, case % 2)


@pytest.mark.parametrize(
    ("problem", "bound", "best"),
    [
        (BOAT, 25 / 2, 25 / 2),
        (QUIET_BOAT, 17 / 2, 17 / 2),
        (Problem([[0.9, 0.5], [0.6, 0.2]], [0.25, 0.75], [2, 3]), 2 / 5, 3 / 8),
        (Problem([[1, 0]], [0.1, 0.9], [3]), 1 / 12, 1 / 12),
        (diagonal(0.5), 19 / 30, 19 / 30),
        (diagonal(0.1), 27 / 50, 27 / 50),
        (Problem([[0, 0], [0, 0]], [1, 0], [2, 3]), 0, 0),
        (Problem([[1, 5], [3, 2]], [0.5, 0.5], [1, 1]), 4, 4),
    ],
)
def test_reference_values(problem, bound, best):
    assert online_bound(problem).value == pytest.approx(bound)
    assert rate(problem, Priced()) == pytest.approx(best)


def test_the_boats_break_even():
    assert [best_prices(BOAT).tolist(), best_prices(QUIET_BOAT).tolist()] == [[25], [17]]
    assert rate(BOAT, Priced([0])) == pytest.approx(35 / 3)
    assert rate(BOAT, Priced([50])) == pytest.approx(10 / 1.2)


def test_the_order_of_rates_and_bounds():
    shares = []
    for problem in small_problems(60):
        improved = rate(problem, Priced(blocking.rounding_prices(problem)))
        priced, best = rate(problem, Priced()), blocking.optimal_rate(problem)
        bounds = online_bound(problem).value, problem.plan.value
        assert (
            np.diff([blocking.rounding_rate(problem), improved, priced, best, *bounds]).min()
            > -1e-8
        )
        assert priced > rate(problem, Greedy()) - 1e-8
        shares.append(priced / best)
    assert min(shares) > 0.92
    assert np.mean(shares) > 0.99


def test_prices_ignore_numbering_and_currency():
    rng = np.random.default_rng(1)
    tied = [Problem(rng.integers(6, size=(3, 10)), [0.1] * 10, [3, 4, 5]) for _ in range(12)]
    for problem in [*small_problems(12), *tied, blocking.random_problem(rng, 15, 6, 40)]:
        order = rng.permutation(problem.arms)
        other = Problem(problem.means[order] * 37.3e5, problem.frequencies, problem.delays[order])
        assert best_prices(other) / 37.3e5 == pytest.approx(best_prices(problem)[order], abs=1e-8)


@pytest.mark.parametrize("delay", [6, 60])
def test_identical_arms_get_one_price(delay):
    means = [OFFERS, [70, 60, 10, 0], OFFERS, OFFERS]
    prices = best_prices(Problem(means, BOAT.frequencies, [delay] * 4), alike=True)
    assert prices[0] == prices[2] == prices[3] > 0


def test_adding_pairs_as_needed_solves_the_whole_program(monkeypatch):
    problem = blocking.random_problem(np.random.default_rng(0), 30, 25, 40)
    whole = online_bound(problem)
    monkeypatch.setattr(blocking.online_lp, "FEW_PAIRS", 0)
    assert online_bound(problem).value == pytest.approx(whole.value)


def test_a_large_problem_beats_every_starting_point():
    problem = blocking.random_problem(np.random.default_rng(0), 40, 20, 200, heavy_tailed=True)
    starts = [np.zeros(40), blocking.rounding_prices(problem), online_bound(problem).prices]
    found, *others = (
        bl.simulate(problem, Priced(prices), 50_000, runs=20).reward[:, -1]
        for prices in [None, *starts]
    )
    for other in others:
        gain = bl.Estimate.of(found - other)
        assert gain.mean > 4 * gain.error


def test_prices_for_delays_too_long_to_simulate():
    problem = Problem([[100, 1, 0], [0, 0, 5]], [1e-9, 0.5, 0.5 - 1e-9], [10**10, 10**10])
    assert best_prices(problem) == pytest.approx([1000 / 11, 5], rel=1e-6)


def test_the_learner_finds_the_boats_price():
    problem = Problem(BOAT.means / 100, BOAT.frequencies, BOAT.delays)
    policy, rng = problem.started(UCBPriced()), np.random.default_rng(0)
    for context, mean in enumerate(problem.means[0]):
        policy.update(0, context, mean)
    policy.select(1, 0, np.array([True]), rng)  # In round 1 an index has no bonus.
    assert policy.prices == pytest.approx([0.25], abs=1e-6)


def test_the_learner_comes_to_refuse_what_greedy_takes():
    result = bl.simulate(diagonal(0.1), UCBPriced(), 40_000, runs=40, times=[20_000, 40_000])
    late = bl.Estimate.of(np.diff(result.reward)[:, 0] / 20_000)
    # It never stops exploring, so it stays a little under the best rate. Greedy's is 11/30.
    assert late.mean - late.margin() > 0.99 * 27 / 50


def test_bad_input():
    for prices in [-1], [np.nan], [[1]], "cheap", [1, 2]:
        with pytest.raises(ValueError, match=r"^prices"):
            rate(BOAT, Priced(prices))
    for function in online_bound, best_prices, blocking.rounding_prices:
        with pytest.raises(TypeError, match=r"^problem"):
            function([[1]])
    with pytest.raises(ValueError, match=r"^problem is too large"):
        Problem(np.ones((501, 1)), [1], [2] * 501).started(UCBPriced())


def test_one_of_two_identical_arms_is_held_back():
    problem = Problem([[110, 10, 0]] * 2, [0.12, 0.68, 0.2], [4, 4])
    best = blocking.optimal_rate(problem)
    assert rate(problem, Priced(best_prices(problem, alike=True))) < 0.9 * best
    assert rate(problem, Priced()) > 0.94 * best
