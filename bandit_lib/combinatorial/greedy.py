"""Greedy, which plays a heaviest feasible set of the free arms, and its learner.

The learner is after Atsidakou and others (2021). Its constants were not compared with the paper's.
"""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine import Bools, checks
from bandit_lib._parts.counts import Counts
from bandit_lib.combinatorial.problem import Policy, Problem

#: Stands in for the infinite index of an untried arm, so that weights can be added and compared.
UNTRIED = 1e6


class Greedy(Policy):
    """Play the feasible set of free arms with the largest total mean."""

    knows_means = True

    def start(self, problem: Problem) -> None:
        self.family, self.means = problem.family, problem.means
        self.weights = np.zeros(problem.arms)

    def select(self, t: int, free: Bools, chosen: Bools, rng: Generator) -> None:
        for arm in range(free.size):
            self.weights[arm] = self.means[arm] * free[arm]
        self.family.heaviest(self.weights, chosen, rng)


class Optimistic(Policy, Counts):
    """A learner with the index min(cap, average + √(exploration · ln t / plays))."""

    def __init__(self, exploration: float, cap: float) -> None:
        self.exploration = checks.number("exploration", exploration, above=0)
        self.cap = math.inf if cap == math.inf else checks.number("cap", cap, above=0)

    def start(self, problem: Problem) -> None:
        self.family, self.weights = problem.family, np.zeros(problem.arms)
        self.count_from_zero(problem.arms)

    def index(self, arm: int, log_t: float) -> float:
        return min(self.ucb_index(arm, self.exploration * log_t), self.cap, UNTRIED)

    def update(self, arm: int, reward: float) -> None:
        self.count(arm, reward, 1)


class UCBGreedy(Optimistic):
    """Greedy on the index min(cap, average + √(exploration · ln t / plays)). It ignores delays."""

    def __init__(self, exploration: float = 1.5, cap: float = 1) -> None:
        super().__init__(exploration, cap)

    def select(self, t: int, free: Bools, chosen: Bools, rng: Generator) -> None:
        log_t = math.log(t)
        for arm in range(free.size):
            self.weights[arm] = self.index(arm, log_t) * free[arm]
        self.family.heaviest(self.weights, chosen, rng)
