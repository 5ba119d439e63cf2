"""The linear program that no online player can beat, and the prices that it sets."""

from dataclasses import dataclass

import numpy as np

from bandit_engine import Bools, Floats, Ints
from bandit_lib._solve.lp import Constraints, Plan, in_units_of, maximise, sums
from bandit_lib.blocking.problem import Problem, checked

#: Up to this many pairs of an arm and a context go to the solver at once.
FEW_PAIRS = 1_000
#: With more, a vertex takes far longer to find than another optimum.
FEW_CONTEXTS = 500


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
    firsts, kinds, units = arm_kinds(checked(problem))
    means, delays = problem.means[firsts], problem.delays[firsts]
    z, worth = pooled_bound(means, problem.frequencies, delays[:, None], units)
    shares = (z / units[:, None])[kinds]
    return OnlinePlan(float(np.sum(problem.means * shares)), shares, ((delays - 1) * worth)[kinds])


def pooled_bound(means: Floats, f: Floats, delays: Ints, units: Ints) -> tuple[Floats, Floats]:
    """The online LP for `units[i]` identical arms of each kind i, with delays[kind, context].

    It returns each kind's total shares, and the dual's value of one blocked round.
    """
    money = means.max() or 1
    mu, d = in_units_of(means, money), np.broadcast_to(delays, means.shape)
    # A solution uses few pairs. So solve on some, and add those that beat the resulting prices.
    pairs = _most_promising(mu) if mu.size > FEW_PAIRS else mu > 0
    # A context that only one blocking arm can serve never runs short. The solver cannot tell, if
    # that arm is nearly always free.
    contested = np.sum((units[:, None] + (d == 1)) * (mu > 0), axis=0) > 1
    while True:
        z, context_values = _solve_on(pairs, mu, f, d, units)
        context_values = np.where(contested, context_values, 0)
        worth = best_rates(mu - context_values, f, d)
        gains = mu - context_values - (d - 1) * worth[:, None] - np.minimum(1e-11, 1e-9 * mu)
        missing = _most_promising(np.where(pairs, 0, gains))
        if not missing.any():
            return z, money * worth
        pairs |= missing


def _solve_on(pairs: Bools, mu: Floats, f: Floats, d: Ints, units: Ints) -> tuple[Floats, Floats]:
    """The best shares on these pairs, as totals over identical arms, and the contexts' duals."""
    shares, (arms, contexts) = np.zeros(mu.shape), np.nonzero(pairs)
    if not pairs.any():
        return shares, np.zeros(f.size)
    # The variables are each pair's z, and then each kind's free units.
    z, kinds = np.arange(arms.size), np.arange(units.size)
    free, ones = z.size + kinds, np.ones(z.size)
    busy_or_free = sums(np.append(arms, kinds), units, np.append(d[pairs] - 1, 0 * kinds + 1))
    served_once = sums(by=contexts, at_most=f)
    only_if_free = Constraints(
        np.append(z, z), np.append(z, free[arms]), np.append(ones, -f[contexts]), 0 * ones
    )
    x, duals = maximise(
        np.pad(mu[pairs], (0, units.size)),
        [busy_or_free, served_once, only_if_free],
        equalities=units.size,
        vertex=f.size <= FEW_CONTEXTS,
    )
    shares[pairs] = np.maximum(x[z], 0)
    return shares, duals[1]


def _most_promising(gains: Floats) -> Bools:
    """The few largest positive gains of each arm, and of each context."""
    ranks = [np.argsort(-gains, axis, kind="stable").argsort(axis) for axis in (0, 1)]
    return (np.minimum(*ranks) < 4) & (gains > 0)


def break_even(rewards: Floats, offers: Floats, delays: Ints) -> Floats:
    """(d − 1) g, for the best rate g of each arm on its own."""
    return (delays - 1) * best_rates(rewards, offers, delays[:, None])


def best_rates(rewards: Floats, offers: Floats, delays: Ints) -> Floats:
    """Arm i is offered rewards[i, j] with chance offers[i, j], and takes the best few of them."""
    best_first = np.argsort(-rewards / np.maximum(delays - 1, 1e-30), axis=1)

    def running_total(amounts: Floats) -> Floats:
        ordered = np.take_along_axis(np.broadcast_to(amounts, rewards.shape), best_first, axis=1)
        return np.cumsum(ordered, axis=1)

    rates = running_total(offers * rewards) / (1 + running_total(offers * (delays - 1)))
    return rates.max(axis=1, initial=0)


def arm_kinds(problem: Problem) -> tuple[Ints, Ints, Ints]:
    """An arm of each kind, each arm's kind, and the units of each kind.

    Identical arms are of one kind. The order of the kinds does not depend on that of the arms.
    """
    arms = np.column_stack([problem.delays, problem.means])
    return np.unique(arms, axis=0, return_index=True, return_inverse=True, return_counts=True)[1:]
