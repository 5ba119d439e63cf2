"""UCB-N and UCB-MaxN, after Caron and others (2012), and Exp3-SET, after Alon and others (2013)."""

import numpy as np
from numpy.random import Generator

from bandit_engine import argmax, checks
from bandit_lib.side_observations.graph import GraphPolicy, GraphProblem, independence_number
from bandit_lib.stochastic.exp3 import ExponentialWeights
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


class Exp3SET(GraphPolicy):
    """Exp3 that charges every arm seen its loss, over its chance of being seen.

    Its regret after T rounds is at most √(2 α T ln K), where α is the independence number.

    :param horizon: T, the number of rounds for which the rate is tuned.
    :param independence: α, or an upper bound on it. By default it is computed.
    """

    def __init__(self, horizon: int, independence: int | None = None) -> None:
        self.horizon = checks.whole("horizon", horizon, 1)
        self.independence = (
            None if independence is None else checks.whole("independence", independence, 1)
        )

    def start(self, problem: GraphProblem) -> None:
        self.reveals = problem.reveals
        variance = self.independence or independence_number(problem)
        self.weights = ExponentialWeights(problem.arms, self.horizon, variance)

    def select(self, t: int, rng: Generator) -> int:
        return self.weights.choose(rng)

    def observe(self, arm: int, reward: float) -> None:
        chance_seen = 0.0
        for neighbour in range(self.weights.chances.size):
            chance_seen += self.weights.chances[neighbour] * self.reveals[arm, neighbour]
        self.weights.charge(arm, reward, chance_seen)
