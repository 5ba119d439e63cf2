"""Wrong ways to set prices."""

from bandit_lib import blocking
from tests.book.rivals import rival


@rival("prices", "a learner that sets its prices only once", "learner-replay", horizon=1, runs=1)
def test_pricing_once(monkeypatch):
    class PricesOnce(blocking.UCBPriced):
        def reprice(self, t, rng):
            if t == 1:
                super().reprice(t, rng)

    monkeypatch.setattr(blocking, "UCBPriced", PricesOnce)
