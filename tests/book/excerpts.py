"""The part of a chapter that some of its claims rest on. Most claims need little of the rest."""

import ast
import dis
from types import CodeType


def excerpt(source, ids):
    """The code that makes these claims, less the rivals that it would run beside them.

    It keeps every statement that sets or changes a name which a kept statement reads. A generator
    that the chapter shares is then drawn from less often, so the numbers are as for another seed.
    """
    statements = ast.parse(source).body
    kept = [statement for statement in statements if _claim_id(statement) in ids]
    for claim in kept:
        claim.value.keywords = [word for word in claim.value.keywords if word.arg != "rival"]
    changes = {statement: _changed(statement) for statement in statements}
    needed = set()
    while more := set().union(*map(_read, kept)) - needed:
        needed |= more
        kept += [each for each in statements if each not in kept and changes[each] & more]
    return _compiled(*(each for each in statements if each in kept))


def _claim_id(statement):
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("claims")), [ast.Constant(id), *_])):
            return id


def _read(statement):
    names = _globals_loaded(_compiled(statement))
    # Loops reuse names such as `result`, which would tie each of them to all the others.
    return names - _assigned(statement) if isinstance(statement, ast.For) else names


def _changed(statement):
    """The names that it assigns, or alters as in `x[i] = y` and `x.append(y)`."""
    altered = set()
    if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
        for node in ast.walk(statement):
            match node:
                case (
                    ast.Subscript(target, ctx=ast.Store())
                    | ast.Attribute(target, ctx=ast.Store())
                    | ast.Expr(ast.Call(ast.Attribute(target)))
                ):
                    while isinstance(target, ast.Subscript | ast.Attribute):
                        target = target.value
                    altered.add(getattr(target, "id", None))
    return _assigned(statement) | (altered - {"claims", "report"})


def _assigned(statement):
    steps = dis.get_instructions(_compiled(statement))
    return {step.argval for step in steps if step.opname in ("STORE_NAME", "STORE_GLOBAL")}


def _globals_loaded(code):
    steps = dis.get_instructions(code)
    names = {step.argval for step in steps if step.opname in ("LOAD_NAME", "LOAD_GLOBAL")}
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return names.union(*map(_globals_loaded, inner))


def _compiled(*statements):
    return compile(ast.Module(list(statements), type_ignores=[]), "<string>", "exec")
