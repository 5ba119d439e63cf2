"""Built on numba's private API: the type of states, and the compiler's passes."""

import functools
import itertools
import operator
from types import FunctionType
from typing import Any

import llvmlite.ir
import numpy as np
from numba import extending, types
from numba.core import compiler, compiler_machinery, errors, ir, ir_utils, typed_passes
from numba.core.caching import NullCache
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.np.arrayobj import populate_array

from bandit_engine.compiling import advice
from bandit_engine.compiling.dependencies import is_library
from bandit_engine.compiling.guards import GUARDS

#: By a state's version and a member's name: the member's kind, and its compiled function.
CODE: dict[str, dict[str, tuple[type, Any]]] = {}
WORD = llvmlite.ir.IntType(64)


class StateType(types.Type):
    """In compiled code a state points to a row of its fields' addresses and shapes."""

    def __init__(self, name: str, fields: dict[str, Any], version: str) -> None:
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
    def __init__(self, manager: Any, state: StateType) -> None:
        super().__init__(manager, state, WORD.as_pointer())

    def from_argument(self, builder: Any, pointer: Any) -> Any:
        # No write can change the row, so LLVM may read each address once, before any loop.
        pointer.attributes.add("noalias")
        pointer.attributes.align = 8
        pointer.attributes.dereferenceable = 8 * self.fe_type.words
        return pointer


@extending.unbox(StateType)
def _unbox(state: StateType, address: Any, c: Any) -> Any:
    row = c.builder.inttoptr(c.unbox(types.int64, address).value, WORD.as_pointer())
    return extending.NativeValue(row)


@extending.infer_getattr
class _Attributes(AttributeTemplate):
    key = StateType

    def generic_resolve(self, state: StateType, name: str) -> Any:
        if name in state.fields:
            return state.fields[name]
        kind, function = CODE[state.version].get(name, (None, None))
        if kind is property:
            return types.Dispatcher(function).get_call_type(self.context, (state,), {}).return_type
        if kind is staticmethod:
            return self.context.resolve_value_type(function) if callable(function) else None
        return _method(state, name) if kind is FunctionType else None


@functools.cache
def _method(state: StateType, name: str) -> Any:
    """The type of `state.name`: the Python method, compiled for this state's fields."""
    function = types.Dispatcher(CODE[state.version][name][1])

    class Call(AbstractTemplate):
        key = (state, name)

        def generic(self, args: tuple, kws: dict) -> Any:
            return function.get_call_type(self.context, (state, *args), kws).as_method()

    @extending.lower_builtin(Call.key, state, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_function(function, signature)(builder, args)

    return types.BoundFunction(Call, state)


def _locate(context: Any, builder: Any, state: StateType, row: Any, name: str) -> tuple:
    """A pointer to a field's numbers, and their shape."""
    kind = state.fields[name]
    address, *shape = (
        builder.load(builder.gep(row, [WORD(state.places[name] + i)], inbounds=True))
        for i in range(1 + getattr(kind, "ndim", 0))
    )
    element = context.get_data_type(getattr(kind, "dtype", kind))
    return builder.inttoptr(address, element.as_pointer()), shape


@extending.lower_getattr_generic(StateType)
def _read(context: Any, builder: Any, state: StateType, row: Any, name: str) -> Any:
    if name not in state.fields:
        sort, function = CODE[state.version][name]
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
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    """An array can only be assigned to itself, which `_check_assignment` sees to."""
    state, (row, value) = signature.args[0], args
    pointer, shape = _locate(context, builder, state, row, name)
    if not shape:
        context.pack_value(builder, state.fields[name], value, pointer)


def _pipelines(state: Any, after_typing: type) -> list[Any]:
    passes = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
    passes.add_pass_after(after_typing, typed_passes.NopythonTypeInference)
    passes.add_pass_after(_Squares, after_typing)
    passes.finalize()
    return [passes]


_register = compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)


class _Pass(compiler_machinery.FunctionPass):
    def __init__(self) -> None:  # Numba's is abstract.
        super().__init__()


@_register
class _Squares(_Pass):
    """Numba gets a float's `x ** 2` from a loop, which keeps any loop around it from vectors."""

    _name = "bandit_lib_squares"

    def run_pass(self, state: Any) -> bool:
        for power, signature in list(state.calltypes.items()):
            if getattr(power, "op", None) != "binop" or power.fn is not operator.pow:
                continue
            is_square = getattr(state.typemap[power.rhs.name], "literal_value", None) == 2
            if is_square and signature.args[0] == state.typemap[power.lhs.name] == types.float64:
                power.fn, power.rhs, power.static_rhs = operator.mul, power.lhs, ir.UNDEFINED
                del state.calltypes[power]
                state.calltypes[power] = types.float64(types.float64, types.float64)
        return True


class TrustingCompiler(compiler.CompilerBase):
    """For the library's own code, in which only a written number can be a negative index.

    Numba tests the sign of every other, which doubles the cost of a read and hinders vectors.
    """

    def define_pipelines(self) -> list[Any]:
        return _pipelines(self.state, _Unsigned)


