"""The policy that takes every offer."""

import numpy as np
from numpy.random import Generator

from bandit_lib.blocking.problem import Policy, Problem
from bandit_lib.checks import Bools
from bandit_lib.choice import argmax
from bandit_lib.model import NO_ARM


class Greedy(Policy):
    """Play the best free arm, if its mean is positive."""

    knows_means = True

    def start(self, problem: Problem) -> None:
        self.means = problem.means
        self.offers = np.zeros(problem.arms)

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        best = 0.0
        for arm in range(free.size):
            self.offers[arm] = self.means[arm, context] * free[arm]
            best = max(best, self.offers[arm])
        return argmax(self.offers, rng) if best > 0 else NO_ARM
