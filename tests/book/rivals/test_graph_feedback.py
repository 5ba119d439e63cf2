"""Side observations that are dropped, and a wrong bonus."""

import numpy as np

from bandit_lib import side_observations as side
from bandit_lib.side_observations import graph
from tests.book.rivals import rival


@rival(
    "graph-feedback",
    "the neighbours' rewards are dropped",
    "ucb-n-bound per-clique maxn",
    horizon=10_000,
    runs=20,
)
def test_only_the_arm_played_is_seen(monkeypatch):
    world = graph.World
    monkeypatch.setattr(graph, "World", lambda means, _: world(means, np.eye(len(means)) > 0))


@rival("graph-feedback", "a bonus with 1.5 in place of 2", "per-clique", horizon=10_000, runs=20)
def test_a_narrow_bonus(monkeypatch):
    class Narrow(side.UCBN):
        def start(self, problem):
            super().start(problem)
            self.ucb1.c = 1.5

    monkeypatch.setattr(side, "UCBN", Narrow)
