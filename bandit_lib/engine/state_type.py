"""Teaches numba the attributes and methods of a state."""

import functools
import inspect
from typing import Any

import joblib
import numpy as np
from numba import extending, njit, types
from numba.core import cgutils, ir
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.np.arrayobj import populate_array

# Inlining is left to LLVM: numba's own inline="always" can silently drop writes to arrays.
JIT_OPTIONS = {"forceinline": True, "error_model": "numpy"}

Fields = tuple[tuple[str, Any], ...]


class StateType(types.Type):
    """In compiled code a state is a struct: for each field, its address and its shape."""

    def __init__(self, cls: type, fields: Fields, version: Any = None) -> None:
        self.cls, self.fields, self.version = cls, dict(fields), version
        super().__init__(f"{cls.__module__}.{cls.__qualname__}")

    @property
    def built_in(self) -> bool:
        """Whether all its code is the library's. A user's checks its indices and stays off disk."""
        return self.version is None

    @property
    def key(self) -> tuple:
        return self.cls, tuple(self.fields.items()), self.version

    @property
    def mangling_args(self) -> tuple:
        return self.name, tuple(self.fields.values())

    def members(self) -> list[tuple[str, Any]]:
        return [
            (name, kind if isinstance(kind, StateType) else _address_type(kind))
            for name, kind in self.fields.items()
        ]


def state_type(cls: type, fields: Fields) -> StateType:
    nested = [kind for _, kind in fields if isinstance(kind, StateType)]
    if cls.__module__.startswith("bandit_lib.") and all(kind.built_in for kind in nested):
        return StateType(cls, fields)
    methods = [pair for pair in inspect.getmembers(cls, inspect.isfunction) if pair[0][:2] != "__"]
    # By their code, not their identity: a cluster's worker gets new copies with every batch.
    version = [(f.__code__, joblib.hash(f.__defaults__), _outside_values(f)) for _, f in methods]
    return StateType(cls, fields, tuple(version))


def _outside_values(method: Any) -> tuple:
    """Numba freezes the globals that a method reads, so a change in one must make a new type."""
    names = _names(method.__code__)
    values = [cell.cell_contents for cell in method.__closure__ or ()]
    values += [method.__globals__[name] for name in names if name in method.__globals__]
    for module in list(filter(inspect.ismodule, values)):
        values += [vars(module)[name] for name in names if name in vars(module)]
    constant = int | float | tuple | np.generic | np.ndarray
    return tuple(
        joblib.hash(value) if isinstance(value, constant) else id(value) for value in values
    )


def _names(code: Any) -> list[str]:
    inner = filter(inspect.iscode, code.co_consts)
    return [*code.co_names, *(name for child in inner for name in _names(child))]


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
        return _method(state, name) if inspect.isfunction(getattr(state.cls, name, None)) else None


@functools.cache
def _method(state: StateType, name: str) -> Any:
    """The type of `state.name`: the Python method, compiled for this state's fields."""
    options = {"boundscheck": not state.built_in, "no_cpython_wrapper": True} | JIT_OPTIONS
    dispatcher = njit(getattr(state.cls, name), no_cfunc_wrapper=True, **options)
    function = types.Dispatcher(dispatcher)

    class Call(AbstractTemplate):
        key = (state, name)
        compiled = dispatcher  # The type holds only a weak reference.

        def generic(self, args: tuple, kws: dict) -> Any:
            signature = function.get_call_type(self.context, (state, *args), kws)
            _refuse_truncation(dispatcher.overloads[signature.args].type_annotation)
            return signature.as_method()

    @extending.lower_builtin(Call.key, state, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_function(function, signature)(builder, args)

    return types.BoundFunction(Call, state)


def _refuse_truncation(typed: Any) -> None:
    """Numba would silently cut a float that is assigned to a field that began as an int."""
    for statement, signature in typed.calltypes.items():
        if isinstance(statement, ir.SetAttr) and isinstance(signature.args[0], StateType):
            held, given = signature.args[1], types.unliteral(typed.typemap[statement.value.name])
            if not isinstance(held, StateType | types.Array) and not np.can_cast(
                str(given), str(held), "same_kind"
            ):
                raise TypingError(f"self.{statement.attr} starts as {held}, so cannot hold {given}")


def _locate(context: Any, builder: Any, state: StateType, struct: Any, name: str) -> tuple:
    """A pointer to a field's numbers, and their shape."""
    kind = state.fields[name]
    member = builder.extract_value(struct, list(state.fields).index(name))
    address, *shape = cgutils.unpack_tuple(builder, member)
    element = context.get_data_type(getattr(kind, "dtype", kind))
    return builder.inttoptr(address, element.as_pointer()), shape


@extending.lower_getattr_generic(StateType)
def _read(context: Any, builder: Any, state: StateType, struct: Any, name: str) -> Any:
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
    (state, given), (struct, value) = signature.args, args
    kind = state.fields[name]
    if isinstance(kind, StateType):
        raise TypingError(f"self.{name} cannot be replaced: change its attributes instead")
    pointer, shape = _locate(context, builder, state, struct, name)
    if shape:
        # `self.x += y` ends by assigning the array to itself. Any other array has no home.
        data = context.make_array(given)(context, builder, value).data
        with builder.if_then(builder.icmp_unsigned("!=", data, pointer), likely=False):
            message = f"a compiled policy cannot replace an array: write self.{name}[:] = ..."
            context.call_conv.return_user_exc(builder, ValueError, (message,))
    else:
        context.pack_value(builder, kind, value, pointer)
