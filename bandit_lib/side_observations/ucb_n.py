"""UCB-N and UCB-MaxN, after Caron and others (2012)."""

import numpy as np
from numpy.random import Generator

from bandit_engine import argmax
from bandit_lib.side_observations.graph import GraphPolicy, GraphProblem
from bandit_lib.stochastic.ucb import UCB1


class UCBN(GraphPolicy):
    """UCB1, fed with every reward that is seen."""

    def start(self, problem: GraphProblem) -> None:
        self.ucb1 = UCB1()
        self.ucb1.start(problem)

    def select(self, t: int, rng: Generator) -> int:
        return argmax(self.ucb1.indices(t), rng)

    def observe(self, arm: int, reward: float) -> None:
        self.ucb1.update(arm, reward)


class UCBMaxN(UCBN):
    """Find UCB-N's arm, and play the best average among the arms that reveal it."""

    def start(self, problem: GraphProblem) -> None:
        super().start(problem)
        self.reveals = problem.reveals
        self.scores = np.zeros(problem.arms)

    def select(self, t: int, rng: Generator) -> int:
        wanted = argmax(self.ucb1.indices(t), rng)
        for arm in range(self.scores.size):
            self.scores[arm] = self.ucb1.averages[arm] if self.reveals[arm, wanted] else -np.inf
        return argmax(self.scores, rng)
