"""Compiles the loop for one program, and keeps the library's own on disk."""

import functools
import importlib.util
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba import types

from bandit_engine.compiling import advice, functions, loop
from bandit_engine.compiling.bytecode import digest
from bandit_engine.compiling.dependencies import Dependencies
from bandit_engine.compiling.generators import LoopGenerator
from bandit_engine.compiling.linking import helpers_only_linked
from bandit_engine.compiling.program import Program

Value = TypeVar("Value")

_one_at_a_time = threading.Lock()
_loops: dict[tuple, Callable[..., Any] | Exception] = {}


# What else decides the machine code. It is taken at import, so that it describes what is in
# memory even if the files change later. A package's date changes with every install.
_TOOLS = digest(
    [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))],
    [
        os.path.getmtime(importlib.util.find_spec(package).origin)  # type: ignore
        for package in ("numpy", "numba", "llvmlite", "quantecon")
    ],
    sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_")),
)


def _dispatcher(function: Any, identity: str, on_disk: bool, **options: object) -> Any:
    # Numba names a cache file after its function and watches that function's file alone.
    # With the digest in the name, a change to anything that it reaches leads to a new file.
    label = digest(_TOOLS, identity)
    clone = functions.fill(functions.blank_copy(function, label), function, checked=False)
    return numba.njit(clone, cache=on_disk, no_cfunc_wrapper=True, **options)


def compiled_function(function: Callable[..., Value]) -> Callable[..., Value]:
    """For a function outside the loop: compile it at its first call, and keep it on disk."""
    dispatcher = functools.cache(
        lambda: _dispatcher(function, Dependencies(function).digest, on_disk=True)
    )
    return functools.wraps(function)(lambda *arguments: dispatcher()(*arguments))


def compiled_loop(program: Program) -> Callable[..., Any]:
    """`loop.advance` for this program. It takes addresses from a `Block` in place of states."""
    key = program.digest, program.types
    with _one_at_a_time:
        if key not in _loops:
            try:
                _loops[key] = _compile(program)
            except Exception as error:  # Numba's failures come in many classes.
                if not program.with_readers_code or _was_interrupted(error):
                    raise
                select: Any = getattr(program.policy, "select", loop.advance)
                select = getattr(select, "__func__", select)
                _loops[key] = advice.refusal(error, program.blamed, select)
    if isinstance(found := _loops[key], Exception):
        raise found
    return found


def _was_interrupted(error: BaseException | None) -> bool:
    if error is None:
        return False
    return isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__context__)


def _compile(program: Program) -> Callable[..., Any]:
    cursor = types.UniTuple(types.int64, 3)
    signature = cursor(
        *program.types,
        types.UniTuple(LoopGenerator(), 2),
        types.UniTuple(types.uint64[::1], 2),
        types.uint64[:, :, ::1],
        types.uint64[::1],
        types.uint64[::1],
        types.int64[::1],
        types.uint64[:, ::1],
        types.int64[::1],
        types.float64[:, :, ::1],
        types.boolean,
        cursor,
        types.int64,
    )
    identity = f"{program.digest}{program.layout.kinds()}"
    dispatcher = _dispatcher(
        loop.advance, identity, on_disk=not program.with_readers_code, nogil=True
    )
    with helpers_only_linked():
        dispatcher.compile(signature)
    return dispatcher.get_overload(signature)
