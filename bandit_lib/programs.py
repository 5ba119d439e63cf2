"""Solves the programs that the book writes in cvxpy, which is loaded on first use."""

from typing import Any


def solve(objective: Any, constraints: list[Any]) -> float:
    """Solve a cvxpy program with HiGHS, and return its value. A linear one ends at a vertex."""
    import cvxpy as cp

    program = cp.Problem(objective, constraints)
    program.solve(cp.HIGHS, primal_feasibility_tolerance=1e-10, dual_feasibility_tolerance=1e-10)
    if program.status != cp.OPTIMAL:
        raise ArithmeticError(f"the solver found no optimum: the program is {program.status}")
    return float(program.value)
