"""FI-CBB, after Basu, Papadigenopoulos, Caramanis and Shakkottai (2021)."""

import numpy as np
from numpy.random import Generator

from bandit_lib.blocking.problem import Problem
from bandit_lib.blocking.rounding import Rounding
from bandit_lib.checks import Bools, Floats
from bandit_lib.model import NO_ARM


def kept_shares(problem: Problem) -> Floats:
    """a = d / (2d − 1) for each arm."""
    return problem.delays / (2 * problem.delays - 1)


class FICBB(Rounding):
    """Rounding, thinned so that every round earns the same: exactly Σ a·w over the arms.

    >>> round(FICBB().exact_rate(Problem([[1, 0]], [0.1, 0.9], [3])), 9)
    0.06
    """

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.delays, self.kept = problem.delays, kept_shares(problem)
        self.drawn = problem.plan.shares.sum(axis=1)

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        arm = self.free_draw(context, free, rng)
        if arm == NO_ARM:
            return NO_ARM
        a, s, d = self.kept[arm], self.drawn[arm], self.delays[arm]
        chance_free = 1 - a * s * min(t - 1, d - 1)
        return arm if rng.random() < a / chance_free else NO_ARM

    def exact_rate(self, problem: Problem) -> float:
        return float(kept_shares(problem) @ np.sum(problem.means * problem.plan.shares, axis=1))
