"""Wrong optimistic learners for recharging payoffs."""

from bandit_lib import recharging
from bandit_lib.recharging import OptimisticInterleave
from tests.book.rivals import rival


@rival("recharging-optimism", "half the bonus", "audit", runs=2, horizon=400)
def test_half_the_bonus(monkeypatch):
    monkeypatch.setattr(recharging, "OptimisticInterleave", lambda: OptimisticInterleave(0.25))


@rival("recharging-optimism", "twice the bonus", "audit", runs=2, horizon=400)
def test_twice_the_bonus(monkeypatch):
    monkeypatch.setattr(recharging, "OptimisticInterleave", lambda: OptimisticInterleave(4))
