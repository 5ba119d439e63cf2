"""Greedy's simulated regret against the exact one, found by following every branch."""

from functools import cache

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import argmax
from bandit_lib.stochastic import Bernoulli, Greedy
from bandit_lib.stochastic.problem import World
from tests.helpers import assert_near

ROUNDS = 20


def exact_regret(pair):
    @cache
    def to_come(pulls, wins):
        if sum(pulls) == ROUNDS:
            return 0
        averages = [won / n if n else np.inf for won, n in zip(wins, pulls, strict=True)]
        leaders = [arm for arm in (0, 1) if averages[arm] == max(averages)]
        total = 0
        for arm in leaders:
            pulled, won = ((n[0] + 1 - arm, n[1] + arm) for n in (pulls, wins))
            total += max(pair) - pair[arm]
            total += pair[arm] * to_come(pulled, won) + (1 - pair[arm]) * to_come(pulled, wins)
        return total / len(leaders)

    return to_come((0, 0), (0, 0))


def audit(problem, policy, runs, **options):
    result = bl.simulate(problem, policy, ROUNDS, runs, times=[ROUNDS], **options)
    assert_near(result.regret[:, -1], exact_regret(problem.means.tolist()))


class ByTotals(Greedy):
    def select(self, t, rng):
        return argmax(self.averages if t <= self.pulls.size else self.totals, rng)


@pytest.mark.parametrize("pair", np.random.default_rng(0).uniform(0.1, 0.9, (6, 2)).tolist())
def test_greedys_regret_is_the_exact_one(pair):
    audit(Bernoulli(pair), Greedy(), 10_000)


def test_the_audit_rejects_totals_in_place_of_averages():
    with pytest.raises(AssertionError):
        audit(Bernoulli([0.9, 0.6]), ByTotals(), 1500, compiled=False)


def test_the_audit_rejects_rewards_without_noise(monkeypatch):
    monkeypatch.setattr(World, "draw", lambda self, arm, rng: self.means[arm])
    with pytest.raises(AssertionError):
        audit(Bernoulli([0.9, 0.6]), Greedy(), 100, compiled=False)


def test_a_trapped_arm_stays_trapped_in_a_long_run():
    # A best arm that was dropped after one play has an average of 0, which never leads again.
    result = bl.simulate(Bernoulli([0.7, 0.4]), Greedy(), 10**5, 400, count_pulls=True)
    once = result.pulls[:, :, 0] == 1
    trapped = once[:, result.times == 1000].ravel()
    assert trapped.sum() > 20
    assert once[trapped, -1].all()
