"""Exp3 (Auer, Cesa-Bianchi, Freund and Schapire, 2002), and the weights that Exp3-SET shares."""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine import Floats, Problem, State, checks, jitable
from bandit_lib.stochastic.problem import Policy


@jitable
def draw_arm(chances: Floats, rng: Generator) -> int:
    """An arm drawn with these chances. The last takes what is left, whatever the rounding."""
    uniform, so_far, drawn = rng.random(), 0.0, 0
    for arm in range(chances.size - 1):
        so_far += chances[arm]
        drawn += int(so_far <= uniform)
    return drawn


class ExponentialWeights(State):
    """Chances in proportion to exp(−rate · estimated total loss).

    The rate minimises ln K / rate + rate · variance · horizon / 2, the bound on regret.

    :param variance: a bound on the sum over arms of (chance of being played / of being seen).
    """

    def __init__(self, arms: int, horizon: int, variance: float) -> None:
        self.rate = math.sqrt(2 * math.log(arms) / (variance * horizon))
        self.losses = np.zeros(arms)
        self.chances = np.zeros(arms)

    def choose(self, rng: Generator) -> int:
        # Measured from the least loss, the weights cannot all round to zero.
        least = min(self.losses)
        for arm, loss in enumerate(self.losses):
            self.chances[arm] = math.exp(-self.rate * (loss - least))
        self.chances /= sum(self.chances)
        return draw_arm(self.chances, rng)

    def charge(self, arm: int, reward: float, chance_seen: float) -> None:
        self.losses[arm] += (1 - reward) / chance_seen


class Exp3(Policy):
    """Exponential weights on estimated losses. It assumes only that rewards lie in [0, 1].

    Against an oblivious adversary, its expected regret after T rounds is at most √(2 K T ln K).

    :param horizon: T, the number of rounds for which the rate is tuned.
    """

    def __init__(self, horizon: int) -> None:
        self.horizon = checks.whole("horizon", horizon, 1)

    def start(self, problem: Problem) -> None:
        self.weights = ExponentialWeights(problem.arms, self.horizon, variance=problem.arms)

    def select(self, t: int, rng: Generator) -> int:
        return self.weights.choose(rng)

    def update(self, arm: int, reward: float) -> None:
        self.weights.charge(arm, reward, self.weights.chances[arm])

    def note_play(self, arm: int, t: int) -> float:
        return self.weights.chances[arm]

    def recall_play(self, arm: int, note: float) -> None:
        # A late loss is divided by the chance that its arm had when it was played.
        self.weights.chances[arm] = note
