"""Shortcuts: faster ways to make the choices that a policy would make. Only `simulate` uses them.

A shortcut stands between the world and a bare policy, and owns all that is cached. Each model's
`__init__` says which policy gets which.
"""

from collections.abc import Callable
from typing import Any, ClassVar

from numpy.random import Generator

from bandit_engine.compiling.state import State
from bandit_engine.model import Policy, Problem
from bandit_engine.parts.checks import Floats


class Shortcut(State):
    """Passes every call on to the policy."""

    #: Whether, leaps apart, it draws the very numbers that the policy would. The law always agrees.
    same_draws: ClassVar[bool] = True

    def __init__(self, policy: Any, problem: Any, horizon: int) -> None:
        self.policy, self.diagnostics = policy, policy.diagnostics

    def hosted(self, world: Any) -> Any:
        """The world in which it plays."""
        return world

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


#: By a model's base class for policies: a function of a started policy and its problem, which
#: returns the class of its shortcut, or None.
CHOOSERS: dict[type, Callable[[Any, Any], type[Shortcut] | None]] = {}


def with_shortcut(policy: Policy, problem: Problem, horizon: int, leaps: bool) -> Any:
    choose = CHOOSERS.get(problem.policy_type)
    shortcut = choose and choose(policy, problem)
    if shortcut and (leaps or shortcut.same_draws) and problem._takes_shortcut(shortcut.same_draws):
        return shortcut(policy, problem, horizon)
    return policy
