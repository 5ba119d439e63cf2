"""Where numba would silently depart from Python, a reader's code raises an error instead."""

import math
import operator

from numba import njit, types

TOO_LARGE = "compiled, a whole number cannot pass 2**63. Use a float, as in float(t) ** 4"


def _product(a: int, b: int) -> None:
    if abs(float(a) * float(b)) >= 2.0**63:
        raise OverflowError(TOO_LARGE)


def _sum(a: int, b: int) -> None:
    if abs(float(a) + float(b)) >= 2.0**63:
        raise OverflowError(TOO_LARGE)


def _power(a: int, b: int) -> None:
    if b < 0:
        raise ValueError("compiled, a whole number has no negative powers. Write t ** -1.0")
    if abs(float(a)) ** b >= 2.0**63:
        raise OverflowError(TOO_LARGE)


def _shift(a: int, b: int) -> None:
    if abs(a) * 2.0**b >= 2.0**63:
        raise OverflowError(TOO_LARGE)


def _quotient(a: int, b: int) -> None:
    if b == 0:
        raise ZeroDivisionError("integer division or modulo by zero")


def _logarithm(x: float) -> None:
    if x <= 0:
        raise ValueError("math domain error: a logarithm needs a positive number")


def _root(x: float) -> None:
    if x < 0:
        raise ValueError("math domain error: a square root needs a number that is not negative")


def _exponential(x: float) -> None:
    if 709.782712893384 < x < math.inf:
        raise OverflowError("math range error")


def _finite(x: float) -> None:
    if not abs(x) < 2.0**63:
        raise ValueError("compiled, a whole number cannot be NaN, infinite or beyond 2**63")


#: For an operation, the kind of arguments on which it is guarded, and the guard.
GUARDS = {
    operation: (kind, njit(guard, forceinline=True))
    for operations, kind, guard in [
        ((operator.add,), types.signed_domain, _sum),
        ((operator.mul,), types.signed_domain, _product),
        ((operator.pow, pow), types.signed_domain, _power),
        ((operator.lshift,), types.signed_domain, _shift),
        ((operator.mod, operator.floordiv, divmod), types.signed_domain, _quotient),
        ((math.log, math.log2, math.log10), types.number_domain, _logarithm),
        ((math.sqrt,), types.number_domain, _root),
        ((math.exp,), types.number_domain, _exponential),
        ((int, round, math.floor, math.ceil), types.real_domain, _finite),
    ]
    for operation in operations
}
