from bandit_lib import argmax, stochastic
from tests.book.rivals import rival


@rival("why-explore", "totals in place of averages", "exact", horizon=100)
def test_totals(monkeypatch):
    class ByTotals(stochastic.Greedy):
        def select(self, t, rng):
            return argmax(self.averages if t <= self.pulls.size else self.totals, rng)

    monkeypatch.setattr(stochastic, "Greedy", ByTotals)
