"""Shortcuts for index policies: a resting arm's index has a ceiling, so most rounds need one index.

The *leader* is the arm being played, and the others are *resting*: only ln n moves their indices.
`Ceilings` serves any monotone index. The other two know more of the index's shape, and are faster.
"""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine.parts.checks import Floats
from bandit_engine.parts.choice import argmax, largest, runner_up
from bandit_engine.shortcuts import protocols
from bandit_engine.shortcuts.leaps import Leaping

#: Ceilings are set to last for about this many of the leader's strides.
WINDOW = 32
#: Lifts a ceiling clear of rounding error, so that no tie is missed.
HEADROOM = 1 + 1e-12


class Ceilings(Leaping):
    """A resting arm's index at the end of a window of rounds bounds it throughout the window.

    A *stride* is a stretch of rounds in which the leader is sure to be played, since that many
    zeros would leave it above every ceiling.
    """

    def start(self, arms: int) -> None:
        super().start(arms)
        # An arm's last exact index is a floor under its present one.
        self.floors, self.ceilings = np.full(arms, -np.inf), np.zeros(arms)
        self.leader, self.highest_rival = 0, np.inf
        self.stride, self.strides, self.sure_until, self.window_end = 1, 0, 0, 0
        self.log_n, self.log_end = 0.0, 0.0

    def select(self, t: int, rng: Generator) -> int:
        if t > self.sure_until:
            self.strides += 1
            if t > self.window_end or self.strides > 4 * WINDOW:
                self.open_window(t)
            if not self.take_stride(t):
                self.contest(t, rng)
        return self.leader

    def sure_rounds(self, t: int, arm: int, means: Floats) -> int:
        return self.sure_until - t + 1

    def open_window(self, t: int) -> None:
        self.strides, self.window_end = 0, t + min(WINDOW * self.stride, t)
        self.log_n, self.log_end = math.log(max(t - 1, 1)), math.log(self.window_end)
        for arm in range(self.ceilings.size):
            self.set_ceiling(arm)
        self.highest_rival = runner_up(self.ceilings, self.leader)

    def set_ceiling(self, arm: int) -> None:
        ceiling = self.policy.index_of(arm, self.log_end)
        self.ceilings[arm] = np.inf if np.isnan(ceiling) else ceiling

    def take_stride(self, t: int) -> bool:
        total, pulls = self.policy.totals[self.leader], self.policy.pulls[self.leader]
        rounds = min(self.stride, self.horizon - t + 1) if pulls > 0 else 0
        never_fails = self.bounded and self.means[self.leader] == 1 and total == pulls
        while rounds > 0:
            later = pulls + (rounds - 1)
            worst = 1.0 if never_fails else total / later
            if self.bounded:
                lowest = self.policy.index(worst, later, self.log_n)
            else:  # The stride is one round, and the index may depend on the arm's own σ.
                lowest = self.policy.index_of(self.leader, self.log_n)
            if lowest > self.highest_rival:
                self.sure_until = min(t + rounds - 1, self.window_end)
                self.stride = min(rounds + 1 + rounds // 32, t) if self.bounded else 1
                return True
            rounds = rounds * 3 // 4 if rounds > 64 else max(rounds // 4, int(rounds > 1))
        self.stride = 1
        return False

    def contest(self, t: int, rng: Generator) -> None:
        """Work out the exact index of every arm that could be the largest."""
        self.log_n, last = math.log(max(t - 1, 1)), self.leader
        self.floors[last] = self.policy.index_of(last, self.log_n)
        self.set_ceiling(last)
        top = largest(self.floors)
        for arm in range(self.floors.size):
            if self.ceilings[arm] >= top and arm != last:
                self.floors[arm] = self.policy.index_of(arm, self.log_n)
                top = max(top, self.floors[arm])
        self.leader = argmax(self.floors, rng)
        self.highest_rival = runner_up(self.ceilings, self.leader)


class LineCeiling(Leaping):
    """For UCB1, whose bonus is a level times 1 / √pulls. The level is concave in n, so while the
    rivals rest, one straight line stays over all their indices.
    """

    policy: protocols.UCB1

    def start(self, arms: int) -> None:
        super().start(arms)
        self.widths, self.scores = self.policy.widths, np.zeros(arms)
        self.leader, self.level, self.intercept, self.slope = 0, 0.0, np.inf, 0.0
        #: The level, as a multiple of √(2 ln n).
        self.scale = math.sqrt(self.policy.c / 2)

    def select(self, t: int, rng: Generator) -> int:
        at_least = self.policy.averages[self.leader] + self.level * self.widths[self.leader]
        if at_least <= self.intercept + self.slope * t:
            self.leader = argmax(self.indices(t), rng)
            if self.level > 0:
                self.slope = self.policy.c / 2 * largest(self.widths) / ((t - 1) * self.level)
            else:
                self.slope = 2 * self.scale
            self.intercept = runner_up(self.scores, self.leader) - self.slope * t
        return self.leader

    def indices(self, t: int) -> Floats:
        self.level = self.policy.index(0.0, 1.0, math.log(max(t - 1, 1)))
        for arm in range(self.scores.size):
            self.scores[arm] = self.policy.averages[arm] + self.level * self.widths[arm]
        return self.scores

    def sure_rounds(self, t: int, arm: int, means: Floats) -> int:
        # Once n is past 100, the slope of √(2 ln n) is under 1 / (3n).
        return _safe_rounds(self.indices(t), arm, self.policy.pulls[arm], t, self.scale)


class TangentCeilings(Leaping):
    """For KL-UCB, whose index is the root of an equation, and is concave in ln n. While an arm
    rests, the tangent from its last root is a ceiling.
    """

    policy: protocols.KLUCB

    def start(self, arms: int) -> None:
        super().start(arms)
        self.leader, self.log_n, self.scores = 0, 0.0, np.zeros(arms)
        self.intercepts, self.slopes = np.full(arms, np.inf), np.zeros(arms)
        self.solved, self.root = np.zeros(3), 0.0

    def select(self, t: int, rng: Generator) -> int:
        # Before round 3 an untried arm wins in any case, and ln n = 0 has no tangent.
        self.log_n, last = math.log(max(t - 1, 2)), self.leader
        for arm in range(self.scores.size):
            self.scores[arm] = self.intercepts[arm] + self.slopes[arm] * self.log_n
        if not self.exceeds(last, runner_up(self.scores, last)):
            self.solve(last)
            top = self.scores[last]
            for arm in range(self.scores.size):
                if arm != last and self.scores[arm] >= top:
                    self.solve(arm)
                    top = max(top, self.scores[arm])
            self.leader = argmax(self.scores, rng)
        return self.leader

    def exceeds(self, arm: int, q: float) -> bool:
        """Whether the arm's index is above q. This needs no root."""
        policy, average = self.policy, self.policy.averages[arm]
        if q >= 1 or average > q:
            return q < 1
        return policy.pulls[arm] * policy.likelihood.kl(arm, average, q) < self.log_n

    def solve(self, arm: int) -> None:
        """Put the arm's exact index in place of its ceiling, and keep the tangent."""
        average, pulls = self.policy.averages[arm], self.policy.pulls[arm]
        if pulls > 0:
            # Early on, many arms have the same record, and so the same root.
            if (average, pulls, self.log_n) != (self.solved[0], self.solved[1], self.solved[2]):
                self.solved[0], self.solved[1], self.solved[2] = average, pulls, self.log_n
                self.root = self.policy.index(average, pulls, self.log_n)
            q = self.scores[arm] = self.root
            self.slopes[arm] = q * (1 - q) / (pulls * (q - average)) if q > average else 0
            self.intercepts[arm] = HEADROOM * q - self.slopes[arm] * self.log_n

    def sure_rounds(self, t: int, arm: int, means: Floats) -> int:
        self.solve(arm)
        if means[arm] == self.scores[arm] == 1 > runner_up(self.scores, arm):
            return t  # This arm never fails, and no arm that has failed can reach an index of 1.
        # kl is convex, so h zeros leave at least pulls / (pulls + h) of the leader's index. A
        # rival's is concave in ln n and at most 1, so a round lifts it by at most 1 / (n ln n).
        return _safe_rounds(self.scores, arm, self.policy.pulls[arm], t, 1.0)


def _safe_rounds(indices: Floats, leader: int, pulls: float, t: int, rise: float) -> int:
    """The leader stays ahead for as long as even a string of zeros could not close its lead.

    A round must lower its index by at most index / pulls, and lift a rival's by at most rise / 3n.
    """
    lead = indices[leader] - runner_up(indices, leader)
    closing_speed = indices[leader] / pulls + rise / (3 * (t - 1))
    return max(1, int(min(lead / closing_speed, t)))
