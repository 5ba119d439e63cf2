"""The estimates that every Gaussian policy keeps."""

import numpy as np
from numpy.random import Generator

from bandit_lib.checks import Floats
from bandit_lib.choice import argmax
from bandit_lib.side_observations.problem import Policy, Problem


class Weighing(Policy):
    """A policy that estimates each mean by its observations, weighted by 1 / noise²."""

    def start(self, problem: Problem) -> None:
        self.weights = problem.weights
        self.pulls = np.zeros(problem.arms)
        self.information = np.zeros(problem.arms)
        self.estimates = np.zeros(problem.arms)

    def update(self, arm: int, observations: Floats) -> None:
        self.weigh(arm, observations, 1)

    def weigh(self, arm: int, averages: Floats, rounds: int) -> None:
        self.pulls[arm] += rounds
        for j in range(self.estimates.size):
            gained = rounds * self.weights[arm, j]
            if gained > 0:
                self.information[j] += gained
                self.estimates[j] += (averages[j] - self.estimates[j]) * gained / self.information[j]

    def best_observer(self, arm: int, rng: Generator) -> int:
        """The arm whose play says most about `arm`."""
        return argmax(self.weights[:, arm], rng)
