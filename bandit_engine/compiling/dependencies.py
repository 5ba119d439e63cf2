"""Finds all that some code reads: its helpers, however nested, and the values that they use."""

import contextlib
import dis
import enum
import functools
import hashlib
import importlib.util
import inspect
import itertools
import sys
from collections import ChainMap
from collections.abc import Collection, Mapping, Set
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import joblib
import numpy as np
from numba.extending import is_jitted

LIBRARY = ("bandit_lib", "bandit_engine", "bandit_planner")
#: Their functions are taken as they are: numba has its own versions of them, or none.
OUTSIDE = sys.stdlib_module_names | {
    *("numpy", "numba", "scipy", "quantecon", "pandas", "cvxpy", "networkx", "matplotlib")
}
SINGLE_VALUES = bool | int | float | complex | str | bytes | range | np.generic | enum.Enum | None


class Names(NamedTuple):
    """What a function's code mentions, the functions inside it included."""

    #: Each global or enclosing variable, with the names that follow it: ("np", "random", "beta").
    paths: tuple[tuple[str, ...], ...]
    #: The names after a dot, less those after `rng` or `np`.
    attributes: tuple[str, ...]
    #: Each local variable that is read, with the name that follows it, if any: ("self", "pulls").
    locals: frozenset[tuple[str, ...]]
    #: The local variables that are assigned to, other than by an operator such as +=.
    assigned: frozenset[str]
    imports: tuple[str, ...]
    #: The kinds of step in its bytecode, and IN_PLACE if it has an operator such as +=.
    steps: frozenset[str]
    digest: str

    def has_step(self, *starts: str) -> bool:
        return any(step.startswith(starts) for step in self.steps)


@functools.lru_cache(maxsize=10_000)
def names(code: CodeType) -> Names:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    inner = [names(constant) for constant in code.co_consts if inspect.iscode(constant)]

    def dotted(step: dis.Instruction) -> bool:
        return step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")

    paths = {
        (step.argval, *(after.argval for after in itertools.takewhile(dotted, steps[place + 1 :])))
        for place, step in enumerate(steps)
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF")
    }.union(*(child.paths for child in inner))

    def last(step: dis.Instruction) -> Any:  # Newer Pythons join two steps into one.
        return step.argval[-1] if isinstance(step.argval, tuple) and step.argval else step.argval

    def each(step: dis.Instruction) -> tuple:
        return step.argval if isinstance(step.argval, tuple) else (step.argval,)

    pairs = list(itertools.pairwise(steps))
    attributes = {
        step.argval for before, step in pairs if dotted(step) and last(before) not in ("rng", "np")
    }
    loads = [
        pair for pair in pairs if "LOAD_FAST" in pair[0].opname or pair[0].opname == "LOAD_DEREF"
    ]
    local: set[tuple] = {(name,) for step, _ in loads for name in each(step)}
    local |= {(last(step), after.argval) for step, after in loads if dotted(after)}
    in_place = {
        step.offset
        for before, step in pairs
        if before.opname == "BINARY_OP" and "=" in before.argrepr
    }
    stores = [s for s in steps if s.opname.startswith("STORE_FAST") and s.offset not in in_place]
    assigned = {name for step in stores for name in each(step)[: step.opname.count("STORE")]}
    kinds = {step.opname for step in steps} | ({"IN_PLACE"} if in_place else set())
    imports = set()
    for level, wanted, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":  # What follows `from package import` may be a module.
            dots, stem = "." * level.argval, step.argval and f"{step.argval}."
            imports |= {dots + step.argval, *(dots + stem + name for name in wanted.argval or ())}
    constants = [
        sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
        for constant in code.co_consts
        if not inspect.iscode(constant)
    ]
    parts = code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, code.co_freevars
    return Names(
        # A list that is only added to is a log, and has no effect on play.
        tuple(sorted(p for p in paths if p[0] not in code.co_cellvars and p[1:] != ("append",))),
        tuple(sorted(attributes.union(*(child.attributes for child in inner)))),
        frozenset(local.union(*(child.locals for child in inner))),
        frozenset(assigned),
        tuple(sorted(imports.union(*(child.imports for child in inner)))),
        frozenset(kinds.union(*(child.steps for child in inner))),
        digest(parts, code.co_argcount, constants, [child.digest for child in inner]),
    )


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def variables(function: FunctionType) -> dict[str, Any]:
    """The global and enclosing variables that `function` reads, as they are now."""
    visible = ChainMap(enclosed(function), function.__globals__)
    return {name: visible[name] for name, *_ in names(function.__code__).paths if name in visible}


