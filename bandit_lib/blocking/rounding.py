"""Online randomized rounding of the LP."""

import numpy as np
from numpy.random import Generator

from bandit_lib.blocking.bounds import checked
from bandit_lib.blocking.problem import Policy, Problem
from bandit_lib.checks import Bools
from bandit_lib.choice import draw
from bandit_lib.model import NO_ARM


class Rounding(Policy):
    """In context j, draw arm i with probability z[i, j] / f[j], and play it if it is free."""

    knows_means = True

    def start(self, problem: Problem) -> None:
        z, f = problem.plan.shares, problem.frequencies
        chances = np.divide(z, f, out=np.zeros_like(z), where=f > 0)
        self.cumulative_chances = np.cumsum(chances.T, axis=1)

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        return self.free_draw(context, free, rng)

    def free_draw(self, context: int, free: Bools, rng: Generator) -> int:
        arm = draw(self.cumulative_chances[context], rng)
        return arm if arm < free.size and free[arm] else NO_ARM

    def exact_rate(self, problem: Problem) -> float:
        return rounding_rate(problem)


def rounding_rate(problem: Problem) -> float:
    """Rounding's exact long-run reward per round: Σ w / (1 + (d − 1) s) over the arms.

    >>> boat = Problem([[100, 50, 20, 0]], [0.1, 0.2, 0.4, 0.3], [3])
    >>> round(rounding_rate(boat), 9)
    12.4
    """
    z = checked(problem).plan.shares
    s, w = z.sum(axis=1), (problem.means * z).sum(axis=1)
    return float(np.sum(w / (1 + (problem.delays - 1) * s)))
