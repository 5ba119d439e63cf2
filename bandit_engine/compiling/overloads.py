"""Small functions that have a form of their own in compiled code."""

import numpy as np
from llvmlite import ir
from numba import extending, types

INLINE = {"strict": False, "jit_options": {"forceinline": True}}


def plain_copy(array: np.ndarray) -> np.ndarray:
    """A copy of an array that will be overwritten, for plain Python, which might keep it.

    Compiled code can keep no array, so there this copies nothing.
    """
    return array.copy()


def larger(top: float, score: float) -> float:
    """`max`. In a loop it compiles to vector instructions, and then a NaN may or may not win."""
    return score if score > top else top


@extending.intrinsic
def _larger(_: object, top: types.Type, score: types.Type) -> tuple:
    def call(_: object, builder: ir.IRBuilder, signature: object, given: list) -> ir.Value:
        kind = ir.FunctionType(given[0].type, [x.type for x in given])
        maximum = builder.module.declare_intrinsic("llvm.maxnum", [given[0].type], kind)
        return builder.call(maximum, given, fastmath=["nnan", "nsz"])

    return types.float64(types.float64, types.float64), call


extending.overload(larger, **INLINE)(lambda a, b: lambda a, b: _larger(a, b))
extending.overload(plain_copy, **INLINE)(lambda array: lambda array: array)
vars(larger)["overloaded"] = vars(plain_copy)["overloaded"] = True
