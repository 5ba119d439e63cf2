"""The chapter runs the rivals that its claims name. These are further mistakes for its audit."""

import numpy as np

from bandit_lib import argmax
from bandit_lib import side_observations as side
from tests.book.rivals import rival

SMALL = {"horizon": 300, "runs": 12}


@rival("side-observations", "a floor that is not divided by K", "audit", **SMALL)
def test_too_much_forced_exploration(monkeypatch):
    class HighFloor(side.LPExploration):
        def start(self, problem):
            super().start(problem)
            self.floor *= problem.arms

    monkeypatch.setattr(side, "LPExploration", HighFloor)


@rival("side-observations", "weights of 1/σ in place of 1/σ²", "audit", **SMALL)
def test_estimates_weighted_by_noise(monkeypatch):
    class ByNoise(side.LPExploration):
        def start(self, problem):
            super().start(problem)
            self.weights = np.sqrt(self.weights)

    monkeypatch.setattr(side, "LPExploration", ByNoise)


@rival("side-observations", "exploration that ignores the LP", "audit", **SMALL)
def test_exploration_that_ignores_the_lp(monkeypatch):
    class Unplanned(side.LPExploration):
        def most_behind_plan(self, t, best, rng):
            for j in range(self.scores.size):
                gap = self.estimates[best] - self.estimates[j]
                self.scores[j] = -self.information[j] * gap**2 if j != best else -np.inf
            # The least settled worse arm, or the leader itself if it is known less well.
            unsettled = argmax(self.scores, rng)
            return best if self.information[best] < self.information[unsettled] else unsettled

    monkeypatch.setattr(side, "LPExploration", Unplanned)
