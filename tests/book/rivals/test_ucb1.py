import math

from bandit_lib import stochastic
from bandit_lib.stochastic import UCB1
from tests.book.rivals import rival


@rival("ucb1", "a bonus five times too wide", "bound", horizon=100_000, runs=20)
def test_a_wide_bonus(monkeypatch):
    monkeypatch.setattr(stochastic, "UCB1", lambda: UCB1(c=50))


@rival("ucb1", "ln n frozen after a million rounds", "limit", horizon=10**10, runs=20)
def test_a_bonus_that_stops_growing(monkeypatch):
    class Frozen(stochastic.IndexPolicy):
        monotone = True

        def index(self, average, pulls, log_n):
            return average + math.sqrt(2 * min(log_n, math.log(1e6)) / pulls)

    monkeypatch.setattr(stochastic, "UCB1", Frozen)
