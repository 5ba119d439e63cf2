"""The algorithm that explores as the lower bound prescribes.

After Wu, György and Szepesvári (2015), and Atsidakou, Papadigenopoulos, Caramanis, Sanghavi
and Shakkottai (2022). The details, such as the floor, were not compared with their texts.
"""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_engine import Floats, Simplex, argmax, checks
from bandit_lib.side_observations.bounds import cheapest_plays
from bandit_lib.side_observations.problem import Estimating, Problem

FIRST_LOOK, EXPLOIT, FORCED, PLANNED = range(4)


class LPExploration(Estimating):
    """Exploit if the evidence suffices; else observe a neglected arm; else follow the LP.

    :param factor: F, how many times the lower bound's information to gather. By default 1 if
        every arm sees itself, and else 2. With less, regret can grow as a power of the horizon.
    :param gamma: after n rounds of exploration, an arm counts as neglected if its information is
        under a multiple of n to this power, and also under a multiple of ln²t.
    """

    diagnostic_names = ("first look", "exploit", "forced", "planned")
    #: Whether `start` chose the factor, and so must choose again for another problem.
    by_default = False

    def __init__(self, factor: float | None = None, gamma: float = 0.9) -> None:
        self.factor: Any = None if factor is None else checks.number("factor", factor, 0)
        self.gamma = checks.number("gamma", gamma, 0, 1)

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.by_default = self.by_default or self.factor is None
        if self.by_default:
            self.factor = 1.0 if np.isfinite(problem.noise.diagonal()).all() else 2.0
        self.s = problem.noise.min(axis=0).max()
        self.floor = 1 / (2 * self.s**2 * problem.arms)  # The floor at n = 1.
        self.scores = np.zeros(problem.arms)
        self.program = Simplex(self.weights, self.scores)
        self.branch = FIRST_LOOK

    def select(self, t: int, rng: Generator) -> int:
        if t <= self.pulls.size:
            self.branch = FIRST_LOOK
            return self.best_observer(t - 1, rng)
        best = argmax(self.estimates, rng)
        if self.evidence(best, self.estimates) >= self.factor * math.log(t):
            self.branch = EXPLOIT
            return best
        neglected = self.least_known(rng)
        n = self.diagnostics[FORCED] + self.diagnostics[PLANNED]
        floor = min(self.floor * n**self.gamma, math.log(t) ** 2 / self.s**2)
        if self.information[neglected] < floor:
            self.branch = FORCED
            return self.best_observer(neglected, rng)
        self.branch = PLANNED
        return self.most_behind_plan(t, best, rng)

    def evidence(self, best: int, estimates: Floats) -> float:
        """The least information·gap²/2 over the arms. The best arm takes the least gap."""
        evidence, least_gap = np.inf, np.inf
        for j in range(estimates.size):
            if j != best:
                gap = max(estimates[best] - estimates[j], 0.0)
                evidence = min(evidence, self.information[j] * gap**2 / 2)
                least_gap = min(least_gap, gap)
        return min(evidence, self.information[best] * least_gap**2 / 2)

    def best_observer(self, arm: int, rng: Generator) -> int:
        return argmax(self.weights[:, arm], rng)

    def least_known(self, rng: Generator) -> int:
        for j in range(self.scores.size):
            self.scores[j] = -self.information[j]
        return argmax(self.scores, rng)

    def most_behind_plan(self, t: int, best: int, rng: Generator) -> int:
        for j in range(self.scores.size):
            # With next to no noise, estimates can tie exactly. The LP needs a single best arm.
            self.scores[j] = max(self.estimates[best] - self.estimates[j], 1e-100) * (j != best)
        plays = cheapest_plays(self.scores, self.weights, best, self.program)
        for i in range(self.scores.size):
            self.scores[i] = self.factor * plays[i] * math.log(t) - self.pulls[i]
        return argmax(self.scores, rng)

    def update_many(self, arm: int, averages: Floats, rounds: int) -> None:
        Estimating.update_many(self, arm, averages, rounds)
        self.diagnostics[self.branch] += rounds
