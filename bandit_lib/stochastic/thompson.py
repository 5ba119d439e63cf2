"""Thompson sampling: play each arm with the posterior probability that it is the best."""

import numpy as np
from numpy.random import Generator

from bandit_lib._parts.argmax import argmax
from bandit_lib._run.beta_tails import BetaTails
from bandit_lib._run.model import Problem
from bandit_lib.stochastic.problem import Averaging, known_sigma


class Thompson(Averaging):
    """Draw each mean from its posterior, and play the largest draw.

    For rewards in [0, 1] the prior is Beta(1, 1), and a reward r counts as r successes and 1 − r
    failures. On a Gaussian problem the prior is flat, so each arm is first played once.
    """

    any_rewards = True

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.sigma = known_sigma(problem)
        self.leader, self.rivals = 0, BetaTails(problem.arms)
        self.draws = np.zeros(problem.arms)
        # A subclass may move a resting arm's totals, so its tails are fitted in every round.
        self.is_subclass = type(self) is not Thompson

    def select(self, t: int, rng: Generator) -> int:
        if self.sigma > 0:
            for arm in range(self.draws.size):
                spread = self.sigma * self.widths[arm]
                self.draws[arm] = self.averages[arm] + spread * rng.standard_normal()
            return argmax(self.draws, rng)
        for arm in range(self.draws.size if self.is_subclass else 0):
            self.rivals.fit(arm, 1 + self.totals[arm], 1 + self.pulls[arm] - self.totals[arm])
        # The arm played last draws first. Most rivals then need one coin to learn that they lose.
        last = self.leader
        a, b = 1 + self.totals[last], 1 + self.pulls[last] - self.totals[last]
        top = rng.beta(a, b)
        for arm in range(self.draws.size):
            if arm != last:
                draw = self.rivals.draw(arm, top, rng)
                if draw > top:
                    self.leader, top = arm, draw
        if self.leader != last:
            self.rivals.fit(last, a, b)
        return self.leader
