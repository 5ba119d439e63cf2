"""Wrong forms of Exp3, beyond those that the chapter runs itself."""

import numpy as np

from bandit_lib import stochastic
from tests.book.rivals import rival


def scale_the_rate(monkeypatch, factor):
    class WrongRate(stochastic.Exp3):
        def start(self, problem):
            super().start(problem)
            self.weights.rate *= factor(problem)

    monkeypatch.setattr(stochastic, "Exp3", WrongRate)


@rival("exp3", "the rate of full information", "half audit", runs=20)
def test_a_rate_that_forgets_the_number_of_arms(monkeypatch):
    scale_the_rate(monkeypatch, lambda problem: problem.arms**0.5)


@rival("exp3", "no learning", "bound audit", horizon=3000, runs=20)
def test_a_rate_of_zero(monkeypatch):
    scale_the_rate(monkeypatch, lambda problem: 0.0)


@rival("exp3", "round robin", "draws", horizon=1000, runs=20)
def test_round_robin_that_keeps_the_weights(monkeypatch):
    # Its regret on the trap is negative, and the same in every run.
    class InTurn(stochastic.Exp3):
        def select(self, t, rng):
            super().select(t, rng)
            self.weights.chances[:] = np.maximum(self.weights.chances, 1e-12)
            return (t + 1) % self.weights.chances.size

    monkeypatch.setattr(stochastic, "Exp3", InTurn)
