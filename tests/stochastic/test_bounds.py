"""The hindsight premium and Hoeffding's bound."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from bandit_lib.stochastic import Bernoulli, hindsight_premium, hoeffding_bound


@pytest.mark.parametrize("means", [[0.3, 0.6, 0.5], [0.5, 0.5], [1, 0.2], [0, 0], [0.4]])
def test_the_premium_matches_enumeration(means):
    totals = np.array(list(itertools.product(range(7), repeat=len(means))))
    chances = stats.binom.pmf(totals, 6, means).prod(axis=1)
    expected = chances @ totals.max(axis=1) - 6 * max(means)
    assert hindsight_premium(Bernoulli(means), 6) == pytest.approx(expected, abs=1e-12)


def test_the_premium_of_two_fair_coins_has_its_closed_form():
    horizon = 10**4
    exact = horizon / 2 * (math.comb(2 * horizon, horizon) / 4**horizon)
    assert hindsight_premium(Bernoulli([0.5, 0.5]), horizon) == pytest.approx(exact, rel=1e-10)


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match=r"^horizon "):
        hindsight_premium(Bernoulli([0.5, 0.5]), 10**9)
    with pytest.raises(ValueError, match=r"^distance "):
        hoeffding_bound(10, -0.1)
