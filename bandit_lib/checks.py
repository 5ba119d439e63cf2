"""Checks on arguments. Every error opens with the name of the argument at fault."""

import math
import numbers
import reprlib
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Kind = TypeVar("Kind")

# Below 2**53, so that a count of rounds is exact as a float.
LARGEST_COUNT = 10**15


def array(
    name: str,
    values: ArrayLike,
    shape: tuple[int | str, ...],
    low: float = -math.inf,
    high: float = math.inf,
    *,
    finite: bool = True,
) -> Floats:
    """A read-only copy of `values`. In `shape`, a word stands for any positive length."""
    try:
        result = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError):
        got = reprlib.repr(values)
        raise ValueError(f"{name} must be a rectangular array of numbers, got {got}") from None
    if result.ndim != len(shape) or any(
        isinstance(wanted, int) and wanted != length
        for wanted, length in zip(shape, result.shape, strict=True)
    ):
        wanted_shape, got = (", ".join(map(str, axes)) for axes in (shape, result.shape))
        raise ValueError(f"{name} must have shape [{wanted_shape}], got [{got}]")
    if result.size == 0:
        raise ValueError(f"{name} must not be empty")
    require(name, result, ~np.isnan(result), "must not be NaN")
    if finite:
        require(name, result, np.isfinite(result), "must be finite")
    require(name, result, result >= low, f"must be at least {low:g}")
    require(name, result, result <= high, f"must be at most {high:g}")
    result.flags.writeable = False
    return result


def whole_array(
    name: str, values: ArrayLike, shape: tuple[int | str, ...], low: int, high: int = LARGEST_COUNT
) -> Ints:
    """As `array`, for whole numbers."""
    checked = array(name, values, shape, low, high)
    require(name, checked, checked == np.round(checked), "must be whole numbers")
    result = checked.astype(np.int64)
    result.flags.writeable = False
    return result


def require(name: str, values: Floats, holds: Bools, rule: str) -> None:
    """Refuse `values` unless `holds` is true throughout, and point at the first offender."""
    if not holds.all():
        where = np.argwhere(~holds)[0].tolist()
        raise ValueError(f"{name} {rule}, but {name}{where} is {values[tuple(where)]:.10g}")


def instance(name: str, value: Any, kind: type[Kind], called: str) -> Kind:
    """`value`, if it is of that kind. `called` is the name by which a user knows the kind."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {called}, got {value!r:.200}")
    return value


def generator(rng: Any) -> np.random.Generator:
    return instance("rng", rng, np.random.Generator, "generator, from np.random.default_rng(seed)")


def number(name: str, value: Any, above: float, below: float = math.inf) -> float:
    """`value` as a float strictly between two limits."""
    if not (isinstance(value, numbers.Real) and above < float(value) < below):
        limits = f"above {above:g}" + (f" and below {below:g}" if below < math.inf else "")
        raise ValueError(f"{name} must be a finite number {limits}, got {value!r}")
    return float(value)


def whole(name: str, value: Any, low: int, high: float = LARGEST_COUNT) -> int:
    """`value` as an int. A whole float such as 1e6 will do."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value % 1 != 0:
        raise ValueError(f"{name} must be a whole number, got {value!r}")
    count = int(value)  # type: ignore[call-overload]
    if not low <= count <= high:
        limit = f"at least {low}" if count < low else f"at most {high:,}"
        raise ValueError(f"{name} must be {limit}, got {value!r}")
    return count
