"""Holds the draws of a reader's model to the means that it declares, by which it is scored."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_engine import Floats, Ints, simulate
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
#: The chance that a sound model with bounds is refused, and roughly that it gets a second look.
RISK, DOUBT = 1e-5, 0.1
#: A second look at an arm adds at most so many draws: compiled, and as plain Python.
MORE_COMPILED, MORE_PLAIN = 3 * 10**6, 3 * 10**5


def fault_in_draws(law: Any, horizon: int, draws: int, compiled: bool) -> str:
    """How a model's draws are off, if they are.

    So many draws from each arm only raise a doubt. Thirty times as many then settle it.

    :param law: the model's `Law`.
    """
    first_look = Probe(law, np.arange(law.order.size), horizon, draws).tallies(compiled, seed=0)
    doubtful = np.flatnonzero(~np.isnan(_biases(first_look, law, sure=False)).all(axis=(0, 2)))
    draws += min(30 * draws, MORE_COMPILED if compiled else MORE_PLAIN)
    edges = np.ceil(np.append(0, ENDS) * horizon).astype(int)
    for arm in doubtful:
        second_look = Probe(law, np.array([arm]), horizon, draws).tallies(compiled, seed=1)
        biases = _biases(second_look, law, sure=True)[:, 0] * law.unit
        for k, kind in np.argwhere(~np.isnan(biases))[:1]:
            first, last = (min(edges[k - 1] + 1, edges[k]), edges[k]) if k else (1, horizon)
            where = f"{FAULTS[kind]}: on arm {arm}, in rounds {first:,} to {last:,}"
            is_variance = FAULTS[kind] == FAULTS[-1]
            return where if is_variance else f"{where}, they are off by {biases[k, kind]:+.2g}"
    return ""


def _biases(tallies: Floats, law: Any, sure: bool) -> Floats:
    """[stretch, arm, fault]: the mean errors, or NaN where chance explains them.

    Stretch 0 is the whole horizon. To be `sure`, the test is the empirical Bernstein bound, which
    raises no false alarm over a rare reward.
    """
    stretches = np.concatenate([tallies[-1:], np.diff(tallies, axis=0)])
    count, total, squares, _ = np.moveaxis(stretches, -1, 0)
    level = math.log(4 * count.size / RISK if sure else np.count_nonzero(count) / DOUBT)
    count = np.maximum(count, 2)
    variance = np.maximum(squares - total * total / count, 0) / (count - 1)
    # Without bounds nothing is sure, and a multiple of the largest error stands in for the range.
    width = 1 if law.bounded else (5 if sure else 1) * tallies[-1, ..., 3] + 1e-9
    for_rare_rewards = (7 / 3 if sure else 1 / 2) * width * level / (count - 1)
    margin = np.sqrt(2 * variance * level / count) + for_rare_rewards
    return np.where(abs(total / count) > margin, total / count, np.nan)


class Probe(Policy):
    """Makes so many draws from each of some arms, in rounds spread evenly over the horizon."""

    def __init__(self, law: Any, arms: Ints, horizon: int, draws: int) -> None:
        self.law, self.arms, self.horizon, self.draws = law, arms, horizon, draws
        self.diagnostic_names = tuple(map(str, range(arms.size * len(FAULTS) * 4)))

    def select(self, step: int, rng: Generator) -> int:
        turn, place = divmod(step - 1, self.arms.size)
        law, arm = self.law, self.arms[place]
        t = min(1 + int((turn + rng.random()) * self.horizon / self.draws), self.horizon)
        before, mean, reward = law.mean(arm, max(t - 1, 1)), law.mean(arm, t), law.draw(arm, t, rng)
        law.delay(arm, t, reward, rng)
        error = (reward - mean) / law.unit
        self.tally(place, 0, error)
        if mean != before:
            self.tally(place, 1 if mean > before else 2, error)
        if law.leaps:
            rounds = 2 + turn % (LONGEST_LEAP - 1)
            miss = law.total(arm, rounds, rng) / rounds - mean
            self.tally(place, 3, miss)
            self.tally(place, 4, (rounds * miss * miss - error * error) / (LONGEST_LEAP + 1))
        return 0

    def tally(self, place: int, fault: int, error: float) -> None:
        """Keep the count, the sum, the sum of squares and the largest size."""
        first = 4 * (place * len(FAULTS) + fault)
        self.diagnostics[first] += 1
        self.diagnostics[first + 1] += error
        self.diagnostics[first + 2] += error * error
        self.diagnostics[first + 3] = max(self.diagnostics[first + 3], abs(error))

    def tallies(self, compiled: bool, seed: int = 0) -> Floats:
        """[end of a stretch, arm, fault, 4], from a row of zeros on."""
        steps = np.ceil(ENDS * self.draws).astype(int) * self.arms.size
        options: dict[str, Any] = {"times": steps, "compiled": compiled, "progress": False}
        result = simulate(Bernoulli([0]), self, steps[-1], 1, seed, **options)
        rows = np.vstack([*result.diagnostics.values()]).T[result.times.searchsorted(steps)]
        return np.pad(rows, ((1, 0), (0, 0))).reshape(-1, self.arms.size, len(FAULTS), 4)
