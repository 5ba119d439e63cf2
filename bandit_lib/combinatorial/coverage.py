"""A submodular reward: a set of arms earns the audience that it reaches, counted once."""

import numpy as np
from numpy.typing import ArrayLike

from bandit_lib import checks
from bandit_lib.checks import Bools, Floats, Ints
from bandit_lib.combinatorial.matroids import Uniform
from bandit_lib.combinatorial.problem import Problem, World, checked_delays
from bandit_lib.labels import Axis, align, carried


class Coverage(Problem):
    """Arm i reaches group j if covers[i, j] is 1. Group j is a share audience[j] of everybody.

    Any set may be played. `means` holds what each arm earns alone, so `Greedy` plays every
    free arm that reaches anybody, and `Interleave` every such candidate.

    >>> Coverage([[1, 1, 0], [0, 1, 1]], [0.25, 0.25, 0.5], delays=[2, 2]).plan.value
    0.625
    """

    secrets = (*Problem.secrets, "audience")

    def __init__(self, covers: ArrayLike, audience: ArrayLike, delays: ArrayLike) -> None:
        arms, groups = Axis("arms"), Axis("groups")
        covers = align("covers", covers, arms, groups)
        self.covers = checks.whole_array("covers", covers, ("arms", "groups"), 0, 1)
        audience = align("audience", audience, groups)
        self.audience = checks.chances("audience", audience, self.covers.shape[1:], whole=False)
        means, count = np.minimum(self.covers @ self.audience, 1), len(self.covers)
        super().__init__(means, checked_delays(delays, arms, count), Uniform(count, count))
        carried(arms.labels, self.family)
        carried(arms.labels, self)

    def worth(self, shares: Floats | Bools) -> float:
        return float(
            self.audience @ np.minimum(self.family.by_arm("shares", shares) @ self.covers, 1)
        )

    def relabelled(self, order: Ints) -> "Coverage":
        return self._labelled(
            Coverage(self.covers[order], self.audience, self.delays[order]), order
        )

    def world(self) -> "CoverageWorld":
        return CoverageWorld(self)


class CoverageWorld(World):
    def __init__(self, problem: Coverage) -> None:
        super().__init__(problem)
        self.covers, self.audience = problem.covers, problem.audience

    def worth(self) -> float:
        total = 0.0
        for group in range(self.audience.size):
            for arm in range(self.chosen.size):
                if self.chosen[arm] and self.covers[arm, group]:
                    total += self.audience[group]
                    break
        return total
