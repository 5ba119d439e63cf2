"""Policies that know the payoffs: greedy, and randomize-then-interleave.

The second is after Papadigenopoulos, Caramanis and Shakkottai (2022).
"""

import numpy as np
from numpy.random import Generator

from bandit_lib.checks import Floats, Ints
from bandit_lib.choice import draw
from bandit_lib.ranking import top
from bandit_lib.recharging.problem import Policy, Problem
from bandit_lib.waiting import Interleaving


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


class Interleaver(Policy):
    """Follows the LP's `shares` for some `payoffs`, be they true or estimated."""

    def prepare(self, payoffs: Floats, shares: Floats) -> None:
        arms, longest_wait = payoffs.shape
        self.payoffs, self.shares = payoffs, shares
        self.interleaving = Interleaving(arms)
        self.offers, self.cumulative = np.zeros(arms), np.zeros(longest_wait)
        self.candidates = np.zeros(arms, dtype=np.int64)
        # The next round in which each arm is a candidate. Keeping it saves a division a round.
        self.due = np.zeros(arms, dtype=np.int64)

    def randomize(self, t: int, rng: Generator) -> None:
        """From round t, give each arm the period τ with chance τ·x, and a uniform offset."""
        for arm in range(self.offers.size):
            total = 0.0
            for column in range(self.cumulative.size):
                total += (column + 1) * self.shares[arm, column]
                self.cumulative[column] = total
            period = draw(self.cumulative, rng) + 1
            self.interleaving.assign(arm, period if period <= self.cumulative.size else 0, rng)
            for first in range(t, t + period):
                if self.interleaving.candidate(arm, first):
                    self.due[arm] = first

    def interleave(self, t: int, waits: Ints, chosen: Ints, rng: Generator) -> int:
        """Choose the candidates that pay most now."""
        found = 0
        for arm in range(waits.size):
            if self.due[arm] == t:
                self.due[arm] += self.interleaving.periods[arm]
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
        for arm in range(self.diagnostics.size // 2):
            self.diagnostics[2 * arm] = self.interleaving.periods[arm]
            self.diagnostics[2 * arm + 1] = self.interleaving.offsets[arm]

    def select(self, t: int, waits: Ints, chosen: Ints, rng: Generator) -> int:
        return self.interleave(t, waits, chosen, rng)
