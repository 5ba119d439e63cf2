"""Side observations that are dropped, and a wrong bonus."""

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
    class Blind(graph.GraphWorld):
        def __init__(self, problem):
            super().__init__(problem)
            self.reveals[:] = False

    monkeypatch.setattr(graph, "GraphWorld", Blind)


@rival("graph-feedback", "a bonus with 1.5 in place of 2", "per-clique", horizon=10_000, runs=20)
def test_a_narrow_bonus(monkeypatch):
    class Narrow(side.UCBN):
        def start(self, problem):
            super().start(problem)
            self.ucb1.c = 1.5

    monkeypatch.setattr(side, "UCBN", Narrow)
