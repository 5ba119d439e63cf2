"""Optimism on weighted estimates: the baseline for the LP algorithm."""

import math

import numpy as np
from numpy.random import Generator

from bandit_lib.choice import argmax
from bandit_lib.side_observations.problem import Problem
from bandit_lib.side_observations.weighing import Weighing


class UCB(Weighing):
    """Play the largest estimate + √(2 ln t / information), an unseen arm first.

    It uses the side observations that come its way, but never plays an arm for their sake.
    """

    def start(self, problem: Problem) -> None:
        if np.isinf(problem.noise.diagonal()).any():
            raise ValueError("policy UCB needs every arm to observe itself: noise[i, i] finite")
        super().start(problem)
        self.indices = np.full(problem.arms, np.inf)

    def select(self, t: int, rng: Generator) -> int:
        level = 2 * math.log(t)
        for j in range(self.indices.size):
            if self.information[j] > 0:
                self.indices[j] = self.estimates[j] + math.sqrt(level / self.information[j])
        return argmax(self.indices, rng)
