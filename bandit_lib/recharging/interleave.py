"""Randomize-then-interleave, after Papadigenopoulos, Caramanis and Shakkottai (2022)."""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine import Floats, Ints, draw, top
from bandit_lib._parts.waits import Interleaving
from bandit_lib.recharging.problem import Policy, Problem, checked


class Interleaver(Policy):
    """Follows the LP's `shares` for some `payoffs`, be they true or estimated."""

    def prepare(self, payoffs: Floats, shares: Floats) -> None:
        arms, longest_wait = payoffs.shape
        self.payoffs, self.shares = payoffs, shares
        self.interleaving = Interleaving(arms)
        self.offers, self.cumulative = np.zeros(arms), np.zeros(longest_wait)
        self.candidates = np.zeros(arms, dtype=np.int64)

    def randomize(self, t: int, rng: Generator) -> None:
        """From round t, give each arm the period τ with chance τ·x, and a uniform offset."""
        for arm in range(self.offers.size):
            total = 0.0
            for column in range(self.cumulative.size):
                total += (column + 1) * self.shares[arm, column]
                self.cumulative[column] = total
            period = draw(self.cumulative, rng) + 1
            self.interleaving.assign(arm, period if period <= self.cumulative.size else 0, t, rng)

    def interleave(self, t: int, waits: Ints, chosen: Ints, rng: Generator) -> int:
        """Choose the candidates that pay most now."""
        found = 0
        for arm in range(waits.size):
            if self.interleaving.takes_turn(arm, t):
                self.candidates[found] = arm
                self.offers[found] = self.payoffs[arm, waits[arm] - 1]
                found += 1
        count = top(self.offers[:found], chosen.size, chosen, rng)
        for place in range(count):
            chosen[place] = self.candidates[chosen[place]]
        return count


class RandomizeThenInterleave(Interleaver):
    """Draw periods from the LP and offsets, once. In each round play the best candidates.

    Its guarantee is a mean over that draw, so average many runs, not one long one.

    :param audit: record in `Result.diagnostics` each arm's "period i" and "offset i".
    """

    knows_means = True

    def __init__(self, audit: bool = False) -> None:
        self.audit = bool(audit)

    def start(self, problem: Problem) -> None:
        self.prepare(problem.payoffs, problem.plan.shares)
        if self.audit:
            names = ("period", "offset")
            self.keep_totals(f"{name} {arm}" for arm in range(problem.arms) for name in names)

    def begin(self, rng: Generator) -> None:
        self.randomize(1, rng)
        if self.audit:
            for arm in range(len(self.payoffs)):
                self.diagnostics[2 * arm] = self.interleaving.periods[arm]
                self.diagnostics[2 * arm + 1] = self.interleaving.offsets[arm]

    def select(self, t: int, waits: Ints, chosen: Ints, rng: Generator) -> int:
        return self.interleave(t, waits, chosen, rng)


class Learner(Interleaver):
    """Keeps the total and the count of the rewards of each arm, at the wait that it really had."""

    def start(self, problem: Problem) -> None:
        shape = (problem.arms, problem.longest_wait)
        self.prepare(np.zeros(shape), np.zeros(shape))
        self.totals, self.counts = np.zeros(shape), np.zeros(shape)

    def update(self, arm: int, wait: int, reward: float) -> None:
        self.totals[arm, wait - 1] += reward
        self.counts[arm, wait - 1] += 1


def guarantee(problem: Problem) -> float:
    """γ = 1 − kᵏ / (eᵏ k!) for k plays: the share of the LP that interleaving always earns."""
    k = checked(problem).plays
    return 1 - math.exp(k * math.log(k) - k - math.lgamma(k + 1))


def interleaving_floor(problem: Problem) -> float:
    """What interleaving would earn in a round if no arm gained by waiting beyond its period.

    It lies between the guarantee and the true rate, and needs no list of states.
    """
    p, x, k = checked(problem).payoffs, problem.plan.shares, problem.plays
    levels = np.unique(p[x > 0])
    # counts[level, c] is the chance that min(k, candidates that pay at least that level) is c.
    counts = np.zeros((levels.size, k + 1))
    counts[:, 0] = 1
    for arm in np.flatnonzero(x.any(axis=1)):
        gained = counts[:, :-1] * ((p[arm] >= levels[:, None]) @ x[arm])[:, None]
        counts[:, :-1] -= gained
        counts[:, 1:] += gained
    return float(np.diff(levels, prepend=0) @ counts @ np.arange(k + 1))
