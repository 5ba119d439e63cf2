"""Side observations that are dropped, or wrongly weighted."""

import numpy as np

from bandit_lib import side_observations as side
from bandit_lib.side_observations import graph
from tests.book.rivals import rival


@rival(
    "graph-feedback",
    "the neighbours' rewards are dropped",
    "ucb-n-bound cliques maxn ucb-n-audit",
    horizon=10_000,
    runs=20,
)
def test_only_the_arm_played_is_seen(monkeypatch):
    world = graph.World
    monkeypatch.setattr(graph, "World", lambda means, _: world(means, np.eye(len(means)) > 0))


@rival(
    "graph-feedback",
    "no division by the chance of being seen",
    "bound half exp3-set-audit",
    horizon=20_000,
    runs=20,
)
def test_exp3_set_that_takes_every_arm_to_be_surely_seen(monkeypatch):
    class Sure(side.Exp3SET):
        def start(self, problem):
            super().start(problem)
            self.reveals = np.ones_like(problem.reveals)

    monkeypatch.setattr(side, "Exp3SET", Sure)
