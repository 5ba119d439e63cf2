"""Compiles the loop for one world and one policy, and never serves stale code."""

import functools
import hashlib
import importlib.util
import linecache
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from bandit_lib.engine import loop
from bandit_lib.engine.randomness import BorrowedGenerator
from bandit_lib.engine.state_type import StateType

PACKAGE = Path(__file__).parent.parent
_one_at_a_time = threading.Lock()


def source_digest(*leave_out: str) -> str:
    """A fingerprint of the library's source, less the subpackages named."""
    paths = [path for path in sorted(PACKAGE.rglob("*.py")) if path.parent.name not in leave_out]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


# Taken at import, so that it describes the code in memory even if the files are edited later.
_SOURCE = source_digest("report", "cli")
# Compiled loops contain quantecon's simplex method, so a new install of it outdates them too.
_SIMPLEX = os.path.getmtime(importlib.util.find_spec("quantecon").origin)  # type: ignore


def compiled_loop(world: StateType, policy: StateType) -> Callable[..., Any]:
    """`loop.advance` for these types. It takes addresses from a `Block` in place of states."""
    try:
        with _one_at_a_time:
            return _compile(world, policy)
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise TypeError(
            f"policy {policy.cls.__name__} cannot be compiled:\n\n{_reason(error)}\n\n"
            "Pass compiled=False to run it as plain Python."
        ) from None


def _reason(error: Exception) -> str:
    """Numba's complaint and the line that it points at, without the trail through the loop."""
    noise = r"\x1b\[[0-9;]*m|(Failed in nopython mode pipeline|- Resolution failure).*\n"
    text = re.sub(noise, "", str(error))
    parts = [re.split(r"\n\s*(?:During:|File \")", text)[0].strip()]
    # Numba's own excerpt has no source for a notebook's cell.
    if place := re.search(r'File "(.*)", line (\d+):', text):
        path = os.path.abspath(place[1])
        where = f"{place[1]}, line" if os.path.exists(path) else "line"
        parts.append(f"    {where} {place[2]}: {linecache.getline(path, int(place[2])).strip()}")
    if "Unknown attribute" in parts[0]:
        parts.append("Compiled methods see only the numbers and NumPy arrays that start has set.")
    return "\n\n".join(parts)


@functools.cache
def _compile(world: StateType, policy: StateType) -> Callable[..., Any]:
    cursor = types.UniTuple(types.int64, 3)
    signature = cursor(
        world,
        policy,
        types.UniTuple(BorrowedGenerator(), 2),
        types.UniTuple(types.uint64[::1], 2),
        types.uint64[:, :, ::1],
        types.uint8[::1],
        types.uint8[::1],
        types.int64[::1],
        types.float64[:, :, ::1],
        types.boolean,
        cursor,
        types.int64,
    )
    # Numba names a cache file after its function and watches that function's file alone.
    # With the digest in the name, an edit anywhere in the library leads to a new file.
    twin = FunctionType(loop.advance.__code__, vars(loop))
    identity = f"{_SOURCE}{_SIMPLEX}{_describe(world)}{_describe(policy)}".encode()
    twin.__qualname__ = f"{policy.cls.__name__}_{hashlib.sha256(identity).hexdigest()[:16]}"
    on_disk = world.built_in and policy.built_in
    dispatcher = numba.njit(signature, cache=on_disk, nogil=True)(twin)
    return dispatcher.get_overload(signature)


def _describe(kind: Any) -> str:
    fields = getattr(kind, "fields", {})
    return f"{kind}{[(name, _describe(field)) for name, field in fields.items()]}"
