"""Wrong optimistic learners for recharging payoffs."""

from bandit_lib import recharging
from tests.book.rivals import rival


def scale_the_bonus(monkeypatch, factor):
    class Rescaled(recharging.OptimisticInterleave):
        def start(self, problem):
            super().start(problem)
            self.exploration *= factor**2

    monkeypatch.setattr(recharging, "OptimisticInterleave", Rescaled)


@rival("recharging-optimism", "half the bonus", "audit", runs=2, horizon=400)
def test_half_the_bonus(monkeypatch):
    scale_the_bonus(monkeypatch, 1 / 2)


@rival("recharging-optimism", "twice the bonus", "audit", runs=2, horizon=400)
def test_twice_the_bonus(monkeypatch):
    scale_the_bonus(monkeypatch, 2)
