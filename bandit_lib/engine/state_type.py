"""Teaches numba the attributes and methods of a state."""

import functools
from types import FunctionType
from typing import Any, Self

from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.np.arrayobj import populate_array

from bandit_lib.engine.functions import compiled
from bandit_lib.engine.reading import as_written

#: By a state's version: its compiled methods, properties and plain functions.
_CODE: dict[str, dict[str, tuple[type, Any]]] = {}


class StateType(types.Type):
    """In compiled code a state is a struct: for each field, its address and its shape."""

    def __init__(self, name: str, fields: dict[str, Any], version: str) -> None:
        self.fields, self.version = fields, version
        super().__init__(f"state {name}")

    @classmethod
    def of(
        cls, name: str, fields: dict[str, Any], version: str, used: dict[str, Any], checked: bool
    ) -> Self:
        """:param version: a digest of the members `used`, and of all that they read."""
        if version not in _CODE:
            code = {}
            for key, member in used.items():
                kind = type(member) if isinstance(member, property | staticmethod) else FunctionType
                function = getattr(member, "fget", None) or getattr(member, "__func__", member)
                if isinstance(as_written(function), FunctionType) or kind is staticmethod:
                    code[key] = kind, compiled(function, checked)
            _CODE[version] = code
        return cls(name, fields, version)

    @property
    def key(self) -> tuple:
        return self.name, tuple(self.fields.items()), self.version

    @property
    def mangling_args(self) -> tuple:
        return f"{self.name}{self.version}", tuple(self.fields.values())

    def members(self) -> list[tuple[str, Any]]:
        return [
            (name, kind if isinstance(kind, StateType) else _address_type(kind))
            for name, kind in self.fields.items()
        ]


def _address_type(kind: Any) -> Any:
    return types.UniTuple(types.intp, 1 + getattr(kind, "ndim", 0))


@extending.register_model(StateType)
class _StateModel(extending.models.StructModel):
    def __init__(self, manager: Any, state: StateType) -> None:
        super().__init__(manager, state, state.members())


@extending.unbox(StateType)
def _unbox(state: StateType, addresses: Any, c: Any) -> Any:
    struct = c.context.get_value_type(state)(None)
    for position, (_, member) in enumerate(state.members()):
        value = c.unbox(member, c.pyapi.tuple_getitem(addresses, position)).value
        struct = c.builder.insert_value(struct, value, position)
    return extending.NativeValue(struct)


@extending.infer_getattr
class _Attributes(AttributeTemplate):
    key = StateType

    def generic_resolve(self, state: StateType, name: str) -> Any:
        if name in state.fields:
            return state.fields[name]
        kind, function = _CODE[state.version].get(name, (None, None))
        if kind is property:
            return types.Dispatcher(function).get_call_type(self.context, (state,), {}).return_type
        if kind is staticmethod:
            return self.context.resolve_value_type(function) if callable(function) else None
        return kind and _method(state, name)


@functools.cache
def _method(state: StateType, name: str) -> Any:
    """The type of `state.name`: the Python method, compiled for this state's fields."""
    function = types.Dispatcher(_CODE[state.version][name][1])

    class Call(AbstractTemplate):
        key = (state, name)

        def generic(self, args: tuple, kws: dict) -> Any:
            return function.get_call_type(self.context, (state, *args), kws).as_method()

    @extending.lower_builtin(Call.key, state, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_function(function, signature)(builder, args)

    return types.BoundFunction(Call, state)


def _locate(context: Any, builder: Any, state: StateType, struct: Any, name: str) -> tuple:
    """A pointer to a field's numbers, and their shape."""
    kind = state.fields[name]
    member = builder.extract_value(struct, list(state.fields).index(name))
    address, *shape = cgutils.unpack_tuple(builder, member)
    element = context.get_data_type(getattr(kind, "dtype", kind))
    return builder.inttoptr(address, element.as_pointer()), shape


@extending.lower_getattr_generic(StateType)
def _read(context: Any, builder: Any, state: StateType, struct: Any, name: str) -> Any:
    if name not in state.fields:
        sort, function = _CODE[state.version][name]
        if sort is staticmethod:
            return context.get_dummy_value()
        getter = types.Dispatcher(function)
        signature = getter.get_call_type(context.typing_context, (state,), {})
        return context.get_function(getter, signature)(builder, [struct])
    kind = state.fields[name]
    if isinstance(kind, StateType):
        return builder.extract_value(struct, list(state.fields).index(name))
    pointer, shape = _locate(context, builder, state, struct, name)
    if not shape:
        return context.unpack_value(builder, kind, pointer)
    strides = [context.get_constant(types.intp, context.get_abi_sizeof(pointer.type.pointee))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    populate_array(array, pointer, shape, strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@extending.lower_setattr_generic(StateType)
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    """An array can only be assigned to itself, which `strict` sees to."""
    state, (struct, value) = signature.args[0], args
    pointer, shape = _locate(context, builder, state, struct, name)
    if not shape:
        context.pack_value(builder, state.fields[name], value, pointer)
