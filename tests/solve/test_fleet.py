"""A fleet's three ways to a rate agree with each other, and with the book's model."""

import itertools

import numpy as np
import pytest

from bandit_lib import Estimate, blocking
from bandit_lib._solve.fleet import NEVER, Fleet, Rule
from bandit_lib._solve.fleet_rates import Chain, ClosedForm, MonteCarlo
from bandit_lib._solve.mean_field import iterate_prices
from bandit_lib.blocking.online_lp import pooled_bound


def one_resource(units, *jobs):
    delays, frequencies, rewards = zip(*jobs, strict=True)
    return Fleet(
        np.array([units]), np.array(frequencies), np.array([rewards], float), np.array([delays])
    )


def reserving(*reserves):
    return Rule(np.zeros((len(reserves), 1), int), np.array([reserves]))


def random_fleet(rng, resources, lengths):
    return Fleet(
        rng.integers(1, 3, resources),
        rng.dirichlet([2] * 4)[:3],
        rng.lognormal(size=(resources, 3)),
        np.broadcast_to(rng.integers(1, 6, (resources, lengths)), (resources, 3)).copy(),
    )


@pytest.mark.parametrize("judge", [ClosedForm, Chain])
def test_rates_worked_by_hand(judge):
    # With 0, 1 and 2 busy in the ratio 9 : 20 : 1, it earns 16.3, 10 and 0.
    two = judge(one_resource(2, (3, 0.1, 100), (3, 0.9, 7)))
    assert two.rates(reserving(0, 1)) == pytest.approx((9 * 16.3 + 20 * 10) / 30)
    # Every round brings a request, so two of each three are taken.
    assert two.rates(reserving(0, 0)) == pytest.approx(16.3 * 2 / 3)
    one = judge(one_resource(1, (2, 0.5, 100), (10, 0.5, 200)))
    assert [one.rates(reserving(0, k))[0] for k in (0, NEVER)] == pytest.approx([25, 100 / 3])


def test_the_closed_form_is_the_chains_rate_and_its_iteration_finds_the_best_reserves():
    rng = np.random.default_rng(0)
    for case in range(40):
        units, delays = rng.integers(1, 5), np.where(rng.random(3) < 0.2, 1, rng.integers(2, 10))
        if case % 4 == 0:
            units, delays = 1, rng.integers(1, 12, 3)
        frequencies = rng.dirichlet([0.7] * (3 + case % 2))[:3]
        fleet = one_resource(
            units, *zip(delays, frequencies, rng.lognormal(0, 1.3, 3), strict=True)
        )
        formula, found = ClosedForm(fleet), iterate_prices(fleet, np.zeros(1))[0].rule
        every = [reserving(*each) for each in itertools.product(range(units + 1), repeat=3)]
        assert formula.rates(found) == pytest.approx(max(formula.rates(rule) for rule in every))
        for rule in found, every[rng.integers(len(every))]:
            assert formula.rates(rule) == pytest.approx(Chain(fleet).rates(rule))


def test_pooled_units_earn_what_separate_arms_do():
    rng = np.random.default_rng(1)
    for _ in range(10):
        fleet, prices = random_fleet(rng, 2, lengths=1), rng.random(2) / 4
        policy = blocking.Priced(np.repeat(prices * (fleet.delays[:, 0] - 1), fleet.units))
        pooled = Chain(fleet).rates(fleet.priced(prices))
        assert pooled == pytest.approx(blocking.rate(blocking.problem.from_fleet(fleet), policy))


def test_simulation_agrees_with_the_chain_and_neither_beats_the_bound():
    rng = np.random.default_rng(2)
    for seed in range(10):
        fleet = random_fleet(rng, 3, lengths=3)
        rule = Rule(np.argsort(rng.random((3, 3))), rng.integers(0, 2, (3, 3)))
        simulated = Estimate.of(MonteCarlo(fleet, 200_000, seed).rates(rule))
        (exact,) = Chain(fleet).rates(rule)
        assert abs(simulated.mean - exact) < simulated.margin(0.9999) < 0.05 * exact
        shares, _ = pooled_bound(fleet.rewards, fleet.frequencies, fleet.delays, fleet.units)
        best = Chain(fleet).rates(iterate_prices(fleet, np.zeros(3))[0].rule)
        assert exact < best <= np.sum(shares * fleet.rewards) + 1e-9


@pytest.mark.parametrize(
    ("fleet", "rule"),
    [
        pytest.param(one_resource(1, (9_731, 0.001, 100), (9_731, 0.5, 1)), (0, NEVER), id="long"),
        pytest.param(one_resource(250, (2_000, 0.05, 9), (2_000, 0.9, 1)), (0, 6), id="in step"),
        pytest.param(one_resource(1, (5, 1e-7, 1e9), (5, 0.9, 1)), (0, 0), id="rare"),
    ],
)
def test_what_would_bias_a_simulation(fleet, rule):
    simulated = Estimate.of(MonteCarlo(fleet, 200_000, seed=0).rates(reserving(*rule)))
    (exact,) = ClosedForm(fleet).rates(reserving(*rule))
    assert 0 < abs(simulated.mean - exact) < simulated.margin(0.999) < 0.05 * exact


def test_other_units_meet_the_same_requests():
    # Neither fleet is ever short, so only the randomness of the requests is left.
    fleets = [one_resource(units, (3, 0.2, 5), (2, 0.5, 1)) for units in (3, 4)]
    first, second = (MonteCarlo(each, 10_000, seed=0).rates(reserving(0, 0)) for each in fleets)
    assert first.tolist() == second.tolist() and first.std() > 0
