"""IMED: indexed minimum empirical divergence (Honda and Takemura, 2015)."""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine import Bools, Problem, argmax
from bandit_lib.stochastic.likelihoods import likelihood_of
from bandit_lib.stochastic.problem import Averaging


class IMED(Averaging):
    """Play each arm once; then the least pulls · kl(average, best average) + ln pulls.

    For rewards of 0 or 1 this is the paper's index. For others in [0, 1], kl is a lower bound on
    the paper's divergence.
    """

    any_rewards = True

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.likelihood = likelihood_of(problem)
        self.scores, self.every_arm = np.zeros(problem.arms), np.ones(problem.arms, dtype=bool)

    def select(self, t: int, rng: Generator) -> int:
        return self.select_among(t, self.every_arm, rng)

    def select_among(self, t: int, available: Bools, rng: Generator) -> int:
        best = -np.inf
        for arm in range(available.size):
            if available[arm] and self.pulls[arm] > 0:
                best = max(best, self.averages[arm])
        for arm in range(available.size):
            self.scores[arm] = -self.index(arm, best) if available[arm] else -np.inf
        return argmax(self.scores, rng)

    def index(self, arm: int, best: float) -> float:
        average, pulls = self.averages[arm], self.pulls[arm]
        if pulls == 0:
            return -np.inf
        return pulls * self.likelihood.kl(arm, average, best) + math.log(pulls)
