"""The slope of regret tells the learner from one whose bonus is a little off, either way."""

from tests.book.rivals import rival
from tests.book.rivals.test_blocking_greedy import explore_by


@rival("free-exploration", "c = 6 in place of 8", "slope audit", horizon=100_000)
def test_a_narrower_bonus(monkeypatch):
    explore_by(monkeypatch, "UCBGreedy", 6)


@rival("free-exploration", "c = 11 in place of 8", "slope audit", horizon=100_000)
def test_a_wider_bonus(monkeypatch):
    explore_by(monkeypatch, "UCBGreedy", 11)
