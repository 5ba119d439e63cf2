"""UCB1 (Auer, Cesa-Bianchi and Fischer, 2002)."""

import math

import numpy as np
from numpy.random import Generator

from bandit_lib.checks import Floats
from bandit_lib.choice import argmax, runner_up
from bandit_lib.model import Problem
from bandit_lib.stochastic.problem import Averaging

# With fewer pulls, leaps are too short to repay the work of measuring them.
PULLS_BEFORE_LEAPING = 2000


class UCB1(Averaging):
    """Play each arm once; then, after n rounds, the largest average + √(2 ln n / pulls)."""

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.indices = np.zeros(problem.arms)

    def select(self, t: int, rng: Generator) -> int:
        level = math.sqrt(2 * math.log(max(t - 1, 1)))
        for arm in range(self.indices.size):
            self.indices[arm] = self.averages[arm] + level * self.widths[arm]
        return argmax(self.indices, rng)

    def leap(self, t: int, arm: int, means: Floats) -> int:
        """The leader stays ahead for as long as even a string of zeros could not close its lead."""
        if self.pulls[arm] < PULLS_BEFORE_LEAPING:
            return 1
        lead = self.indices[arm] - runner_up(self.indices, arm)
        # A round lowers the leader's index by at most index / pulls. It lifts a rival's by at
        # most the slope of √(2 ln n), which is under 1 / (3n) once n is past 100.
        closing_speed = self.indices[arm] / self.pulls[arm] + 1 / (3 * (t - 1))
        return max(1, int(min(lead / closing_speed, t)))
