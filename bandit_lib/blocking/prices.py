"""Prices for the rounds that a play blocks: rounding's, and the best that a search finds."""

import functools

import numpy as np

from bandit_engine import Floats, Ints
from bandit_lib._solve.fleet import Fleet, net_rewards
from bandit_lib._solve.lp import in_units_of
from bandit_lib._solve.mdp import MOST_STATES
from bandit_lib._solve.price_search import PriceSearch, best_of
from bandit_lib.blocking.online_lp import arm_kinds, break_even, online_bound
from bandit_lib.blocking.problem import Problem, checked
from bandit_lib.blocking.rates import optimal_rate, scored_rate, states

#: Past this many states or arms, a simulation compares prices faster than the exact rate does.
QUICK_STATES, QUICK_ARMS = 1_100, 8


def best_prices(problem: Problem, *, alike: bool = False) -> Floats:
    """One price an arm: the best that a local search finds.

    Many prices give the same rule. These are as near to the online bound's as the rule allows.

    :param alike: give identical arms the same price. Otherwise, on a small problem, one of them
        may be held back for the best offers.

    >>> best_prices(Problem([[100, 50, 20, 0]], [0.1, 0.2, 0.4, 0.3], [3]))
    array([25.])
    """
    prices = online_bound(problem).prices
    if problem.arms > 1 and problem.means.any() and problem.delays.max() > 1:
        firsts, kinds, units = arm_kinds(problem)
        dual, prices = prices, _search(problem, prices, firsts, kinds, units)
        if not alike and units.max() > 1 and _is_small(problem):
            order = np.argsort(kinds, kind="stable")
            apart = _search(problem, dual, order, order.argsort(), np.ones_like(order))
            prices = best_of(
                [prices, apart],
                lambda p: scored_rate(problem, net_rewards(problem.means, p[:, None])),
            )
    return np.array([float(f"{price:.13g}") for price in prices])


def rounding_prices(problem: Problem) -> Floats:
    """The prices of one step of policy improvement on `Rounding`. They earn at least as much."""
    return break_even(checked(problem).means, problem.plan.shares, problem.delays)


def _search(problem: Problem, dual: Floats, firsts: Ints, kinds: Ints, units: Ints) -> Floats:
    """Search with one price for each kind of arm. The last three are as from `arm_kinds`."""
    # On a standard copy, neither the currency nor the arms' numbering can steer the search.
    money, f, delays = _unit_of_money(problem), problem.frequencies, problem.delays[firsts]
    means = in_units_of(problem.means[firsts], money)
    standard = Problem(np.repeat(means, units, axis=0), f, np.repeat(delays, units))
    # Pooling the shares of identical arms leaves a solution of the LP.
    shares = np.zeros(means.shape)
    np.add.at(shares, kinds, problem.plan.shares)
    improved = break_even(means, shares / units[:, None], delays)
    starts = dual[firsts] / money, improved, np.zeros(units.size)
    search = PriceSearch(
        Fleet(units, f, means, np.repeat(delays[:, None], f.size, axis=1)),
        [in_units_of(start, 1, means.max(axis=1)) for start in starts],
        functools.partial(scored_rate, standard),
    )
    if _is_small(standard):
        prices = search.search_exactly(optimal_rate(standard))
    else:
        prices = search.search_by_simulation()
    if states(standard) <= MOST_STATES:
        prices = best_of([*search.starts, prices], search.exact_rate)
    return search.nearest_to_dual(prices)[kinds] * money


def _is_small(problem: Problem) -> bool:
    return problem.arms <= QUICK_ARMS and states(problem) <= QUICK_STATES


def _unit_of_money(problem: Problem) -> float:
    """The largest reward, unless it is so rare that it dwarfs what a play usually earns."""
    rates = problem.means * np.minimum(problem.frequencies, 1 / problem.delays[:, None])
    usual = rates.max() / min(1, np.sum(1 / problem.delays))
    return float(min(problem.means.max(), 1e4 * usual) or 1)
