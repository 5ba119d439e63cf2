from bandit_lib import stochastic
from tests.book.rivals import rival


@rival("three-regrets", "playing the arms in turn", "logarithm", horizon=2000, runs=20)
def test_round_robin(monkeypatch):
    class InTurn(stochastic.Greedy):
        def select(self, t, rng):
            return t % self.pulls.size

    monkeypatch.setattr(stochastic, "UCB1", InTurn)
