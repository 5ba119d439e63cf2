"""Interleaving and its learner, after Papadigenopoulos and Caramanis (2021).

The learner's constants were not compared with the paper's.
"""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine import Bools
from bandit_lib._parts.waits import Interleaving
from bandit_lib.combinatorial.greedy import Optimistic
from bandit_lib.combinatorial.problem import Policy, Problem


class Interleave(Policy):
    """Make each arm a candidate once in its delay, and play the best feasible set of candidates.

    Delays must be fixed. On a matroid it earns 1 − 1/e of the LP, as a mean over runs.
    """

    knows_means = True

    def start(self, problem: Problem) -> None:
        self.family, self.means = problem.family, problem.means
        self.delays, self.interleaving = problem.fixed_delays, Interleaving(problem.arms)
        self.weights = np.zeros(problem.arms)

    def begin(self, rng: Generator) -> None:
        for arm in range(self.delays.size):
            self.interleaving.assign(arm, self.delays[arm], 1, rng)

    def select(self, t: int, free: Bools, chosen: Bools, rng: Generator) -> None:
        for arm in range(free.size):
            self.weights[arm] = self.means[arm] * self.interleaving.takes_turn(arm, t)
        self.family.heaviest(self.weights, chosen, rng)


class UCBInterleave(Optimistic):
    """`Interleave` on UCB1's indices. With the same seed, the two draw the same offsets."""

    def __init__(self, exploration: float = 2, cap: float = math.inf) -> None:
        super().__init__(exploration, cap)

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.delays, self.interleaving = problem.fixed_delays, Interleaving(problem.arms)

    begin = Interleave.begin

    def select(self, t: int, free: Bools, chosen: Bools, rng: Generator) -> None:
        log_t = math.log(t)
        for arm in range(free.size):
            self.weights[arm] = self.index(arm, log_t) * self.interleaving.takes_turn(arm, t)
        self.family.heaviest(self.weights, chosen, rng)
