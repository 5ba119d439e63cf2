"""Other wrong forms of UCB-CBB are in tests/blocking/test_ucb_cbb_audit.py."""

from bandit_lib import blocking
from tests.blocking.test_ucb_cbb_audit import FrozenCBB
from tests.book.rivals import rival


@rival("ucb-cbb", "a bonus whose ln t stops at ln 1000", "logarithmic", runs=10)
def test_a_frozen_logarithm(monkeypatch):
    monkeypatch.setattr(blocking, "UCBCBB", FrozenCBB)
