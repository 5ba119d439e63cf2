"""UCB1 (Auer, Cesa-Bianchi and Fischer, 2002)."""

import math

import numpy as np
from numpy.random import Generator

from bandit_lib.checks import Floats
from bandit_lib.choice import argmax, runner_up
from bandit_lib.engine.state import jitable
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
        if self.pulls[arm] < PULLS_BEFORE_LEAPING:
            return 1
        # A round lifts a rival's index by at most the slope of √(2 ln n), which is under
        # 1 / (3n) once n is past 100.
        return safe_rounds(self.indices, arm, self.pulls[arm], t)


@jitable
def safe_rounds(indices: Floats, leader: int, pulls: float, t: int) -> int:
    """The leader stays ahead for as long as even a string of zeros could not close its lead.

    A round must lower its index by at most index / pulls, and lift a rival's by at most 1 / (3n).
    """
    lead = indices[leader] - runner_up(indices, leader)
    closing_speed = indices[leader] / pulls + 1 / (3 * (t - 1))
    return max(1, int(min(lead / closing_speed, t)))
