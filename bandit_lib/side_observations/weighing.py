"""The estimates that every Gaussian policy keeps."""

import math

import numpy as np
from numpy.random import Generator

from bandit_lib.checks import Floats
from bandit_lib.choice import argmax
from bandit_lib.side_observations.problem import Policy, Problem

# A Gaussian walk strays this many final standard deviations with probability under 3e-15.
DEVIATIONS = 8.0
# A leap that fails costs more than a round, so after one the policy steps for a while.
ROUNDS_BETWEEN_TRIES = 32


class Weighing(Policy):
    """A policy that estimates each mean by its observations, weighted by 1 / noise²."""

    def start(self, problem: Problem) -> None:
        self.weights = problem.weights
        self.pulls = np.zeros(problem.arms)
        self.information = np.zeros(problem.arms)
        self.estimates = np.zeros(problem.arms)
        self.slack = np.zeros(problem.arms)
        self.stride = 1

    def update(self, arm: int, observations: Floats) -> None:
        self.update_many(arm, observations, 1)

    def update_many(self, arm: int, averages: Floats, rounds: int) -> None:
        self.weigh(arm, averages, rounds)

    def weigh(self, arm: int, averages: Floats, rounds: int) -> None:
        self.pulls[arm] += rounds
        for j in range(self.estimates.size):
            gained = rounds * self.weights[arm, j]
            if gained > 0:
                self.information[j] += gained
                self.estimates[j] += (
                    (averages[j] - self.estimates[j]) * gained / self.information[j]
                )

    def best_observer(self, arm: int, rng: Generator) -> int:
        """The arm whose play says most about `arm`."""
        return argmax(self.weights[:, arm], rng)

    def safe_leap(self, t: int, arm: int, means: Floats) -> int:
        """A leap that survives each estimate's drift and its widest wandering."""
        if self.stride == 1 and t % ROUNDS_BETWEEN_TRIES:
            return 1
        rounds = min(2 * self.stride, t)
        while rounds > 1:
            for j in range(means.size):
                gained = rounds * self.weights[arm, j]
                drift = gained * abs(means[j] - self.estimates[j])
                self.slack[j] = (drift + DEVIATIONS * math.sqrt(gained)) / self.information[j]
            if self.keeps_playing(arm, t, rounds):
                break
            rounds //= 2
        self.stride = rounds
        return rounds

    def keeps_playing(self, arm: int, t: int, rounds: int) -> bool:
        """Whether `arm` is chosen for `rounds` rounds, if no estimate moves beyond its `slack`."""
        return False
