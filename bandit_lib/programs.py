"""Solvers for the linear programs. Each loads its library on first use, which takes a second."""

import functools
import getpass
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit
from numba.extending import overload

from bandit_lib.checks import Floats


def solve(objective: Any, constraints: list[Any]) -> float:
    """Solve a cvxpy program with HiGHS, and return its value. A linear one ends at a vertex."""
    import cvxpy as cp

    program = cp.Problem(objective, constraints)
    program.solve(cp.HIGHS, primal_feasibility_tolerance=1e-10, dual_feasibility_tolerance=1e-10)
    if program.status != cp.OPTIMAL:
        raise ArithmeticError(f"the solver found no optimum: the program is {program.status}")
    return float(program.value)


def simplex(gains: Floats, matrix: Floats, limits: Floats) -> tuple[Floats, Floats]:
    """Maximise gains·x over x ≥ 0 with matrix·x ≤ limits. Return a vertex and the duals.

    For small programs inside the loop, where cvxpy would be hundreds of times slower.
    """
    return _compiled_simplex()(gains, matrix, limits)


@overload(simplex, strict=False)
def _simplex_in_the_loop(gains: Any, matrix: Any, limits: Any) -> Any:
    return _compiled_simplex().py_func


@functools.cache
def _compiled_simplex() -> Any:
    from filelock import FileLock

    # Two processes that first load quantecon together corrupt its disk cache for good.
    with FileLock(Path(tempfile.gettempdir(), f"bandit-lib-{getpass.getuser()}.lock")):
        from quantecon.optimize import PivOptions, linprog_simplex

        tolerances = PivOptions()

        @njit("(float64[::1], float64[:, ::1], float64[::1])")
        def run(gains: Floats, matrix: Floats, limits: Floats) -> tuple[Floats, Floats]:
            # With its array arguments left at their defaults, it would miss that cache.
            no_rows, no_limits = np.empty((0, gains.size)), np.empty(0)
            solution = linprog_simplex(gains, matrix, limits, no_rows, no_limits, 10**6, tolerances)
            if not solution.success:
                raise ArithmeticError("the simplex method found no optimum")
            return solution.x, solution.lambd

    return run