@_register
class _Unsigned(_Pass):
    _name = "bandit_lib_unsigned"

    def run_pass(self, state: Any) -> bool:
        for access, signature in list(state.calltypes.items()):
            if isinstance(access, ir.SetItem) or getattr(access, "op", None) == "getitem":
                array, _, *value = signature.args
                made = ir_utils.guard(ir_utils.get_definition, state.func_ir, access.index)
                parts = made.items if getattr(made, "op", None) == "build_tuple" else [access.index]
                kinds = [state.typemap[part.name] for part in parts]
                if isinstance(array, types.Array) and all(map(_counts_from_the_start, kinds)):
                    index = types.UniTuple(types.uintp, len(kinds)) if kinds[1:] else types.uintp
                    del state.calltypes[access]
                    state.calltypes[access] = signature.replace(args=(array, index, *value))
        return True


def _counts_from_the_start(kind: Any) -> bool:
    return isinstance(kind, types.Integer) and getattr(kind, "literal_value", 0) >= 0


class Compiler(compiler.CompilerBase):
    """Numba's compiler, with the checks below, and errors that point at the reader's line."""

    def define_pipelines(self) -> list[Any]:
        return _pipelines(self.state, _Checks)

    def compile_extra(self, function: Any) -> Any:
        try:
            return super().compile_extra(function)
        except Exception as error:  # Numba's failures come in many classes.
            passing = isinstance(error, errors.ForceLiteralArg | advice.Replaced)
            if passing or is_library(function) or advice.is_explained(error):
                raise
            raise errors.TypingError(advice.explain(error, function)) from None


@_register
class _Checks(_Pass):
    _name = "bandit_lib_checks"

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            statements, block.body = block.body, []
            for statement in statements:
                if isinstance(statement, ir.SetAttr):
                    _check_assignment(state, statement)
                if isinstance(statement, ir.Assign) and not is_library(state.func_id.func):
                    block.body += _guard(state, statement.value, block.scope)
                block.body.append(statement)
        return True


def _check_assignment(state: Any, statement: Any) -> None:
    name, place = statement.attr, (statement.loc.filename, statement.loc.line)
    held = getattr(state.typemap[statement.target.name], "fields", {}).get(name)
    given = types.unliteral(state.typemap[statement.value.name])
    if held is None and isinstance(state.typemap[statement.target.name], StateType):
        reason, rewrite = f"self.{name} cannot be set.", "Assign to the attribute behind it."
        raise errors.TypingError(advice.note(reason, place, rewrite))
    if isinstance(held, types.Array):
        # `self.x += y` ends by assigning the array to itself. Any other array has no home.
        made = ir_utils.guard(ir_utils.get_definition, state.func_ir, statement.value)
        if getattr(made, "op", None) == "inplace_binop":
            changed = ir_utils.guard(ir_utils.get_definition, state.func_ir, made.lhs)
            if getattr(changed, "op", None) == "getattr" and changed.attr == name:
                return
        rewrite = f"To fill it with new values, write self.{name}[:] = ..."
        raise advice.Replaced(advice.note("An array cannot be replaced.", place, rewrite))
    if isinstance(held, types.Number | types.Boolean):
        if not np.can_cast(str(given), str(held), "same_kind"):
            reason = f"self.{name} starts as {held}, so cannot hold {given}."
            zero = "0.0" if isinstance(given, types.Float) else "0"
            rewrite = f"In start, give it that type, as in self.{name} = {zero}"
            raise errors.TypingError(advice.note(reason, place, rewrite))
    elif held is not None:
        reason, rewrite = f"self.{name} cannot be replaced.", "Change its attributes instead."
        raise errors.TypingError(advice.note(reason, place, rewrite))


def _guard(state: Any, expression: Any, scope: Any) -> list[Any]:
    """Statements that call the expression's guard, if it has one."""
    match getattr(expression, "op", None):
        case "binop":
            operation, arguments = expression.fn, [expression.lhs, expression.rhs]
        case "inplace_binop":
            operation, arguments = expression.immutable_fn, [expression.lhs, expression.rhs]
        case "getattr" if expression.attr == "flat":
            place = expression.loc.filename, expression.loc.line
            reason = "Numba does not check the indices of .flat."
            raise errors.TypingError(advice.note(reason, place, "Write .ravel() in its place."))
        case "call":
            operation = getattr(state.typemap[expression.func.name], "typing_key", None)
            arguments = expression.args
        case _:
            return []
    domain, guard = GUARDS.get(operation, ((), None))
    kinds = tuple(types.unliteral(state.typemap[argument.name]) for argument in arguments)
    if not (guard and len(kinds) == guard.__code__.co_argcount and set(kinds) <= set(domain)):
        return []
    function, result = (scope.redefine("$guard", expression.loc) for _ in range(2))
    call = ir.Expr.call(function, arguments, (), expression.loc)
    state.typemap[function.name], state.typemap[result.name] = types.Dispatcher(guard), types.none
    state.calltypes[call] = types.Dispatcher(guard).get_call_type(state.typingctx, kinds, {})
    return [
        ir.Assign(ir.Global("guard", guard, expression.loc), function, expression.loc),
        ir.Assign(call, result, expression.loc),
    ]


def recompile(dispatcher: Any, function: FunctionType) -> None:
    """Make a dispatcher run `function` from now on, with bounds checks and no disk cache."""
    dispatcher._compiler.py_func, dispatcher._cache = function, NullCache()
    dispatcher.targetoptions["boundscheck"] = True
    dispatcher.recompile()
