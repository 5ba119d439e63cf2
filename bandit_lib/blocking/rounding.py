"""Online randomized rounding of the LP, and its thinned form, FI-CBB.

After Basu, Papadigenopoulos, Caramanis and Shakkottai (2021).
"""

import numpy as np
from numpy.random import Generator

from bandit_engine import NO_ARM, Bools, Floats, draw
from bandit_lib.blocking.problem import Policy, Problem, checked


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


def guaranteed_shares(problem: Problem) -> Floats:
    """a = d / (2d − 1) for each arm: the share of its planned plays that rounding is sure of."""
    return problem.delays / (2 * problem.delays - 1)


class FICBB(Rounding):
    """Rounding, thinned so that every round earns the same: exactly Σ a·w over the arms.

    >>> round(FICBB().exact_rate(Problem([[1, 0]], [0.1, 0.9], [3])), 9)
    0.06
    """

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.delays, self.a = problem.delays, guaranteed_shares(problem)
        self.drawn = problem.plan.shares.sum(axis=1)

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        arm = self.free_draw(context, free, rng)
        return arm if arm != NO_ARM and rng.random() < self.thinning(arm, t) else NO_ARM

    def thinning(self, arm: int, t: int) -> float:
        """a / q: the chance of playing a drawn arm that is free."""
        a, s, d = self.a[arm], self.drawn[arm], self.delays[arm]
        q = 1 - a * s * min(t - 1, d - 1)
        return a / q

    def exact_rate(self, problem: Problem) -> float:
        w = np.sum(problem.means * problem.plan.shares, axis=1)
        return float(guaranteed_shares(problem) @ w)
