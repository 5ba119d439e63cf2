"""The linear program that no schedule can beat, and what interleaving keeps of it."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bandit_lib import checks
from bandit_lib.checks import Floats
from bandit_lib.programs import solve

if TYPE_CHECKING:
    from bandit_lib.recharging.problem import Problem

#: A share or a chance under this is the solver's rounding error.
DUST = 1e-10


@dataclass(frozen=True, eq=False)
class Plan:
    """A vertex at which the LP is largest."""

    #: Reward per round.
    value: float
    #: [arm, wait − 1]: the share of all rounds in which that arm is played after that wait.
    shares: Floats

    @property
    def chances(self) -> Floats:
        """[arm, period − 1]: the chance that interleaving gives that arm that period."""
        return self.shares * np.arange(1, self.shares.shape[1] + 1)

    @property
    def irregular(self) -> list[int]:
        """The arms that are used, but have no one certain period."""
        likeliest = self.chances.max(axis=1)
        return np.flatnonzero((likeliest > 0) & (likeliest < 1 - DUST)).tolist()


def solve_lp(problem: "Problem") -> Plan:
    """The best long-run shares x, if the limit on plays had to hold only on average."""
    import cvxpy as cp

    # Arms go in a standard order, so that their numbering cannot choose among tied solutions.
    order = np.lexsort(checked(problem).payoffs.T)
    p, waits = problem.payoffs[order], np.arange(1, problem.longest_wait + 1)
    # Waiting longer for the same payoff never helps, so those shares are held at 0.
    x = cp.Variable(p.shape, bounds=[np.zeros(p.shape), np.sign(np.diff(p, prepend=0))])
    earnings = cp.sum(cp.multiply(p / (p.max() or 1), x))
    solve(cp.Maximize(earnings), [cp.sum(x) <= problem.plays, x @ waits <= 1])
    shares = np.where(x.value > DUST, x.value, 0)[np.argsort(order)]
    return Plan(float(np.sum(problem.payoffs * shares)), shares)


def guarantee(problem: "Problem") -> float:
    """γ = 1 − kᵏ / (eᵏ k!) for k plays: the share of the LP that interleaving always earns."""
    k = checked(problem).plays
    return 1 - math.exp(k * math.log(k) - k - math.lgamma(k + 1))


def interleaving_floor(problem: "Problem") -> float:
    """What interleaving would earn in a round if no arm gained by waiting beyond its period.

    It lies between the guarantee and the true rate, and needs no list of states.
    """
    p, x, k = checked(problem).payoffs, problem.plan.shares, problem.plays
    levels = np.unique(p[x > 0])
    # counts[level, c] is the chance that min(k, candidates that pay at least that level) is c.
    counts = np.zeros((levels.size, k + 1))
    counts[:, 0] = 1
    for arm in np.flatnonzero(x.any(axis=1)):
        gained = counts[:, :-1] * ((p[arm] >= levels[:, None]) @ x[arm])[:, None]
        counts[:, :-1] -= gained
        counts[:, 1:] += gained
    return float(np.diff(levels, prepend=0) @ counts @ np.arange(k + 1))


def checked(problem: "Problem") -> "Problem":
    from bandit_lib.recharging.problem import Problem

    return checks.instance("problem", problem, Problem, "recharging.Problem")
