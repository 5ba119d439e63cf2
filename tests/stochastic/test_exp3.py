import itertools
import math

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib.stochastic import Bernoulli, Exp3, Table
from tests.helpers import assert_near


def test_exp3_by_hand():
    policy, rng = Bernoulli([0.5, 0.5]).started(Exp3(100)), np.random.default_rng(0)
    rate = math.sqrt(math.log(2) / 100)
    policy.select(1, rng)
    policy.update(0, 0.25)
    policy.select(2, rng)
    assert policy.weights.losses.tolist() == [1.5, 0]
    assert policy.weights.chances[0] == pytest.approx(1 / (1 + math.exp(1.5 * rate)))


def test_exp3_matches_its_exact_mean_on_a_short_table():
    rewards = np.array([[0, 0, 1, 0, 0], [1, 0.5, 0, 1, 1], [0, 1, 0.5, 0, 0.5]])
    rate, expected = math.sqrt(2 * math.log(3) / 15), 0
    for plays in itertools.product(range(3), repeat=5):
        losses, chance = np.zeros(3), 1
        for t, arm in enumerate(plays):
            p = np.exp(-rate * losses[arm]) / np.exp(-rate * losses).sum()
            chance *= p
            losses[arm] += (1 - rewards[arm, t]) / p
        expected += chance * rewards[plays, range(5)].sum()
    assert_near(bl.simulate(Table(rewards), Exp3(5), 5, runs=20_000).reward[:, -1], expected)


def test_huge_losses_do_not_underflow():
    result = bl.simulate(Bernoulli([0.0, 0.1]), Exp3(1), 10**4, runs=3, count_pulls=True)
    assert (result.pulls[:, -1] > 0).all()
