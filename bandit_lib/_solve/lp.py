"""Solves the linear programs that the book writes in cvxpy, and checks every solution."""

import contextlib
import itertools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bandit_engine import Bools, Floats

if TYPE_CHECKING:
    from cvxpy import Constraint, Maximize, Minimize
    from scipy.sparse import csc_array

#: A solution may miss each constraint, and the dual's value, by this share of their own size.
ACCURACY = 1e-9
OPTIONS = {
    "output_flag": False,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "ipm_iteration_limit": 300,
}
#: Keeps the solver from dropping small entries, and from changing the units that it is given.
AS_GIVEN = {"small_matrix_value": 1e-12, "presolve": "off", "simplex_scale_strategy": 0}
#: With many contexts the simplex method takes quadratic time, so an interior point goes first.
MANY_ROWS = 1_500


@dataclass(frozen=True, eq=False)
class Plan:
    """A solution of a model's LP."""

    #: Reward per round.
    value: float
    #: The share of all rounds in which each arm is played: [arm] in a combinatorial problem,
    #: [arm, context] in a blocking one, and [arm, wait − 1] in a recharging one.
    shares: Floats


class MatrixLP(NamedTuple):
    """Minimise costs · x, with matrix @ x ≤ limits (= where `equal`) and lower ≤ x ≤ upper."""

    costs: Floats
    matrix: "csc_array"
    limits: Floats
    equal: Bools
    lower: Floats
    upper: Floats


def solve(
    objective: "Maximize | Minimize",
    constraints: "list[Constraint]",
    most: Floats | float = np.inf,
    vertex: bool = True,
) -> float:
    """Solve a cvxpy program in which nothing can be negative.

    The solver's tolerances are absolute, so it can overlook a rare context that pays a fortune.
    If its answer fails the check, it tries again in units that make everything about 1.

    :param most: a cap on the variable at an optimum, for a program whose constraints set none.
    :param vertex: False if any optimum will do. That is far quicker if a variable is in many rows.
    """
    import cvxpy as cp
    from scipy.sparse import vstack

    problem = cp.Problem(objective, constraints)
    data, chain, inverse = problem.get_problem_data(cp.SCIPY)
    blocks = [(data[rows], data[limits]) for rows, limits in ("Ab", "Gh") if data[rows] is not None]
    limits, infinite = np.concatenate([b for _, b in blocks]), np.full(data["c"].size, np.inf)
    program = MatrixLP(
        data["c"],
        vstack([rows for rows, _ in blocks], "csc") if len(blocks) > 1 else blocks[0][0].tocsc(),
        limits,
        np.arange(limits.size) < data["dims"].zero,
        -infinite if data.get("lower_bounds") is None else data["lower_bounds"],
        infinite if data.get("upper_bounds") is None else data["upper_bounds"],
    )
    x, y = _checked_solution(program, _caps(program, most), vertex)
    duals = {"eqlin": {"marginals": y[program.equal]}, "ineqlin": {"marginals": y[~program.equal]}}
    problem.unpack_results({"status": 0, "x": x, "fun": data["c"] @ x, **duals}, chain, inverse)
    return float(problem.value)


def in_units_of(
    amounts: Floats, money: float, sizes: Floats | None = None, digits: int = 12
) -> Floats:
    """`amounts / money`, rounded to `digits` places, so that a tie in one currency is one in all.

    Small amounts are not rounded away: each factor of 10⁴ under `money` adds four places.
    For an amount that is a difference, `sizes` gives the size of its terms, to use instead.
    """
    shares = (amounts if sizes is None else sizes) / money
    finer = 1e4 ** np.floor(-np.log10(np.clip(shares, 1e-280, 1)) / 4)
    return np.round(amounts / money * finer, digits) / finer


def _caps(program: MatrixLP, most: Floats | float) -> Floats:
    """The most that each variable can be, by any one constraint."""
    entries, caps = program.matrix.tocoo(), np.minimum(program.upper, most)
    up, down = entries.data > 0, entries.data < 0
    for _ in range(2):  # One variable's cap can set another's.
        given = entries.data[down] * caps[entries.col[down]]
        slack = program.limits - np.bincount(entries.row[down], given, program.limits.size)
        np.minimum.at(caps, entries.col[up], slack[entries.row[up]] / entries.data[up])
    return caps


