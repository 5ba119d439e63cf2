"""Lets a compiled function of two numbers take arrays in their place, as NumPy's functions do."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, register_jitable


def broadcasting(one: Callable[..., Any], dtype: type = np.float64) -> Callable[..., Any]:
    """For compiled code: `one(first, a, b)` over each a and b in turn, or `size` times."""

    def each(first: Any, a: Any, b: Any, size: Any) -> Any:
        raise NotImplementedError

    def shaped(first: Any, a: Any, b: Any, size: Any) -> Any:
        results: Any = np.zeros(size, dtype)
        left, right = a + results, b + results
        if left.shape != results.shape or right.shape != results.shape:
            raise ValueError("size must fit the shapes of the other arguments")
        for place in np.ndindex(results.shape):
            results[place] = one(first, left[place], right[place])
        return results

    @overload(each, strict=False)
    def choose(first: Any, a: Any, b: Any, size: Any) -> Any:
        if size != types.none:
            return shaped
        if isinstance(a, types.Array) or isinstance(b, types.Array):
            return lambda first, a, b, size: each(first, a, b, (a + b).shape)
        return lambda first, a, b, size: one(first, a, b)

    return each


def elementwise(function: Callable[[float, float], float]) -> Callable[..., Any]:
    """`function`, for numbers or arrays, compiled or not."""

    @functools.wraps(function, updated=())
    def spread(*arguments: Any, **named: Any) -> Any:
        if all(isinstance(x, float | int | np.generic) for x in (*arguments, *named.values())):
            return function(*arguments, **named)
        with np.errstate(all="ignore"):  # Its own checks speak for it.
            return np.vectorize(function, [float])(*arguments, **named)

    each = broadcasting(register_jitable(lambda _, a, b: function(a, b)))

    @overload(spread, strict=False, jit_options={"forceinline": True})
    def choose(a: Any, b: Any) -> Any:
        if isinstance(a, types.Array) or isinstance(b, types.Array):
            return lambda a, b: each(None, a, b, None)
        return lambda a, b: function(a, b)

    vars(spread)["elementwise"] = function
    return spread
