"""`Variant`: a problem's data, played in a world of the reader's own."""

import copy
import functools
import math
from typing import Any, Self

from bandit_engine.compiling.origins import is_library
from bandit_engine.hooks import check_steps, start_with_care
from bandit_engine.model import Policy, Problem, checked_problem
from bandit_engine.parts import checks
from bandit_engine.parts.checks import Ints
from bandit_engine.world import World


class Variant(Problem):
    """The data of `problem`, played in another `world`.

    A policy's `start` gets `problem`. No shortcut, bound or exact rate of that problem applies.

    :param problem: one of the library's. For a wholly new model, the number of arms will do.
    :param world: a subclass of that model's `World`, or of `bandit_lib.World`.
    :param rate: regret is against this reward a round. Without it, a result has only reward.
    :param settings: go to the world's `__init__`, after the problem.
    """

    playable = False

    def __init__(
        self, problem: Problem | int, world: type[World], rate: float | None = None, **settings: Any
    ) -> None:
        problem = Arms(problem) if checks.is_real(problem) else checked_problem(problem)  # type: ignore[arg-type]
        if not (isinstance(world, type) and issubclass(world, World)):
            raise TypeError(f"world must be a class derived from a model's World, got {world!r}")
        if next(filter(is_library, world.__mro__)) is World:
            problem = copy.copy(problem)
            vars(problem)["policy_type"] = Policy  # Only the new world knows what it asks of one.
        self.problem, self.settings = problem, settings
        self.world_type: Any = world
        self.rate = None if rate is None else checks.number("rate", rate, -math.inf)
        self.arms, self.arm_labels, self.rounds = problem.arms, problem.arm_labels, problem.rounds
        benchmark = "" if rate is None else "the given rate"
        vars(self).update(policy_type=problem.policy_type, benchmark=benchmark)
        self.world()  # So that a slip is met where it was made.

    def world(self) -> World:
        is_new = self.policy_type is Policy
        given: Any = World if is_new else type(self.problem.world())
        cls = _joined(self.world_type, given)
        world = cls(self.problem, **self.settings)
        check_steps(world)
        world = start_with_care("world", world, lambda: cls(self.problem, **self.settings))
        vars(world)["_rate"] = math.nan if self.rate is None else self.rate
        return world

    def admit(self, policy: Policy) -> None:
        self.problem.admit(policy)

    def started(self, policy: Policy) -> Policy:
        return self.problem.started(policy)

    def relabelled(self, order: Ints) -> Self:
        return self  # Only the reader knows what in their world goes by arm.

    def _takes_shortcut(self, same_draws: bool) -> bool:
        return False

    def __repr__(self) -> str:
        given = {"rate": self.rate} | self.settings
        settings = "".join(f", {name}={x!r}" for name, x in given.items() if x is not None)
        return f"Variant({self.problem!r}, {self.world_type.__name__}{settings})"


class Arms(Problem):
    """No data but the number of arms."""

    policy_type, hidden_from_learners = Policy, ()

    def __init__(self, arms: int) -> None:
        self.arms = checks.whole("problem", arms, 1)

    def world(self) -> World:
        return World(self)

    def relabelled(self, order: Ints) -> Self:
        return self


@functools.cache
def _joined(own: Any, given: Any) -> type[World]:
    """The reader's steps, over those of the problem's world: Gaussian draws, say."""
    base = next(filter(is_library, own.__mro__))
    if not issubclass(given, base):
        raise TypeError(f"world {own.__name__} derives from the World of another model")
    replaces = {step: not is_library(getattr(own, step)) for step in ("mean", "draw", "feedback")}
    members = {
        "__module__": own.__module__,
        "play": World.play,  # It never leaps.
        "benchmark": _given_rate,
        "scores_draws": replaces["draw"] and not replaces["mean"],
        "late": replaces["feedback"] or given.late,
    }
    return type(own.__name__, (own,) if given is base else (own, given), members)


def _given_rate(world: Any) -> float:
    return world._rate
