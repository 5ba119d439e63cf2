"""Numbers on a command line, written as the notebooks write them."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any


def _power(base: float, exponent: float) -> float:
    math.pow(base, exponent)  # This refuses at once a result that is huge, or not real.
    return base**exponent


OPERATORS: dict[type, Callable[..., float]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: _power,
}


def evaluate(text: str) -> Any:
    """A finite number or a list of them. Anything else, such as a name, is a ValueError.

    >>> evaluate("2 * 10**5"), evaluate("[1/4, -1]")
    (200000, [0.25, -1])
    """
    try:
        return _value(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ArithmeticError, RecursionError, MemoryError) as error:
        raise ValueError(error) from None


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return [_value(item) for item in node.elts]
    return _number(node)


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            pass
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            value = OPERATORS[type(sign)](_number(operand))
        case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
            value = OPERATORS[type(sign)](_number(left), _number(right))
        case _:
            raise ValueError("not arithmetic")
    if not math.isfinite(value):
        raise ValueError("not finite")
    return value
