"""What KL-UCB, IMED and Thompson sampling assume of the rewards: coin tosses, or Gaussian noise."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_engine import Problem, State, checks
from bandit_lib.stochastic.divergence import kl, kl_index
from bandit_lib.stochastic.problem import Gaussian


class BernoulliLikelihood(State):
    """For rewards in [0, 1]."""

    def kl(self, arm: int, mean: float, other: float) -> float:
        return kl(mean, other)

    def kl_index(self, mean: float, budget: float) -> float:
        return kl_index(mean, budget)

    def posterior_draw(self, policy: Any, arm: int, rng: Generator) -> float:
        a, b = policy.posterior(arm)
        return rng.beta(a, b)

    def precision(self, arm: int) -> float:
        return 1.0


class GaussianLikelihood(State):
    """Each arm's σ is known, and its mean has a flat prior."""

    def __init__(self, problem: Gaussian) -> None:
        sigmas = np.full(problem.arms, problem.sigma)
        self.sigma = float(sigmas.max())
        self.precisions = np.minimum(self.sigma / sigmas, checks.LARGEST_SCALE) ** 2

    def kl(self, arm: int, mean: float, other: float) -> float:
        return self.precisions[arm] * ((other - mean) / self.sigma) ** 2 / 2

    def kl_index(self, mean: float, budget: float) -> float:
        return mean + self.sigma * math.sqrt(2 * budget)

    def posterior_draw(self, policy: Any, arm: int, rng: Generator) -> float:
        spread = self.sigma / math.sqrt(max(policy.pulls[arm], 1.0) * self.precisions[arm])
        return policy.averages[arm] + spread * rng.standard_normal()

    def precision(self, arm: int) -> float:
        """How many pulls of the noisiest arm one pull of this is worth. Half the σ makes it 4."""
        return self.precisions[arm]


def likelihood_of(
    problem: Problem, prior: tuple[float, ...] = (1, 1)
) -> BernoulliLikelihood | GaussianLikelihood:
    if not isinstance(problem, Gaussian):
        return BernoulliLikelihood()
    if tuple(prior) != (1, 1):
        raise ValueError("prior is a Beta law, which does not fit Gaussian rewards")
    return GaussianLikelihood(problem)
