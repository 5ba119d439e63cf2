"""The linear program that no online player can beat, and the prices that it sets."""

from dataclasses import dataclass

import numpy as np

from bandit_lib.blocking.bounds import Plan
from bandit_lib.blocking.exact import checked
from bandit_lib.blocking.problem import Problem
from bandit_lib.checks import Floats, Ints
from bandit_lib.programs import solve


@dataclass(frozen=True, eq=False)
class OnlinePlan(Plan):
    """A solution of the online LP."""

    #: [arm]: the dual's value for the rounds that a play blocks.
    prices: Floats


def online_bound(problem: Problem) -> OnlinePlan:
    """The LP with one more fact: an arm is free or not before the context is drawn.

    >>> boat = online_bound(Problem([[100, 50, 20, 0]], [0.1, 0.2, 0.4, 0.3], [3]))
    >>> round(boat.value, 9), boat.prices
    (12.5, array([25.]))
    """
    import cvxpy as cp

    firsts, kinds, units = arm_kinds(checked(problem))
    money, f = problem.means.max() or 1, problem.frequencies
    mu, d = in_units_of(problem.means[firsts], money), problem.delays[firsts]
    # Identical arms share their variables: z and `free` are totals over the units of a kind.
    z = cp.Variable(mu.shape, bounds=[np.zeros(mu.shape), (mu > 0).astype(float)])
    free = cp.Variable(len(d))
    served_once = cp.sum(z, axis=0) <= f
    limits = [free + cp.multiply(d - 1, cp.sum(z, axis=1)) == units, z <= cp.outer(free, f)]
    solve(cp.Maximize(cp.sum(cp.multiply(mu, z))), [served_once, *limits])
    shares = (np.clip(z.value, 0, f) / units[:, None])[kinds]
    prices = break_even(problem.means - money * served_once.dual_value, f, problem.delays)
    return OnlinePlan(float(np.sum(problem.means * shares)), shares, prices)


def break_even(rewards: Floats, offers: Floats, delays: Ints) -> Floats:
    """(d − 1) g, for the best rate g of each arm on its own.

    Arm i is offered rewards[i, j] with chance offers[i, j], and takes the best few of them.
    """
    best_first = np.argsort(-rewards, axis=1)
    chances = np.take_along_axis(np.broadcast_to(offers, rewards.shape), best_first, axis=1)
    earned = np.cumsum(chances * np.take_along_axis(rewards, best_first, axis=1), axis=1)
    rates = earned / (1 + (delays[:, None] - 1) * np.cumsum(chances, axis=1))
    return (delays - 1) * rates.max(axis=1, initial=0)


def arm_kinds(problem: Problem) -> tuple[Ints, Ints, Ints]:
    """An arm of each kind, each arm's kind, and the units of each kind.

    Identical arms are of one kind. The order of the kinds does not depend on that of the arms.
    """
    arms = np.column_stack([problem.delays, problem.means])
    return np.unique(arms, axis=0, return_index=True, return_inverse=True, return_counts=True)[1:]


def in_units_of(amounts: Floats, money: float) -> Floats:
    """Rounded, so that a tie in one currency is a tie in all."""
    return np.round(amounts / money, 12)
