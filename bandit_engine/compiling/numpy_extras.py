"""What NumPy has and numba lacks: array forms of functions and draws, and `rng.choice`.

The draws give NumPy's own numbers.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, overload_method, register_jitable
from numba.types import Type

from bandit_engine.compiling.advice import CompileError
from bandit_engine.compiling.generators import LoopGenerator, absent, numbas

#: How far from 1 NumPy lets the sum of probabilities be.
SINGLE_SLACK, DOUBLE_SLACK = (float(np.finfo(kind).eps) ** 0.5 for kind in ("f4", "f8"))


def broadcasting(one: Callable[..., Any]) -> Callable[..., Any]:
    """For compiled code: `one(first, a, b)` over each a and b in turn, or `size` times."""
    one = register_jitable(one)

    def each(first: Any, a: Any, b: Any, size: Any) -> Any:
        raise NotImplementedError

    def shaped(first: Any, a: Any, b: Any, size: Any) -> Any:
        results: Any = np.zeros(size)
        left, right = a + results, b + results
        if left.shape != results.shape or right.shape != results.shape:
            raise ValueError("size must fit the shapes of the other arguments")
        for place in np.ndindex(results.shape):
            results[place] = one(first, left[place], right[place])
        return results

    @overload(each, strict=False)
    def choose(first: Type, a: Type, b: Type, size: Type) -> Callable:
        if size != types.none:
            return shaped
        if isinstance(a, types.Array) or isinstance(b, types.Array):
            return lambda first, a, b, size: each(first, a, b, (a + b).shape)
        return lambda first, a, b, size: one(first, a, b)

    return each


def elementwise(function: Callable[[float, float], float]) -> Callable[..., Any]:
    """`function`, for numbers or arrays, compiled or not."""

    @functools.wraps(function, updated=())
    def on_each(*arguments: Any, **named: Any) -> Any:
        if all(isinstance(x, float | int | np.generic) for x in (*arguments, *named.values())):
            return function(*arguments, **named)
        with np.errstate(all="ignore"):  # Its own checks speak for it.
            return np.vectorize(function, [float])(*arguments, **named)

    each = broadcasting(lambda _, a, b: function(a, b))

    @overload(on_each, strict=False, jit_options={"forceinline": True})
    def choose(a: Type, b: Type) -> Callable:
        if isinstance(a, types.Array) or isinstance(b, types.Array):
            return lambda a, b: each(None, a, b, None)
        return lambda a, b: function(a, b)

    vars(on_each)["elementwise"] = function
    return on_each


# Numba's draws take any parameters, and may then never end.


@broadcasting
def _betas(rng: LoopGenerator, a: float, b: float) -> float:
    if not (a > 0 and b > 0):
        raise ValueError("rng.beta needs a > 0 and b > 0")
    return numbas(rng).beta(a, b)


@broadcasting
def _gammas(rng: LoopGenerator, shape: float, scale: float) -> float:
    if not (shape >= 0 and scale >= 0):
        raise ValueError("rng.gamma needs shape ≥ 0 and scale ≥ 0")
    return numbas(rng).gamma(shape, scale)


@broadcasting
def _normals(rng: LoopGenerator, loc: float, scale: float) -> float:
    if scale < 0:
        raise ValueError("rng.normal needs scale ≥ 0")
    return numbas(rng).normal(loc, scale)


@broadcasting
def _uniforms(rng: LoopGenerator, low: float, high: float) -> float:
    if not 0 <= high - low < np.inf:
        raise ValueError("rng.uniform needs finite ends, with low ≤ high")
    return numbas(rng).uniform(low, high)


@overload_method(LoopGenerator, "beta", strict=False)
def _beta(rng: Type, a: Type, b: Type, size: Type = None) -> Callable:
    return lambda rng, a, b, size=None: _betas(rng, a, b, size)


@overload_method(LoopGenerator, "gamma", strict=False)
def _gamma(rng: Type, shape: Type, scale: Type = 1.0, size: Type = None) -> Callable:
    return lambda rng, shape, scale=1.0, size=None: _gammas(rng, shape, scale, size)


@overload_method(LoopGenerator, "normal", strict=False)
def _normal(rng: Type, loc: Type = 0.0, scale: Type = 1.0, size: Type = None) -> Callable:
    return lambda rng, loc=0.0, scale=1.0, size=None: _normals(rng, loc, scale, size)


@overload_method(LoopGenerator, "uniform", strict=False)
def _uniform(rng: Type, low: Type = 0.0, high: Type = 1.0, size: Type = None) -> Callable:
    return lambda rng, low=0.0, high=1.0, size=None: _uniforms(rng, low, high, size)


@overload_method(LoopGenerator, "integers", strict=False)
def _integers(rng, low, high=None, size=None, dtype=np.int64, endpoint=False):  # type: ignore
    def from_zero(rng, low, high=None, size=None, dtype=np.int64, endpoint=False):  # type: ignore
        return rng.integers(0, low, size, dtype, endpoint)

    def from_low(rng, low, high=None, size=None, dtype=np.int64, endpoint=False):  # type: ignore
        if low > high or (low == high and not endpoint):
            raise ValueError("rng.integers and rng.choice need something to choose from")
        return numbas(rng).integers(low, high, size, dtype, endpoint)

    return from_zero if absent(high) else from_low


@overload(np.argmax, strict=False)
def _argmax_of_a_list(a: Type) -> Callable | None:
    return (lambda a: np.argmax(np.array(a))) if isinstance(a, types.List) else None


@overload(np.clip, strict=False)
def _clip_a_number(a: Type, a_min: Type, a_max: Type) -> Callable | None:
    if all(isinstance(x, types.Number) for x in (a, a_min, a_max)):
        return lambda a, a_min, a_max: np.minimum(np.maximum(a, a_min), a_max)
    return None


@overload_method(LoopGenerator, "choice", strict=False)
def _choice(
    rng: Type, a: Type, size: Type = None, replace: Type = True, p: Type = None
) -> Callable:
    if isinstance(a, types.Integer):
        return lambda rng, a, size=None, replace=True, p=None: _places(rng, a, size, replace, p)
    if isinstance(a, types.RangeType):
        return lambda rng, a, size=None, replace=True, p=None: (
            a.start + a.step * _places(rng, len(a), size, replace, p)
        )
    return lambda rng, a, size=None, replace=True, p=None: np.asarray(a)[
        _places(rng, len(a), size, replace, p)
    ]


def _places(rng: LoopGenerator, n: int, size: Any, replace: bool, p: Any) -> Any:
    raise NotImplementedError


@overload(_places, strict=False)
def _places_by_kind(rng: Type, n: Type, size: Type, replace: Type, p: Type) -> Callable:
    def one(rng: LoopGenerator, n: int, size: None, replace: bool, p: None) -> Any:
        return rng.integers(0, n)

    def several(rng: LoopGenerator, n: int, size: int, replace: bool, p: None) -> Any:
        return rng.integers(0, n, size) if replace else _distinct(rng, n, size)

    def weighted(rng: LoopGenerator, n: int, size: Any, replace: bool, p: Any) -> Any:
        if not replace and size is not None:
            raise CompileError("compiled, rng.choice cannot take both p and replace=False")
        cumulative = _cumulative(np.asarray(p), n)
        return np.searchsorted(cumulative, numbas(rng).random(size), side="right")

    return weighted if not absent(p) else one if absent(size) else several


@register_jitable
def _cumulative(p: np.ndarray, n: int) -> np.ndarray:
    if p.size != n:
        raise ValueError("rng.choice needs a probability in p for each item")
    cumulative, total = np.zeros(n), 0.0
    for i in range(n):
        total += p[i] if p[i] >= 0 else np.nan
        cumulative[i] = total
    if not abs(total - 1) <= (SINGLE_SLACK if p.itemsize == 4 else DOUBLE_SLACK):
        raise ValueError("rng.choice needs p to be probabilities that sum to 1")
    for i in range(n):
        cumulative[i] /= total
    return cumulative


@register_jitable
def _distinct(rng: LoopGenerator, n: int, size: int) -> np.ndarray:
    """Floyd's sampling, and then a shuffle."""
    if not 0 <= size <= n <= 10_000:
        raise CompileError("compiled, rng.choice with replace=False needs size ≤ items ≤ 10,000")
    places, taken = np.zeros(size, np.int64), np.zeros(n, np.bool_)
    for i in range(size):
        last = n - size + i
        place = numbas(rng).integers(0, last + 1)
        places[i] = last if taken[place] else place
        taken[places[i]] = True
    for i in range(size - 1, 0, -1):
        j = numbas(rng).integers(0, i + 1)
        places[i], places[j] = places[j], places[i]
    return places


@overload(float, strict=False)
def _float_of_truth(x: Type) -> Callable | None:
    """As in float(rng.random() < mean)."""
    return (lambda x: 1.0 if x else 0.0) if isinstance(x, types.Boolean) else None
