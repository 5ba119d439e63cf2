"""Policies that charge each arm a price for the rounds that a play blocks, and good prices."""

import functools
import math

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_engine import Bools, Floats, Ints, Simplex, best_free, checks
from bandit_lib._parts.labels import align, with_labels
from bandit_lib._solve.fleet import Fleet, net_rewards
from bandit_lib._solve.lp import in_units_of
from bandit_lib._solve.mdp import MOST_STATES
from bandit_lib._solve.price_search import PriceSearch, best_of
from bandit_lib.blocking.greedy import TIE_NOISE, Optimistic, Scored
from bandit_lib.blocking.online_lp import arm_kinds, break_even, online_bound
from bandit_lib.blocking.problem import Problem, checked
from bandit_lib.blocking.rates import optimal_rate, scored_rate, states

#: The learner keeps a dense tableau, with a row and two columns for each pair.
MOST_PAIRS = 500
#: The learner sets new prices whenever the number of rounds has grown by this factor.
REPRICING = 1.02
#: Past this many states or arms, a simulation compares prices faster than the exact rate does.
QUICK_STATES, QUICK_ARMS = 1_100, 8


class Priced(Scored):
    """Play the free arm whose mean is furthest above its price, if any is above.

    :param prices: one for each arm. The default is `best_prices(problem)`.
    """

    def __init__(self, prices: ArrayLike | None = None) -> None:
        if prices is not None:
            self.prices = with_labels("prices", prices, "arms")

    def score_table(self, problem: Problem) -> Floats:
        prices = self.prices if "prices" in vars(self) else best_prices(problem)
        prices = align("prices", prices, problem.axes()[0])
        return net_rewards(problem.means, checks.array("prices", prices, (problem.arms,))[:, None])


class UCBPriced(Optimistic):
    """`Priced` on optimistic means, with the online bound's prices. No theorem covers it.

    It takes up to 500 pairs of an arm and a context.
    """

    def start(self, problem: Problem) -> None:
        arms, f = problem.arms, problem.frequencies
        if arms * problem.contexts > MOST_PAIRS:
            raise ValueError(
                f"problem is too large for UCBPriced, which takes {MOST_PAIRS} pairs of an arm "
                "and a context"
            )
        super().start(problem)
        self.frequencies, self.delays = f, problem.delays
        blocked = np.kron(np.diag(self.delays - 1), np.outer(f, np.ones(f.size)))
        rows = [np.eye(arms * f.size) + blocked, np.tile(np.eye(f.size), arms)]
        self.program = Simplex(np.vstack(rows), np.tile(f, arms + 1))
        self.gains, self.prices = np.zeros(arms * f.size), np.zeros(arms)
        self.scores, self.next_pricing = np.zeros(arms), 1.0

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        if t >= self.next_pricing:
            self.reprice(t, rng)
            self.next_pricing = REPRICING * t
        log_t = math.log(t)
        for arm in range(free.size):
            # The prices carry the LP's noise, which would settle a tie the same way for long.
            net = self.index(arm, context, log_t) - self.prices[arm]
            self.scores[arm] = net - TIE_NOISE * rng.random()
        return best_free(self.scores, free, rng)

    def reprice(self, t: int, rng: Generator) -> None:
        """Solve the online LP on the indices, and read p = (d − 1) Σ f y from its duals y."""
        self.program.maximise(self.noisy_indices(t, self.gains, rng))
        for arm in range(self.prices.size):
            rate = 0.0
            for j in range(self.contexts):
                rate += self.frequencies[j] * self.program.price(arm * self.contexts + j)
            self.prices[arm] = (self.delays[arm] - 1) * rate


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
