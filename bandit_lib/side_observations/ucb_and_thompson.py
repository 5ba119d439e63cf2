"""Policies that use the side observations that come their way, but never play for their sake."""

import math

import numpy as np
from numpy.random import Generator

from bandit_lib._parts.argmax import argmax
from bandit_lib._parts.checks import Floats
from bandit_lib.side_observations.problem import Problem, Weighing


class Indexing(Weighing):
    """A policy that plays the largest index. An unseen arm's index is infinite."""

    def start(self, problem: Problem) -> None:
        if np.isinf(problem.noise.diagonal()).any():
            raise ValueError(f"policy {self} needs every arm to observe itself: noise[i, i] finite")
        super().start(problem)
        self.indices = np.full(problem.arms, np.inf)


class UCB(Indexing):
    """Play the largest estimate + √(2 ln t / information).

    :param weighted: False gives the Gaussian form of `UCBN`, which counts all observations of
        an arm alike, as if each were as noisy as the noisiest.
    """

    def __init__(self, weighted: bool = True) -> None:
        self.weighted = bool(weighted)

    def start(self, problem: Problem) -> None:
        super().start(problem)
        if not self.weighted:
            seen = self.weights > 0
            self.weights = seen * self.weights.min(axis=0, where=seen, initial=np.inf)

    def select(self, t: int, rng: Generator) -> int:
        level = 2 * math.log(t)
        for j in range(self.indices.size):
            if self.information[j] > 0:
                self.indices[j] = self.estimates[j] + math.sqrt(level / self.information[j])
        return argmax(self.indices, rng)

    def leap(self, t: int, arm: int, means: Floats) -> int:
        return self.safe_leap(t, arm, means) if t > self.indices.size else 1

    def keeps_playing(self, arm: int, t: int, rounds: int) -> bool:
        information = self.information[arm] + rounds * self.weights[arm, arm]
        lowest = self.estimates[arm] - self.slack[arm] + math.sqrt(2 * math.log(t) / information)
        level = 2 * math.log(t + rounds)
        for j in range(self.indices.size):
            highest = self.estimates[j] + self.slack[j] + math.sqrt(level / self.information[j])
            if j != arm and highest >= lowest:
                return False
        return True


class Thompson(Indexing):
    """Draw each mean from its posterior under a flat prior, and play the largest draw."""

    def select(self, t: int, rng: Generator) -> int:
        for j in range(self.indices.size):
            if self.information[j] > 0:
                spread = 1 / math.sqrt(self.information[j])
                self.indices[j] = self.estimates[j] + spread * rng.standard_normal()
        return argmax(self.indices, rng)
