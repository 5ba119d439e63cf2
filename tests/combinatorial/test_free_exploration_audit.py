"""UCB-greedy with equal delays: its regret against theory, and its choices early and late."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq

import bandit_lib as bl
from bandit_lib import Estimate
from bandit_lib import combinatorial as cb

C = 2
UNEVEN = [
    ([0.95, 0.44, 0.05], 2),
    ([0.95, 0.71, 0.47, 0.05], 3),
    ([0.95, 0.72, 0.52, 0.36, 0.18, 0.05], 2),
]


def level_regret(means, d, t):
    """The regret if the indices are level, except that no arm has more than one round in d."""

    def plays(level):
        return np.minimum(t / d, C * np.log(t) / np.maximum(level - means, 1e-12) ** 2)

    level = brentq(lambda level: plays(level).sum() - t, means[d], 100)
    return t / d * means[:d].sum() - means @ plays(level)


@pytest.mark.parametrize(("means", "d"), UNEVEN)
def test_the_slope_on_uneven_gaps(means, d):
    means, first, last = np.array(means), 600, 60_000
    problem, policy = cb.Problem(means, [d] * len(means)), cb.UCBGreedy(C, np.inf)
    earned = np.diff(bl.simulate(problem, policy, last, 64, times=[first]).reward)[:, 0]
    added = Estimate.of((last - first) * means[:d].mean() - earned)
    low, high = added.interval(1 - 1e-4)
    predicted = level_regret(means, d, last) - level_regret(means, d, first)
    assert 0.85 * predicted < low < high < 1.15 * predicted


def test_on_even_gaps_regret_falls_with_each_step_of_the_delay():
    means, rounds, policy = np.linspace(0.9, 0.1, 5), 12_000, cb.UCBGreedy(C, np.inf)
    earned = [bl.simulate(cb.Problem(means, [d] * 5), policy, rounds, 64) for d in range(1, 6)]
    low, high = Estimate.stack(
        Estimate.of(rounds * means[:d].mean() - result.reward[:, -1])
        for d, result in enumerate(earned, 1)
    ).interval(1 - 1e-4)
    assert np.all(high[1:] < low[:-1])


def departures(means, d, kind, skipped):
    """The rounds that do not play a free arm of largest index, after a past that is made up."""
    means = np.array(means)
    plays = np.zeros(len(means))
    if skipped:
        # The worse arms are a few plays short of what holds their indices at the mean of arm d.
        plays[:d] = skipped // d
        plays[d:] = np.floor(0.9 * C * np.log(skipped) / (means[d - 1] - means[d:]) ** 2)
    totals, free_from = plays * means, np.zeros(len(means))

    class TakenUp(kind):
        def start(self, problem):
            super().start(problem)
            for arm in np.flatnonzero(plays):
                self.count(arm, totals[arm], int(plays[arm]))

        def select(self, t, free, chosen, rng):
            super().select(t + skipped, free, chosen, rng)

    count = 0
    run = bl.trace(cb.Problem(means, [d] * len(means)), TakenUp(C, np.inf), 300)
    for t, feedback in run["feedback"].items():
        bonus = np.sqrt(C * np.log(t + skipped) / plays.clip(1))
        index = np.where(plays > 0, totals / plays.clip(1) + bonus, np.inf)
        index[free_from > t] = 0
        ((arm, reward),) = feedback.items()
        count += index[arm] < index.max() - 1e-12
        plays[arm], totals[arm], free_from[arm] = plays[arm] + 1, totals[arm] + reward, t + d
    return count


class Forgetful(cb.UCBGreedy):
    def select(self, t, free, chosen, rng):
        self.log_t = math.log(t)
        super().select(t, free, chosen, rng)

    def update(self, arm, reward):
        indices = [self.index(other, self.log_t) for other in range(self.weights.size)]
        if indices[arm] == max(indices):
            super().update(arm, reward)

    def start(self, problem):
        super().start(problem)
        self.log_t = 0.0


class FrozenLogarithm(cb.UCBGreedy):
    def select(self, t, free, chosen, rng):
        super().select(min(t, 100_000), free, chosen, rng)


@pytest.mark.parametrize("skipped", [0, 10**6])
@pytest.mark.parametrize(("means", "d"), UNEVEN)
def test_it_plays_the_free_arm_of_largest_index(means, d, skipped):
    assert departures(means, d, cb.UCBGreedy, skipped) == 0


@pytest.mark.parametrize(("kind", "skipped"), [(Forgetful, 0), (FrozenLogarithm, 10**6)])
def test_a_wrong_learner_does_not(kind, skipped):
    assert departures(*UNEVEN[2], kind, skipped) > 0
