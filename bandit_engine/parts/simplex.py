"""Small linear programs inside the loop, where HiGHS would be hundreds of times slower.

The pivoting is quantecon's. It is loaded on first use, which takes a second.
"""

import functools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import overload

from bandit_engine.compiling.state import State
from bandit_engine.parts.checks import Floats, Ints


class Simplex(State):
    """Maximises gains·x over x ≥ 0 with matrix·x ≤ limits, where no limit is negative.

    Each solve starts at the last vertex, so a small change in the gains costs almost nothing.

    >>> program = Simplex(np.array([[1.0, 1.0], [0.0, 1.0]]), np.array([3.0, 1.0]))
    >>> program.maximise(np.array([1.0, 2.0]))
    >>> program.vertex, [float(program.price(row)) for row in range(2)]
    (array([2., 1.]), [1.0, 1.0])
    """

    def __init__(self, matrix: Floats, limits: Floats) -> None:
        rows, columns = matrix.shape
        # The columns are x, the slacks and the limits. The last row has the reduced gains.
        self.tableau = np.zeros((rows + 1, columns + rows + 1))
        self.basis = np.zeros(rows, dtype=np.int64)
        self.vertex = np.zeros(columns)
        self.restart(matrix, limits)

    def restart(self, matrix: Floats, limits: Floats) -> None:
        """Take new constraints of the same shape."""
        rows, columns = matrix.shape
        for row in range(rows):
            for column in range(columns):
                self.tableau[row, column] = matrix[row, column]
            for slack in range(rows):
                self.tableau[row, columns + slack] = slack == row
            self.tableau[row, -1], self.basis[row] = limits[row], columns + row

    def maximise(self, gains: Floats) -> None:
        """Move `vertex` to an optimum."""
        reduced = self.tableau[-1]
        for column in range(reduced.size):
            reduced[column] = gains[column] if column < gains.size else 0.0
        for row, basic in enumerate(self.basis):
            if basic < gains.size:
                for column in range(reduced.size):
                    reduced[column] -= gains[basic] * self.tableau[row, column]
        if not _pivot(self.tableau, self.basis):
            raise ArithmeticError("the simplex method found no optimum")
        for column in range(gains.size):
            self.vertex[column] = 0.0
        for row, basic in enumerate(self.basis):
            if basic < gains.size:
                self.vertex[basic] = max(self.tableau[row, -1], 0.0)

    def price(self, row: int) -> float:
        """The dual value of a constraint, at the last optimum."""
        return -self.tableau[-1, self.vertex.size + row]


def _pivot(tableau: Floats, basis: Ints) -> bool:
    return _compiled_pivot()(tableau, basis)


vars(_pivot)["overloaded"] = True  # Compiled code gets the form below, not the one above.


@overload(_pivot, strict=False)
def _pivot_in_the_loop(tableau: types.Array, basis: types.Array) -> Callable:
    return _compiled_pivot().py_func


@functools.cache
def _compiled_pivot() -> Any:
    from filelock import FileLock

    # Two processes that first load quantecon together corrupt its disk cache for good.
    user = os.getuid() if hasattr(os, "getuid") else ""  # On Windows the folder is the user's own.
    with FileLock(Path(tempfile.gettempdir(), f"bandit-lib-{user}.lock")):
        from quantecon.optimize import PivOptions, solve_tableau

        tolerances = PivOptions(fea_tol=1e-11)

        @njit("(float64[:, ::1], int64[::1])")
        def pivot(tableau: Floats, basis: Ints) -> bool:
            return solve_tableau(tableau, basis, 10**6, False, tolerances)[0]

    return pivot
