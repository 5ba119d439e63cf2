"""The search for good prices: three starting points, then moves that raise the rate."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from bandit_engine import Floats
from bandit_lib._solve.fleet import Fleet, net_rewards
from bandit_lib._solve.fleet_rates import MonteCarlo
from bandit_lib._solve.lp import in_units_of
from bandit_lib._solve.mean_field import iterate_prices

#: Shares of the optimum. A climb stops at the first. Past the second, no further climb is tried.
NEAR_BEST, GOOD_ENOUGH = 0.999, 0.98
#: A climb by simulation: the rounds of one trial, its work in all, and the kinds of arm it takes.
ROUNDS, WORK, MOST_KINDS = 200_000, 10**6, 12
#: Past this delay, runs would be too long, and the estimated prices are taken on trust.
LONGEST_SIMULATED = 100_000
#: Estimated prices are also tried at these multiples.
SCALES = 1, 0.6, 0.8, 0.9, 0.95, 1.05, 1.1, 1.2
#: Rates and prices that differ by less than this share are taken as equal.
TOLERANCE = 1e-9


class PriceSearch:
    """Looks for one price for each resource of a fleet whose delays are the same for every job.

    :param starts: prices to begin from. The first are the dual's, from the online LP.
    :param scored_rate: the exact rate of playing the free unit with the best scores[unit, request].
    """

    def __init__(
        self, fleet: Fleet, starts: list[Floats], scored_rate: Callable[[Floats], float]
    ) -> None:
        self.fleet, self.means, self.delays = fleet, fleet.rewards, fleet.delays[:, 0]
        self.starts, self.dual, self.scored_rate = starts, starts[0], scored_rate
        # The directions in which prices move. An arm of delay 1 is never blocked, so stays at 0.
        self.singles = np.eye(fleet.units.size)[self.delays > 1]
        self.together = self.singles.sum(axis=0)
        self.known_rates: dict[bytes, float] = {}

    def search_exactly(self, optimum: float) -> Floats:
        """Climb from the best start. If that ends far from the optimum, try harder."""
        rate = self.exact_rate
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
        """Estimate the prices at which each arm breaks even, then scale them, then climb."""
        fleet, sizes = self.fleet, self.means.max(axis=1)
        blocked = np.maximum(self.delays - 1, 1)
        iterates = iterate_prices(fleet, self.dual / blocked, reserving=False)
        estimates = [in_units_of((self.delays - 1) * f.mean_prices, 1, sizes) for f in iterates]
        if self.delays.max() > LONGEST_SIMULATED:
            return estimates[0]
        simulation = MonteCarlo(fleet, ROUNDS, seed=0)
        simulated: dict[bytes, float] = {}

        def rate(prices: Floats) -> float:
            rule = fleet.priced(prices / blocked)
            if (key := fleet.key(rule)) not in simulated:
                simulated[key] = simulation.rates(rule).mean()
            return simulated[key]

        best = best_of([*self.starts, *estimates], rate)
        best = best_of([best * scale for scale in SCALES], rate)
        if fleet.units.size > MOST_KINDS:
            return best  # One price moves the rate by less than the simulation's noise.
        trials = int(WORK / simulation.cost)
        return self.climb(best, [self.together, *self.singles], rate, trials=trials)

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
        """A few prices on each side along a direction, near and far, each with another rule."""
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
        if self.means.size > 2_000:
            return prices  # Among so many arms and contexts, any move changes the rule.
        for direction in [self.together, *self.singles]:
            wanted = np.mean((self.dual - prices)[direction > 0])
            steps = self.turning_points(prices, direction)
            if np.abs(steps).min() > 1e-6:
                low = max(0.9 * steps[steps < 0].max(initial=-np.inf), -prices[direction > 0].min())
                high = 0.9 * steps[steps > 0].min(initial=np.inf)
                prices = prices + np.clip(wanted, low, high) * direction
        return prices

    def exact_rate(self, prices: Floats) -> float:
        scores = np.repeat(net_rewards(self.means, prices[:, None]), self.fleet.units, axis=0)
        # The rule is each context's order of the arms, with its ties and its refusals.
        offers = np.vstack([np.maximum(scores, 0), np.zeros(scores.shape[1])])
        distinct = np.diff(np.sort(offers, axis=0), axis=0) > 0
        key = np.argsort(offers, axis=0, kind="stable").tobytes() + distinct.tobytes()
        if key not in self.known_rates:
            self.known_rates[key] = self.scored_rate(scores)
        return self.known_rates[key]


def best_of(candidates: list[Floats], rate: Callable[[Floats], float]) -> Floats:
    """The first of the candidates with the highest rate."""
    rates = np.array([rate(prices) for prices in candidates])
    return candidates[np.argmax(rates >= rates.max() * (1 - TOLERANCE))]
