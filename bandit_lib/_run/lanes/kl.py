"""Lanes for KL-UCB and IMED, whose logarithms have no vector instruction.

A series puts each score between two bounds, and these nearly always show the leader. Where they do
not, the policy works out the scores in doubt. So every choice is still the policy's own.
"""

import math
from typing import Any

import numpy as np

from bandit_lib._run.lanes.indices import IndexLanes
from bandit_lib._run.lanes.ranking import LANES

#: More than the error of `rough_log` or of `rough_kl`, and than the policies' rounding error.
ERROR = 1e-10
#: Of Newton's method. With fewer, more scores are in doubt.
STEPS = 2
LOG_2 = math.log(2)
#: The bits of two floats.
ONE, ROOT_HALF = 0x3FF0000000000000, 0x3FE6A09E667F3BCD


def rough_log(x: float) -> float:
    """With x = 2ᵏ m and s = (m − 1) / (m + 1), it is k ln 2 + 2 (s + s³/3 + …)."""
    bits = np.float64(x).view(np.int64)
    k = (bits - ROOT_HALF) >> 52
    m = np.int64(bits - (k << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    z = s * s
    series = 2 + z * (2 / 3 + z * (2 / 5)) + z * z * z * (2 / 7 + z * (2 / 9 + z * (2 / 11)))
    return np.int32(k) * LOG_2 + s * series


def rough_kl(p: float, q: float) -> float:
    """For q strictly between 0 and 1. At 0, `rough_log` is finite."""
    return p * rough_log(p / q) + (1 - p) * rough_log((1 - p) / (1 - q))


class BoundedLanes(IndexLanes):
    """An arm contends if its upper bound, in `kept`, reaches every lower bound in its lane."""

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        self.floors, self.last_average, self.last_pulls, self.best = np.zeros((4, LANES))
        self.doubts = np.zeros(LANES, np.int64)

    def bounds(self, cell: int, lane: int) -> tuple[float, float]:
        raise NotImplementedError

    def exact(self, policy: Any, cell: int, log_n: float) -> float:
        return IndexLanes.score(self, policy, cell, log_n)

    def score(self, policy: Any, cell: int, level: float) -> float:
        return self.kept[cell]

    def rank(self, policy: Any, level: float) -> None:
        averages, pulls = self.counts.averages, self.counts.pulls
        for lane in range(LANES):
            self.floors[lane], self.last_pulls[lane], self.doubts[lane] = -np.inf, 0, 0
        for arm in range(self.arms):
            for lane in range(LANES):
                cell = arm * LANES + lane
                low, high = self.bounds(cell, lane)
                self.kept[cell] = high if pulls[cell] > 0 else np.inf
                self.floors[lane] = max(self.floors[lane], low) if pulls[cell] > 0 else np.inf
        for arm in range(self.arms):
            for lane in range(LANES):
                # Contenders with the same counts tie, whatever their score is.
                cell = arm * LANES + lane
                average, before = self.last_average[lane], self.last_pulls[lane]
                contends = self.kept[cell] >= self.floors[lane]
                differs = (averages[cell] != average) | (pulls[cell] != before)
                self.doubts[lane] |= contends & differs & (before > 0)
                self.last_average[lane] = averages[cell] if contends else average
                self.last_pulls[lane] = pulls[cell] if contends else before
        for lane in range(LANES):
            for arm in range(self.arms * self.doubts[lane]):
                if self.kept[arm * LANES + lane] >= self.floors[lane]:
                    self.kept[arm * LANES + lane] = self.exact(policy, arm * LANES + lane, level)
        IndexLanes.rank(self, policy, level)


class RootLanes(BoundedLanes):
    """For KL-UCB. As kl is convex, a chord from the average falls short of the root, and a
    tangent overshoots. Each step is a loop of its own, so that the processor can overlap cells.
    """

    most_arms = 64

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        self.budgets, self.caps, self.guesses = np.zeros((3, self.arms * LANES))

    def rank(self, policy: Any, level: float) -> None:
        averages, guesses = self.counts.averages, self.guesses
        for cell in range(guesses.size):
            self.budgets[cell] = budget = level / self.counts.pulls[cell]
            self.kept[cell], self.caps[cell] = _first_guess(averages[cell], budget)
        for _ in range(STEPS):
            for cell in range(guesses.size):
                guesses[cell] = q = min(self.kept[cell], self.caps[cell])
                self.kept[cell] = rough_kl(averages[cell], q)
            for cell in range(guesses.size):
                q, excess = guesses[cell], self.kept[cell] - ERROR - self.budgets[cell]
                self.kept[cell] = q - excess * q * (1 - q) / (q - averages[cell])
        BoundedLanes.rank(self, policy, level)

    def bounds(self, cell: int, lane: int) -> tuple[float, float]:
        p, q, high = self.counts.averages[cell], self.guesses[cell], self.kept[cell]
        # By Taylor's theorem, kl at the tangent's root is over the budget by no more than this.
        least, rest, budget = min(q, high), 1 - max(q, high), self.budgets[cell]
        curvature = (rest**2 + (1 - p) * least) / (least * rest**2)
        excess = curvature * (high - q) ** 2 / 2 + 2 * ERROR
        low = p + (high - p) * budget / (budget + excess)
        return (low - ERROR, high + ERROR) if (least > p) & (rest > 0) else (p, 1.0)


def _first_guess(p: float, budget: float) -> tuple[float, float]:
    """At the root, and at a cap on it that is sharp near 1. They affect the speed alone."""
    exponent = max(-30.0, -math.sqrt(p) - budget / (1 - p)) if p < 1 else 0.0
    # Read as a float, a linear function of the exponent is within 7% of its exponential.
    far = 1 - 0.94 * (1 - p) * np.int64(ONE + int(exponent * (2**52 / LOG_2))).view(np.float64)
    near = p + math.sqrt(2 * p * (1 - p) * budget) + 2 / 3 * (1 - 2 * p) * budget
    return near if budget < 0.8 * (1 - p) else far, far


class DivergenceLanes(BoundedLanes):
    """For IMED, whose score is minus its index."""

    def rank(self, policy: Any, level: float) -> None:
        for lane in range(LANES):
            self.best[lane] = 0.0
        for arm in range(self.arms):
            for lane in range(LANES):  # Beside an untried arm, no other's score matters.
                self.best[lane] = max(self.best[lane], self.counts.averages[arm * LANES + lane])
        BoundedLanes.rank(self, policy, level)

    def bounds(self, cell: int, lane: int) -> tuple[float, float]:
        average, pulls, best = self.counts.averages[cell], self.counts.pulls[cell], self.best[lane]
        kl = 0.0 if average == best else rough_kl(average, best) if best < 1 else np.inf
        score, error = -pulls * kl - rough_log(pulls), (pulls + 1) * ERROR
        return score - error, score + error

    def exact(self, policy: Any, cell: int, log_n: float) -> float:
        policy.averages[0], policy.pulls[0] = self.counts.averages[cell], self.counts.pulls[cell]
        return -policy.index(0, self.best[cell % LANES])
