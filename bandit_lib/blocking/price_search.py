"""The search for good prices: three starting points, then moves that raise the rate."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from bandit_lib._engine.compiler import compiled_function
from bandit_lib._parts.argmax import NO_ARM
from bandit_lib._parts.checks import Floats, Ints
from bandit_lib._solve.mdp import MOST_STATES
from bandit_lib.blocking.online_lp import arm_kinds, break_even, online_bound
from bandit_lib.blocking.problem import Problem, checked, in_units_of
from bandit_lib.blocking.rates import optimal_rate, scored_rate, states

#: Past this many states or arms, a simulation compares prices faster than the exact rate does.
QUICK_STATES, QUICK_ARMS = 1_100, 8
#: Shares of the optimum: a climb ends at the first, and no other begins at the second.
NEAR_BEST, GOOD_ENOUGH = 0.999, 0.98
#: The rules that a climb by simulation may try, and the kinds of arm that it takes on.
MOST_TRIALS, MOST_KINDS = 300, 12
#: Rates and prices that differ by less than this share are taken as equal.
TOLERANCE = 1e-9

#: A rehearsal lasts this many of the longest delay, within the limits.
DELAYS, FEWEST_ROUNDS, MOST_ROUNDS = 300, 100_000, 500_000
#: A context is rare if it comes fewer times than this.
RARE = 50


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
        pooled = Search(problem, prices, arm_kinds(problem))
        searches = [pooled]
        if not alike and pooled.quick and pooled.units.max() > 1:
            order = np.argsort(pooled.kinds, kind="stable")
            searches.append(Search(problem, prices, (order, order.argsort(), np.ones_like(order))))
        found = [search.run() for search in searches]
        prices = found[0]
        if len(found) > 1:
            prices = best_of(found, lambda p: scored_rate(problem, net_rewards(problem.means, p)))
    return np.array([float(f"{price:.13g}") for price in prices])


def rounding_prices(problem: Problem) -> Floats:
    """The prices of one step of policy improvement on `Rounding`. They earn at least as much."""
    return break_even(checked(problem).means, problem.plan.shares, problem.delays)


class Search:
    """Works on a standard copy of the problem, with one price for each kind of arm."""

    def __init__(
        self, problem: Problem, dual_prices: Floats, kinds: tuple[Ints, Ints, Ints]
    ) -> None:
        firsts, self.kinds, self.units = kinds
        self.money = unit_of_money(problem)
        self.means = in_units_of(problem.means[firsts], self.money)
        self.delays, self.sizes = problem.delays[firsts], self.means.max(axis=1)
        self.problem = Problem(
            self.each_unit(self.means), problem.frequencies, self.each_unit(self.delays)
        )
        # Pooling the shares of identical arms leaves a solution of the LP.
        shares = np.zeros(self.means.shape)
        np.add.at(shares, self.kinds, problem.plan.shares)
        improved = break_even(self.means, shares / self.units[:, None], self.delays)
        self.dual = in_units_of(dual_prices[firsts] / self.money, 1, self.sizes)
        self.starts = [self.dual, in_units_of(improved, 1, self.sizes), np.zeros(len(firsts))]
        # An arm of delay 1 is never blocked, so its price stays at 0.
        self.singles = np.eye(len(firsts))[self.delays > 1]
        self.together = self.singles.sum(axis=0)
        self.known_rates: dict[bytes, float] = {}
        self.size = states(self.problem)
        self.quick = self.size <= QUICK_STATES and self.problem.arms <= QUICK_ARMS

    def run(self) -> Floats:
        prices = self.search_exactly() if self.quick else self.search_by_simulation()
        if self.size <= MOST_STATES:
            prices = best_of([*self.starts, prices], self.exact_rate)
        return self.nearest_to_dual(prices)[self.kinds] * self.money

    def search_exactly(self) -> Floats:
        """Climb from the best start. If that ends far from the optimum, try harder."""
        optimum, rate = optimal_rate(self.problem), self.exact_rate
        best = best_of(self.starts, rate)
        simple = [self.together, *self.singles]
        pairs = [one + other for one, other in itertools.combinations(self.singles, 2)]
        attempts = [(best, simple), *((start, simple + pairs) for start in [best, *self.starts])]
        for start, directions in attempts:
            best = best_of([best, self.climb(start, directions, rate, NEAR_BEST * optimum)], rate)
            if rate(best) >= GOOD_ENOUGH * optimum:
                break
        return best

    def search_by_simulation(self) -> Floats:
        """Step towards the prices at which each arm breaks even, then scale them, then climb."""
        rehearsal = Rehearsal(self.problem)
        kinds = self.each_unit(np.arange(len(self.units)))

        def rate(prices: Floats) -> float:
            return rehearsal.play(prices[kinds])[0]

        candidates = [*self.starts, self.dual]
        for step in np.geomspace(0.7, 0.15, 20):
            earned = np.bincount(kinds, rehearsal.play(candidates[-1][kinds])[1]) / self.units
            move = (self.delays - 1) * earned - candidates[-1]
            candidates.append(in_units_of(candidates[-1] + step * move, 1, self.sizes))
        best = best_of(candidates, rate)
        best = best_of([best * scale for scale in (1, 0.6, 0.8, 0.9, 0.95, 1.05, 1.1, 1.2)], rate)
        if len(self.units) > MOST_KINDS:
            return best  # One price moves the rate by less than the simulation's noise.
        return self.climb(best, [self.together, *self.singles], rate, trials=MOST_TRIALS)

    def climb(
        self,
        prices: Floats,
        directions: list[Floats],
        rate: Callable[[Floats], float],
        goal: float = np.inf,
        trials: int = 1_000,
    ) -> Floats:
        """Move along each direction in turn, until none gains a ten-thousandth."""
        idle = 0
        for direction in itertools.cycle(directions):
            before = rate(prices)
            if before >= goal or idle == len(directions) or trials <= 0:
                break
            options = [prices, *self.other_rules(prices, direction)]
            prices, trials = best_of(options, rate), trials - len(options)
            idle = 0 if rate(prices) > 1.0001 * before else idle + 1
        return prices

    def other_rules(self, prices: Floats, direction: Floats) -> Iterator[Floats]:
        """Prices along a direction, up and down, that give a few near and far rules."""
        floor, steps = -prices[direction > 0].min(), self.turning_points(prices, direction)
        edges = np.concatenate([[floor], steps[steps > floor + TOLERANCE], [steps[-1] + 0.1]])
        middles = (edges[1:] + edges[:-1]) / 2
        middles = middles[(edges[1:] < TOLERANCE) | (edges[:-1] > -TOLERANCE)]
        for side in middles[middles > 0], middles[middles < 0][::-1]:
            for rank in sorted({round(side.size ** (k / 4)) for k in range(5) if side.size}):
                yield np.maximum(prices + side[rank - 1] * direction, 0)

    def turning_points(self, prices: Floats, direction: Floats) -> Floats:
        """The steps along a direction at which a moving arm ties with another, or with refusal."""
        net, moving = self.means - prices[:, None], direction > 0
        rivals = np.vstack([np.maximum(net[~moving], 0), np.zeros(net.shape[1])])
        return np.unique(np.round(net[moving, None] - rivals, 10))

    def nearest_to_dual(self, prices: Floats) -> Floats:
        """Move each price towards the dual's, stopping short of any change in the rule."""
        # Among very many arms and contexts there is no room to move.
        for direction in [self.together, *self.singles] if self.means.size <= 2_000 else []:
            wanted = np.mean((self.dual - prices)[direction > 0])
            steps = self.turning_points(prices, direction)
            if np.abs(steps).min() > 1e-6:
                low = max(0.9 * steps[steps < 0].max(initial=-np.inf), -prices[direction > 0].min())
                high = 0.9 * steps[steps > 0].min(initial=np.inf)
                prices = prices + np.clip(wanted, low, high) * direction
        return prices

    def exact_rate(self, prices: Floats) -> float:
        scores = net_rewards(self.problem.means, self.each_unit(prices))
        # The rule is each context's order of the arms, with its ties and its refusals.
        offers = np.vstack([np.maximum(scores, 0), np.zeros(scores.shape[1])])
        distinct = np.diff(np.sort(offers, axis=0), axis=0) > 0
        key = np.argsort(offers, axis=0, kind="stable").tobytes() + distinct.tobytes()
        if key not in self.known_rates:
            self.known_rates[key] = scored_rate(self.problem, scores)
        return self.known_rates[key]

    def each_unit(self, by_kind: np.ndarray) -> np.ndarray:
        return np.repeat(by_kind, self.units, axis=0)


