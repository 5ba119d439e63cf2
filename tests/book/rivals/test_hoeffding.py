from bandit_lib import stochastic
from bandit_lib.stochastic import hoeffding_bound
from tests.book.rivals import rival


@rival("hoeffding", "the bound for rewards in [−1, 1]", "sharp", runs=20)
def test_too_wide_a_range(monkeypatch):
    monkeypatch.setattr(stochastic, "hoeffding_bound", lambda n, x: hoeffding_bound(n, x / 2))


@rival("hoeffding", "an exponent a tenth too large", "inequality", runs=20)
def test_too_bold_an_exponent(monkeypatch):
    monkeypatch.setattr(stochastic, "hoeffding_bound", lambda n, x: hoeffding_bound(n, x) ** 1.1)
