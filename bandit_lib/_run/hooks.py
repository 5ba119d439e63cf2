"""Refuses a policy whose methods do not fit its model, or that the model would never call."""

import difflib
import inspect
from typing import Any

from bandit_lib._engine.reading import is_library, names
from bandit_lib._engine.state import State, members

#: The methods by which some model calls a policy.
HOOKS = ("start", "begin", "select", "update", "observe", "leap", "update_many")


def check_hooks(policy: State, base: Any) -> None:
    """:param base: the class from which the model's policies derive."""
    methods = {name: x for name, x in members(policy).items() if inspect.isfunction(x)}
    own = [name for name, method in methods.items() if not is_library(method)]
    called = [name for name in HOOKS if hasattr(base, name)]
    if "update_many" not in called:
        called.remove("leap")
    defined = [name for name in called if methods.get(name) is not getattr(base, name)]

    def refuse(fault: str, hook: str) -> None:
        arguments = ", ".join(inspect.signature(getattr(base, hook)).parameters)
        raise TypeError(f"policy {type(policy).__name__} {fault} define {hook}({arguments})")

    if "select" not in defined:
        refuse("must", "select")
    feedback = "update" if "update" in called else "observe"
    mentioned = {word for x in methods.values() for word in names(x.__code__).attributes}
    for name in own:
        signature = inspect.signature(getattr(policy, name))
        if name in called:
            try:
                signature.bind(*list(inspect.signature(getattr(base, name)).parameters)[1:])
            except TypeError:
                refuse("must", name)
        if name in mentioned or (name in called and (name != "update_many" or "leap" in own)):
            continue
        fault = f"defines {name}, which this model never calls."
        missing = [hook for hook in called if hook not in defined]
        if name in HOOKS and name not in called:
            if name == "leap" or feedback in defined:
                raise TypeError(f"policy {type(policy).__name__} {fault} Delete or rename it.")
            refuse(f"{fault} To learn,", feedback)
        if feedback in missing and (name == "update_many" or "reward" in signature.parameters):
            refuse(f"{fault} To learn,", feedback)
        for meant in difflib.get_close_matches(name.lower(), missing, 1, cutoff=0.8):
            refuse(f"{fault} Perhaps you meant to", meant)
