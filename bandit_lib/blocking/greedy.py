"""Policies that play the free arm with the highest score. Greedy's score is the mean."""

import numpy as np
from numpy.random import Generator

from bandit_lib._parts import checks
from bandit_lib._parts.argmax import NO_ARM, argmax
from bandit_lib._parts.checks import Bools, Floats
from bandit_lib._parts.labels import align
from bandit_lib.blocking.problem import Policy, Problem
from bandit_lib.blocking.rates import scored_rate


class Scored(Policy):
    """Play the free arm with the highest score, if that is positive. Ties are broken at random.

    A subclass defines `score_table` alone, and can then be simulated and given to `rate`.
    """

    knows_means = True

    def score_table(self, problem: Problem) -> Floats:
        """The scores, as [arm, context]."""
        raise NotImplementedError

    def start(self, problem: Problem) -> None:
        scores = align("score_table", self.score_table(problem), *problem.axes())
        self.scores = checks.array("score_table", scores, problem.means.shape)
        self.offers = np.zeros(problem.arms)

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        chosen, best, second = NO_ARM, 0.0, 0.0
        for arm in range(free.size):
            offer = self.offers[arm] = self.scores[arm, context] * free[arm]
            second = max(second, min(best, offer))
            if offer > best:
                chosen, best = arm, offer
        return argmax(self.offers, rng) if 0 < second == best else chosen

    def exact_rate(self, problem: Problem) -> float:
        return scored_rate(problem, vars(problem.started(self))["scores"])


class Greedy(Scored):
    """Play the best free arm, if its mean is positive."""

    def score_table(self, problem: Problem) -> Floats:
        return problem.means
