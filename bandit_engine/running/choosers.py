"""How `Player` has a policy choose among some of the arms, or ahead of its rewards."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numpy.random import Generator

from bandit_engine.parts.checks import Bools, Ints
from bandit_engine.world import World

Choose = Callable[[int, Bools, Generator], int]

ADVICE = {
    "select_among": "define select_among(self, t, available, rng)",
    "any_order": "declare any_order = True, if its update does not rely on the last select",
}


class Chooser:
    """For a reader's own policy, which must say what it can do. Nothing else could tell."""

    def __init__(self, policy: Any) -> None:
        self.policy = policy

    def fault(self, *abilities: str) -> str:
        """Why the policy lacks one of these abilities, or "" if it has them all."""
        missing = " and ".join(ADVICE[name] for name in abilities if not self.has(name))
        return missing and f"Policy {type(self.policy).__name__} would have to {missing}."

    def has(self, ability: str) -> bool:
        return self.policy.declares(ability)

    def batch(self, pending: Ints) -> Choose:
        """A function that makes the next choices. `pending` counts those that await rewards."""
        return self.policy.select_among

    @property
    def needs_notes(self) -> bool:
        """Whether it has a `note_play` of its own, without which a reward is of no use."""
        return sum("note_play" in vars(owner) for owner in type(self.policy).__mro__) > 1

    def note(self, arm: int, t: int, available: Bools | None = None) -> Any:
        """What the policy will need to know of the choice just made, when its reward comes."""
        return self.policy.note_play(arm, t) if self.needs_notes else None

    @contextmanager
    def recalling(self, arm: int, note: Any) -> Iterator[None]:
        """Remind the policy of a choice. Its reward is given inside the `with`."""
        if self.needs_notes:
            self.policy.recall_play(arm, note)
        yield


class InTurn(Chooser):
    """For a model in which a round has rules of its own, or shows several rewards."""

    def fault(self, *abilities: str) -> str:
        return "This model goes round by round, with select and update, and by its own rules."


#: By a built-in `select`. So a subclass keeps its chooser unless it chooses by another rule.
BY_SELECT: dict[Callable, type[Chooser]] = {}


def chooser_for(policy: Any, world: World) -> Chooser:
    if world.by_arm or type(world).ask is not World.ask:
        return InTurn(policy)
    return BY_SELECT.get(getattr(policy.select, "__func__", policy.select), Chooser)(policy)
