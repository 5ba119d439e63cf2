"""The policy that never waits for an arm to recharge."""

import numpy as np
from numpy.random import Generator

from bandit_engine import Ints, top
from bandit_lib.recharging.problem import Policy, Problem


class Greedy(Policy):
    """Play the arms that pay most now, leaving out any that would pay nothing."""

    knows_means = True

    def start(self, problem: Problem) -> None:
        self.scores = np.where(problem.payoffs > 0, problem.payoffs, -np.inf)
        self.offers = np.zeros(problem.arms)

    def select(self, t: int, waits: Ints, chosen: Ints, rng: Generator) -> int:
        for arm in range(waits.size):
            self.offers[arm] = self.scores[arm, waits[arm] - 1]
        return top(self.offers, chosen.size, chosen, rng)
