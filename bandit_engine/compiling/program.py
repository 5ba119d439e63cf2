"""A world and a policy, with all the code that the loop will reach through them."""

import inspect
from functools import cached_property
from types import FunctionType
from typing import Any

import numba
import numpy as np

from bandit_engine.compiling import functions, loop
from bandit_engine.compiling.bytecode import digest
from bandit_engine.compiling.dependencies import Dependencies, without_numba
from bandit_engine.compiling.origins import is_library
from bandit_engine.compiling.state import Layout, State, is_field
from bandit_engine.compiling.state_type import METHODS, StateType


class Program:
    """It takes the code as it stands when it is made, so make one for each simulation.

    :param world: or the `IndexKernel` that stands in for it.
    :param policy: or the `Shortcut` in front of it.
    :param name: the policy's, for errors.
    """

    def __init__(self, world: State, policy: State, name: str) -> None:
        self.world, self.policy, self.name = world, policy, name
        self.layout = Layout(world, policy)
        #: The ids of the states in which a reader's code takes part. They are compiled with checks.
        self.with_readers_code: set[int] = set()
        self._find_code()
        if any(code.use_other_randomness() for code in self.dependencies.values()):
            raise ValueError(
                f"{self.blamed} uses global randomness or a generator of its own, so its runs "
                "would be alike or not repeat. Draw from the rng that its methods are given, as "
                "in rng.integers(3)."
            )
        for root in self.layout.roots:
            if any(map(self._has_readers_code, self.layout.within(root))):
                self.with_readers_code.update(map(id, self.layout.within(root)))

    def _find_code(self) -> None:
        """From the loop on, take each method whose name follows a dot in the code found so far."""
        self._loop = Dependencies(loop.advance)
        #: By a state's id, what its methods depend on.
        self.dependencies = {id(state): Dependencies() for state in self.layout.states}
        self._used: dict[int, dict[str, Any]] = {id(state): {} for state in self.layout.states}
        wanted, grown = self._loop.attributes(), True
        while grown:
            grown = False
            for state in self.layout.states:
                members, used = self.layout.members[id(state)], self._used[id(state)]
                code = self.dependencies[id(state)]
                for name in sorted((wanted & members.keys()) - used.keys()):
                    if not is_field(members[name]):
                        used[name], grown = members[name], True
                        code.add((name, *_unwrapped(members[name])))
                wanted |= code.attributes()

    def _has_readers_code(self, state: State) -> bool:
        methods = filter(inspect.isfunction, self.layout.members[id(state)].values())
        code = [type(state), *self.dependencies[id(state)].functions, *methods]
        return not all(map(is_library, code))

    @property
    def blamed(self) -> str:
        """The reader's world, problem or policy, or several, as an error names them."""
        own = [type(state) for state in self.layout.states if not is_library(type(state))]
        named = [f"world {cls.__name__}" for cls in own if cls is type(self.world)]
        named += [f"problem {cls.__name__}" for cls in own if hasattr(cls, "policy_type")]
        if not named or len(own) > len(named):
            named.append(f"policy {self.name}")
        return " or ".join(named)

    @cached_property
    def digest(self) -> str:
        found = [self._loop, *self.dependencies.values()]
        return digest(np.__version__, numba.__version__, [code.digest for code in found])

    @cached_property
    def types(self) -> tuple[StateType, ...]:
        """Numba's types for the world and the policy."""
        return tuple(map(self._type, self.layout.roots))

    def _type(self, value: object) -> numba.types.Type:
        if not isinstance(value, State):
            array = np.asarray(value)
            kind = numba.from_dtype(array.dtype)
            return numba.types.Array(kind, array.ndim, "C") if array.ndim else kind
        key = id(value)
        fields = {name: self._type(field) for name, field in self.layout.fields[key].items()}
        used, checked = self._used[key], key in self.with_readers_code
        # A function kept on the object itself is not passed `self`.
        static = [name for name in used if name in vars(value)]
        version = digest(self.dependencies[key].digest, static, checked)
        if version not in METHODS:
            methods = {}
            for name, member in used.items():
                kind, function = (staticmethod, member) if name in static else _unwrapped(member)
                if isinstance(without_numba(function), FunctionType) or kind is staticmethod:
                    methods[name] = kind, functions.compiled(function, checked)
            METHODS[version] = methods
        return StateType(type(value).__name__, fields, version)

    def __reduce__(self) -> tuple:
        return _on_a_worker, (self.world, self.policy, self.name, self.digest)


def _on_a_worker(world: State, policy: State, name: str, expected: str) -> Program:
    program = Program(world, policy, name)
    if program.digest != expected:
        raise RuntimeError(
            f"{program.blamed} would play differently on the workers: they have other code, "
            "another NumPy or numba, or another value of a global that it reads. A worker imports "
            "a module from its file, so pass settings to the policy's __init__, and restart the "
            "workers after an edit."
        )
    return program


def _unwrapped(member: object) -> tuple[type, object]:
    """What kind of member it is, and the function in it."""
    if isinstance(member, property):
        return property, member.fget
    if isinstance(member, staticmethod | classmethod):
        return type(member), member.__func__
    return FunctionType, member
