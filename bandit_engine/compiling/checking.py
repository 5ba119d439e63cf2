"""Where numba would silently depart from Python, a reader's code raises an error instead.

A compiler pass, built on numba's private API, inserts the checks.
"""

import math
import operator
from types import FunctionType

import numpy as np
from numba import njit, types
from numba.core import compiler, compiler_machinery, errors, ir, ir_utils, typed_passes
from numba.core.compiler import StateDict

from bandit_engine.compiling import advice
from bandit_engine.compiling.advice import CompileError
from bandit_engine.compiling.origins import is_library
from bandit_engine.compiling.state_type import StateType

TOO_LARGE = "compiled, a whole number cannot pass 2**63. Use a float, as in float(t) ** 4"


def _product(a: int, b: int) -> None:
    if abs(float(a) * float(b)) >= 2.0**63:
        raise CompileError(TOO_LARGE)


def _sum(a: int, b: int) -> None:
    if abs(float(a) + float(b)) >= 2.0**63:
        raise CompileError(TOO_LARGE)


def _power(a: int, b: int) -> None:
    if b < 0:
        raise CompileError("compiled, a whole number has no negative powers. Write t ** -1.0")
    if abs(float(a)) ** b >= 2.0**63:
        raise CompileError(TOO_LARGE)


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
        raise CompileError("compiled, a whole number cannot be NaN, infinite or beyond 2**63")


#: For an operation, the kind of arguments on which it is guarded, and the guard.
GUARDS = {
    operation: (kind, njit(guard, forceinline=True))
    for operations, kind, guard in [
        ((operator.add,), types.signed_domain, _sum),
        ((operator.mul,), types.signed_domain, _product),
        ((operator.pow, pow), types.signed_domain, _power),
        ((operator.mod, operator.floordiv, divmod), types.signed_domain, _quotient),
        ((math.log, math.log2, math.log10), types.number_domain, _logarithm),
        ((math.sqrt,), types.number_domain, _root),
        ((math.exp,), types.number_domain, _exponential),
        ((int, round, math.floor, math.ceil), types.real_domain, _finite),
    ]
    for operation in operations
}


class CheckingCompiler(compiler.CompilerBase):
    """Numba's compiler, with the checks, and errors that point at the reader's line."""

    def define_pipelines(self) -> list[compiler_machinery.PassManager]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_Checks, typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: FunctionType) -> compiler.CompileResult:
        try:
            return super().compile_extra(function)
        except Exception as error:  # Numba's failures come in many classes.
            passing = isinstance(error, errors.ForceLiteralArg)
            if passing or is_library(function) or advice.is_explained(error):
                raise
            raise errors.TypingError(advice.explain(error, function)) from None


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _Checks(compiler_machinery.FunctionPass):
    _name = "bandit_engine_checks"

    def __init__(self) -> None:  # Numba's is abstract.
        super().__init__()

    def run_pass(self, state: StateDict) -> bool:
        for block in state.func_ir.blocks.values():
            statements, block.body = block.body, []
            for statement in statements:
                if isinstance(statement, ir.SetAttr):
                    _check_assignment(state, statement)
                if isinstance(statement, ir.Assign) and not is_library(state.func_id.func):
                    block.body += _guard(state, statement.value, block.scope)
                block.body.append(statement)
        return True


def _check_assignment(state: StateDict, statement: ir.SetAttr) -> None:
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
        raise errors.TypingError(advice.note("An array cannot be replaced.", place, rewrite))
    if isinstance(held, types.Number | types.Boolean):
        if not np.can_cast(str(given), str(held), "same_kind"):
            reason = f"self.{name} starts as {held}, so cannot hold {given}."
            zero = "0.0" if isinstance(given, types.Float) else "0"
            rewrite = f"In start, give it that type, as in self.{name} = {zero}"
            raise errors.TypingError(advice.note(reason, place, rewrite))
    elif held is not None:
        reason, rewrite = f"self.{name} cannot be replaced.", "Change its attributes instead."
        raise errors.TypingError(advice.note(reason, place, rewrite))


def _guard(state: StateDict, expression: ir.Expr, scope: ir.Scope) -> list[ir.Assign]:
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
