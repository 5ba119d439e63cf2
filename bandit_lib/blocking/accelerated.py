"""Which policy gets which shortcut, and the two that are this model's own."""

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

AHEAD = 64
#: With no more arms, a round costs as little on its own.
FEW_ARMS = 3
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


def _shortcut(policy: Any, problem: Any) -> type[Shortcut] | None:
    """By the exact class, since a subclass may play by another rule."""
    if type(policy) is Rounding and problem.arms > FEW_ARMS:
        return DrawsAhead
    return ByContext if type(policy) is UCBGreedy else None


def _lanes(policy: Any, problem: Any) -> type[ranking.Lanes] | None:
    if type(policy) is UCBGreedy and type(problem) is Problem:
        return waits.PairLanes if problem.means.size <= ranking.Lanes.most_arms else None
    return _LANES.get(type(policy))


CHOOSERS[Policy], ranking.CHOOSERS[Policy] = _shortcut, _lanes
