"""Plain Python objects whose methods can be compiled, and how they lie in memory.

An object's numbers and arrays are copied into one block, and compiled code gets their
addresses. So it counts no references, and one copy of the block resets a run.
"""

import copy
from collections.abc import Iterator, MutableMapping, MutableSequence, MutableSet
from types import CellType, FunctionType, MemberDescriptorType
from typing import Any, Self

import numpy as np

from bandit_lib._engine.reading import enclosed

CACHE_LINE = 64


class State:
    """An object whose methods can be compiled.

    Compiled methods see the attributes that are numbers, numeric arrays or other states.
    They may assign to a number and write into an array.
    """

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy that shares nothing with the original, not even what its class holds."""
        twin = memo[id(self)] = copy.copy(self)
        changeable = MutableSequence | MutableMapping | MutableSet | np.ndarray
        for name, value in members(self).items():
            in_slot = isinstance(getattr(type(self), name, None), MemberDescriptorType)
            if name in vars(self) or in_slot or is_field(value) or isinstance(value, changeable):
                object.__setattr__(twin, name, copy.deepcopy(value, memo))
        for name, value in vars(twin).items():
            if isinstance(value, FunctionType) and (value.__closure__ or value.__defaults__):
                vars(twin)[name] = _rebound(value, memo)
        return twin


def _rebound(function: FunctionType, memo: dict[int, Any]) -> FunctionType:
    """A lambda that mentions `self`, or one of its arrays, must mean the copy's."""
    copied = {name: memo[id(x)] for name, x in enclosed(function).items() if id(x) in memo}
    pairs = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    cells = tuple(CellType(copied[name]) if name in copied else cell for name, cell in pairs)
    defaults = tuple(memo.get(id(x), x) for x in function.__defaults__ or ()) or None
    twin = FunctionType(function.__code__, function.__globals__, None, defaults, cells)
    twin.__kwdefaults__ = function.__kwdefaults__
    vars(twin).update(vars(function))
    return twin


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


def is_field(value: Any) -> bool:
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

    def shape(self) -> tuple:
        """Equal for layouts with the same classes, the same methods and the same kinds of field."""

        def kind(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return value.dtype, value.ndim
            return list(self.fields).index(id(value)) if isinstance(value, State) else type(value)

        return tuple(
            (
                type(state),
                *(
                    x if type(x) is FunctionType else type(x)
                    for x in self.members[id(state)].values()
                ),
                *self.members[id(state)],
                *((name, kind(value)) for name, value in self.fields[id(state)].items()),
            )
            for state in self.states
        )

    def within(self, state: State) -> Iterator[State]:
        """The state, and those inside it."""
        yield state
        for value in self.fields[id(state)].values():
            if isinstance(value, State):
                yield from self.within(value)


class Block:
    """A copy of a layout's numbers in one piece of memory, with the addresses of its roots."""

    def __init__(self, layout: Layout) -> None:
        self._fields = layout.fields
        values = [value for fields in self._fields.values() for value in fields.values()]
        size = sum(_size(value) for value in values if not isinstance(value, State))
        # The margins keep other threads' data off this block's cache lines.
        self.memory = np.zeros(size + 2 * CACHE_LINE, dtype=np.uint8)
        self._origin = self.memory.ctypes.data
        self._used = CACHE_LINE
        self._placed: dict[int, tuple] = {}
        self.addresses = tuple(map(self._place, layout.roots))

    def _place(self, value: Any) -> tuple:
        if not isinstance(value, State | np.ndarray):
            return self._place_numbers(np.asarray(value))
        if id(value) not in self._placed:  # One array under two names stays one array.
            self._placed[id(value)] = (
                tuple(map(self._place, self._fields[id(value)].values()))
                if isinstance(value, State)
                else self._place_numbers(value)
            )
        return self._placed[id(value)]

    def _place_numbers(self, values: np.ndarray) -> tuple:
        np.ndarray(values.shape, values.dtype, self.memory, self._used)[...] = values
        address = (self._origin + self._used, *values.shape)
        self._used += _size(values)
        return address


def _size(value: Any) -> int:
    return -(-np.asarray(value).nbytes // 8) * 8
