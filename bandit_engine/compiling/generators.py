"""NumPy's SFC64 in compiled code, through numba's private API. The numbers are NumPy's own.

Numba would call NumPy for every word, and count references to the generator. Both cost more than
the step itself, so here a generator is a pointer to its words, and steps in line.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.np.random.distributions import random_beta
from numba.np.random.generator_core import next_double, next_uint32, next_uint64

from bandit_engine.compiling.overloads import INLINE

_WORDS = types.CPointer(types.uint64)


class NumbasGenerator(types.NumPyRandomGeneratorType):
    """It has numba's methods. Python passes `addresses(rng)` for it."""

    def __init__(self) -> None:
        super().__init__(type(self).__name__)
        self.name = type(self).__name__


class LoopGenerator(NumbasGenerator):
    """The loop's code gets this one. `numpy_extras` adds the draws that numba lacks."""


def addresses(rng: np.random.Generator) -> tuple[int, int]:
    """Of its words, and of what NumPy's C functions take."""
    return rng.bit_generator.ctypes.state_address, rng.bit_generator.ctypes.bit_generator.value


@extending.register_model(LoopGenerator)
@extending.register_model(NumbasGenerator)
class _GeneratorModel(extending.models.StructModel):
    def __init__(self, manager: object, kind: NumbasGenerator) -> None:
        super().__init__(manager, kind, [("words", _WORDS), ("numpys", types.intp)])


extending.make_attribute_wrapper(NumbasGenerator, "words", "bit_generator")


@extending.unbox(NumbasGenerator)
def _unbox(kind: NumbasGenerator, pair: Any, c: Any) -> Any:
    rng = c.context.make_helper(c.builder, kind)
    words, rng.numpys = (c.unbox(types.intp, c.pyapi.tuple_getitem(pair, i)).value for i in (0, 1))
    rng.words = c.builder.inttoptr(words, c.context.get_value_type(_WORDS))
    return extending.NativeValue(rng._getvalue())


@extending.intrinsic
def numbas(_: object, rng: NumbasGenerator) -> tuple:
    """The same generator, with numba's methods."""
    return NumbasGenerator()(rng), lambda context, builder, signature, arguments: arguments[0]


def _are_words(words: types.Type) -> bool:
    return getattr(words, "dtype", None) == types.uint64


@extending.overload(next_uint64, **INLINE)
def _next_uint64(words: types.Type) -> Callable | None:
    def step(words: np.ndarray) -> np.uint64:
        u, a, b, c, count = np.uint64, words[0], words[1], words[2], words[3]
        bits = a + b + count
        words[0], words[1] = b ^ (b >> u(11)), c + (c << u(3))
        words[2], words[3] = ((c << u(24)) | (c >> u(40))) + bits, count + u(1)
        return bits

    return step if _are_words(words) else None


@extending.overload(next_double, **INLINE)
def _next_double(words: types.Type) -> Callable | None:
    if _are_words(words):
        return lambda words: np.int64(next_uint64(words) >> np.uint64(11)) * 2.0**-53
    return None


@extending.overload(next_uint32, **INLINE)
def _next_uint32(words: types.Type) -> Callable | None:
    def half(words: np.ndarray) -> np.uint32:
        # The fifth word is a flag, and above it the half that is left of the last draw.
        u, spare = np.uint64, words[4]
        bits = spare >> u(32) if spare & u(1) else next_uint64(words)
        words[4] = (bits >> u(32) << u(32)) | (~spare & u(1))
        return np.uint32(bits)

    return half if _are_words(words) else None


def absent(argument: types.Type | None) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


def _call_numpy(builder: ir.IRBuilder, name: str, rng: ir.Value, *arguments: ir.Value) -> ir.Value:
    """Call one of NumPy's C functions. Both return the type of their second argument."""
    given = builder.extract_value(rng, 1), *arguments
    kind = ir.FunctionType(arguments[1].type, [x.type for x in given])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"np_{name}"), given)


@extending.intrinsic
def _numpys_binomial(_: object, rng: LoopGenerator, n: types.Type, p: types.Type) -> tuple:
    def call(_: object, builder: ir.IRBuilder, signature: object, arguments: list) -> ir.Value:
        rng, n, p = arguments
        notes = cgutils.alloca_once(builder, n.type, size=32, zfill=True)  # For NumPy's binomial_t.
        return _call_numpy(builder, "binomial", rng, p, n, notes)

    return types.int64(rng, types.int64, types.float64), call


@extending.intrinsic
def _numpys_beta(_: object, rng: LoopGenerator, a: types.Type, b: types.Type) -> tuple:
    signature = types.float64(rng, types.float64, types.float64)
    return signature, lambda _, builder, signature, given: _call_numpy(builder, "beta", *given)


def _binomial(rng: types.Type, n: types.Type, p: types.Type, size: types.Type = None) -> Callable:
    """Numba's own takes most of a second to compile."""

    def one(rng: LoopGenerator, n: int, p: float, size: None = None) -> int:
        if not (n >= 0 and 0 <= p <= 1):
            raise ValueError("rng.binomial needs n ≥ 0, and p from 0 to 1")
        return _numpys_binomial(rng, n, p)

    if absent(size) and isinstance(n, types.Integer) and isinstance(p, types.Float):
        return one
    return lambda rng, n, p, size=None: numbas(rng).binomial(n, p, size)


def _beta(rng: types.Type, a: types.Type, b: types.Type) -> Callable:
    """Numba's own tries again when a draw underflows, which for tiny a and b is for ever."""
    return lambda rng, a, b: (
        _numpys_beta(rng, a, b) if max(a, b) <= 1 else random_beta(rng.bit_generator, a, b)
    )


for _kind, _name, _draw in (LoopGenerator, "binomial", _binomial), (NumbasGenerator, "beta", _beta):
    # Numba's serves if NumPy's is hidden.
    if _exported := getattr(ctypes.CDLL(np.random._generator.__file__), f"random_{_name}", None):
        llvmlite.binding.add_symbol(f"np_{_name}", ctypes.cast(_exported, ctypes.c_void_p).value)
        extending.overload_method(_kind, _name, **INLINE)(_draw)
