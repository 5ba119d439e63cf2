"""Where code comes from: the library, a known package, or else the reader."""

import functools
import importlib.metadata
import inspect
import os
import sys
from pathlib import Path
from types import FunctionType, ModuleType

from bandit_engine.compiling.bytecode import digest

_FOLDERS = [Path(__file__).parents[2] / name for name in ("bandit_engine", "bandit_lib")]
_PREFIXES = tuple(f"{folder}{os.sep}" for folder in _FOLDERS)
# Taken at import, so that it describes what is in memory even if the files change later.
_SOURCE = digest(
    [path.read_bytes() for folder in _FOLDERS for path in sorted(folder.rglob("*.py"))]
)

_NUMERICAL = ("numpy", "numba", "scipy", "clarabel", "highspy", "quantecon", "networkx")
#: Their functions are taken as they are: numba has its own versions of them, or none. A reader's
#: policy may call cvxpy, whose code would take most of a minute to follow.
EXTERNAL = sys.stdlib_module_names | {*_NUMERICAL, "pandas", "matplotlib", "cvxpy"}


def is_library(value: object) -> bool:
    """Whether a function, class or module is the library's own, and not a reader's.

    A reader's code is compiled with checks, and is never cached on disk.
    """
    if isinstance(value, FunctionType):
        return value.__code__.co_filename.startswith(_PREFIXES)
    return str(getattr(sys.modules.get(module_of(value)), "__file__", "")).startswith(_PREFIXES)


def is_external(value: object) -> bool:
    """Whether it is from Python or a known package, or is marked as having its own numba form."""
    if isinstance(value, FunctionType):
        # Not by `__module__`, which a decorator copies from the function that it wraps.
        package = value.__globals__.get("__name__", "").partition(".")[0]
        return package in EXTERNAL or "overloaded" in vars(value)
    return module_of(value).partition(".")[0] in EXTERNAL


def module_of(value: object) -> str:
    """The module that `value` is, or that defines it."""
    if isinstance(value, ModuleType):
        return value.__name__
    if inspect.isbuiltin(value) and not value.__module__:
        return module_of(value.__self__)
    return str(getattr(value, "__module__", None) or type(value).__module__)


@functools.cache
def installation() -> str:
    """A digest of the library's source, and of the versions that its numbers depend on."""
    return digest(_SOURCE, sys.version_info[:3], list(map(importlib.metadata.version, _NUMERICAL)))
