"""The versions of the software that can change what a chapter shows."""

import functools
import importlib.metadata
import platform

NUMERICAL = (
    *("numpy", "scipy", "numba", "llvmlite", "cvxpy"),
    *("highspy", "quantecon", "networkx", "pandas"),
)
DRAWING = ("matplotlib", "kiwisolver", "fonttools", "pillow", "pypdf")


@functools.cache
def versions() -> dict[str, str]:
    packages = {name: importlib.metadata.version(name) for name in (*NUMERICAL, *DRAWING)}
    return {"Python": platform.python_version()} | packages
