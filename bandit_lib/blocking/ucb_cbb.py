"""Learners for contextual blocking. They know the frequencies and the delays, but no means.

UCB-CBB is after Basu, Papadigenopoulos, Caramanis and Shakkottai (2021). Its constants are our
own choice.
"""

import math

import numpy as np
from numpy.random import Generator

from bandit_lib._parts.argmax import NO_ARM, argmax, draw
from bandit_lib._parts.checks import LARGEST_COUNT, Bools
from bandit_lib._parts.counts import Optimism
from bandit_lib._parts.simplex import Simplex
from bandit_lib.blocking.problem import Policy, Problem
from bandit_lib.blocking.rounding import kept_shares

# Far above the solver's tolerance, and far below any difference that the data could show.
TIE_NOISE = 1e-7
MOST_PAIRS, MOST_WAITS = 10_000, 100_000


class Optimistic(Policy):
    """A learner with the index min(1, average + √(3 ln t / 2n)) for each arm and context."""

    def start(self, problem: Problem) -> None:
        self.contexts = problem.contexts
        self.optimism = Optimism(problem.arms * problem.contexts, exploration=1.5, cap=1)

    def update(self, arm: int, context: int, reward: float) -> None:
        self.optimism.observe(arm * self.contexts + context, reward)


class UCBGreedy(Optimistic):
    """Play the free arm with the largest index."""

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.offers = np.zeros(problem.arms)

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        self.optimism.refresh(t)
        for arm in range(free.size):
            index = self.optimism.indices[arm * self.contexts + context]
            self.offers[arm] = index if free[arm] else -1.0
        arm = argmax(self.offers, rng)
        return arm if free[arm] else NO_ARM


def lag_per_log(longest_delay: int) -> float:
    """An arm forgets its state in a time of the order of its delay, so the lag must keep pace."""
    return 2 / math.log(math.e**2 / (math.e**2 - 1)) * max(1, longest_delay / 10)


def lag(t: int, longest_delay: int) -> int:
    """M: the age of the data on which round t plans."""
    return int(lag_per_log(longest_delay) * math.log(t)) + 2 * longest_delay + 8


class UCBCBB(Optimistic):
    """FI-CBB on optimistic means that are `lag` rounds old.

    It takes up to 10,000 pairs of an arm and a context, and arms × longest delay up to 100,000.

    :param audit: record in `Result.diagnostics`, under "arm,context", the sum over rounds of
        the chance of playing that pair. Its mean is that of the plays, with far less noise.
    """

    def __init__(self, audit: bool = False) -> None:
        self.audit = bool(audit)

    def start(self, problem: Problem) -> None:
        arms, contexts, self.delays = problem.arms, problem.contexts, problem.delays
        self.longest_delay = int(self.delays.max())
        if arms * contexts > MOST_PAIRS or arms * self.longest_delay > MOST_WAITS:
            raise ValueError(
                f"problem is too large for UCBCBB, which takes {MOST_PAIRS:,} pairs of an arm "
                f"and a context, and arms × longest delay up to {MOST_WAITS:,}"
            )
        super().start(problem)
        self.frequencies, self.kept = problem.frequencies, kept_shares(problem)
        by_arm = np.repeat(np.eye(arms), contexts, axis=1)
        by_context = np.tile(np.eye(contexts), arms)
        limits = np.concatenate([1 / self.delays, self.frequencies])
        self.program = Simplex(np.vstack([by_arm, by_context]), limits)
        self.gains, self.cumulative = np.zeros(arms * contexts), np.zeros(arms)

        # What is known of the rounds before `oldest`.
        self.oldest = 1
        self.free_from = np.ones(arms, dtype=np.int64)
        # The rounds since, in rings: round t is at t & mask.
        ring = 2 ** lag(LARGEST_COUNT, self.longest_delay).bit_length()
        self.mask, self.now = ring - 1, 0
        self.pairs, self.rewards = np.full(ring, NO_ARM), np.zeros(ring)
        self.attempts = np.zeros((ring, arms))
        self.returning, self.chance_free = np.zeros((2 * ring, arms)), np.zeros(arms)
        if self.audit:
            self.keep_totals(f"{arm},{context}" for arm, context in np.ndindex(arms, contexts))

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        self.catch_up(max(1, t - lag(t, self.longest_delay)))
        self.plan(rng)
        self.find_chances_free(t)
        z = self.program.vertex.reshape((free.size, self.contexts))
        total = 0.0
        for arm in range(free.size):
            total += z[arm, context] / self.frequencies[context]
            self.cumulative[arm] = total
            self.attempts[t & self.mask, arm] = self.thinning(arm) * z[arm].sum()
        for pair in range(self.diagnostics.size):
            arm = pair // self.contexts
            served = self.chance_free[arm] * self.thinning(arm)
            self.diagnostics[pair] += served * self.program.vertex[pair]
        self.now, self.pairs[t & self.mask] = t, NO_ARM
        arm = draw(self.cumulative, rng)
        played = arm < free.size and free[arm] and rng.random() < self.thinning(arm)
        return arm if played else NO_ARM

    def update(self, arm: int, context: int, reward: float) -> None:
        self.pairs[self.now & self.mask] = arm * self.contexts + context
        self.rewards[self.now & self.mask] = reward

    def catch_up(self, oldest: int) -> None:
        """Learn from the rounds before `oldest`, and from no later one."""
        for w in range(self.oldest, oldest):
            pair = self.pairs[w & self.mask]
            if pair != NO_ARM:
                self.optimism.observe(pair, self.rewards[w & self.mask])
                self.free_from[pair // self.contexts] = w + self.delays[pair // self.contexts]
        self.oldest = oldest

    def plan(self, rng: Generator) -> None:
        """Solve the LP on the old indices. They tie at 1 for long, so noise picks the vertex."""
        self.optimism.refresh(self.oldest)
        for pair in range(self.gains.size):
            self.gains[pair] = self.optimism.indices[pair] + TIE_NOISE * rng.random()
        self.program.maximise(self.gains)

    def find_chances_free(self, t: int) -> None:
        """q: each arm's chance of being free in round t, given the rounds before `oldest`."""
        # returning[v] is the chance that the arm comes back in round `oldest` + v.
        q, returning, rounds = self.chance_free, self.returning, t - self.oldest
        for arm in range(q.size):
            q[arm] = 0.0
            for v in range(self.delays[arm]):
                returning[v, arm] = v == max(self.free_from[arm] - self.oldest, 0)
        for v in range(rounds):
            attempts = self.attempts[(self.oldest + v) & self.mask]
            for arm in range(q.size):
                free = q[arm] + returning[v, arm]
                returning[v + self.delays[arm], arm] = free * attempts[arm]
                q[arm] = free * (1 - attempts[arm])
        for arm in range(q.size):
            q[arm] += returning[rounds, arm]

    def thinning(self, arm: int) -> float:
        """β = min(1, a / q): the chance of playing a drawn arm that is free."""
        return self.kept[arm] / max(self.chance_free[arm], self.kept[arm])
