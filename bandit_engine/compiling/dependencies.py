"""Finds all that some code depends on: its helpers, however nested, and the values that they read.

The digest of all that names the compiled code, so an edit to any of it takes effect.
"""

import contextlib
import enum
import functools
import hashlib
import inspect
import itertools
import pickle
from collections import ChainMap
from collections.abc import Iterable
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from bandit_engine.compiling.bytecode import digest, names
from bandit_engine.compiling.origins import EXTERNAL, is_external, is_library, module_of

SINGLE_VALUES = bool | int | float | complex | str | bytes | range | np.generic | enum.Enum | None
#: The names by which code makes a generator.
GENERATORS = {"default_rng", "Generator", "RandomState", "Random", "PCG64", "SFC64"}
#: SciPy's distributions hold it, even if they are always given another.
GLOBAL_GENERATOR = np.random.mtrand._rand


class Dependencies:
    """All that some values lead to. The `digest` is the same in every process that agrees.

    :param into_library: False stops at the library's own functions.
    """

    def __init__(self, *values: object, into_library: bool = True) -> None:
        #: Each value, with the function that reads it, if one does.
        self.found: list[tuple[object, FunctionType | None]] = []
        self.functions: list[FunctionType] = []
        self._into_library = into_library
        self._labels: list[object] = []
        self._seen: dict[tuple, int] = {}
        for value in values:
            self.add(value)

    def add(self, value: object) -> None:
        queue: list[tuple[object, FunctionType | None]] = [(value, None)]
        for value, user in queue:
            if isinstance(value, SINGLE_VALUES) or value is GLOBAL_GENERATOR:
                self._labels.append(None if value is GLOBAL_GENERATOR else value)
                continue
            self.found.append((value, user))
            value = without_numba(value)
            # What is seen of a module or a class depends on who looks.
            key = id(value), user if isinstance(value, ModuleType | type) else None
            if key in self._seen and not isinstance(value, tuple):
                self._labels.append(("again", self._seen[key]))
                continue
            self._seen[key] = len(self._labels)
            if isinstance(value, FunctionType) and not is_external(value):
                user = value
            label, parts = self._split(value, user)
            self._labels.append((label, len(parts)))
            queue += [(part, user) for part in parts]

    @property
    def digest(self) -> str:
        return digest(self._labels)

    def attributes(self) -> set[str]:
        """Every name that the code has after a dot."""
        return {name for f in self.functions for name in names(f.__code__).attributes}

    def use_other_randomness(self) -> bool:
        """Whether the code draws from anything but an `rng` that it is given."""
        return any(_is_other_randomness(value, user) for value, user in self.found)

    def _split(self, value: Any, user: FunctionType | None) -> tuple[object, list]:
        """What `value` is, and the values in it."""
        if isinstance(value, FunctionType):
            return self._split_function(value)
        if isinstance(value, ModuleType | type):
            return self._split_namespace(value, names(user.__code__).attributes if user else ())
        if type(value) is np.ndarray and value.dtype != object:
            return (value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()), []
        if type(value) in (dict, MappingProxyType):
            return "dict", [*itertools.chain(*value.items())]
        if type(value) in (tuple, list):
            return type(value).__name__, list(value)
        if isinstance(value, set | frozenset):
            return "set", sorted(value, key=repr)
        if isinstance(value, MethodType):
            return "method", [value.__func__, value.__self__]
        if isinstance(value, property):
            return "property", [value.fget, value.fset]
        if isinstance(value, functools.cached_property):
            return "property", [value.func]
        if is_external(type(value)) and hasattr(value, "__wrapped__"):
            return type(value).__name__, [value.__wrapped__]
        return self._split_as_pickle_would(value)

    def _split_function(self, function: FunctionType) -> tuple[object, list]:
        name = module_of(function), function.__qualname__
        if is_external(function):  # It may be a decorator's wrapper around a reader's function.
            is_wrapper = "<locals>" in name[1] or name[0].partition(".")[0] not in EXTERNAL
            return name, [enclosed(function)] if is_wrapper else []
        if is_library(function) and not self._into_library:
            return (name, names(function.__code__).digest), []
        self.functions.append(function)
        code, read = names(function.__code__), variables(function)
        ends = [_follow(read[first], rest) for first, *rest in code.paths if first in read]
        return code.digest, [function.__defaults__, function.__kwdefaults__, vars(function), *ends]

    def _split_namespace(
        self, space: ModuleType | type, attributes: tuple[str, ...]
    ) -> tuple[object, list]:
        name = module_of(space), space.__name__
        if is_external(space):
            return name, []
        if isinstance(space, type) and not is_library(space):
            return space.__qualname__, [*space.__bases__, *_class_members(space)]
        return name, [members_named(space, attributes)]

    def _split_as_pickle_would(self, value: object) -> tuple[object, list]:
        try:
            recipe = pickle.dumps(value) if isinstance(value, np.ufunc) else value.__reduce_ex__(4)
        except Exception:  # A file or a lock, say. Each refuses in its own way.
            return type(value).__name__, [type(value), getattr(value, "__dict__", None)]
        if isinstance(recipe, str | bytes):
            return (module_of(value), recipe), []
        make, arguments, state, items, pairs = (*recipe, None, None, None)[:5]
        if isinstance(state, dict):
            state = _without_caches(type(value), state)
        return "object", [make, arguments, state, list(items or ()), list(pairs or ())]


