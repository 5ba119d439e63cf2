"""Holds the draws of a reader's model to the means that it declares, by which it is scored."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_engine import Floats, simulate
from bandit_lib.stochastic.problem import Bernoulli, Policy

#: Errors that should average 0. Those at a rise and at a fall could cancel, so are also kept apart.
FAULTS = (
    "draws rewards that do not have the declared mean",
    "draws rewards that do not have the declared mean, in the rounds where it rises",
    "draws rewards that do not have the declared mean, in the rounds where it falls",
    "has a total whose mean is not rounds times the declared one",
    "has a total whose variance is not that of a sum of draws",
)
LONGEST_LEAP = 16
#: The ends of the stretches that are tested, as shares of the horizon. Those that double find an
#: early fault, and even ones a late fault.
ENDS = np.union1d(2.0 ** -np.arange(12), np.linspace(0.05, 1, 20))
#: The chance that a sound model with bounds is refused.
RISK = 1e-5


class Probe(Policy):
    """Draws from each arm in turn, in rounds that are spread evenly over the horizon.

    :param law: the model's `Law`.
    :param draws: how many from each arm.
    """

    def __init__(self, law: Any, horizon: int, draws: int) -> None:
        self.law, self.horizon, self.draws = law, horizon, draws
        self.diagnostic_names = tuple(map(str, range(law.order.size * len(FAULTS) * 4)))

    def select(self, step: int, rng: Generator) -> int:
        law, (turn, arm) = self.law, divmod(step - 1, self.law.order.size)
        t = min(1 + int((turn + rng.random()) * self.horizon / self.draws), self.horizon)
        later = min(t + 1, self.horizon)
        before, mean, after = law.mean(arm, max(t - 1, 1)), law.mean(arm, t), law.mean(arm, later)
        reward = law.draw(arm, t, rng)
        law.delay(arm, t, reward, rng)
        if law.mean(arm, later) != after:
            raise ValueError(
                "problem's mean changes when an arm is played, so the best arm of each round is no "
                "benchmark. Such a model needs a world of its own, as recharging.Problem has."
            )
        error = (reward - mean) / law.unit
        self.tally(arm, 0, error)
        if mean != before:
            self.tally(arm, 1 if mean > before else 2, error)
        if law.leaps:
            rounds = 2 + turn % (LONGEST_LEAP - 1)
            miss = law.total(arm, rounds, rng) / rounds - mean
            self.tally(arm, 3, miss)
            self.tally(arm, 4, (rounds * miss * miss - error * error) / (LONGEST_LEAP + 1))
        return 0

    def tally(self, arm: int, fault: int, error: float) -> None:
        """Keep the count, the sum, the sum of squares and the largest size."""
        first = 4 * (arm * len(FAULTS) + fault)
        self.diagnostics[first] += 1
        self.diagnostics[first + 1] += error
        self.diagnostics[first + 2] += error * error
        self.diagnostics[first + 3] = max(self.diagnostics[first + 3], abs(error))

    def tallies(self, compiled: bool) -> Floats:
        """[end of a stretch, arm, fault, 4], from a row of zeros on."""
        steps, unused = np.ceil(ENDS * self.draws).astype(int) * self.law.order.size, Bernoulli([0])
        result = simulate(
            unused, self, steps[-1], 1, times=steps, compiled=compiled, progress=False
        )
        rows = np.hstack([*result.diagnostics.values()]).reshape(-1, len(result.times)).T
        rows = np.pad(rows[result.times.searchsorted(steps)], ((1, 0), (0, 0)))
        return rows.reshape(len(rows), -1, len(FAULTS), 4)

    def fault(self, compiled: bool) -> str:
        """How the draws are off, over the whole horizon or else in some stretch, if they are.

        The test is the empirical Bernstein bound, which raises no false alarm over a rare reward.
        """
        tallies = self.tallies(compiled)
        stretches = np.concatenate([tallies[-1:], np.diff(tallies, axis=0)])
        count, total, squares, _ = np.moveaxis(stretches, -1, 0)
        count, level = np.maximum(count, 2), math.log(4 * count.size / RISK)
        variance = np.maximum(squares - total * total / count, 0) / (count - 1)
        # Without bounds nothing is sure, and five times the largest error stands in for the range.
        width = 1 if self.law.bounded else 5 * tallies[-1, ..., 3] + 1e-9
        margin = np.sqrt(2 * variance * level / count) + 7 * width * level / (3 * (count - 1))
        edges = np.ceil(np.append(0, ENDS) * self.horizon).astype(int)
        for k, arm, kind in np.argwhere(abs(total / count) > margin)[:1]:
            first, last = (edges[k - 1] + 1, edges[k]) if k else (1, self.horizon)
            bias = (total / count)[k, arm, kind] * self.law.unit
            where = f"{FAULTS[kind]}: on arm {arm}, in rounds {min(first, last):,} to {last:,}"
            return where if FAULTS[kind] == FAULTS[-1] else f"{where}, they are off by {bias:+.2g}"
        return ""
