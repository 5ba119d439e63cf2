"""Refuses a reader's policy or problem that would not be played as it was meant."""

import copy
import difflib
import inspect
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_engine.compiling.dependencies import Reading, is_library, names
from bandit_engine.compiling.functions import refresh
from bandit_engine.compiling.state import State, members
from bandit_engine.running.randomness import global_random_state

#: The methods by which some model calls a policy.
HOOKS: tuple[str, ...] = ("start", "begin", "select", "update", "observe", "leap", "update_many")
HOOKS += ("note_play", "recall_play")
#: What a subclass of a problem may replace, and still be the same model.
HARMLESS = ("relabelled", "benchmark", "hidden_from_learners", "rounds", "arm_labels")
#: What `ABC` and `Problem` set on every subclass.
SET_FOR_IT = ("_abc_impl", "_is_library")


def check_hooks(policy: State, base: Any) -> None:
    """:param base: the class from which the model's policies derive."""
    methods = {name: x for name, x in members(policy).items() if inspect.isfunction(x)}
    own = [name for name, method in methods.items() if not is_library(method)]
    called = [name for name in HOOKS if hasattr(base, name)]
    if "update_many" not in called:
        called.remove("leap")
    missing = [name for name in called if methods.get(name) is getattr(base, name)]
    feedback = "update" if "update" in called else "observe"

    def arguments(hook: str) -> list[str]:
        return list(inspect.signature(getattr(base, hook)).parameters)

    def fits(name: str, hook: str) -> bool:
        try:
            return bool(inspect.signature(getattr(policy, name)).bind(*arguments(hook)[1:]))
        except TypeError:
            return False

    def refuse(fault: str, hook: str = "") -> None:
        advice = hook and f" define {hook}({', '.join(arguments(hook))})"
        raise TypeError(f"policy {type(policy).__name__} {fault}{advice}")

    if "select" in missing:
        refuse("must", "select")
    for name in own:
        if name in called and not fits(name, name):
            refuse("must", name)
        if name in called and (name != "update_many" or "leap" in own):
            continue
        if any(_calls(method, name) for other, method in methods.items() if other != name):
            continue
        fault, words = f"defines {name}, which this model never calls.", methods[name].__code__
        learns = "reward" in name or {"arm", "reward"} & {*words.co_varnames[: words.co_argcount]}
        if (
            feedback in missing
            and name != "leap"
            and (name in HOOKS or (learns and fits(name, feedback)))
        ):
            refuse(f"{fault} To learn,", feedback)
        if name in HOOKS and name not in called:
            refuse(f"{fault} Delete or rename it.")
        for meant in difflib.get_close_matches(name.lower(), missing, 1, cutoff=0.8):
            if fits(name, meant):
                refuse(f"{fault} Perhaps you meant to", meant)
    if "select" in own and "chosen" in names(methods["select"].__code__).assigned & {
        *arguments("select")
    }:
        refuse("assigns to chosen, which plays nothing. Write into it, as in chosen[:] = ...")


def refuse_changed_model(cls: Any, attribute: str | None = None) -> None:
    """A problem's score, bounds and shortcuts hold for its own rules, so none may be replaced.

    :param attribute: one that is being set on an instance. By default, the class is examined.
    """
    parents = [parent for parent in cls.__mro__ if is_library(parent)]
    rules = {name for name in dir(parents[0]) if name[:2] != "__"} - {*HARMLESS, *SET_FOR_IT}
    # On a built-in model these hooks would never be called, and the model silently unchanged.
    rules |= {name for name in ("draw", "mean", "delay") if _takes_round(getattr(cls, name, None))}
    for name in sorted(rules & {attribute} if attribute else rules):
        if attribute and name in cls._open:
            raise TypeError(
                f"problem {cls.__name__} sets self.{name}, which hides the method of that name. "
                "Call it something else."
            )
        owner = next(parent for parent in cls.__mro__ if name in vars(parent))
        if attribute or not (is_library(owner) or name in cls._open):
            raise TypeError(
                f"problem {cls.__name__} defines {name}, but its regret, bounds and shortcuts "
                f"would still be those of {parents[0].__name__}. For a model of your own, derive "
                "from stochastic.Problem and define draw(self, arm, t, rng): see the guide's "
                '"A model of your own". For blocking with random delays, give '
                "combinatorial.Problem a table of delays."
            )


