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
from bandit_lib.blocking.rounding import guaranteed_shares

MOST_PAIRS, MOST_WAITS = 10_000, 100_000


def lag_per_log(longest_delay: int) -> float:
    """At least 4d/3: an arm then forgets all but t^(−4/3) of its state during the lag."""
    return 2 / math.log(math.e**2 / (math.e**2 - 1)) * max(1, longest_delay / 10)


def lag(t: int, longest_delay: int) -> int:
    """M: the age of the data on which round t plans."""
    return int(lag_per_log(longest_delay) * math.log(t)) + 2 * longest_delay + 8


class DelayedLearner(Optimistic):
    """UCB-CBB's bookkeeping: the rounds that it may not yet learn from, and its audit."""

    def __init__(self, audit: bool = False) -> None:
        self.audit = bool(audit)

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.recent = RecentRounds(problem.delays)
        if self.audit:
            self.keep_totals(f"{i},{j}" for i, j in np.ndindex(problem.arms, problem.contexts))

    def remember(self, t: int, Z: Floats, beta: Floats) -> None:
        """Store round t's plan and thinning, from which later rounds find their q."""
        self.recent.add(t, Z, beta)
        if self.audit:
            for arm in range(beta.size):
                served = self.recent.chance_free[arm] * beta[arm]
                for context in range(self.contexts):
                    self.diagnostics[arm * self.contexts + context] += served * Z[arm, context]

    def update(self, arm: int, context: int, reward: float) -> None:
        self.recent.hold(arm, arm * self.contexts + context, reward)


class UCBCBB(DelayedLearner):
    """FI-CBB on optimistic means that are `lag` rounds old.

    It takes up to 10,000 pairs of an arm and a context, and arms × longest delay up to 100,000.

    :param audit: record in `Result.diagnostics`, under "arm,context", the sum over rounds of
        the chance of playing that pair. Its mean is that of the plays, with far less noise.
    """

    def start(self, problem: Problem) -> None:
        self.lp = _simplex(problem)
        super().start(problem)
        self.frequencies, self.a = problem.frequencies, guaranteed_shares(problem)
        self.beta, self.cumulative = np.zeros(problem.arms), np.zeros(problem.arms)
        self.indices = np.zeros(problem.arms * problem.contexts)

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        # 1. The indices, from the rounds before t0.
        t0 = max(1, t - lag(t, self.recent.longest_delay))
        self.recent.count_before(t0, self)
        U = self.noisy_indices(t0, self.indices, rng)
        # 2. The plan.
        Z = self.plan(U)
        # 3. Each arm's chance of being free, and its thinning.
        self.recent.find_chances_free(t)
        for arm in range(free.size):
            self.beta[arm] = self.thinning(arm)
        self.remember(t, Z, self.beta)
        # 4. The draw.
        arm = self.draw_arm(Z, context, rng)
        # 5. The play.
        if arm != NO_ARM and free[arm] and rng.random() < self.beta[arm]:
            return arm
        return NO_ARM

    def plan(self, U: Floats) -> Floats:
        """Z[arm, context]: an optimal vertex of the LP, with the indices in place of the means."""
        self.lp.maximise(U)
        return self.lp.vertex.reshape((self.a.size, self.contexts))

    def thinning(self, arm: int) -> float:
        """β = min(1, a / q): the chance of playing a drawn arm that is free."""
        a, q = self.a[arm], self.recent.chance_free[arm]
        return a / q if q > a else 1.0

    def draw_arm(self, Z: Floats, context: int, rng: Generator) -> int:
        """Arm i with probability Z[i, j] / f[j], or else `NO_ARM`."""
        total = 0.0
        for arm in range(len(Z)):
            total += Z[arm, context] / self.frequencies[context]
            self.cumulative[arm] = total
        arm = draw(self.cumulative, rng)
        return arm if arm < len(Z) else NO_ARM


class RecentRounds(State):
    """The rounds from t0 on. UCB-CBB may use its plans for them, but not what happened."""

    def __init__(self, delays: Ints) -> None:
        arms, self.delays, self.longest_delay = delays.size, delays, int(delays.max())
        self.t0, self.now = 1, 0
        #: φ: the round from which the plays before t0 leave each arm free.
        self.free_from = np.ones(arms, dtype=np.int64)
        # Ring buffers, longer than any lag: round t is at t & mask.
        size = 2 ** lag(checks.LARGEST_COUNT, self.longest_delay).bit_length()
        self.mask, self.attempts = size - 1, np.zeros((size, arms))
        self.arms, self.pairs = np.full(size, NO_ARM), np.zeros(size, dtype=np.int64)
        self.rewards = np.zeros(size)
        self.returning, self.chance_free = np.zeros((2 * size, arms)), np.zeros(arms)

    def add(self, t: int, Z: Floats, beta: Floats) -> None:
        """Store β·s for each arm: the chance that round t plays it, if it is free."""
        self.now, self.arms[t & self.mask] = t, NO_ARM
        for arm in range(beta.size):
            self.attempts[t & self.mask, arm] = beta[arm] * Z[arm].sum()

    def hold(self, arm: int, pair: int, reward: float) -> None:
        """Store the latest round's play, until `count_before` passes it on."""
        place = self.now & self.mask
        self.arms[place], self.pairs[place], self.rewards[place] = arm, pair, reward

    def count_before(self, t0: int, learner: Optimistic) -> None:
        """Move t0 forward, and let the learner count the plays of the rounds left behind."""
        for u in range(self.t0, t0):
            arm = self.arms[u & self.mask]
            if arm != NO_ARM:
                learner.count(self.pairs[u & self.mask], self.rewards[u & self.mask], 1)
                self.free_from[arm] = u + self.delays[arm]
        self.t0 = t0

    def attempts_in(self, t: int) -> Floats:
        return self.attempts[t & self.mask]

    def find_chances_free(self, t: int) -> None:
        """q: each arm's chance of being free in round t, given the rounds before t0."""
        t0, delays, q = self.t0, self.delays, self.chance_free
        # returning[v, arm] is the chance that the arm comes back in round t0 + v.
        returning = self.returning
        for arm in range(q.size):
            q[arm] = 0.0
            for v in range(delays[arm]):
                returning[v, arm] = v == max(self.free_from[arm] - t0, 0)
        for v in range(t - t0):
            attempts = self.attempts_in(t0 + v)
            for arm in range(q.size):
                free, attempt = q[arm] + returning[v, arm], attempts[arm]
                returning[v + delays[arm], arm] = free * attempt
                q[arm] = free * (1 - attempt)
        for arm in range(q.size):
            q[arm] += returning[t - t0, arm]


def _simplex(problem: Problem) -> Simplex:
    """The constraints of `solve_lp`, for the simplex method."""
    arms, contexts = problem.arms, problem.contexts
    if arms * contexts > MOST_PAIRS or arms * int(problem.delays.max()) > MOST_WAITS:
        raise ValueError(
            f"problem is too large for UCBCBB, which takes {MOST_PAIRS:,} pairs of an arm "
            f"and a context, and arms × longest delay up to {MOST_WAITS:,}"
        )
    rows = np.repeat(np.eye(arms), contexts, axis=1), np.tile(np.eye(contexts), arms)
    return Simplex(np.vstack(rows), np.concatenate([1 / problem.delays, problem.frequencies]))
