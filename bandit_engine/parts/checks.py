"""Checks on arguments. Every error opens with the name of the argument at fault."""

import datetime
import math
import numbers
import reprlib
import sys
from typing import Any, TypeGuard, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Kind = TypeVar("Kind")

# Below 2**53, so that a count of rounds is exact as a float.
LARGEST_COUNT = 10**15
# Beyond this, squares and running sums would leave the range of a float.
LARGEST_SCALE = 1e100

#: NumPy would make floats of these, by dropping a unit or an imaginary part.
NOT_PLAIN = {
    "durations: count them in rounds": (np.timedelta64, datetime.timedelta),
    "dates": (np.datetime64, datetime.date),
    "complex numbers": (np.complexfloating, complex),
}


def is_real(value: Any) -> TypeGuard[float]:
    """NumPy counts a duration as an integer, and we do not."""
    return isinstance(value, numbers.Real) and not isinstance(value, np.timedelta64)


def is_pandas(value: Any, *kinds: str) -> bool:
    """Whoever has a pandas object has imported pandas, so the library need not."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, kind) for kind in kinds))


def reals(name: str, values: Any) -> Floats:
    """A copy of `values` as floats, if that loses nothing of their meaning."""
    if type(values) is np.ndarray and values.dtype.char == "d":
        return np.array(values, dtype=float, order="C")
    fault = None
    try:
        raw = np.asarray(values)
        types = set(map(type, raw.flat)) if raw.dtype == object else {raw.dtype.type}
        for called, kinds in NOT_PLAIN.items():
            fault = called if any(issubclass(kind, kinds) for kind in types) else fault
        rows = values if raw.ndim > 1 and isinstance(values, list | tuple) else [values]
        fault = "masked entries" if any(map(np.ma.is_masked, rows)) else fault
        if not fault:
            return np.array(raw, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError):
        got = reprlib.repr(values)
        raise ValueError(f"{name} must be a rectangular array of numbers, got {got}") from None
    raise ValueError(f"{name} must be plain numbers, not {fault}")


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
    result = reals(name, values)
    fits = result.ndim == len(shape)
    for axis, wanted in enumerate(shape if fits else ()):
        fits &= type(wanted) is str or wanted == result.shape[axis]
    if not fits:
        wanted_shape, got = (", ".join(map(str, axes)) for axes in (shape, result.shape))
        raise ValueError(f"{name} must have shape [{wanted_shape}], got [{got}]")
    if result.size == 0:
        raise ValueError(f"{name} must not be empty")
    # A function may draw a problem for each run, so the usual case must be quick. NaN fails it.
    least, most = result.item(result.argmin()), result.item(result.argmax())
    if not (low <= least > -math.inf and high >= most < math.inf):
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


def slack(chances: ArrayLike) -> float:
    """How far rounding can take the sum of these probabilities from 1."""
    given = np.asarray(chances)
    if given.dtype == np.float16:
        return 2e-3
    # By their values, since float32 numbers often come in a list or a table of another type.
    given = np.minimum(given.astype(float), 1)
    return 5e-7 if np.all(given.astype(np.float32) == given) else 1e-9


def chances(
    name: str, values: ArrayLike, shape: tuple[int | str, ...], hint: str = "", whole: bool = True
) -> Floats:
    """As `array`, for rows that sum to 1 within their precision, or to at most 1 if not `whole`."""
    table = array(name, values, shape, low=0)
    sums = table.sum(axis=-1, keepdims=True)
    errors = abs(sums - 1) if whole else sums - 1
    for row in np.flatnonzero(errors > slack(values)):
        which = f"{name}[{row}]" if table.ndim > 1 else name
        total = "1" if whole else "at most 1"
        raise ValueError(f"{which} must sum to {total}, not {sums.flat[row]:.10g}. {hint}".strip())
    result = table / np.where(errors > 1e-9, sums, 1)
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
    if not (is_real(value) and above < float(value) < below):
        limits = f"above {above:g}" + (f" and below {below:g}" if below < math.inf else "")
        raise ValueError(f"{name} must be a finite number {limits}, got {value!r}")
    return float(value)


def whole(name: str, value: Any, low: int, high: float = LARGEST_COUNT) -> int:
    """`value` as an int from `low` to `high`, or an error that opens with `name`. 1e6 will do."""
    if isinstance(value, bool) or not is_real(value) or value % 1 != 0:
        raise ValueError(f"{name} must be a whole number, got {value!r}")
    count = int(value)
    if not low <= count <= high:
        limit = f"at least {low}" if count < low else f"at most {high:,}"
        raise ValueError(f"{name} must be {limit}, got {value!r}")
    return count
