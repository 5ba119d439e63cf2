"""Policies that use the side observations that come their way, but never play for their sake."""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine import argmax
from bandit_lib.side_observations.problem import Estimating, Problem


class Indexing(Estimating):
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
        log_t = math.log(t)
        for j in range(self.indices.size):
            if self.information[j] > 0:
                self.indices[j] = self.index(self.estimates[j], self.information[j], log_t)
        return argmax(self.indices, rng)

    def index(self, estimate: float, information: float, log_t: float) -> float:
        return estimate + math.sqrt(2 * log_t / information)


class Thompson(Indexing):
    """Draw each mean from its posterior under a flat prior, and play the largest draw."""

    def select(self, t: int, rng: Generator) -> int:
        for j in range(self.indices.size):
            if self.information[j] > 0:
                spread = 1 / math.sqrt(self.information[j])
                self.indices[j] = self.estimates[j] + spread * rng.standard_normal()
        return argmax(self.indices, rng)
