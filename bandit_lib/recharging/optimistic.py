"""An optimistic learner for recharging payoffs. It knows the longest wait, and needs no horizon.

It gives upper confidence bounds to the planner of Papadigenopoulos, Caramanis and Shakkottai
(2022). Simchi-Levi, Zheng and Zhu (2021) also learn periodic schedules from such bounds.
"""

import math

from numpy.random import Generator

from bandit_engine import Ints, checks
from bandit_lib.recharging.explore_then_commit import solve_by_price
from bandit_lib.recharging.interleave import Learner
from bandit_lib.recharging.problem import Problem


class OptimisticInterleave(Learner):
    """In rounds 1, 4, 9, …, solve the LP of the upper confidence bounds and redraw the schedule.

    :param exploration: c in the bonus √(c ln t / count). From 1 up, the γ-regret is proved to be
        of order √(T ln T). With 0 there is no bonus, and the regret can be linear.
    """

    def __init__(self, exploration: float = 1.0) -> None:
        if not (checks.is_real(exploration) and 0 <= exploration <= 1e6):
            raise ValueError(f"exploration must be a number from 0 to 1e6, got {exploration!r}")
        self.exploration = float(exploration)

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.epoch = 0

    def select(self, t: int, waits: Ints, chosen: Ints, rng: Generator) -> int:
        if t == (self.epoch + 1) ** 2:
            self.epoch += 1
            self.set_indices(t)
            solve_by_price(self.payoffs, chosen.size, self.shares)
            self.randomize(t, rng)
        return self.interleave(t, waits, chosen, rng)

    def set_indices(self, t: int) -> None:
        """A bound at one wait holds at every shorter wait too, so keep the lowest."""
        for arm in range(len(self.payoffs)):
            lowest = 1.0
            for column in range(self.payoffs.shape[1] - 1, -1, -1):
                count = self.counts[arm, column]
                if count > 0:
                    bonus = math.sqrt(self.exploration * math.log(t) / count)
                    lowest = min(lowest, self.totals[arm, column] / count + bonus)
                self.payoffs[arm, column] = lowest
