from bandit_lib import stochastic
from bandit_lib.stochastic import Gaussian
from tests.book.rivals import rival


@rival(
    "lai-robbins",
    "policies that take σ² for σ",
    "gaussian klucb-audit thompson-audit",
    horizon=10_000,
    runs=100,
)
def test_the_variance_for_the_deviation(monkeypatch):
    # Policies learn σ from the problem, so this misleads them all, and none is compiled again.
    class Misread(Gaussian):
        def started(self, policy):
            return Gaussian(self.means, self.sigma**2).started(policy)

    monkeypatch.setattr(stochastic, "Gaussian", Misread)


@rival("lai-robbins", "a Beta(2, 2) prior", "thompson-audit", horizon=30)
def test_a_stronger_prior(monkeypatch):
    class TwoMoreTosses(stochastic.Thompson):
        def posterior(self, arm):
            return 2 + self.totals[arm], 2 + self.pulls[arm] - self.totals[arm]

    monkeypatch.setattr(stochastic, "Thompson", TwoMoreTosses)
