"""Policies that play the free arm with the highest score. Greedy's is the mean, or its index."""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine import Bools, Floats, best_free, checks
from bandit_lib._parts.counts import Counts
from bandit_lib._parts.labels import align
from bandit_lib.blocking.problem import Policy, Problem
from bandit_lib.blocking.rates import scored_rate

#: Far above the solver's tolerance, and far below any difference that the data could show.
TIE_NOISE = 1e-7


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
        self.by_context = checks.array("score_table", scores, problem.means.shape).T

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        return best_free(self.by_context[context], free, rng)

    def exact_rate(self, problem: Problem) -> float:
        return scored_rate(problem, vars(problem.started(self))["by_context"].T)


class Greedy(Scored):
    """Play the best free arm, if its mean is positive."""

    def score_table(self, problem: Problem) -> Floats:
        return problem.means


class Optimistic(Policy, Counts):
    """A learner with the index min(1, average + √(3 ln t / 2n)) for each arm and context."""

    def start(self, problem: Problem) -> None:
        self.contexts = problem.contexts
        self.count_from_zero(problem.arms * problem.contexts)

    def index(self, arm: int, context: int, log_t: float) -> float:
        return min(1.0, self.ucb_index(arm * self.contexts + context, 1.5 * log_t))

    def update(self, arm: int, context: int, reward: float) -> None:
        self.count(arm * self.contexts + context, reward, 1)

    def noisy_indices(self, t: int, gains: Floats, rng: Generator) -> Floats:
        """Every pair's index, for an LP. They tie at 1 for long, so noise picks the vertex."""
        log_t = math.log(t)
        for arm in range(gains.size // self.contexts):
            for context in range(self.contexts):
                index = self.index(arm, context, log_t)
                gains[arm * self.contexts + context] = index + TIE_NOISE * rng.random()
        return gains


class UCBGreedy(Optimistic):
    """Play the free arm with the largest index."""

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.scores = np.zeros(problem.arms)

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        log_t = math.log(t)
        for arm in range(free.size):
            self.scores[arm] = self.index(arm, context, log_t)
        return best_free(self.scores, free, rng)
