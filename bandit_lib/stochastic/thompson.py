"""Thompson sampling: play each arm with the posterior probability that it is the best."""

import math

import numpy as np
from numpy.random import Generator

from bandit_lib._parts.argmax import argmax
from bandit_lib._run.model import Problem
from bandit_lib.stochastic.problem import Averaging, known_sigma


class Thompson(Averaging):
    """Draw each mean from its posterior, and play the largest draw.

    For rewards in [0, 1] the prior is Beta(1, 1), and a reward r counts as r successes and 1 − r
    failures. On a Gaussian problem the prior is flat, so each arm is first played once.
    """

    any_rewards = True

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.sigma = known_sigma(problem)
        self.draws = np.zeros(problem.arms)

    def select(self, t: int, rng: Generator) -> int:
        for arm in range(self.draws.size):
            if self.sigma > 0:
                spread = self.sigma / math.sqrt(max(self.pulls[arm], 1.0))
                self.draws[arm] = self.averages[arm] + spread * rng.standard_normal()
            else:
                a, b = self.posterior(arm)
                self.draws[arm] = rng.beta(a, b)
        return argmax(self.draws, rng)

    def posterior(self, arm: int) -> tuple[float, float]:
        """The a and b of the arm's Beta posterior."""
        return 1 + self.totals[arm], 1 + self.pulls[arm] - self.totals[arm]
