"""A shortcut stands between the world and a policy, and owns all that is cached."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from bandit_engine.compiling.state import State
from bandit_engine.model import Problem
from bandit_engine.parts.checks import LARGEST_SCALE, Floats
from bandit_engine.world import World


class Setup(NamedTuple):
    """Where each run begins: a problem, a fresh world of it, and a policy that has started."""

    problem: Problem
    world: World
    policy: Any
    horizon: int

    @property
    def bounded(self) -> bool:
        """Whether the policy sees its rewards in [0, 1]."""
        return self.problem.reward_range(self.policy) != (-LARGEST_SCALE, LARGEST_SCALE)


class Shortcut(State):
    """Passes every call on to the policy. A subclass replaces those that it can make faster."""

    #: Whether, leaps apart, it draws the very numbers that the policy would. The law always agrees.
    same_draws: ClassVar[bool] = True

    def __init__(self, setup: Setup) -> None:
        self.policy, self.diagnostics = setup.policy, setup.policy.diagnostics
        self.horizon, self.bounded = setup.horizon, setup.bounded
        # The world's own array, so that it follows each run's instance. A table has no means.
        self.means = getattr(setup.world, "means", np.zeros(setup.problem.arms))
        self.start(setup.problem.arms)

    def start(self, arms: int) -> None:
        """Create the state."""

    def begin(self, rng: Generator) -> None:
        self.policy.begin(rng)

    def select(self, t: int, rng: Generator) -> int:
        return self.policy.select(t, rng)

    def update(self, arm: int, reward: Any) -> None:
        self.policy.update(arm, reward)

    def update_many(self, arm: int, rewards: Any, rounds: int) -> None:
        self.policy.update_many(arm, rewards, rounds)

    def leap(self, t: int, arm: int, means: Floats) -> int:
        return 1
