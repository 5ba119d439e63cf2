"""UCB1 (Auer, Cesa-Bianchi and Fischer, 2002)."""

import math

import numpy as np
from numpy.random import Generator

from bandit_lib.checks import Floats
from bandit_lib.choice import argmax, largest, runner_up
from bandit_lib.model import Problem
from bandit_lib.stochastic.problem import Averaging

# With fewer pulls, leaps are too short to repay the work of measuring them.
PULLS_BEFORE_LEAPING = 10_000


class UCB1(Averaging):
    """Play each arm once; then, after n rounds, the largest average + √(2 ln n / pulls)."""

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.scores, self.level = np.zeros(problem.arms), 0.0
        self.leader, self.intercept, self.slope = 0, np.inf, 0.0
        # The shortcut in `select` is proved for UCB1 alone. A subclass may change the indices,
        # or move a resting arm's average.
        self.is_subclass = type(self) is not UCB1

    def indices(self, t: int) -> Floats:
        """Every arm's index in round t."""
        self.level = math.sqrt(2 * math.log(max(t - 1, 1)))
        for arm in range(self.scores.size):
            self.scores[arm] = self.averages[arm] + self.level * self.widths[arm]
        return self.scores

    def select(self, t: int, rng: Generator) -> int:
        """The largest index. The others are worked out only if they may have caught up."""
        at_least = self.averages[self.leader] + self.level * self.widths[self.leader]
        if self.is_subclass or at_least <= self.intercept + self.slope * t:
            self.leader = argmax(self.indices(t), rng)
            # √(2 ln n) is concave, so while the rivals rest they stay under this line.
            self.slope = largest(self.widths) / ((t - 1) * self.level) if self.level > 0 else 2.0
            self.intercept = runner_up(self.scores, self.leader) - self.slope * t
        return self.leader

    def leap(self, t: int, arm: int, means: Floats) -> int:
        if self.pulls[arm] < PULLS_BEFORE_LEAPING:
            return 1
        # A round lifts a rival's index by at most the slope of √(2 ln n), which is under
        # 1 / (3n) once n is past 100.
        return safe_rounds(self.indices(t), arm, self.pulls[arm], t)


def safe_rounds(indices: Floats, leader: int, pulls: float, t: int) -> int:
    """The leader stays ahead for as long as even a string of zeros could not close its lead.

    A round must lower its index by at most index / pulls, and lift a rival's by at most 1 / (3n).
    """
    lead = indices[leader] - runner_up(indices, leader)
    closing_speed = indices[leader] / pulls + 1 / (3 * (t - 1))
    return max(1, int(min(lead / closing_speed, t)))