def best_of(candidates: list[Floats], rate: Callable[[Floats], float]) -> Floats:
    """The first of the candidates with the highest rate."""
    rates = np.array([rate(prices) for prices in candidates])
    return candidates[np.argmax(rates >= rates.max() * (1 - TOLERANCE))]


def net_rewards(means: Floats, prices: Floats) -> Floats:
    """[arm, context]: the mean less the price, with rounding error kept from breaking a tie."""
    money, sizes = means.max() or 1, np.maximum(means, prices[:, None])
    return in_units_of(means - prices[:, None], money, sizes, digits=10) * money


def unit_of_money(problem: "Problem") -> float:
    """The largest reward, unless it is so rare that it dwarfs what a play usually earns."""
    rates = problem.means * np.minimum(problem.frequencies, 1 / problem.delays[:, None])
    usual = rates.max() / min(1, np.sum(1 / problem.delays))
    return float(min(problem.means.max(), 1e4 * usual) or 1)


class Rehearsal:
    """The same contexts for all prices, so that their rates differ by little luck."""

    def __init__(self, problem: Problem) -> None:
        self.problem, rng, f = problem, np.random.default_rng(0), problem.frequencies
        rounds = np.clip(DELAYS * problem.delays.max(), FEWEST_ROUNDS, MOST_ROUNDS)
        # Each context comes as often as it should, to within a round. Only the order is random.
        self.contexts = np.searchsorted(np.cumsum(f), (rng.permutation(rounds) + 0.5) / rounds)
        self.rare_frequencies = np.where(f * rounds < RARE, f, 0)
        self.tie_breaks = 1e-11 * rng.random(problem.means.T.shape)
        self.played: dict[bytes, tuple[float, Floats]] = {}

    def play(self, prices: Floats) -> tuple[float, Floats]:
        """The rate, and what each arm earns a round above the net offer of the next in line."""
        key = prices.tobytes()
        if key not in self.played:
            net = np.ascontiguousarray(self.problem.means.T - prices - self.tie_breaks)
            queues = np.argsort(-net, axis=1)
            offers = np.take_along_axis(net, queues, axis=1)
            self.played[key] = _play(
                queues, offers, prices, self.problem.delays, self.contexts, self.rare_frequencies
            )
        return self.played[key]


