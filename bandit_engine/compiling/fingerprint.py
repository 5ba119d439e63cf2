"""A digest of all that decides a result, by which a stored one is known to be current."""

import functools
import importlib.metadata
import inspect
from collections import defaultdict
from pathlib import Path
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import joblib
import numpy as np

from bandit_engine.compiling.dependencies import (
    LIBRARY,
    Reading,
    digest,
    enclosed,
    home,
    is_library,
    is_outside,
    members,
)
from bandit_engine.compiling.state import State

# Taken at import, so that it describes what is in memory even if the files change later.
_SOURCE = digest(
    [
        path.read_bytes()
        for path in sorted(
            p for name in LIBRARY for p in (Path(__file__).parents[2] / name).rglob("*.py")
        )
    ]
)
_PACKAGES = ("numpy", "numba", "scipy", "cvxpy", "highspy", "quantecon", "networkx")
#: Where `functools.wraps`, `np.vectorize` and `functools.singledispatch` keep functions.
_WRAPPED = ("__wrapped__", "pyfunc", "registry")
_GLOBAL_GENERATOR = np.random.mtrand._rand


@functools.cache
def installation() -> str:
    """The library's source, and the versions of the packages that its numbers come from."""
    return digest(_SOURCE, list(map(importlib.metadata.version, _PACKAGES)))


class Fingerprint(Reading):
    """`Reading` sees what compiled code can use. This sees what any Python can: whole classes, and
    objects with their labels. It stops at the library's code, which `installation` covers.
    """

    def __init__(self, *values: Any) -> None:
        super().__init__(*values)
        # A module may be kept by one function and looked into by another.
        done: set[tuple[str, str]] = set()
        for value, _ in self.found:
            if isinstance(value, ModuleType) and not is_outside(value):
                for name, member in members(value, tuple(sorted(self.attributes))).items():
                    if (value.__name__, name) not in done:
                        done.add((value.__name__, name))
                        self.add(member)

    def parts(self, value: Any, attributes: tuple[str, ...]) -> tuple[Any, list[Any]]:
        kind = type(value)
        # The class of Cython's functions has no module that is text.
        package = str(kind.__module__).partition(".")[0]
        if isinstance(value, type) and not is_outside(value):
            return value.__qualname__, [*value.__bases__, *_class_members(value)]
        if isinstance(value, FunctionType) and is_library(value):
            return (home(value), value.__qualname__), [enclosed(value)]
        if isinstance(value, property):
            return "property", [value.fget, value.fset]
        if isinstance(value, staticmethod | classmethod):
            return kind.__name__, [value.__func__]
        if isinstance(value, functools.cached_property):
            return "cached", [value.func]
        if value is _GLOBAL_GENERATOR:
            return "global generator", []
        is_formula = str(kind.__module__).startswith(("numpy.polynomial", "scipy.stats._multi"))
        if is_formula or package == "networkx" or (package == "scipy" and callable(value)):
            # SciPy's distributions hold the global generator, even if they are given another.
            kept = {name: x for name, x in held(value).items() if x is not _GLOBAL_GENERATOR}
            return kind.__name__, [kept]
        if package == "operator":
            return joblib.hash(value), []
        is_own = isinstance(kind.__module__, str) and not is_outside(kind)
        if is_own and not (isinstance(value, type) or hasattr(kind, "__array__")):
            contents = super().parts(value, ())[1] if isinstance(value, tuple | list | dict) else []
            return "object", [kind, held(value), *contents]
        if package == "pandas" and kind.__name__ == "DataFrame":
            # As one array, columns of different types would be so many Python objects.
            return "table", [*value.axes, *(np.asarray(column) for _, column in value.items())]
        label, parts = super().parts(value, attributes)
        if parts and set(map(type, parts)) <= {str, int, float}:  # A long column, at one go.
            parts = [digest(parts)]
        if package == "pandas":
            parts = [*parts, *getattr(value, "axes", ())]
        elif isinstance(value, np.ma.MaskedArray):
            parts = [*parts, np.ma.getmaskarray(value)]
        elif isinstance(value, defaultdict):
            parts = [*parts, value.default_factory]
        elif inspect.isbuiltin(value) and not isinstance(value.__self__, ModuleType):
            parts = [*parts, value.__self__]
        elif callable(value) and not isinstance(value, type):
            # What a decorator wraps, and what is kept on one's own function.
            own = isinstance(value, FunctionType) and not is_outside(value)
            wrapped = [getattr(value, name, None) for name in _WRAPPED]
            parts = [*parts, vars(value) if own else wrapped]
        return label, parts


def held(value: Any) -> dict[str, Any]:
    """An object's attributes, less those that it has only cached, or uses as scratch."""
    kind = type(value)
    owners = filter(is_library, kind.__mro__) if isinstance(value, State) else ()
    scratch = {name for owner in owners for name in vars(owner).get("_scratch", "").split()}
    slots = {
        name: getattr(value, name)
        for owner in kind.__mro__
        for name, member in vars(owner).items()
        if type(member) is MemberDescriptorType and hasattr(value, name)
    }
    return {
        name: x
        for name, x in (getattr(value, "__dict__", {}) | slots).items()
        if name[:2] != "__" and not isinstance(getattr(kind, name, None), functools.cached_property)
        if name not in scratch
    }


def _class_members(cls: type) -> list[tuple[str, Any]]:
    """Less what Python itself keeps there, which varies with what has been done to the class."""
    return [
        (name, member)
        for name, member in sorted(vars(cls).items())
        if not name.startswith(("__", "_abc_")) or inspect.isroutine(member)
        if not name.startswith("__annotate")  # Python 3.14's, which leads to the line number.
        if not (inspect.isgetsetdescriptor(member) or inspect.ismemberdescriptor(member))
    ]
