"""The one instruction that the shared parts need, and numba lacks."""

from llvmlite import ir
from numba import extending, types

INLINE = {"strict": False, "jit_options": {"forceinline": True}}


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
vars(larger)["overloaded"] = True