def _checked_solution(program: MatrixLP, caps: Floats, vertex: bool) -> tuple[Floats, Floats]:
    """x and the duals y, which between them prove that x is feasible and optimal."""
    costs, matrix, limits, equal, _, upper = program
    sizes = np.maximum(abs(limits), abs(matrix) @ caps * (limits <= 0))
    rows, money = np.where(sizes > 0, sizes, 1), np.max(abs(costs) * caps) or 1
    # A bound that cannot be reached would be huge in the new units, and upset the solver.
    bounded = upper <= caps
    lean = program._replace(upper=np.where(bounded, upper, np.inf))

    def attempts() -> Iterator[tuple[Floats, Floats]]:
        as_it_is = program, np.ones(caps.size), np.ones(rows.size), 1
        if not vertex:
            yield _interior(lean, caps, rows)
        elif rows.size > MANY_ROWS and np.bincount(matrix.indices).max() > MANY_ROWS / 2:
            yield _highs(*as_it_is, solver="ipm")
        yield _highs(*as_it_is)
        # Large costs keep small errors from adding up, but can make the solver give up.
        for unit, method in itertools.product([money / 1e3, money], ["simplex", "ipm"]):
            yield _highs(lean, caps, rows, unit, solver=method, **AS_GIVEN)

    for x, y in attempts():
        inside, y = np.clip(x, 0, caps), np.where(equal, y, np.minimum(y, 0))
        x = np.where(abs(x - inside) > 1e-12 * caps, inside, x)
        excess, gains = matrix @ x - limits, y @ matrix - costs
        # The duality gap, as terms that cannot cancel. Only a stated bound excuses a gain.
        forgone = np.where(gains > 0, caps - x * bounded, x)
        gap = abs(gains) @ abs(forgone) + abs(y) @ abs(excess)
        feasible = np.all(np.where(equal, abs(excess), excess) <= ACCURACY * sizes)
        if feasible and gap <= ACCURACY * abs(costs @ x):
            return x, y
    raise ArithmeticError(
        "problem is too badly scaled: no solution passed the check against the dual"
    )


def _interior(program: MatrixLP, columns: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """x and y from Clarabel, which works in the given units."""
    import cvxpy as cp
    from scipy.sparse import diags_array

    matrix = (diags_array(1 / rows) @ program.matrix @ diags_array(columns)).tocsr()
    costs, limits, equal = program.costs * columns, program.limits / rows, program.equal
    money = np.mean(abs(costs)) or 1
    x, y = cp.Variable(columns.size, nonneg=True), np.zeros(rows.size)
    held = [matrix[equal] @ x == limits[equal], matrix[~equal] @ x <= limits[~equal]]
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(cp.SolverError):
        tolerances = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-13)
        cp.Problem(cp.Minimize(costs / money @ x), held).solve(cp.CLARABEL, **tolerances)
    if x.value is None:
        return columns * np.nan, rows * np.nan
    y[equal], y[~equal] = (constraint.dual_value for constraint in held)
    return columns * x.value, -money / rows * y


def _highs(
    program: MatrixLP, columns: Floats, rows: Floats, money: float, **options: Any
) -> tuple[Floats, Floats]:
    """x and y from HiGHS, or NaN. It works in the given units."""
    import highspy

    matrix, lp, solver = program.matrix, highspy.HighsLp(), highspy.Highs()
    lp.num_row_, lp.num_col_ = matrix.shape
    lp.col_cost_, lp.row_upper_ = program.costs * columns / money, program.limits / rows
    lp.row_lower_ = np.where(program.equal, program.limits / rows, -np.inf)
    lp.col_lower_ = program.lower
    lp.col_upper_ = program.upper / np.where(columns > 0, columns, 1)
    lp.a_matrix_.start_, lp.a_matrix_.index_ = matrix.indptr, matrix.indices
    lp.a_matrix_.value_ = (
        matrix.data * columns.repeat(np.diff(matrix.indptr)) / rows[matrix.indices]
    )
    for name, value in (OPTIONS | options).items():
        solver.setOptionValue(name, value)
    solver.passModel(lp)
    solver.run()
    solution = solver.getSolution()
    if not (solution.value_valid and solution.dual_valid):
        return columns * np.nan, rows * np.nan
    return columns * solution.col_value, money / rows * solution.row_dual
