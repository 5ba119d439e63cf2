"""Compiles a Python function, and whatever functions it calls, as they stand now.

Numba freezes the globals that a function reads. So it is given a copy of the function, whose
globals are copies too, and a change to any of them leads to a new copy.
"""

import enum
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import is_jitted, register_jitable

from bandit_engine.compiling import dependencies as reading
from bandit_engine.compiling import numba_internals
from bandit_engine.compiling.dependencies import Reading, as_written, is_outside
from bandit_engine.compiling.linking import RECURSIVE
from bandit_engine.compiling.numpy_extras import elementwise

Function = TypeVar("Function", bound=Callable[..., Any])

_compiled: dict[tuple, Any] = {}


def jitable(function: Function) -> Function:
    """Let a reader's own `numba.njit` code call it. A policy can call any function without this."""
    return register_jitable(error_model="numpy")(function)


def outlined(function: Function) -> Function:
    """As `jitable`, for a function that would slow its callers down if it were inlined."""
    vars(function)["outlined"] = True
    return jitable(function)


def compiled(value: Any, checked: bool, attributes: tuple[str, ...] = ()) -> Any:
    """What compiled code gets in place of `value`.

    :param checked: whether indices are checked. They are wherever a reader's code takes part.
    :param attributes: the names that may be looked up, if it is a module or a class.
    """
    function = as_written(value)
    if isinstance(function, FunctionType) and not is_outside(function):
        spreads = function is not value and not is_jitted(value)  # `numba.vectorize`
        place = function.__code__.co_filename, function.__code__.co_firstlineno
        key = Reading(function).digest, checked, spreads, place
        return _compiled[key] if key in _compiled else _compile(function, checked, spreads, key)
    if _is_namespace(value):
        return _namespace(value, checked, attributes, {})
    if type(value) is tuple:
        return tuple(compiled(item, checked, attributes) for item in value)
    if isinstance(value, np.ndarray):
        return value.copy()
    return value


def _is_namespace(value: Any) -> bool:
    made_by_numba = isinstance(value, type) and issubclass(value, tuple | BaseException | enum.Enum)
    return isinstance(value, ModuleType | type) and not (made_by_numba or is_outside(value))


def _namespace(original: Any, checked: bool, attributes: tuple[str, ...], made: dict) -> ModuleType:
    """Stands in for a module or a class. It has only the names that `Reading` watches."""
    if id(original) not in made:
        made[id(original)] = ModuleType(original.__name__)
        vars(made[id(original)]).update(
            (
                name,
                _namespace(x, checked, attributes, made)
                if _is_namespace(x)
                else compiled(x, checked),
            )
            for name, x in reading.members(original, attributes).items()
        )
    return made[id(original)]


def _compile(function: FunctionType, checked: bool, spreads: bool, key: tuple) -> Any:
    if "elementwise" in vars(function):
        _compiled[key] = elementwise(compiled(vars(function)["elementwise"], checked))
        return _compiled[key]
    reached = Reading(function).found[1:]
    recurs = any(as_written(value) is function for value, _ in reached)
    twin = blank_copy(function, reading.digest(key) + RECURSIVE * recurs)
    # Inlining is left to LLVM: numba's own inline="always" can silently drop writes to arrays.
    options = {"forceinline": "outlined" not in vars(function), "no_cpython_wrapper": True}
    # It is listed before its globals are filled in, since it may call itself.
    _compiled[key] = numba.vectorize(twin) if spreads else jit(twin, checked, **options)
    fill(twin, function, checked)
    return _compiled[key]


def jit(function: FunctionType, checked: bool, **options: Any) -> Any:
    if checked:
        options |= {"boundscheck": True, "pipeline_class": numba_internals.Compiler}
    else:
        options["pipeline_class"] = numba_internals.TrustingCompiler
    return numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)


def blank_copy(function: FunctionType, label: str) -> FunctionType:
    """A copy with its own variables. The label keeps its machine code apart from any other's."""
    values = reading.enclosed(function)
    cells = tuple(CellType(values.get(name)) for name in function.__code__.co_freevars)
    twin = FunctionType(function.__code__, dict(function.__globals__), None, None, cells)
    twin.__defaults__ = compiled(function.__defaults__, checked=True)
    twin.__kwdefaults__ = function.__kwdefaults__
    twin.__module__, twin.__qualname__ = __name__, f"{function.__name__}_{label}"
    return twin


def fill(twin: FunctionType, function: FunctionType, checked: bool) -> FunctionType:
    """Give a blank copy the compiled forms of what the original reads."""
    attributes = reading.names(function.__code__).attributes
    cells = dict(zip(twin.__code__.co_freevars, twin.__closure__ or (), strict=True))
    for name, value in reading.variables(function).items():
        if name in cells:
            cells[name].cell_contents = compiled(value, checked, attributes)
        else:
            twin.__globals__[name] = compiled(value, checked, attributes)
    return twin


def refresh(read: Reading) -> None:
    """Plain Python calls a reader's `numba.njit` helpers itself, so bring them up to date too."""
    for helper, _ in read.found:
        if is_jitted(helper) and not is_outside(helper.py_func):
            now = Reading(helper).digest
            if vars(helper).get("read") != now:
                twin = fill(blank_copy(helper.py_func, now), helper.py_func, checked=True)
                numba_internals.recompile(helper, twin)
                helper.read = now
