"""Greedy, interleaving and their learners. Each plays a heaviest feasible set of some arms.

Interleaving is after Papadigenopoulos and Caramanis (2021), and the learner for random delays
after Atsidakou and others (2021). Their constants are our own choice.
"""

import math

import numpy as np
from numpy.random import Generator

from bandit_lib._parts import checks
from bandit_lib._parts.checks import Bools, Floats
from bandit_lib._parts.counts import Optimism
from bandit_lib._parts.waits import Interleaving
from bandit_lib.combinatorial.problem import Policy, Problem

# Stands in for the infinite index of an untried arm, so that weights can be added and compared.
UNTRIED = 1e6


class Weighing(Policy):
    """What the four policies share."""

    def start(self, problem: Problem) -> None:
        self.family, self.offers = problem.family, np.zeros(problem.arms)

    def choose(self, weights: Floats, among: Bools, chosen: Bools, rng: Generator) -> None:
        """Mark a heaviest feasible set of the arms `among`."""
        for arm in range(among.size):
            self.offers[arm] = min(weights[arm], UNTRIED) * among[arm]
        self.family.heaviest(self.offers, chosen, rng)


class Planner(Weighing):
    knows_means = True

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.means = problem.means


class Learner(Weighing):
    def __init__(self, exploration: float, cap: float) -> None:
        self.exploration = checks.number("exploration", exploration, above=0)
        self.cap = math.inf if cap == math.inf else checks.number("cap", cap, above=0)

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.optimism = Optimism(problem.arms, self.exploration, self.cap)

    def update(self, arm: int, reward: float) -> None:
        self.optimism.observe(arm, reward)


class Interleaved(Weighing):
    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.delays, self.interleaving = problem.fixed_delays, Interleaving(problem.arms)
        self.candidates = np.zeros(problem.arms, dtype=bool)

    def begin(self, rng: Generator) -> None:
        for arm in range(self.delays.size):
            self.interleaving.assign(arm, self.delays[arm], rng)

    def find_candidates(self, t: int) -> None:
        for arm in range(self.delays.size):
            self.candidates[arm] = self.interleaving.candidate(arm, t)


class Greedy(Planner):
    """Play the feasible set of free arms with the largest total mean."""

    def select(self, t: int, free: Bools, chosen: Bools, rng: Generator) -> None:
        self.choose(self.means, free, chosen, rng)


class UCBGreedy(Learner):
    """Greedy on the index min(cap, average + √(exploration · ln t / plays)). It ignores delays."""

    def __init__(self, exploration: float = 1.5, cap: float = 1) -> None:
        super().__init__(exploration, cap)

    def select(self, t: int, free: Bools, chosen: Bools, rng: Generator) -> None:
        self.optimism.refresh(t)
        self.choose(self.optimism.indices, free, chosen, rng)


class Interleave(Planner, Interleaved):
    """Make each arm a candidate once in its delay, and play the best feasible set of candidates.

    Delays must be fixed. On a matroid it earns 1 − 1/e of the LP, as a mean over runs.
    """

    def select(self, t: int, free: Bools, chosen: Bools, rng: Generator) -> None:
        self.find_candidates(t)
        self.choose(self.means, self.candidates, chosen, rng)


class UCBInterleave(Learner, Interleaved):
    """`Interleave` on UCB1's indices. With the same seed, the two draw the same offsets."""

    def __init__(self, exploration: float = 2, cap: float = math.inf) -> None:
        super().__init__(exploration, cap)

    def select(self, t: int, free: Bools, chosen: Bools, rng: Generator) -> None:
        self.find_candidates(t)
        self.optimism.refresh(t)
        self.choose(self.optimism.indices, self.candidates, chosen, rng)
