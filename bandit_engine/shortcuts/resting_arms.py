"""Shortcuts for Exp3 and IMED, which skip the work for arms that have not changed."""

import numpy as np
from numpy.random import Generator

from bandit_engine.compiling.overloads import larger
from bandit_engine.parts.choice import argmax, draw, largest
from bandit_engine.shortcuts import protocols
from bandit_engine.shortcuts.shortcut import Shortcut

#: Keeps a floor clear of rounding error, so that no tie is missed.
SLACK = 1e-9


class CachedWeights(Shortcut):
    """For Exp3. A round changes one loss at most, and so one weight, unless that loss was least."""

    policy: protocols.Exp3

    def start(self, arms: int) -> None:
        self.weights, self.least, self.is_current = np.ones(arms), 0.0, False

    def select(self, t: int, rng: Generator) -> int:
        if not self.is_current:
            self.policy.weights.normalise(self.weights)
        return draw(self.policy.weights.cumulative, rng)

    def update(self, arm: int, reward: float) -> None:
        table, self.is_current = self.policy.weights, reward == 1
        if not self.is_current:
            led = table.losses[arm] == self.least
            self.policy.update(arm, reward)
            if led and table.least() != self.least:
                self.least = table.least()
                for other in range(self.weights.size):
                    self.weights[other] = table.weight(other, self.least)
            else:
                self.weights[arm] = table.weight(arm, self.least)


class TangentFloors(Shortcut):
    """For IMED, whose index is convex in the best average. While an arm rests, the tangent from
    its last index is a floor.
    """

    policy: protocols.IMED

    def start(self, arms: int) -> None:
        self.heights, self.last = np.full(arms, -np.inf), 0
        self.anchors, self.slopes = np.zeros((2, arms))

    def select(self, t: int, rng: Generator) -> int:
        scores, averages = self.policy.scores, self.policy.averages
        if t <= scores.size:  # An untried arm comes first, and its average is infinite.
            return argmax(averages, rng)
        best = largest(averages)
        top = self.solve(self.last, best)
        for arm in range(scores.size):
            scores[arm] = self.slopes[arm] * (self.anchors[arm] - best) - self.heights[arm]
        scores[self.last] = top
        for arm in range(scores.size):
            if scores[arm] >= top and arm != self.last:
                scores[arm] = self.solve(arm, best)
                top = larger(top, scores[arm])
        self.last = argmax(scores, rng)
        return self.last

    def solve(self, arm: int, best: float) -> float:
        """The arm's score, which is minus its index. It keeps the tangent."""
        index, lead = self.policy.index(arm, best), best - self.policy.averages[arm]
        # At a best average of 1, the index and its slope are infinite. Any large numbers will do.
        self.anchors[arm], self.heights[arm] = best, min(index, 1e6) * (1 - SLACK) - SLACK
        self.slopes[arm] = self.policy.pulls[arm] * lead / max(best * (1 - best), 1e-40)
        return -index
