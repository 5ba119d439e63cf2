from bandit_lib import stochastic
from bandit_lib.stochastic import MOSS
from tests.book.rivals import rival


@rival("minimax", "MOSS tuned for a tenth more rounds", "audit", horizon=1001, runs=2)
def test_a_horizon_that_is_slightly_wrong(monkeypatch):
    monkeypatch.setattr(stochastic, "MOSS", lambda horizon: MOSS(round(1.1 * horizon)))
