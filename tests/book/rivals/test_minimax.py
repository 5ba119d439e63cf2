from bandit_lib import stochastic
from bandit_lib.stochastic import MOSS
from tests.book.rivals import rival


@rival("minimax", "MOSS that counts no further than 10⁴ rounds", "fixed-gaps", runs=20)
def test_a_horizon_that_is_wrong_only_in_long_runs(monkeypatch):
    monkeypatch.setattr(stochastic, "MOSS", lambda horizon: MOSS(min(horizon, 10**4)))
