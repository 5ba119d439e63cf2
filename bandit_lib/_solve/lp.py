"""Solves the book's linear programs with HiGHS, and checks every solution against its dual."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bandit_engine import Bools, Floats, Ints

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


class Constraints(NamedTuple):
    """Entry k adds weights[k] · x[columns[k]] to the sum rows[k]. Each sum has its limit."""

    rows: Ints
    columns: Ints
    weights: Floats
    limits: Floats


def sums(by: Any, at_most: Any, weights: Any = 1.0) -> Constraints:
    """For each g, the variables at which `by` is g have a weighted sum of `at_most[g]` at most."""
    weights = np.full(by.shape, weights, float).ravel("F")
    return Constraints(by.ravel("F"), np.arange(by.size), weights, np.array(at_most, float))


def products(matrix: Floats, at_most: Floats) -> Constraints:
    """matrix @ x ≤ at_most."""
    rows, columns = matrix.nonzero()
    return Constraints(rows, columns, matrix[rows, columns], at_most)


class MatrixLP(NamedTuple):
    """Minimise costs · x, with A x ≤ limits (= where `equal`) and 0 ≤ x ≤ upper."""

    costs: Floats
    #: The entries of A, column by column.
    rows: Ints
    columns: Ints
    weights: Floats
    limits: Floats
    equal: Bools
    upper: Floats

    def times(self, x: Floats, weights: Floats) -> Floats:
        return np.bincount(self.rows, weights * x[self.columns], self.limits.size).astype(float)


def maximise(
    gains: Floats,
    constraints: list[Constraints],
    upper: Any = np.inf,
    *,
    equalities: int = 0,
    most: Any = np.inf,
    vertex: bool = True,
) -> tuple[Floats, list[Floats]]:
    """The best x from 0 to `upper`, in the shape of `gains`, and the constraints' dual values.

    The solver's tolerances are absolute, so it can overlook a rare context that pays a fortune.
    If its answer fails the check, it tries again in units that make everything about 1.

    :param equalities: so many of the first sums must equal their limits. They define as many of
        the last variables, which the other constraints must keep from being negative.
    :param most: a cap on x at an optimum, for a program whose constraints set none.
    :param vertex: False if any optimum will do. That is far quicker if a variable is in many rows.
    """
    ends = [0, *itertools.accumulate(each.limits.size for each in constraints)]
    stacked = [(x.rows + first, *x[1:]) for x, first in zip(constraints, ends, strict=False)]
    *entries, limits = map(np.concatenate, zip(*stacked, strict=True))
    order = np.lexsort(entries[:2])
    order = order[entries[2][order] != 0]
    rows, columns, weights = (each[order] for each in entries)
    upper, equal = np.full(gains.shape, upper, float).ravel("F"), np.arange(ends[-1]) < equalities
    program = MatrixLP(-gains.ravel("F"), rows, columns, weights, limits, equal, upper)
    x, y = _checked_solution(program, _caps(program, most), vertex)
    return x.reshape(gains.shape, order="F"), [-y[a:b] for a, b in itertools.pairwise(ends)]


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


def _caps(program: MatrixLP, most: Any) -> Floats:
    """The most that each variable can be, by any one constraint."""
    _, rows, columns, weights, limits, _, upper = program
    caps, up = np.minimum(upper, most), weights > 0
    for _ in range(1 if up.all() else 2):  # One variable's cap can set another's.
        slack = limits - np.bincount(rows[~up], weights[~up] * caps[columns[~up]], limits.size)
        np.minimum.at(caps, columns[up], slack[rows[up]] / weights[up])
    return caps


def _checked_solution(program: MatrixLP, caps: Floats, vertex: bool) -> tuple[Floats, Floats]:
    """x and the duals y, which between them prove that x is feasible and optimal."""
    costs, _, columns, weights, limits, equal, upper = program
    sizes = np.maximum(abs(limits), program.times(caps, abs(weights)) * (limits <= 0))
    rows, money = np.where(sizes > 0, sizes, 1), (abs(costs) * caps).max() or 1
    # A bound that cannot be reached would be huge in the new units, and upset the solver.
    bounded = upper <= caps
    lean = program._replace(upper=np.where(bounded, upper, np.inf))

    def attempts() -> Iterator[tuple[Floats, Floats]]:
        as_it_is = program, np.ones(caps.size), np.ones(rows.size), 1
        if not vertex:
            yield _interior(lean, caps, rows)
        elif rows.size > MANY_ROWS and np.bincount(program.rows).max() > MANY_ROWS / 2:
            yield _highs(*as_it_is, solver="ipm")
        yield _highs(*as_it_is)
        # Large costs keep small errors from adding up, but can make the solver give up.
        for unit, method in itertools.product([money / 1e3, money], ["simplex", "ipm"]):
            yield _highs(lean, caps, rows, unit, solver=method, **AS_GIVEN)

    for x, y in attempts():
        inside, y = x.clip(0, caps), np.where(equal, y, np.minimum(y, 0))
        x = np.where(abs(x - inside) > 1e-12 * caps, inside, x)
        excess = program.times(x, weights) - limits
        gains = np.bincount(columns, weights * y[program.rows], costs.size) - costs
        # The duality gap, as terms that cannot cancel. Only a stated bound excuses a gain.
        forgone = np.where(gains > 0, caps - x * bounded, x)
        gap = abs(gains) @ abs(forgone) + abs(y) @ abs(excess)
        feasible = (np.where(equal, abs(excess), excess) <= ACCURACY * sizes).all()
        if feasible and gap <= ACCURACY * abs(costs @ x):
            return x, y
    raise ArithmeticError(
        "problem is too badly scaled: no solution passed the check against the dual"
    )


def _interior(program: MatrixLP, columns: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """x and y from Clarabel, which works in the given units."""
    import clarabel
    from scipy import sparse

    size, equal = columns.size, int(program.equal.sum())
    weights = program.weights * columns[program.columns] / rows[program.rows]
    matrix = sparse.csc_matrix((weights, (program.rows, program.columns)), (rows.size, size))
    matrix, limits = sparse.vstack([matrix, -sparse.eye(size)], "csc"), program.limits / rows
    cones = [clarabel.ZeroConeT(equal), clarabel.NonnegativeConeT(rows.size - equal + size)]
    costs, settings = program.costs * columns, clarabel.DefaultSettings()
    money = np.mean(abs(costs)) or 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-13
    settings.verbose, linear = False, sparse.csc_matrix((size, size))
    given = linear, costs / money, matrix, np.pad(limits, (0, size)), cones, settings
    found = clarabel.DefaultSolver(*given).solve()
    return columns * found.x, -money / rows * found.z[: rows.size]


def _highs(
    program: MatrixLP, columns: Floats, rows: Floats, money: float, **options: Any
) -> tuple[Floats, Floats]:
    """x and y from HiGHS, or NaN. It works in the given units."""
    import highspy

    lp, solver = highspy.HighsLp(), highspy.Highs()
    lp.num_row_, lp.num_col_ = rows.size, columns.size
    lp.col_cost_, lp.row_upper_ = program.costs * columns / money, program.limits / rows
    lp.row_lower_ = np.where(program.equal, program.limits / rows, -np.inf)
    lp.col_lower_ = np.where(np.arange(columns.size)[::-1] < program.equal.sum(), -np.inf, 0)
    lp.col_upper_ = program.upper / np.where(columns > 0, columns, 1)
    lp.a_matrix_.start_ = program.columns.searchsorted(np.arange(columns.size + 1)).tolist()
    lp.a_matrix_.index_ = program.rows.tolist()
    lp.a_matrix_.value_ = program.weights * columns[program.columns] / rows[program.rows]
    for name, value in (OPTIONS | options).items():
        solver.setOptionValue(name, value)
    solver.passModel(lp)
    solver.run()
    solution = solver.getSolution()
    if not (solution.value_valid and solution.dual_valid):
        return columns * np.nan, rows * np.nan
    return columns * solution.col_value, money / rows * solution.row_dual
