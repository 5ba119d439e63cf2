"""Wrong ways to explore and then commit."""

from bandit_lib import recharging
from tests.book.rivals import rival


@rival(
    "recharging-learning",
    "exploring for a fixed fraction of the horizon",
    "one-song",
    runs=300,
    horizon=1000,
    instances=2,
)
def test_exploration_in_proportion_to_the_horizon(monkeypatch):
    class FixedFraction(recharging.ExploreThenCommit):
        def samples(self, problem):
            return 2 + self.horizon // 100

    monkeypatch.setattr(recharging, "ExploreThenCommit", FixedFraction)
