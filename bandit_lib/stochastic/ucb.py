"""Index policies: UCB1 (Auer, Cesa-Bianchi and Fischer, 2002) and KL-UCB."""

import math

import numpy as np
from numpy.random import Generator

from bandit_lib._parts.argmax import argmax, largest, runner_up
from bandit_lib._parts.checks import Floats
from bandit_lib._run.model import Problem
from bandit_lib.stochastic.divergence import kl, kl_index
from bandit_lib.stochastic.problem import Averaging, known_sigma

# With fewer pulls, leaps are too short to repay the work of measuring them.
PULLS_BEFORE_LEAPING = 10_000

# Lifts a ceiling clear of rounding error, so that no tie is missed.
HEADROOM = 1 + 1e-12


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


class KLUCB(Averaging):
    """Play each arm once; then, after n rounds, the largest q with pulls · kl(average, q) ≤ ln n.

    On a Gaussian problem that index is average + σ √(2 ln n / pulls). Otherwise it is the root of
    an equation, and is found only when it matters: an index is concave in ln n, so while an arm
    rests, the tangent from its last solution is a ceiling on it.
    """

    any_rewards = True

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.sigma = known_sigma(problem)
        self.leader, self.level = 0, 0.0
        self.indices = np.zeros(problem.arms)
        self.intercepts, self.slopes = np.full(problem.arms, np.inf), np.zeros(problem.arms)
        # A subclass may move a resting arm's average, so it gets no ceilings.
        self.is_subclass = type(self) is not KLUCB

    def select(self, t: int, rng: Generator) -> int:
        # Before round 3 an untried arm wins at any level, and a level of 0 has no tangent.
        self.level = math.log(max(t - 1, 2))
        if self.sigma > 0:
            bonus = self.sigma * math.sqrt(2 * self.level)
            for arm in range(self.indices.size):
                self.indices[arm] = self.averages[arm] + bonus * self.widths[arm]
            return argmax(self.indices, rng)
        for arm in range(self.indices.size):
            ceiling = self.intercepts[arm] + self.slopes[arm] * self.level
            self.indices[arm] = np.inf if self.is_subclass else ceiling
        if not self.index_exceeds(self.leader, runner_up(self.indices, self.leader)):
            self.solve(self.leader)
            top = self.indices[self.leader]
            for arm in range(self.indices.size):
                if arm != self.leader and self.indices[arm] >= top:
                    self.solve(arm)
                    top = max(top, self.indices[arm])
            self.leader = argmax(self.indices, rng)
        return self.leader

    def index_exceeds(self, arm: int, q: float) -> bool:
        average = self.averages[arm]
        if q >= 1:
            return False
        return average > q or self.pulls[arm] * kl(average, q) < self.level

    def solve(self, arm: int) -> None:
        """Put the arm's exact index in place of its ceiling, and keep the tangent."""
        if self.pulls[arm] > 0:
            average = self.averages[arm]
            q = self.indices[arm] = kl_index(average, self.level / self.pulls[arm])
            self.slopes[arm] = q * (1 - q) / (self.pulls[arm] * (q - average)) if q > average else 0
            self.intercepts[arm] = HEADROOM * q - self.slopes[arm] * self.level

    def leap(self, t: int, arm: int, means: Floats) -> int:
        if self.pulls[arm] < PULLS_BEFORE_LEAPING or self.sigma > 0:
            return 1
        self.solve(arm)
        if means[arm] == self.indices[arm] == 1 > runner_up(self.indices, arm):
            return t  # This arm never fails, and no arm that has failed can reach an index of 1.
        # kl is convex, so h zeros leave at least pulls / (pulls + h) of the leader's index. A
        # rival's is concave in ln n and at most 1, so a round lifts it by at most 1 / (n ln n).
        return safe_rounds(self.indices, arm, self.pulls[arm], t)