def digest_of(*values: object) -> str:
    """Of some data and a reader's code. The library's code is known by its name."""
    return Dependencies(*values, into_library=False).digest


def variables(function: FunctionType) -> dict[str, Any]:
    """The global and enclosing variables that `function` reads, as they are now."""
    visible = ChainMap(enclosed(function), function.__globals__)
    return {name: visible[name] for name, *_ in names(function.__code__).paths if name in visible}


def data_read_by(function: FunctionType) -> dict[str, Any]:
    """Its `variables`, less the code and the modules among them."""
    read = variables(function).items()
    return {name: x for name, x in read if not (callable(x) or inspect.ismodule(x))}


def enclosed(function: FunctionType) -> dict[str, Any]:
    """Its enclosing variables, less any that have no value yet."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def members_named(space: ModuleType | type, attributes: Iterable[str]) -> dict[str, Any]:
    """Those of `attributes` that a module or a class has."""
    if isinstance(space, ModuleType):
        return {name: vars(space)[name] for name in attributes if name in vars(space)}
    return {name: getattr(space, name) for name in attributes if hasattr(space, name)}


def without_numba(value: Any) -> Any:
    """The Python function inside one that a reader has given to numba. Others are unchanged."""
    if is_jitted(value) or type(value).__name__ == "DUFunc":  # From `njit` or `vectorize`.
        return value if is_external(value.__wrapped__) else value.__wrapped__
    return value


def stored_attributes(value: object) -> dict[str, Any]:
    """An object's attributes, less those that it has only cached."""
    return _without_caches(type(value), vars(value))


def _without_caches(kind: type, attributes: dict) -> dict:
    def is_cache(name: str) -> bool:
        return name[:2] == "__" or isinstance(getattr(kind, name, None), functools.cached_property)

    return {name: value for name, value in attributes.items() if not is_cache(str(name))}


def _class_members(cls: type) -> list[tuple[str, object]]:
    """Less what Python itself keeps there, which varies with what has been done to the class."""
    return [
        (name, member)
        for name, member in sorted(vars(cls).items())
        if not name.startswith(("__", "_abc_")) or inspect.isroutine(member)
        if not name.startswith("__annotate")  # Python 3.14's, which leads to the line number.
        if not (inspect.isgetsetdescriptor(member) or inspect.ismemberdescriptor(member))
    ]


def _follow(value: object, path: list[str]) -> object:
    """Go along a dotted name, for as long as it leads through modules and classes."""
    for name in path:
        if isinstance(value, ModuleType | type):
            value = getattr(value, name, None)
    return value


def _is_other_randomness(value: object, user: FunctionType | None) -> bool:
    if not f"{module_of(value)}.".startswith(("numpy.random.", "random.", "_random.")):
        return False
    if user is None:
        return True
    # Code that is given `rng` may seed a generator from it, or fall back on one. So may a package.
    derives = getattr(value, "__name__", "") in GENERATORS and "rng" in names(user.__code__).read
    return not (derives or is_library(user) or "site-packages" in user.__code__.co_filename)
