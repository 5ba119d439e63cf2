"""Wrong forms of Exp3 and of its world, beyond those that the chapter runs itself."""

import numpy as np

from bandit_lib import stochastic
from bandit_lib.stochastic import problem
from tests.book.rivals import rival


def tune_for(monkeypatch, factor):
    """The learning rate falls by the root of the factor."""
    exp3 = stochastic.Exp3
    monkeypatch.setattr(stochastic, "Exp3", lambda horizon: exp3(round(factor * horizon)))


@rival("exp3", "a learning rate a tenth too large", "half", runs=20)
def test_a_wrong_constant(monkeypatch):
    tune_for(monkeypatch, 1 / 1.1**2)


@rival("exp3", "next to no learning", "bound", horizon=3000, runs=20)
def test_a_tiny_learning_rate(monkeypatch):
    tune_for(monkeypatch, 10**6)


@rival("exp3", "the library divides by max(p, 0.001)", "square-root")
def test_clipping(monkeypatch):
    class Clipped(stochastic.Exp3):
        def update(self, arm, reward):
            self.weights.charge(arm, reward, max(self.weights.chances[arm], 1e-3))

    monkeypatch.setattr(stochastic, "Exp3", Clipped)


@rival("exp3", "the table pays a round late", "ucb1-linear", horizon=3000, runs=20)
def test_a_table_that_is_out_of_step(monkeypatch):
    world = problem.TableWorld
    monkeypatch.setattr(problem, "TableWorld", lambda p: world(type(p)(np.roll(p.rewards, 1, 1))))
