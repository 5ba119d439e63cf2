"""Plain Python objects whose methods can be compiled, and how they lie in memory.

An object's numbers and arrays are copied into one block, and compiled code gets their
addresses. So it counts no references, and one copy of the block resets a run.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

from bandit_lib.engine.state_type import JIT_OPTIONS, state_type

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_LINE = 64


class State:
    """An object whose methods can be compiled.

    Compiled methods see the attributes that are numbers, numeric arrays or other states.
    They may assign to a number and write into an array.
    """


def jitable(function: Function) -> Function:
    """Make a function callable from compiled methods. From Python it runs as written."""
    return register_jitable(**JIT_OPTIONS)(function)


class Block:
    """A copy of some states in one piece of memory, with their numba types and addresses."""

    def __init__(self, *states: State) -> None:
        # The margins keep other threads' data off this block's cache lines.
        self.memory = np.zeros(sum(map(_size, states)) + 2 * CACHE_LINE, dtype=np.uint8)
        self._origin = self.memory.ctypes.data
        self._used = CACHE_LINE
        self._placed: dict[int, tuple[Any, tuple]] = {}
        self.types, self.addresses = zip(*map(self._place, states), strict=True)

    def _place(self, value: Any) -> tuple[Any, tuple]:
        if not isinstance(value, State | np.ndarray):
            return self._place_numbers(np.asarray(value))
        if id(value) not in self._placed:  # One array under two names stays one array.
            place = self._place_state if isinstance(value, State) else self._place_numbers
            self._placed[id(value)] = place(value)
        return self._placed[id(value)]

    def _place_state(self, state: Any) -> tuple[Any, tuple]:
        fields = {name: self._place(value) for name, value in _fields(state).items()}
        kinds = tuple((name, kind) for name, (kind, _) in fields.items())
        return state_type(type(state), kinds), tuple(address for _, address in fields.values())

    def _place_numbers(self, values: Any) -> tuple[Any, tuple]:
        np.ndarray(values.shape, values.dtype, self.memory, self._used)[...] = values
        address = (self._origin + self._used, *values.shape)
        self._used += _size(values)
        kind = numba.from_dtype(values.dtype)
        return numba.types.Array(kind, values.ndim, "C") if values.ndim else kind, address


def _fields(state: State) -> dict[str, Any]:
    attributes = {name: getattr(state, name) for name in _constants(type(state))} | vars(state)
    return {name: value for name, value in sorted(attributes.items()) if _compiles(value)}


def _constants(cls: type) -> list[str]:
    return [name for name, _ in inspect.getmembers(cls, _compiles) if not name.startswith("__")]


def _compiles(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    return isinstance(value, State | int | float)


def _size(value: Any) -> int:
    if isinstance(value, State):
        return sum(map(_size, _fields(value).values()))
    return -(-np.asarray(value).nbytes // 8) * 8
