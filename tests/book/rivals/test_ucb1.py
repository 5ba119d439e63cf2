import math

from bandit_lib import stochastic
from tests.book.rivals import rival


@rival("ucb1", "a bonus five times too wide", "bound audit", horizon=100_000, runs=20)
def test_a_wide_bonus(monkeypatch):
    class TooWide(stochastic.IndexPolicy):
        monotone = True

        def index(self, average, pulls, log_n):
            return average + 5 * math.sqrt(2 * log_n / pulls)

    monkeypatch.setattr(stochastic, "UCB1", TooWide)
