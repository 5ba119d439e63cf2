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

from bandit_engine.compiling.bytecode import digest, names
from bandit_engine.compiling.checking import CheckingCompiler
from bandit_engine.compiling.dependencies import (
    Dependencies,
    enclosed,
    members_named,
    variables,
    without_numba,
)
from bandit_engine.compiling.linking import RECURSIVE
from bandit_engine.compiling.numpy_extras import elementwise
from bandit_engine.compiling.origins import is_external

Function = TypeVar("Function", bound=Callable[..., Any])

_compiled: dict[tuple, Callable] = {}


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
    function = without_numba(value)
    if isinstance(function, FunctionType) and not is_external(function):
        return _compile(function, checked, is_ufunc=function is not value and not is_jitted(value))
    if _is_namespace(value):
        return _namespace(value, checked, attributes, {})
    if type(value) is tuple:
        return tuple(compiled(item, checked, attributes) for item in value)
    if isinstance(value, np.ndarray):
        return value.copy()
    return value


def _is_namespace(value: object) -> bool:
    made_by_numba = isinstance(value, type) and issubclass(value, tuple | BaseException | enum.Enum)
    return isinstance(value, ModuleType | type) and not (made_by_numba or is_external(value))


def _namespace(
    original: ModuleType | type, checked: bool, attributes: tuple[str, ...], made: dict
) -> ModuleType:
    """Stands in for a module or a class. It has only the names that the function mentions."""
    if original not in made:
        made[original] = ModuleType(original.__name__)
        for name, member in members_named(original, attributes).items():
            if _is_namespace(member):
                vars(made[original])[name] = _namespace(member, checked, attributes, made)
            else:
                vars(made[original])[name] = compiled(member, checked)
    return made[original]


def _compile(function: FunctionType, checked: bool, is_ufunc: bool) -> Callable:
    reached, code = Dependencies(function), function.__code__
    key = reached.digest, checked, is_ufunc, code.co_filename, code.co_firstlineno
    if key in _compiled:
        return _compiled[key]
    if "elementwise" in vars(function):
        _compiled[key] = elementwise(compiled(vars(function)["elementwise"], checked))
        return _compiled[key]
    recurs = any(without_numba(value) is function for value, _ in reached.found[1:])
    clone = blank_copy(function, digest(key) + RECURSIVE * recurs)
    options: dict[str, object] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    # Inlining is left to LLVM: numba's own inline="always" can silently drop writes to arrays.
    options |= {"forceinline": "outlined" not in vars(function), "error_model": "numpy"}
    if checked:
        options |= {"boundscheck": True, "pipeline_class": CheckingCompiler}
    # It is listed before its globals are filled in, since it may call itself.
    _compiled[key] = numba.vectorize(clone) if is_ufunc else numba.njit(clone, **options)
    fill(clone, function, checked)
    return _compiled[key]


def blank_copy(function: FunctionType, label: str) -> FunctionType:
    """A copy with its own variables. The label keeps its machine code apart from any other's."""
    values = enclosed(function)
    cells = tuple(CellType(values.get(name)) for name in function.__code__.co_freevars)
    clone = FunctionType(function.__code__, dict(function.__globals__), None, None, cells)
    clone.__defaults__ = compiled(function.__defaults__, checked=True)
    clone.__kwdefaults__ = function.__kwdefaults__
    clone.__module__, clone.__qualname__ = __name__, f"{function.__name__}_{label}"
    return clone


def fill(clone: FunctionType, function: FunctionType, checked: bool) -> FunctionType:
    """Give a blank copy the compiled forms of what the original reads."""
    attributes = names(function.__code__).attributes
    cells = dict(zip(clone.__code__.co_freevars, clone.__closure__ or (), strict=True))
    for name, value in variables(function).items():
        if name in cells:
            cells[name].cell_contents = compiled(value, checked, attributes)
        else:
            clone.__globals__[name] = compiled(value, checked, attributes)
    return clone
