"""Plain Python objects whose methods can be compiled, and how they lie in memory.

An object's numbers and arrays are copied into one block, and compiled code gets their
addresses. So it counts no references, and one copy of the block resets a run.
"""

import copy
import itertools
from collections.abc import Iterator, MutableMapping, MutableSequence, MutableSet
from types import CellType, FunctionType, MemberDescriptorType
from typing import Any, Self

import numpy as np

from bandit_engine.compiling.dependencies import GLOBAL_GENERATOR, enclosed

CACHE_LINE = 64


class State:
    """An object whose methods can be compiled.

    Worlds, policies and shortcuts all derive from it. Compiled methods see the attributes that are
    numbers, numeric arrays or other states: its *fields*. They may assign to a number and write
    into an array.
    """

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy that shares nothing with the original, not even what its class holds."""
        clone = memo[id(self)] = copy.copy(self)
        memo[id(GLOBAL_GENERATOR)] = GLOBAL_GENERATOR  # A copy would pass for one of its own.
        changeable = MutableSequence | MutableMapping | MutableSet | np.ndarray
        for name, value in members(self).items():
            in_slot = isinstance(getattr(type(self), name, None), MemberDescriptorType)
            if name in vars(self) or in_slot or is_field(value) or isinstance(value, changeable):
                object.__setattr__(clone, name, copy.deepcopy(value, memo))
        for name, value in vars(clone).items():
            if isinstance(value, FunctionType) and (value.__closure__ or value.__defaults__):
                vars(clone)[name] = _rebound(value, memo)
        return clone


def _rebound(function: FunctionType, memo: dict[int, Any]) -> FunctionType:
    """A lambda that mentions `self`, or one of its arrays, must mean the copy's."""
    copied = {name: memo[id(x)] for name, x in enclosed(function).items() if id(x) in memo}
    pairs = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    cells = tuple(CellType(copied[name]) if name in copied else cell for name, cell in pairs)
    defaults = tuple(memo.get(id(x), x) for x in function.__defaults__ or ()) or None
    clone = FunctionType(function.__code__, function.__globals__, None, defaults, cells)
    clone.__kwdefaults__ = function.__kwdefaults__
    vars(clone).update(vars(function))
    return clone


def members(state: State) -> dict[str, Any]:
    """Its attributes and its class's, by name."""
    found: dict[str, Any] = {}
    for owner in (*type(state).__mro__[-2::-1], state):
        found |= vars(owner)
    for name in [name for name, value in found.items() if type(value) is MemberDescriptorType]:
        del found[name]  # It is a slot.
        if hasattr(state, name):
            found[name] = getattr(state, name)
    return {name: value for name, value in sorted(found.items()) if name[:2] != "__"}


def is_field(value: object) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf" and value.dtype.char not in "eg"
    return isinstance(value, State | float) or (isinstance(value, int) and abs(value) < 2**63)


class Layout:
    """The fields of some states, and of the states inside them, each state once."""

    def __init__(self, *states: State) -> None:
        self.roots = states
        self.members: dict[int, dict[str, Any]] = {}
        self.fields: dict[int, dict[str, Any]] = {}
        self.states: list[State] = []
        for state in states:
            self._add(state, ())

    def _add(self, state: State, holders: tuple[int, ...]) -> None:
        if id(state) not in self.fields:
            self.states.append(state)
            self.members[id(state)], holders = members(state), (*holders, id(state))
            self.fields[id(state)] = fields = {
                name: value
                for name, value in self.members[id(state)].items()
                if is_field(value) and id(value) not in holders
            }
            for value in fields.values():
                if isinstance(value, State):
                    self._add(value, holders)

    def kinds(self) -> tuple:
        """Equal for layouts with the same classes, and the same kinds of field."""

        def kind(value: object) -> object:
            if isinstance(value, np.ndarray):
                return value.dtype, value.ndim
            return list(self.fields).index(id(value)) if isinstance(value, State) else type(value)

        return tuple(
            (type(state), *((name, kind(x)) for name, x in self.fields[id(state)].items()))
            for state in self.states
        )

    def within(self, state: State) -> Iterator[State]:
        """The state, and those inside it."""
        yield state
        for value in self.fields[id(state)].values():
            if isinstance(value, State):
                yield from self.within(value)


class Block:
    """A copy of a layout's numbers in one piece of memory. It holds no code, so can go anywhere."""

    def __init__(self, layout: Layout) -> None:
        self._used = 0
        self._offsets: dict[int, int] = {}
        found: list[tuple[np.ndarray, int]] = []

        def row(value: object) -> list[tuple[int, bool]]:
            """Its fields' offsets and shapes, each with whether it is an offset."""
            if isinstance(value, State):
                if id(value) not in rows:
                    fields = layout.fields[id(value)].values()
                    rows[id(value)] = [word for field in fields for word in row(field)]
                return rows[id(value)]
            numbers = np.asarray(value)
            if id(numbers) not in self._offsets:  # One array under two names stays one array.
                # A vector instruction is slower across two cache lines.
                self._used += -self._used % (CACHE_LINE if numbers.nbytes >= CACHE_LINE else 8)
                self._offsets[id(numbers)] = self._used
                found.append((numbers, self._used))
                self._used += numbers.nbytes
            return [(self._offsets[id(numbers)], True), *((n, False) for n in numbers.shape)]

        rows: dict[int, list[tuple[int, bool]]] = {}
        roots = list(map(row, layout.roots))
        self._table, self._is_address = np.array([*itertools.chain(*roots)], np.int64).T
        self._starts = list(itertools.accumulate(map(len, roots[:-1]), initial=0))
        self.memory = np.zeros(-(-self._used // 8), np.uint64)
        for numbers, offset in found:
            np.ndarray(numbers.shape, numbers.dtype, self.memory, offset)[...] = numbers

    def places(self, array: np.ndarray) -> np.ndarray:
        """The words of `memory` that hold one of the layout's arrays."""
        return self._offsets[id(array)] // 8 + np.arange(array.nbytes // 8)

    def placed(self) -> tuple[list[int], np.ndarray, np.ndarray]:
        """For compiled code: each root's address, the memory to work in, and its first content.

        At a root's address is a row with the address and the shape of every field.
        """
        # The margins keep other threads' data off this block's cache lines.
        margin, size = CACHE_LINE // 8, self.memory.size
        whole = np.empty(3 * margin + size + self._table.size, np.uint64)
        origin = whole.ctypes.data
        first = margin + -origin % CACHE_LINE // 8
        origin += 8 * first
        whole[first + size :][: self._table.size] = self._table + origin * self._is_address
        rows = [origin + 8 * (size + start) for start in self._starts]
        return rows, whole[first : first + size], np.require(self.memory, requirements="W")
