"""Refuses a reader's policy, world or problem that would not be played as it was meant."""

import copy
import inspect
import itertools
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import numpy as np

from bandit_engine.compiling.bytecode import names
from bandit_engine.compiling.dependencies import Dependencies
from bandit_engine.compiling.origins import is_library
from bandit_engine.compiling.state import State, members
from bandit_engine.running.randomness import global_random_state

Started = TypeVar("Started", bound=State)

#: The methods by which some model calls a policy.
HOOKS: tuple[str, ...] = ("start", "begin", "select", "update", "observe", "leap", "update_many")
HOOKS += ("note_play", "recall_play")
#: What a subclass of a problem may replace, and still be the same model.
HARMLESS = ("relabelled", "benchmark", "hidden_from_learners", "rounds", "arm_labels")


def check_hooks(policy: State, base: type) -> None:
    """:param base: the class from which the model's policies derive."""
    methods = {name: x for name, x in members(policy).items() if inspect.isfunction(x)}
    own = {name: method.__code__ for name, method in methods.items() if not is_library(method)}
    called = [name for name in HOOKS if hasattr(base, name)]
    if "update_many" not in called:  # This model has no leaps.
        called.remove("leap")
    feedback = "update" if "update" in called else "observe"
    learns = methods.get(feedback) is not getattr(base, feedback)

    def arguments(hook: str) -> list[str]:
        return list(inspect.signature(getattr(base, hook)).parameters)

    def refuse(fault: str, hook: str = "") -> NoReturn:
        advice = hook and f" define {hook}({', '.join(arguments(hook))})"
        raise TypeError(f"policy {type(policy).__name__} {fault}{advice}")

    if methods.get("select") is vars(base)["select"]:
        refuse("must", "select")
    for name, code in own.items():
        if name in called:
            require_signature(f"policy {type(policy).__name__}", policy, getattr(base, name))
        is_used = name in called and (name != "update_many" or "leap" in own)
        # A step that is no hook may be called by an inherited method.
        callers = (own if name in HOOKS else methods).keys() - {name}
        if is_used or any(name in names(methods[other].__code__).attributes for other in callers):
            continue
        fault = f"defines {name}, which this model never calls."
        takes_feedback = {"arm", "reward"} & {*code.co_varnames[: code.co_argcount]}
        if not learns and name != "leap" and (name in HOOKS or takes_feedback):
            refuse(f"{fault} To learn,", feedback)
        if name in HOOKS and name not in called:
            refuse(f"{fault} Delete or rename it.")
    if "select" in own and "chosen" in names(own["select"]).assigned & {*arguments("select")}:
        refuse("assigns to chosen, which plays nothing. Write into it, as in chosen[:] = ...")


def check_steps(world: Any) -> None:
    """Every method of a reader's world must be a step, or be called by one of its own."""
    cls, fault = type(world), f"world {type(world).__name__}"
    if "_reward" not in vars(world):
        raise TypeError(f"{fault} must call super().__init__(problem) in its own __init__")
    for name in sorted(_uncalled(cls) - cls.steps):
        steps = ", ".join(sorted(cls.steps))
        raise TypeError(f"{fault} defines {name}, which nothing calls. Its steps are {steps}.")
    for name in sorted(vars(world)):
        if inspect.isfunction(getattr(cls, name, None)):
            raise TypeError(f"{fault} has both a method and an attribute named {name}. Rename one.")
    for name in sorted(cls.steps):
        step = next(vars(x)[name] for x in cls.__mro__ if is_library(x) and name in vars(x))
        require_signature(fault, world, step)


def require_signature(fault: str, owner: object, original: Callable) -> None:
    """The owner's method of that name must take the original's arguments."""
    name, arguments = original.__name__, list(inspect.signature(original).parameters)
    try:
        inspect.signature(getattr(owner, name)).bind(*arguments[1:])
    except TypeError:
        raise TypeError(f"{fault} must define {name}({', '.join(arguments)})") from None


def refuse_changed_model(cls: type, hooks: tuple[str, ...]) -> None:
    """A problem is data. Its bounds and shortcuts hold for its own world, which it cannot change.

    :param hooks: the methods that a reader may define all the same.
    """
    parent = next(filter(is_library, cls.__mro__))
    own = {name for owner in cls.__mro__[:-1] if not is_library(owner) for name in vars(owner)}
    replaced = {name for name in own & {*dir(parent)} if not name.startswith(("__", "_abc_"))}
    for name in sorted((replaced | _uncalled(cls)) - {*HARMLESS, *hooks}):
        raise TypeError(
            f"problem {cls.__name__} defines {name}, but would still be played and scored as "
            f"{parent.__name__} is. To change a model, derive from its World, and give that to "
            'Variant: see the guide\'s "A model of your own". Make a mere helper a function.'
        )


def _uncalled(cls: type) -> set[str]:
    """A reader's public methods that take arguments, and that none of their others mentions."""
    found = {name: inspect.getattr_static(cls, name) for name in dir(cls)}
    found = {name: getattr(x, "fget", x) for name, x in found.items()}
    own = {name: x for name, x in found.items() if inspect.isfunction(x) and not is_library(x)}
    mentioned = {
        other for name, x in own.items() for other in names(x.__code__).attributes if other != name
    }
    public = {name for name, x in own.items() if name[0] != "_" and x.__code__.co_argcount > 1}
    return public - mentioned


def start_with_care(kind: str, unstarted: State, start: Callable[[], Started]) -> Started:
    """Start a reader's policy or world. Each run must be able to begin from a copy of its own."""
    name, before = f"{kind} {type(unstarted).__name__}", members(unstarted)
    random_state, started = global_random_state(), start()
    # Another thread may have moved the global state, so that alone is no fault.
    if global_random_state() != random_state and _held(started).digest != _held(start()).digest:
        raise ValueError(
            f"{name} uses global randomness as it starts, which all runs share. Make a run's "
            "random choices in begin(self, rng)."
        )
    for key, value in members(unstarted).items():
        if value is not before.get(key, value):  # `start` has set it on the class.
            vars(started).pop(key, None)
    by_memory = defaultdict(list)
    for array, _ in _held(started).found:
        if type(array) is np.ndarray and array.flags.writeable:
            by_memory[id(array if array.base is None else array.base)].append(array)
    for arrays in by_memory.values():
        # Each run works on a copy, in which a view would come apart from its array.
        if any(a is not b and np.shares_memory(a, b) for a, b in itertools.combinations(arrays, 2)):
            raise ValueError(f"{name} keeps views of one array. Index the array itself.")
    return copy.deepcopy(started)  # Its parts, too, must share nothing with their classes.


def _held(policy: State) -> Dependencies:
    return Dependencies(vars(policy), into_library=False)
