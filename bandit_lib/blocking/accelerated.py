"""Which policy gets which shortcut, and those that are this model's own."""

import copy
import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_lib._engine.instructions import either
from bandit_lib._parts.argmax import best_free, draw
from bandit_lib._parts.checks import Bools
from bandit_lib._run.lanes import ranking, waits
from bandit_lib._run.shortcuts import CHOOSERS, Shortcut
from bandit_lib.blocking.greedy import Greedy, UCBGreedy
from bandit_lib.blocking.priced import Priced
from bandit_lib.blocking.problem import Policy, Problem, World
from bandit_lib.blocking.rounding import FICBB, Rounding
from bandit_lib.blocking.ucb_cbb import UCBCBB, RecentRounds, lag

AHEAD = 64
#: With no more arms, a round costs as little on its own.
FEW_ARMS = 3
#: The memory of `EveryStart` grows as the arms times the square of the longest delay.
MOST_SQUARED_WAITS = 10_000
_LANES = {Greedy: waits.ContextLanes, Priced: waits.ContextLanes, FICBB: waits.ThinnedLanes}


class ByContext(Shortcut):
    """For `blocking.UCBGreedy`. It takes every pair for a context of arm 0, in an order that puts
    a round's pairs side by side.
    """

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:  # type: ignore[override]
        log_t, scores = math.log(t), self.policy.scores
        for arm in range(free.size):
            scores[arm] = self.policy.index(0, context * free.size + arm, log_t)
        return best_free(scores, free, rng)

    def update(self, arm: int, context: int, reward: float) -> None:  # type: ignore[override]
        self.policy.update(0, context * self.policy.scores.size + arm, reward)


class DrawsAhead(Shortcut):
    """For `Rounding`, whose draws do not depend on which arms are free."""

    def hosted(self, world: World) -> World:
        return AheadWorld(world)


class AheadWorld(World):
    """It makes many rounds' draws first, and then looks only at the arms that were drawn."""

    def __init__(self, world: World) -> None:
        vars(self).update(vars(world))
        self.contexts, self.drawn = np.zeros((2, AHEAD), np.int64)

    def play(self, policy: Any, t: int, room: int, rng: Generator, policy_rng: Generator) -> int:
        rounds, last = min(room, AHEAD), self.pulls.size - 1
        for i in range(rounds):
            self.contexts[i], _ = draw(self.cumulative_frequencies, rng), rng.random()
        for i in range(rounds):
            self.drawn[i] = draw(policy.policy.cumulative_chances[self.contexts[i]], policy_rng)
        for i in range(rounds):
            arm = min(self.drawn[i], last)
            plays = (self.drawn[i] <= last) & self.waits.free(arm, t + i)
            self.waits.play(arm, either(plays, t + i, self.waits.last_played[arm]))
            self.pulls[arm] += plays
            self.score(plays * self.means[arm, self.contexts[i]])
        return rounds


class StartsAhead(Shortcut):
    """For `UCBCBB`, which would go through its whole lag, step by step, in every round."""

    def __init__(self, policy: Any, problem: Any, horizon: int) -> None:
        super().__init__(copy.copy(policy), problem, horizon)
        # With the original at hand, a patch to its methods is noticed.
        self.original, self.policy.recent = policy, EveryStart(policy.recent, horizon)

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:  # type: ignore[override]
        return self.policy.select(t, context, free, rng)

    def update(self, arm: int, context: int, reward: float) -> None:  # type: ignore[override]
        self.policy.update(arm, context, reward)


class EveryStart(RecentRounds):
    """It takes one step for each round that will come to be the oldest, all side by side."""

    def __init__(self, recent: RecentRounds, horizon: int) -> None:
        vars(self).update(vars(recent))
        arms, starts = self.delays.size, lag(horizon, self.longest_delay) + 1
        #: As `q` and `returning`, with a last axis for the start. Both are rings.
        self.waiting = np.zeros((arms, starts))
        self.coming = np.zeros((arms, self.delays.max(), starts))
        self.really_free_from = np.ones(arms, dtype=np.int64)

    def hold(self, arm: int, pair: int, reward: float) -> None:
        RecentRounds.hold(self, arm, pair, reward)
        self.really_free_from[arm] = self.now + self.delays[arm]

    def find_chances_free(self, t: int) -> None:
        starts = self.waiting.shape[1]
        newest, oldest = t % starts, self.oldest % starts
        for arm in range(self.delays.size):
            d, attempt = self.delays[arm], self.attempts[(t - 1) & self.mask, arm]
            q, returning = self.waiting[arm], self.coming[arm, (t - 1) % d]
            for start in range(starts):
                free = q[start] + returning[start]
                returning[start], q[start] = free * attempt, free * (1 - attempt)
            q[newest], back = 0.0, max(self.really_free_from[arm], t) % d
            for v in range(d):
                self.coming[arm, v, newest] = v == back
            self.chance_free[arm] = q[oldest] + self.coming[arm, t % d, oldest]


def _shortcut(policy: Any, problem: Any) -> type[Shortcut] | None:
    """By the exact class, since a subclass may play by another rule."""
    if type(policy) is Rounding and problem.arms > FEW_ARMS:
        return DrawsAhead
    if type(policy) is UCBCBB and type(policy.recent) is RecentRounds:
        fits = problem.arms * int(problem.delays.max()) ** 2 <= MOST_SQUARED_WAITS
        return StartsAhead if fits else None
    return ByContext if type(policy) is UCBGreedy else None


def _lanes(policy: Any, problem: Any) -> type[ranking.Lanes] | None:
    if type(policy) is UCBGreedy and type(problem) is Problem:
        return waits.PairLanes if problem.means.size <= ranking.Lanes.most_arms else None
    return _LANES.get(type(policy))


CHOOSERS[Policy], ranking.CHOOSERS[Policy] = _shortcut, _lanes
