"""The linear program that no player can beat."""

import contextlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bandit_lib.checks import Floats
from bandit_lib.programs import solve

if TYPE_CHECKING:
    from bandit_lib.blocking.problem import Problem


@dataclass(frozen=True, eq=False)
class Plan:
    """A solution of the LP."""

    #: Reward per round.
    value: float
    #: [arm, context]: the share of all rounds in which that arm serves that context.
    shares: Floats


def solve_lp(problem: "Problem") -> Plan:
    """The best long-run shares z, if blocking had to be respected only on average."""
    import cvxpy as cp

    # Arms go in a standard order, so that their numbering cannot choose among tied solutions.
    order = np.lexsort([*problem.means.T, problem.delays])
    mu, f, d = problem.means[order], problem.frequencies, problem.delays[order]
    # A pair that earns nothing is held at 0, or the solver might block an arm for it.
    z = cp.Variable(mu.shape, bounds=[np.zeros(mu.shape), (mu > 0).astype(float)])
    # The solver's tolerances are absolute, so the unit of money must not reach it.
    earnings = cp.sum(cp.multiply(np.round(mu / (mu.max() or 1), 12), z), axis=1)
    limits = [cp.sum(z, axis=1) <= 1 / d, cp.sum(z, axis=0) <= f]
    best = solve(cp.Maximize(cp.sum(earnings)), limits)
    solution = z.value
    if d.min() < d.max():
        # Of tied solutions, take the one of which rounding is sure to keep the most.
        with contextlib.suppress(ArithmeticError):  # Rounding error can put `best` out of reach.
            solve(cp.Maximize(d / (2 * d - 1) @ earnings), [*limits, cp.sum(earnings) >= best])
            solution = z.value
    shares = np.clip(solution, 0, f)[np.argsort(order)]
    return Plan(float(np.sum(problem.means * shares)), shares)


def guarantee(problem: "Problem") -> float:
    """d / (2d − 1) for the longest delay d: the share of the LP that rounding always earns."""
    d = int(problem.delays.max())
    return d / (2 * d - 1)
