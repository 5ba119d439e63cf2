"""Numba's type for a `State`: how compiled code reads its fields and calls its methods.

It uses numba's private API. Numba's own structref is three to five times slower.
"""

import functools
import itertools
from collections.abc import Callable
from types import FunctionType

import llvmlite.ir
from llvmlite.ir import IRBuilder, Value
from numba import extending, types
from numba.core.base import BaseContext
from numba.core.pythonapi import _UnboxContext
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, Signature
from numba.np.arrayobj import populate_array

#: By a state's version and a member's name: the member's kind, and its compiled function.
METHODS: dict[str, dict[str, tuple[type, Callable]]] = {}
WORD = llvmlite.ir.IntType(64)


class StateType(types.Type):
    """In compiled code a state points to a row of its fields' addresses and shapes."""

    def __init__(self, name: str, fields: dict[str, types.Type], version: str) -> None:
        self.fields, self.version = fields, version
        words = [
            kind.words if isinstance(kind, StateType) else 1 + getattr(kind, "ndim", 0)
            for kind in fields.values()
        ]
        self.places = dict(zip(fields, itertools.accumulate([0, *words]), strict=False))
        self.words: int = sum(words)
        super().__init__(f"state {name}")

    @property
    def key(self) -> tuple:
        return self.name, tuple(self.fields.items()), self.version

    @property
    def mangling_args(self) -> tuple:
        return f"{self.name}{self.version}", tuple(self.fields.values())


@extending.register_model(StateType)
class _StateModel(extending.models.PrimitiveModel):
    def __init__(self, manager: object, state: StateType) -> None:
        super().__init__(manager, state, WORD.as_pointer())

    def from_argument(self, builder: IRBuilder, pointer: Value) -> Value:
        # No write can change the row, so LLVM may read each address once, before any loop.
        pointer.attributes.add("noalias")
        pointer.attributes.align = 8
        pointer.attributes.dereferenceable = 8 * self.fe_type.words
        return pointer


@extending.unbox(StateType)
def _unbox(state: StateType, address: Value, c: _UnboxContext) -> extending.NativeValue:
    row = c.builder.inttoptr(c.unbox(types.int64, address).value, WORD.as_pointer())
    return extending.NativeValue(row)


@extending.infer_getattr
class _Attributes(AttributeTemplate):
    key = StateType

    def generic_resolve(self, state: StateType, name: str) -> types.Type | None:
        if name in state.fields:
            return state.fields[name]
        kind, function = METHODS[state.version].get(name, (None, None))
        if kind is property:
            return types.Dispatcher(function).get_call_type(self.context, (state,), {}).return_type
        if kind is staticmethod:
            return self.context.resolve_value_type(function) if callable(function) else None
        return _method(state, name) if kind is FunctionType else None


@functools.cache
def _method(state: StateType, name: str) -> types.Type | None:
    """The type of `state.name`: the Python method, compiled for this state's fields."""
    function = types.Dispatcher(METHODS[state.version][name][1])

    class Call(AbstractTemplate):
        key = (state, name)

        def generic(self, args: tuple, kws: dict) -> Signature:
            return function.get_call_type(self.context, (state, *args), kws).as_method()

    @extending.lower_builtin(Call.key, state, types.VarArg(types.Any))
    def call(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value]
    ) -> Value:
        return context.get_function(function, signature)(builder, args)

    return types.BoundFunction(Call, state)


def _locate(
    context: BaseContext, builder: IRBuilder, state: StateType, row: Value, name: str
) -> tuple:
    """A pointer to a field's numbers, and their shape."""
    kind = state.fields[name]
    address, *shape = (
        builder.load(builder.gep(row, [WORD(state.places[name] + i)], inbounds=True))
        for i in range(1 + getattr(kind, "ndim", 0))
    )
    element = context.get_data_type(getattr(kind, "dtype", kind))
    return builder.inttoptr(address, element.as_pointer()), shape


@extending.lower_getattr_generic(StateType)
def _read(
    context: BaseContext, builder: IRBuilder, state: StateType, row: Value, name: str
) -> Value:
    if name not in state.fields:
        sort, function = METHODS[state.version][name]
        if sort is staticmethod:
            return context.get_dummy_value()
        getter = types.Dispatcher(function)
        signature = getter.get_call_type(context.typing_context, (state,), {})
        return context.get_function(getter, signature)(builder, [row])
    kind = state.fields[name]
    if isinstance(kind, StateType):
        return builder.gep(row, [WORD(state.places[name])], inbounds=True)
    pointer, shape = _locate(context, builder, state, row, name)
    if not shape:
        return context.unpack_value(builder, kind, pointer)
    strides = [context.get_constant(types.intp, context.get_abi_sizeof(pointer.type.pointee))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    populate_array(array, pointer, shape, strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@extending.lower_setattr_generic(StateType)
def _write(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value], name: str
) -> None:
    """An array can only be assigned to itself, which `checking.py` sees to."""
    state, (row, value) = signature.args[0], args
    pointer, shape = _locate(context, builder, state, row, name)
    if not shape:
        context.pack_value(builder, state.fields[name], value, pointer)
