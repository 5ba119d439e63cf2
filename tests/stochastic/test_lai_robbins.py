"""The divergence, KL-UCB, Thompson sampling and the bound that they attain."""

import math
from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy import stats

import bandit_lib as bl
from bandit_lib import stochastic
from bandit_lib.stochastic import (
    KLUCB,
    UCB1,
    Bernoulli,
    Gaussian,
    Table,
    Thompson,
    kl,
    kl_index,
    lai_robbins,
)
from tests.cases import TEN_ARMS
from tests.helpers import assert_near


def bisected_index(mean, budget):
    """By bisection in 50 digits, straight from the definition."""
    with localcontext(prec=50):
        p = low = Decimal(mean)
        high = Decimal(1)
        for _ in range(110):
            q = (low + high) / 2
            divergence = sum(x * (x / y).ln() for x, y in [(p, q), (1 - p, 1 - q)] if x)
            low, high = (q, high) if divergence <= budget else (low, q)
        return float(low)


@pytest.mark.parametrize("mean", [0, 1e-15, 1e-6, 0.1, 0.5, 0.9, 1 - 1e-6, 1 - 1e-15, 1])
def test_the_index_matches_an_independent_solver(mean):
    for pulls in (1, 7, 1000, 10**9, 10**15):
        for rounds in (2, 10**15):
            budget = math.log(rounds) / pulls
            index = kl_index(mean, budget)
            assert index == pytest.approx(bisected_index(mean, budget), rel=1e-14, abs=0)
            assert (index == 1) == (mean == 1)


@pytest.mark.parametrize("mean", [0, 0.3, 1])
def test_the_index_with_no_budget_and_with_no_limit(mean):
    assert kl_index(mean, 0) == mean
    assert kl_index(mean, math.inf) == pytest.approx(1)


def test_klucb_never_leaves_an_arm_that_never_fails():
    result = bl.simulate(Bernoulli([1, 0.5, 0]), KLUCB(), 10**15, runs=500, count_pulls=True)
    assert (result.pulls[:, -1, 2] == 1).all()
    assert_near(result.pulls[:, -1, 1], 2)  # It is played until it first fails.


@pytest.mark.parametrize(
    ("policy", "horizon", "runs", "regret", "error"),
    [
        (KLUCB(), 10**4, 1000, 67.2, 0.2),
        (KLUCB(), 10**5, 150, 93.5, 0.3),
        (Thompson(), 10**4, 1000, 47.5, 0.2),
        (Thompson(), 10**5, 100, 65.1, 0.3),
    ],
)
def test_the_reference_regrets(policy, horizon, runs, regret, error):
    assert_near(bl.simulate(TEN_ARMS, policy, horizon, runs).regret[:, -1], regret, error)


def test_gaussian_thompson_by_hand():
    # In round 3 each draw has variance σ² about a reward with variance σ².
    result = bl.simulate(Gaussian([3, 0], sigma=2), Thompson(), 3, runs=20_000)
    assert_near(result.regret[:, -1], 3 + 3 * stats.norm.cdf(-3 / 4))


def test_gaussian_klucb_is_ucb1_scaled_by_sigma():
    policy, rng = Gaussian([0, 0], sigma=3).started(KLUCB()), np.random.default_rng(0)
    policy.update_many(0, -8.0, 4)
    policy.update_many(1, 9.0, 9)
    assert policy.select(14, rng) == 1
    assert policy.indices(14) == pytest.approx(
        [-2, 1] + 3 * np.sqrt(2 * np.log(13) / np.array([4, 9]))
    )


def test_the_constant_by_hand():
    assert lai_robbins(TEN_ARMS) == pytest.approx(8.69846, abs=5e-6)
    assert lai_robbins(Bernoulli([0.5, 0.5, 0])) == pytest.approx(0.5 / math.log(2))
    assert lai_robbins(Bernoulli([1, 0.5])) == lai_robbins(Bernoulli([0.3])) == 0
    assert lai_robbins(Gaussian([1, 0, -1], sigma=2)) == pytest.approx(8 + 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bl.simulate(Gaussian([1, 0]), UCB1(), 10), r"policy UCB1\(\) needs rewards in"),
        (lambda: Gaussian([1, 0], sigma=0), "sigma "),
        (lambda: Gaussian([np.nan]), "means "),
        (lambda: lai_robbins(Table([[1]])), "problem "),
        (lambda: stochastic.ucb1_limit(Gaussian([1, 0])), "problem "),
        (lambda: kl(0.5, 1.5), "p and q "),
        (lambda: kl_index(2, 1), "mean "),
        (lambda: kl_index(0.5, np.nan), "budget "),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=f"^{message}"):
        call()
