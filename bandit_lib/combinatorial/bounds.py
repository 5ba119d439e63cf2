"""The linear program that no player can beat, and the share of it that greedy is sure of."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bandit_lib import checks
from bandit_lib.checks import Floats

if TYPE_CHECKING:
    from bandit_lib.combinatorial.problem import Problem


@dataclass(frozen=True, eq=False)
class Plan:
    """A solution of the LP."""

    #: Reward per round.
    value: float
    #: The share of rounds in which each arm is played.
    shares: Floats


def solve_lp(problem: "Problem") -> Plan:
    """The best z in the family's convex hull, with each z_i at most 1 / (arm i's mean delay)."""
    # An arm that earns nothing is held at 0.
    caps = (checked(problem).means > 0) / problem.mean_delays
    shares = problem.family.best_shares(problem.means, caps)
    return Plan(problem.worth(shares), shares)


def greedy_guarantee(problem: "Problem") -> float:
    """d / (2d − 1) for the largest mean delay d. It holds when rewards add, in any family."""
    from bandit_lib.combinatorial.coverage import Coverage

    if isinstance(checked(problem), Coverage):
        raise ValueError("problem must have rewards that add: on Coverage, greedy can earn 1/d")
    d = float(problem.mean_delays.max())
    return d / (2 * d - 1)


def checked(problem: "Problem") -> "Problem":
    from bandit_lib.combinatorial.problem import Problem

    return checks.instance("problem", problem, Problem, "combinatorial.Problem")
