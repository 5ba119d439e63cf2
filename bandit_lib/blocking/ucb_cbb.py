"""UCB-CBB, after Basu, Papadigenopoulos, Caramanis and Shakkottai (2021).

It knows the frequencies and the delays, but no means. Its constants have not been compared with the
paper's text. The factor max(1, d/10) in the lag is a deliberate addition.
"""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine import NO_ARM, Bools, Floats, Ints, Simplex, State, checks, draw
from bandit_lib.blocking.greedy import Optimistic
from bandit_lib.blocking.problem import Problem
from bandit_lib.blocking.rounding import kept_shares

MOST_PAIRS, MOST_WAITS = 10_000, 100_000


def lag_per_log(longest_delay: int) -> float:
    """At least 4d/3: an arm then forgets all but t^(−4/3) of its state during the lag."""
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
        super().start(problem)
        self.program, self.recent = _program(problem), RecentRounds(problem.delays)
        self.frequencies, self.kept = problem.frequencies, kept_shares(problem)
        self.gains, self.cumulative = np.zeros(self.pulls.size), np.zeros(problem.arms)
        if self.audit:
            self.keep_totals(f"{i},{j}" for i, j in np.ndindex(problem.arms, problem.contexts))

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        recent = self.recent
        recent.release(max(1, t - lag(t, recent.longest_delay)), self)
        z, total = self.plan(rng).reshape((free.size, self.contexts)), 0.0
        recent.open_round(t)
        for arm in range(free.size):
            total += z[arm, context] / self.frequencies[context]
            self.cumulative[arm] = total
            recent.note_attempt(arm, self.thinning(arm) * z[arm].sum())
        for pair in range(self.diagnostics.size):
            arm = pair // self.contexts
            served = recent.chance_free[arm] * self.thinning(arm)
            self.diagnostics[pair] += served * z[arm, pair % self.contexts]
        arm = draw(self.cumulative, rng)
        played = arm < free.size and free[arm] and rng.random() < self.thinning(arm)
        return arm if played else NO_ARM

    def update(self, arm: int, context: int, reward: float) -> None:
        self.recent.hold(arm, arm * self.contexts + context, reward)

    def plan(self, rng: Generator) -> Floats:
        """Z: a vertex of the LP on the old indices."""
        self.program.maximise(self.noisy_indices(self.recent.oldest, self.gains, rng))
        return self.program.vertex

    def thinning(self, arm: int) -> float:
        """β = min(1, a / q): the chance of playing a drawn arm that is free."""
        return self.kept[arm] / max(self.recent.chance_free[arm], self.kept[arm])


class RecentRounds(State):
    """The rounds from `oldest` on. UCB-CBB may use its plans for them, but not what happened."""

    def __init__(self, delays: Ints) -> None:
        arms, self.delays, self.longest_delay = delays.size, delays, int(delays.max())
        self.oldest, self.now = 1, 0
        #: When each arm is free, by the rounds before `oldest`.
        self.free_from = np.ones(arms, dtype=np.int64)
        # These are rings: round t is at t & mask.
        ring = 2 ** lag(checks.LARGEST_COUNT, self.longest_delay).bit_length()
        self.mask, self.attempts = ring - 1, np.zeros((ring, arms))
        self.arms, self.pairs = np.full(ring, NO_ARM), np.zeros(ring, dtype=np.int64)
        self.rewards = np.zeros(ring)
        self.returning, self.chance_free = np.zeros((2 * ring, arms)), np.zeros(arms)

    def release(self, oldest: int, learner: Optimistic) -> None:
        """Let the learner count the rounds before `oldest`."""
        for w in range(self.oldest, oldest):
            arm = self.arms[w & self.mask]
            if arm != NO_ARM:
                learner.count(self.pairs[w & self.mask], self.rewards[w & self.mask], 1)
                self.free_from[arm] = w + self.delays[arm]
        self.oldest = oldest

    def open_round(self, t: int) -> None:
        self.now, self.arms[t & self.mask] = t, NO_ARM
        self.find_chances_free(t)

    def note_attempt(self, arm: int, chance: float) -> None:
        """The chance that this round plays the arm, if it is free."""
        self.attempts[self.now & self.mask, arm] = chance

    def hold(self, arm: int, pair: int, reward: float) -> None:
        place = self.now & self.mask
        self.arms[place], self.pairs[place], self.rewards[place] = arm, pair, reward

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


def _program(problem: Problem) -> Simplex:
    """The constraints of `solve_lp`, for the simplex method."""
    arms, contexts = problem.arms, problem.contexts
    if arms * contexts > MOST_PAIRS or arms * int(problem.delays.max()) > MOST_WAITS:
        raise ValueError(
            f"problem is too large for UCBCBB, which takes {MOST_PAIRS:,} pairs of an arm "
            f"and a context, and arms × longest delay up to {MOST_WAITS:,}"
        )
    rows = np.repeat(np.eye(arms), contexts, axis=1), np.tile(np.eye(contexts), arms)
    return Simplex(np.vstack(rows), np.concatenate([1 / problem.delays, problem.frequencies]))