@compiled_function
def _play(
    queues: Ints, offers: Floats, prices: Floats, delays: Ints, contexts: Ints, rare_f: Floats
) -> tuple[float, Floats]:
    """queues[context] has the arms from the best net offer down, and `offers` those offers."""
    # The first rounds do not count: every arm starts free, which flatters low prices.
    first, rare = -(contexts.size // 8), np.flatnonzero(rare_f)
    free_from, earned, reward = np.full(delays.size, first), np.zeros(delays.size), 0.0
    for t in range(first, contexts.size):
        # A rare context may pay a fortune, so it is not left to luck. Each round imagines one,
        # and counts what it would pay in proportion to its frequency.
        for imagined in range(min(rare.size, 1), -1, -1):
            context = rare[t % rare.size] if imagined else contexts[t]
            weight = rare_f[context] * rare.size if imagined else 1.0 * (rare_f[context] == 0)
            chosen, paid, runner_up = NO_ARM, 0.0, 0.0
            for place in range(delays.size):
                arm, offer = queues[context, place], offers[context, place]
                if offer <= 0:
                    break
                if free_from[arm] <= t:
                    if chosen != NO_ARM:
                        runner_up = offer
                        break
                    chosen, paid = arm, offer + prices[arm]
            if chosen != NO_ARM and not imagined:
                free_from[chosen] = t + delays[chosen]
            if chosen != NO_ARM and t >= 0:
                reward += weight * paid / contexts.size
                earned[chosen] += weight * (paid - runner_up) / contexts.size
    return reward, earned
