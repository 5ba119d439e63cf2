"""Instructions that numba lacks. In Python they are ordinary functions."""

from typing import Any

from llvmlite import ir
from numba import extending, types

INLINE = {"strict": False, "jit_options": {"forceinline": True}}


def ones(bits: Any) -> int:
    return int(bits).bit_count()


def lowest_one(bits: Any) -> int:
    return ones((int(bits) & -int(bits)) - 1)


def larger(top: float, score: float) -> float:
    """`max`. In a loop it compiles to vector instructions, and then a NaN may or may not win."""
    return score if score > top else top


def either(condition: Any, yes: int, no: int) -> int:
    """`yes if condition else no`, without a branch that the processor could mispredict."""
    return yes if condition else no


def carry(a: Any, b: Any) -> Any:
    """The upper 64 bits of the product of two unsigned words."""
    return type(a)(int(a) * int(b) >> 64)


@extending.intrinsic
def _carry(_: Any, a: Any, b: Any) -> Any:
    def multiply(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(x, wide) for x in given))
        return builder.trunc(builder.lshr(product, wide(64)), given[0].type)

    return types.uint64(types.uint64, types.uint64), multiply


@extending.intrinsic
def _ones(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, given: builder.ctpop(given[0])


@extending.intrinsic
def _lowest_one(_: Any, bits: Any) -> Any:
    def count(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.cttz(given[0], ir.IntType(1)(0))

    return types.int64(types.uint64), count


@extending.intrinsic
def _larger(_: Any, top: Any, score: Any) -> Any:
    def call(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = ir.FunctionType(given[0].type, [x.type for x in given])
        maximum = builder.module.declare_intrinsic("llvm.maxnum", [given[0].type], kind)
        return builder.call(maximum, given, fastmath=["nnan", "nsz"])

    return types.float64(types.float64, types.float64), call


@extending.intrinsic
def _either(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    def select(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        chosen = builder.select(*given)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), select


extending.overload(ones, **INLINE)(lambda bits: lambda bits: _ones(bits))
extending.overload(lowest_one, **INLINE)(lambda bits: lambda bits: _lowest_one(bits))
extending.overload(larger, **INLINE)(lambda a, b: lambda a, b: _larger(a, b))
extending.overload(either, **INLINE)(lambda c, a, b: lambda c, a, b: _either(c, a, b))
extending.overload(carry, **INLINE)(lambda a, b: lambda a, b: _carry(a, b))
for _function in (ones, lowest_one, larger, either, carry):
    vars(_function)["overloaded"] = True
