"""The chapter runs the rivals that its claims name. These are further mistakes for its audit."""

import numpy as np

from bandit_engine.parts.choice import argmax
from bandit_lib import side_observations as side
from tests.book.rivals import rival

AUDIT = {"also": ["side-observations-audit"], "horizon": 300, "runs": 12}


def after_start(monkeypatch, change):
    """Change the policy's state and not its class, so that nothing is compiled again."""
    started = side.Problem.started

    def changed(problem, policy):
        player = started(problem, policy)
        if isinstance(player, side.LPExploration):
            change(player)
        return player

    monkeypatch.setattr(side.Problem, "started", changed)


@rival("side-observations", "a floor that is not divided by K", **AUDIT)
def test_too_much_forced_exploration(monkeypatch):
    after_start(monkeypatch, lambda self: setattr(self, "floor", self.floor * self.pulls.size))


@rival("side-observations", "weights of 1/σ in place of 1/σ²", **AUDIT)
def test_estimates_weighted_by_noise(monkeypatch):
    after_start(monkeypatch, lambda self: setattr(self, "weights", np.sqrt(self.weights)))


@rival("side-observations", "exploration that ignores the LP", **AUDIT)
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
