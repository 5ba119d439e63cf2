"""Wrong learners under blocking."""

from bandit_lib import combinatorial as cb
from tests.book.rivals import rival


def explore_by(monkeypatch, name, constant):
    """Give the learner of this name another constant in its bonus, whatever the chapter asks."""
    learner = getattr(cb, name)
    monkeypatch.setattr(cb, name, lambda exploration=None, **others: learner(constant, **others))


@rival(
    "blocking-learners",
    "a bonus that swamps the averages",
    "learner-bound learner",
    horizon=50_000,
    runs=20,
)
def test_a_bonus_that_swamps_the_averages(monkeypatch):
    # Uncapped, it chooses the arms with the fewest plays. Capped, every index stays at 1.
    explore_by(monkeypatch, "UCBGreedy", 1e10)
    explore_by(monkeypatch, "UCBInterleave", 1e10)