def enclosed(function: FunctionType) -> dict[str, Any]:
    """Its enclosing variables, less any that have no value yet."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def members(namespace: Any, attributes: tuple[str, ...]) -> dict[str, Any]:
    """Those of `attributes` that a module or a class has."""
    if isinstance(namespace, ModuleType):
        return {name: vars(namespace)[name] for name in attributes if name in vars(namespace)}
    return {name: getattr(namespace, name) for name in attributes if hasattr(namespace, name)}


def home(value: Any) -> str:
    """The module that `value` is, or that defines it."""
    if isinstance(value, ModuleType):
        return value.__name__
    if inspect.isbuiltin(value) and not value.__module__:
        return home(value.__self__)
    return getattr(value, "__module__", None) or type(value).__module__


def is_outside(value: Any) -> bool:
    """Whether it is left as it is. So is a function marked as having a form of its own in numba."""
    if isinstance(value, FunctionType):
        # Not by `__module__`, which a decorator copies from the function that it wraps.
        package = value.__globals__.get("__name__", "").partition(".")[0]
        return package in OUTSIDE or "overloaded" in vars(value)
    return home(value).partition(".")[0] in OUTSIDE


def is_library(value: Any) -> bool:
    module = (
        value.__globals__.get("__name__", "") if isinstance(value, FunctionType) else home(value)
    )
    return module.partition(".")[0] in LIBRARY


def as_written(value: Any) -> Any:
    """The Python function inside one that a reader has given to numba. Others are unchanged."""
    if is_jitted(value) or type(value).__name__ == "DUFunc":  # From `njit` or `vectorize`.
        return value if is_outside(value.__wrapped__) else value.__wrapped__
    return value


class Reading:
    """All that some values lead to. The `digest` is the same in every process that agrees."""

    def __init__(self, *values: Any) -> None:
        #: Every name that the code has after a dot.
        self.attributes: set[str] = set()
        #: Those of them that code other than the library's has.
        self.readers_attributes: set[str] = set()
        #: Each value, with the function that reads it, if one does.
        self.found: list[tuple[Any, FunctionType | None]] = []
        self._labels: list[Any] = []
        self._seen: dict[Any, int] = {}
        for value in values:
            self.add(value)

    def add(self, value: Any) -> None:
        queue: list[tuple[Any, FunctionType | None]] = [(value, None)]
        for value, reader in queue:
            if isinstance(value, SINGLE_VALUES):
                self._labels.append(value)
                continue
            self.found.append((value, reader))
            value = as_written(value)
            # What is seen of a namespace depends on who looks.
            key = id(value), reader if isinstance(value, ModuleType | type) else None
            if key in self._seen and not isinstance(value, tuple):
                self._labels.append(("again", self._seen[key]))
                continue
            self._seen[key] = len(self._labels)
            if isinstance(value, FunctionType) and not is_outside(value):
                reader = value
                self.attributes.update(names(value.__code__).attributes)
                if not is_library(value):
                    self.readers_attributes.update(names(value.__code__).attributes)
            label, parts = self.parts(value, names(reader.__code__).attributes if reader else ())
            self._labels.append((label, len(parts)))
            queue += [(part, reader) for part in parts]

    def parts(self, value: Any, attributes: tuple[str, ...]) -> tuple[Any, list[Any]]:
        return _parts(value, attributes)

    @property
    def digest(self) -> str:
        return digest(self._labels)

    @property
    def functions(self) -> list[FunctionType]:
        found = (as_written(value) for value, _ in self.found)
        return [f for f in found if isinstance(f, FunctionType) and not is_outside(f)]


class Bindings:
    """What some functions' globals are bound to. It misses a change inside an array or a list."""

    def __init__(self, functions: list[FunctionType]) -> None:
        self._code = [(f, f.__code__, f.__defaults__) for f in functions]
        self._bound = []
        for function in functions:
            for path in names(function.__code__).paths:
                namespace = function.__globals__
                for name in path:
                    self._bound.append((namespace, name, value := namespace.get(name)))
                    if not isinstance(value, ModuleType):
                        break
                    namespace = vars(value)

    def hold(self) -> bool:
        return all(space.get(name) is value for space, name, value in self._bound) and all(
            f.__code__ is code and f.__defaults__ is defaults for f, code, defaults in self._code
        )


def _parts(value: Any, attributes: tuple[str, ...]) -> tuple[Any, list[Any]]:
    """What `value` is, and the values in it."""
    if isinstance(value, FunctionType) and not is_outside(value):
        code, read = names(value.__code__), variables(value)
        ends = [_follow(read[name], path) for name, *path in code.paths if name in read]
        ends += (_imported(name, value.__globals__.get("__package__")) for name in code.imports)
        return code.digest, [value.__defaults__, value.__kwdefaults__, *ends]
    if isinstance(value, ModuleType | type):
        if is_outside(value):
            return value.__name__, []
        return "namespace", [*itertools.chain(*members(value, attributes).items())]
    if hasattr(type(value), "__array__"):
        if (array := np.asarray(value)).dtype == object:
            return array.shape, list(array.flat)
        return (array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()), []
    if isinstance(value, Mapping):
        return "mapping", [*itertools.chain(*value.items())]
    if isinstance(value, Collection) and (is_outside(value) or isinstance(value, tuple | list)):
        items = sorted(value, key=repr) if isinstance(value, Set) else list(value)
        return (type(value).__name__, getattr(value, "_fields", ())), items
    if isinstance(value, functools.partial):
        return "partial", [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return "method", [value.__func__, value.__self__]
    if is_outside(value) and type(value).__name__ != "SimpleNamespace":
        if hasattr(value, "dist") and hasattr(value, "kwds"):  # One of SciPy's distributions.
            return type(value.dist).__name__, [value.args, value.kwds]
        if not callable(value):
            with contextlib.suppress(Exception):  # A file or a lock, say, cannot be pickled.
                return joblib.hash(value), []
        return (home(value), getattr(value, "__name__", type(value).__name__)), []
    methods = inspect.getmembers(type(value), inspect.isfunction)
    own = [method for name, method in methods if name == "__call__" or name[:2] != "__"]
    return "object", [getattr(value, "__wrapped__", None), getattr(value, "__dict__", None), *own]


def _imported(name: str, package: str | None) -> ModuleType | None:
    with contextlib.suppress(ImportError, ValueError):  # It is optional, or is no module.
        if name.partition(".")[0] not in OUTSIDE:
            return importlib.import_module(importlib.util.resolve_name(name, package))
    return None


def _follow(value: Any, path: list[str]) -> Any:
    for name in path:
        if isinstance(value, ModuleType) and is_outside(value):
            value = getattr(value, name, None)
    return value
