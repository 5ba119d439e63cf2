"""What every model of a reader's own must do."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

import bandit_engine as engine
from bandit_engine import Floats, Result, checks, simulate
from bandit_lib.stochastic.custom import Law, Problem
from bandit_lib.stochastic.problem import Bernoulli, Policy

#: Errors that should average 0. Those at a rise and at a fall could cancel, so are also kept apart.
FAULTS = (
    "draws rewards that do not have the declared mean",
    "draws rewards that do not have the declared mean, in the rounds where it rises",
    "draws rewards that do not have the declared mean, in the rounds where it falls",
    "has a total whose mean is not rounds times the declared one",
    "has a total whose variance is not that of a sum of draws",
)
LONGEST_LEAP, WINDOWS, PLAIN_ROUNDS = 16, 20, 10**4
#: The chance that a sound model is refused.
RISK = 1e-5
#: Minutes of work. More is surely a slip.
MOST_DRAWS = 10**10


class Probe(Policy):
    """Calls the hooks itself, on a random arm of a range. It keeps each error's first moments."""

    diagnostic_names = (*map(str, range(3 * len(FAULTS))), "delays")

    def __init__(self, problem: Problem, arms: range) -> None:
        self.law, self.leaps = Law(problem), problem._defines("total")
        self.span = np.array([arms.start, arms.stop])

    def select(self, t: int, rng: Generator) -> int:
        arm = self.span[0] + int(rng.random() * (self.span[1] - self.span[0]))
        mean, reward = self.law.mean(arm, t), self.law.draw(arm, t, rng)
        self.diagnostics[-1] += self.law.delay(arm, t, reward, rng)
        error, before = (reward - mean) / self.law.unit, self.law.mean(arm, max(t - 1, 1))
        self.tally(0, error)
        if mean != before:
            self.tally(1 if mean > before else 2, error)
        if self.leaps:
            rounds = 2 + t % (LONGEST_LEAP - 1)
            miss = self.law.total(arm, rounds, rng) / rounds - mean
            self.tally(3, miss)
            self.tally(4, (rounds * miss * miss - error * error) / (LONGEST_LEAP + 1))
        return 0

    def tally(self, fault: int, error: float) -> None:
        self.diagnostics[3 * fault] += 1
        self.diagnostics[3 * fault + 1] += error
        self.diagnostics[3 * fault + 2] += error * error

    def __repr__(self) -> str:
        return "check_problem"


def check_problem(
    problem: engine.Problem, horizon: int = 10_000, runs: int = 200, *, compiled: bool = True
) -> None:
    """Raise an error that says how a `stochastic.Problem` of your own is wrong, if it is.

    Each arm's draws have the declared mean, in every stretch of rounds. Rewards, means and delays
    are in range. All randomness is from `rng`, and compiled and plain code agree. A `total` has the
    mean and variance of a sum of draws. The library's own problems pass at once.

    :param horizon: the rounds to check. If the means move, give that of your experiment.
    :param runs: draws of each arm in each round. The defaults find a bias of 0.003 of the range.
    :param compiled: False checks hooks that numba cannot compile, far more slowly.
    """
    if not isinstance(problem, engine.Problem):
        raise TypeError(f"problem must be one such as a stochastic.Problem, got {problem!r}")
    horizon = min(checks.whole("horizon", horizon, 1), problem.rounds)
    runs = checks.whole("runs", runs, 1)
    if not isinstance(problem, Problem):
        return
    problem._check()
    if problem.arms * horizon * runs > MOST_DRAWS:
        raise ValueError(f"horizon × runs × arms must be at most {MOST_DRAWS:,}: ask for fewer")
    name, unused = f"problem {type(problem).__name__}", Bernoulli([0])

    def probe(arms: range, rounds: int, count: int, fast: bool = compiled) -> tuple[Result, Floats]:
        # Stretches that double find an early fault, and even ones a late fault.
        times = np.append(np.geomspace(1, rounds, WINDOWS), np.linspace(1, rounds, WINDOWS + 1))
        options: dict[str, Any] = {"times": times.round(), "progress": False, "compiled": fast}
        result = simulate(unused, Probe(problem, arms), rounds, count, arms.start, **options)
        return result, np.stack(list(result.diagnostics.values()), axis=-1).sum(axis=0)

    opening = range(problem.arms), min(horizon, PLAIN_ROUNDS), 1
    if not np.allclose(probe(*opening, fast=False)[1], probe(*opening)[1], 1e-9):
        raise AssertionError(f"{name} draws differently compiled and as plain Python")

    for arm in range(problem.arms):
        result, sums = probe(range(arm, arm + 1), horizon, runs)
        edges, sums = np.append(0, result.times), np.pad(sums[:, :-1], ((1, 0), (0, 0)))
        stretches = [(0, len(edges) - 1), *((k, k + 1) for k in range(len(edges) - 1))]
        level = math.log(4 * problem.arms * len(FAULTS) * len(stretches) / RISK)
        for first, last in stretches:
            moments = (sums[last] - sums[first]).reshape(-1, 3)
            for fault, (count, total, squares) in zip(FAULTS, moments, strict=True):
                if count > 1 and _is_biased(count, total, squares, level, bool(problem.bounds)):
                    bias = total / count * Law(problem).unit
                    raise AssertionError(
                        f"{name} {fault}: on arm {arm}, in rounds {edges[first] + 1:,} to "
                        f"{edges[last]:,}"
                        + ("" if fault == FAULTS[-1] else f", they are off by {bias:+.2g}")
                    )


def _is_biased(count: float, total: float, squares: float, level: float, bounded: bool) -> bool:
    """By the empirical Bernstein bound, which raises no false alarm over a rare reward."""
    variance = max(squares - total * total / count, 0) / (count - 1)
    # Without bounds nothing is sure, and 50 standard deviations stand in for the range.
    width = 1 if bounded else 50 * math.sqrt(variance) + 1e-9
    margin = math.sqrt(2 * variance * level / count) + 7 * width * level / (3 * (count - 1))
    return abs(total / count) > margin
