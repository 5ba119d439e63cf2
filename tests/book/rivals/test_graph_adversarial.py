"""Side observations that are dropped or wrongly weighted, and a wrong learning rate."""

import numpy as np

from bandit_lib import side_observations as side
from bandit_lib.side_observations import graph
from tests.book.rivals import rival

CHAPTER = "graph-adversarial"


@rival(CHAPTER, "the neighbours' rewards are dropped", "cliques", horizon=10_000, runs=20)
def test_only_the_arm_played_is_seen(monkeypatch):
    class Blind(graph.GraphWorld):
        def __init__(self, problem):
            super().__init__(problem)
            self.reveals[:] = False

    monkeypatch.setattr(graph, "GraphWorld", Blind)


@rival(CHAPTER, "no division by the chance of being seen", "bound half", horizon=20_000, runs=20)
def test_exp3_set_that_takes_every_arm_to_be_surely_seen(monkeypatch):
    class Sure(side.Exp3SET):
        def start(self, problem):
            super().start(problem)
            self.reveals = np.ones_like(problem.reveals)

    monkeypatch.setattr(side, "Exp3SET", Sure)


@rival(CHAPTER, "a learning rate without its factor √2", "half", horizon=20_000, runs=20)
def test_a_wrong_constant(monkeypatch):
    exp3_set = side.Exp3SET
    monkeypatch.setattr(side, "Exp3SET", lambda horizon: exp3_set(2 * horizon))
