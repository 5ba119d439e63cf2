"""Thompson sampling: play each arm with the posterior probability that it is the best."""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine import Problem, argmax, checks
from bandit_lib.stochastic.problem import Averaging, known_noise


class Thompson(Averaging):
    """Draw each mean from its posterior, and play the largest draw.

    For rewards in [0, 1] the prior is a Beta law, and a reward r counts as r successes and
    1 − r failures. On a Gaussian problem the prior is flat, so each arm is first played once.

    :param prior: that law's a and b. By default (1, 1), which is uniform.
    """

    any_rewards = True
    prior: tuple[float, ...] = (1.0, 1.0)

    def __init__(self, prior: tuple[float, float] | None = None) -> None:
        if prior is not None:
            self.prior = tuple(checks.array("prior", prior, (2,), 1e-12, 1e12).tolist())

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.sigma, self.precisions = known_noise(problem)
        self.head_start = np.array(self.prior)
        if self.sigma > 0 and np.any(self.head_start != 1):
            raise ValueError("prior is a Beta law, which does not fit Gaussian rewards")
        self.draws = np.zeros(problem.arms)

    def select(self, t: int, rng: Generator) -> int:
        for arm in range(self.draws.size):
            if self.sigma > 0:
                spread = self.sigma / math.sqrt(max(self.pulls[arm], 1.0) * self.precisions[arm])
                self.draws[arm] = self.averages[arm] + spread * rng.standard_normal()
            else:
                a, b = self.posterior(arm)
                self.draws[arm] = rng.beta(a, b)
        return argmax(self.draws, rng)

    def posterior(self, arm: int) -> tuple[float, float]:
        """The a and b of the arm's Beta posterior."""
        failures = self.pulls[arm] - self.totals[arm]
        return self.head_start[0] + self.totals[arm], self.head_start[1] + failures
