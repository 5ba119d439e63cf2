"""The policy that never explores."""

from numpy.random import Generator

from bandit_engine import argmax
from bandit_lib.stochastic.problem import Averaging


class Greedy(Averaging):
    """Play each arm once, then always the best average."""

    any_rewards = True

    def select(self, t: int, rng: Generator) -> int:
        return argmax(self.averages, rng)
