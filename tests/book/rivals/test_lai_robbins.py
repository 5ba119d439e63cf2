import numpy as np

from bandit_lib import stochastic
from tests.book.rivals import rival


@rival(
    "lai-robbins",
    "policies that take σ² for σ",
    "gaussian klucb-audit thompson-audit",
    horizon=10_000,
    runs=100,
)
def test_the_variance_for_the_deviation(monkeypatch):
    def misread(problem):
        if isinstance(problem, stochastic.Gaussian):
            return stochastic.Gaussian(np.zeros(problem.arms), problem.sigma**2)
        return problem

    class MisledKLUCB(stochastic.KLUCB):
        monotone = True

        def start(self, problem):
            super().start(misread(problem))

    class MisledThompson(stochastic.Thompson):
        def start(self, problem):
            super().start(misread(problem))

    monkeypatch.setattr(stochastic, "KLUCB", MisledKLUCB)
    monkeypatch.setattr(stochastic, "Thompson", MisledThompson)


@rival("lai-robbins", "a Beta(2, 2) prior", "thompson-audit", horizon=30)
def test_a_stronger_prior(monkeypatch):
    class TwoMoreTosses(stochastic.Thompson):
        def posterior(self, arm):
            return 2 + self.totals[arm], 2 + self.pulls[arm] - self.totals[arm]

    monkeypatch.setattr(stochastic, "Thompson", TwoMoreTosses)
