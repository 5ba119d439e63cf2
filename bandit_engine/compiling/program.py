"""A world and a policy, with all the code that the loop will reach through them."""

import inspect
import pickle
import uuid
import weakref
from functools import cached_property
from types import FunctionType
from typing import Any

import cloudpickle
import numba
import numpy as np

from bandit_engine.compiling import functions, loop
from bandit_engine.compiling.dependencies import Bindings, Reading, digest, home, is_library, names
from bandit_engine.compiling.numba_internals import CODE, StateType
from bandit_engine.compiling.state import Layout, State, is_field

#: The names by which code makes a generator.
GENERATORS = {"default_rng", "Generator", "RandomState", "Random", "PCG64", "SFC64"}

_in_this_process: weakref.WeakValueDictionary[str, "Program"] = weakref.WeakValueDictionary()
_read_before: dict[tuple, tuple[Bindings, str, tuple[StateType, ...]]] = {}


class Program:
    """It reads the code as it stands when it is made, so make one for each simulation."""

    def __init__(self, world: State, policy: State, name: str) -> None:
        self.world, self.policy, self.name = world, policy, name
        self.layout = Layout(world, policy)
        #: The states in which a reader's code takes part. Their indices are checked.
        self.own: set[int] = set()
        self.readings: dict[int, Reading] = {}
        # Reading takes longer than a short simulation, so the library's own code is read once.
        shape = self.layout.shape()
        if shape in _read_before and _read_before[shape][0].hold():
            _, self.digest, self.types = _read_before[shape]
            return
        self._read(self.layout)
        if not self.own and all(
            inspect.isfunction(x) for u in self.used.values() for x in u.values()
        ):
            found = [
                f for reading in (self.loop, *self.readings.values()) for f in reading.functions
            ]
            _read_before[shape] = Bindings(found), self.digest, self.types

    def _read(self, layout: Layout) -> None:
        self.loop = Reading(loop.advance)
        self.readings = {id(state): Reading() for state in layout.states}
        #: For each state, its methods and other members that the code may use, fields apart.
        self.used: dict[int, dict[str, Any]] = {id(state): {} for state in layout.states}
        wanted, by_readers, grown = set(self.loop.attributes), set[str](), True
        while grown:
            grown = False
            for state in layout.states:
                members, used = layout.members[id(state)], self.used[id(state)]
                reading = self.readings[id(state)]
                for name in sorted((wanted & members.keys()) - used.keys()):
                    if not is_field(members[name]) and (name in by_readers or _fits(state, name)):
                        used[name], grown = members[name], True
                        reading.add((name, *_unwrapped(members[name])))
                wanted |= reading.attributes
                by_readers |= reading.readers_attributes
        self._refuse_other_randomness()
        self.own = {
            id(state)
            for root in layout.roots
            if any(map(self._is_own, layout.within(root)))
            for state in layout.within(root)
        }

    def _is_own(self, state: State) -> bool:
        members = self.layout.members[id(state)].values()
        code = [
            *self.readings[id(state)].functions,
            *filter(inspect.isfunction, members),
        ]
        return not all(map(is_library, [type(state), *code]))

    @property
    def suspect(self) -> str:
        """Whose code an error is laid to."""
        own = [type(state) for state in self.layout.states if not is_library(type(state))]
        problems = [cls for cls in own if getattr(cls, "_role", None) == "problem"]
        named = [f"problem {cls.__name__}" for cls in problems[:1]]
        if not problems or len(own) > len(problems):
            named.append(f"policy {self.name}")
        return " or ".join(named)

    def _refuse_other_randomness(self) -> None:
        for reading in self.readings.values():
            if any(is_other_randomness(*found) for found in reading.found):
                raise ValueError(
                    f"{self.suspect} uses global randomness or a generator of its own, so its "
                    "runs would be alike or not repeat. Draw from the rng that its methods "
                    "are given, as in rng.integers(3)."
                )

    @cached_property
    def digest(self) -> str:
        readings = [self.loop, *self.readings.values()]
        return digest(np.__version__, numba.__version__, [reading.digest for reading in readings])

    @cached_property
    def types(self) -> tuple[StateType, ...]:
        return tuple(map(self._type, self.layout.roots))

    def _type(self, value: Any) -> Any:
        if not isinstance(value, State):
            array = np.asarray(value)
            kind = numba.from_dtype(array.dtype)
            return numba.types.Array(kind, array.ndim, "C") if array.ndim else kind
        key = id(value)
        fields = {name: self._type(field) for name, field in self.layout.fields[key].items()}
        used, checked = self.used[key], key in self.own
        # A function kept on the object itself is not passed `self`.
        static = [name for name in used if name in vars(value)]
        version = digest(self.readings[key].digest, static, checked)
        if version not in CODE:
            code = {}
            for name, member in used.items():
                kind, function = (staticmethod, member) if name in static else _unwrapped(member)
                if isinstance(functions.as_written(function), FunctionType) or kind is staticmethod:
                    code[name] = kind, functions.compiled(function, checked)
            CODE[version] = code
        return StateType(type(value).__name__, fields, version)

    def open(self) -> "Program":
        return self

    def __reduce__(self) -> tuple:
        # As bytes, which a scheduler in this process passes on unopened. Unpickling a notebook's
        # class here would cut its methods off from the notebook's globals.
        _in_this_process[token := uuid.uuid4().hex] = self
        return Parcel, (token, self.digest, self._pickled)

    @cached_property
    def _pickled(self) -> bytes:
        return cloudpickle.dumps((self.world, self.policy, self.name))


class Parcel:
    """A program on its way to a worker."""

    def __init__(self, token: str, digest: str, content: bytes) -> None:
        self.token, self.digest, self.content = token, digest, content

    def open(self) -> Program:
        program = _in_this_process.get(self.token) or Program(*pickle.loads(self.content))
        if program.digest != self.digest:
            raise RuntimeError(
                f"{program.suspect} would play differently on the workers: "
                "they have other code, another NumPy or numba, or another value of a global that "
                "it reads. A worker imports a module from its file, so pass settings to the "
                "policy's __init__, and restart the workers after an edit."
            )
        return program


def _fits(state: State, name: str) -> bool:
    """Whether the library's use of a name can mean this member. It knows a policy by its bases."""
    bases = filter(is_library, type(state).__mro__)
    return getattr(state, "_role", None) != "policy" or any(name in vars(base) for base in bases)


def _unwrapped(member: Any) -> tuple[type, Any]:
    """What kind of member it is, and the function in it."""
    if isinstance(member, property):
        return property, member.fget
    if isinstance(member, staticmethod | classmethod):
        return type(member), member.__func__
    return FunctionType, member


def is_other_randomness(value: Any, reader: FunctionType | None) -> bool:
    if not f"{home(value)}.".startswith(("numpy.random.", "random.", "_random.")):
        return False
    if reader is None:
        return True
    # Code that is given `rng` may seed a generator from it, or fall back on one. So may a package.
    derives = (
        getattr(value, "__name__", "") in GENERATORS and ("rng",) in names(reader.__code__).locals
    )
    return not (derives or is_library(reader) or "site-packages" in reader.__code__.co_filename)
