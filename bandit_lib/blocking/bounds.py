"""The linear program that no player can beat."""

import contextlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bandit_lib import checks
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
    order = np.lexsort([*checked(problem).means.T, problem.delays])
    mu, f, d = problem.means[order], problem.frequencies, problem.delays[order]
    # A pair that earns nothing is held at 0, or the solver might block an arm for it.
    z = cp.Variable(mu.shape, bounds=[np.zeros(mu.shape), (mu > 0).astype(float)])
    # The solver's tolerances are absolute, so the unit of money must not reach it.
    earnings = cp.sum(cp.multiply(in_units_of(mu, mu.max() or 1), z), axis=1)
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
    d = int(checked(problem).delays.max())
    return d / (2 * d - 1)


def in_units_of(
    amounts: Floats, money: float, sizes: Floats | None = None, digits: int = 12
) -> Floats:
    """Rounded, so that a tie in one currency is a tie in all.

    An amount gets four more digits for each factor of 10⁴ by which its size is under `money`.
    The size is the amount itself, or that of the numbers from which it was worked out.
    """
    shares = (amounts if sizes is None else sizes) / money
    finer = 1e4 ** np.floor(-np.log10(np.clip(shares, 1e-280, 1)) / 4)
    return np.round(amounts / money * finer, digits) / finer


def net_rewards(means: Floats, prices: Floats) -> Floats:
    """[arm, context]: the mean less the price, with rounding error kept from breaking a tie."""
    money, sizes = means.max() or 1, np.maximum(means, prices[:, None])
    return in_units_of(means - prices[:, None], money, sizes, digits=10) * money


def unit_of_money(problem: "Problem") -> float:
    """The largest reward, unless it is so rare that it dwarfs what a play usually earns."""
    rates = problem.means * np.minimum(problem.frequencies, 1 / problem.delays[:, None])
    usual = rates.max() / min(1, np.sum(1 / problem.delays))
    return float(min(problem.means.max(), 1e4 * usual) or 1)


def checked(problem: "Problem") -> "Problem":
    from bandit_lib.blocking.problem import Problem

    return checks.instance("problem", problem, Problem, "blocking.Problem")
