"""Refuses a reader's policy or problem that would not be played as it was meant."""

import copy
import inspect
import itertools
from collections import defaultdict
from collections.abc import Callable
from typing import NoReturn, TypeVar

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
            try:
                inspect.signature(getattr(policy, name)).bind(*arguments(name)[1:])
            except TypeError:
                refuse("must", name)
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


def refuse_changed_model(cls: type, hooks: tuple[str, ...]) -> None:
    """A problem's score, bounds and shortcuts hold for its own rules, so none may be replaced.

    :param hooks: the methods that a reader may define all the same.
    """
    parent = next(filter(is_library, cls.__mro__))
    rules = {name for name in dir(parent) if not name.startswith(("__", "_abc_"))}
    # On a built-in model these would never be called, and the model silently unchanged.
    for name in ("draw", "mean", "delay"):
        method = getattr(cls, name, None)
        if inspect.isfunction(method) and "t" in inspect.signature(method).parameters:
            rules.add(name)
    for name in sorted(rules - {*HARMLESS, *hooks}):
        if not is_library(next(owner for owner in cls.__mro__ if name in vars(owner))):
            raise TypeError(
                f"problem {cls.__name__} defines {name}, but its regret, bounds and shortcuts "
                f"would still be those of {parent.__name__}. For a model of your own, derive "
                "from stochastic.Problem and define draw(self, arm, t, rng): see the guide's "
                '"A model of your own". For blocking with random delays, give '
                "combinatorial.Problem a table of delays."
            )


def start_with_care(policy: State, start: Callable[[], Started]) -> Started:
    """Start a reader's policy, and see that each run can begin from an independent copy of it."""
    name, before = type(policy).__name__, members(policy)
    random_state, started = global_random_state(), start()
    # Another thread may have moved the global state, so that alone is no fault.
    if global_random_state() != random_state and _held(started).digest != _held(start()).digest:
        raise ValueError(
            f"policy {name} uses global randomness in start, which all runs share. Make a run's "
            "random choices in begin(self, rng)."
        )
    for key, value in members(policy).items():
        if value is not before.get(key, value):  # `start` has set it on the class.
            vars(started).pop(key, None)
    by_memory = defaultdict(list)
    for array, _ in _held(started).found:
        if type(array) is np.ndarray and array.flags.writeable:
            by_memory[id(array if array.base is None else array.base)].append(array)
    for arrays in by_memory.values():
        # Each run works on a copy, in which a view would come apart from its array.
        if any(a is not b and np.shares_memory(a, b) for a, b in itertools.combinations(arrays, 2)):
            raise ValueError(f"policy {name} keeps views of one array. Index the array itself.")
    return copy.deepcopy(started)  # Its parts, too, must share nothing with their classes.


def _held(policy: State) -> Dependencies:
    return Dependencies(vars(policy), into_library=False)