def _takes_round(method: Any) -> bool:
    return inspect.isfunction(method) and "t" in inspect.signature(method).parameters


def check_problem_hooks(problem: State, base: Any, hooks: tuple[str, ...]) -> None:
    """:param hooks: the methods of `base` that a reader may define. The first is required."""
    found = members(problem)
    own = {name: x for name, x in found.items() if inspect.isfunction(x) and not is_library(x)}

    def refuse(fault: str, hook: str) -> None:
        arguments = ", ".join(inspect.signature(getattr(base, hook)).parameters)
        raise TypeError(f"problem {type(problem).__name__} {fault} define {hook}({arguments})")

    for hook in hooks:
        if found[hook] is not getattr(base, hook) or hook == hooks[0]:
            try:
                inspect.signature(own[hook]).bind(
                    *inspect.signature(getattr(base, hook)).parameters
                )
            except (KeyError, TypeError):
                refuse("must", hook)
    missing = [hook for hook in hooks if hook not in own]
    for name in own.keys() - hooks:
        if not any(_calls(method, name) for other, method in own.items() if other != name):
            for meant in difflib.get_close_matches(name.lower(), missing, 1, cutoff=0.7):
                refuse(f"defines {name}, which is never called. Rename it, or", meant)


def _calls(method: Any, name: str) -> bool:
    """Whether it mentions `self.name` or `Parent.name`. Any attribute will do, but for a hook."""
    code = method.__code__
    if name not in HOOKS:
        return name in names(code).attributes
    by_class = any(path[1:] == (name,) and path[0][0].isupper() for path in names(code).paths)
    return by_class or (*code.co_varnames[:1], name) in names(code).locals


def start_with_care(policy: Any, start: Callable[[], Any]) -> Any:
    """What `start` returns, as a policy of which every copy is a run of its own."""
    name, before = type(policy).__name__, members(policy)
    refresh(Reading(*(x for x in before.values() if inspect.isfunction(x) and not is_library(x))))
    dice, player = global_random_state(), start()
    if (
        global_random_state() != dice
        and Reading(vars(player)).digest != Reading(vars(start())).digest
    ):
        raise ValueError(
            f"policy {name} uses global randomness in start, which all runs share. Make a run's "
            "random choices in begin(self, rng)."
        )
    for key, value in members(policy).items():
        if value is not before.get(key, value):  # `start` has set it on the class.
            vars(player).pop(key, None)
    arrays = {key: x for key, x in vars(player).items() if isinstance(x, np.ndarray)}
    for (key, one), (other_key, other) in itertools.combinations(arrays.items(), 2):
        # Each run works on a copy, in which a view would come apart from its array.
        if one is not other and one.flags.writeable and np.shares_memory(one, other):
            raise ValueError(f"policy keeps {key} and {other_key} as views of one array")
    changing = {id(x) for x in arrays.values() if x.flags.writeable}
    if any(
        id(getattr(x, "base", None)) in changing for x in _held(player) if type(x) is np.ndarray
    ):
        raise ValueError(f"policy {name} keeps views of one array. Index the array itself.")
    twin = copy.deepcopy(player)  # Its parts, too, must share nothing with their classes.
    if any(x is player for x in _held(twin)):
        raise ValueError(
            f"policy {name} keeps a function of self in a container. Make it a method."
        )
    return twin


def _held(policy: State) -> list[Any]:
    """All that its attributes lead to."""
    others = [x for x in vars(policy).values() if not isinstance(x, np.ndarray)]
    return [value for value, _ in Reading(*others).found]
