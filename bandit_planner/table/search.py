"""The search for a fleet's best rule: prices first, then reserves, then one change at a time."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bandit_engine import Floats
from bandit_lib import blocking
from bandit_lib._solve.fleet import NEVER, Fleet, Rule
from bandit_lib._solve.fleet_rates import ClosedForm, MonteCarlo, exactly
from bandit_lib._solve.mean_field import iterate_prices
from bandit_lib._solve.price_search import SCALES

#: Work is the estimated cost of rating rules, and never the clock's time, so that advice repeats.
#: With less than this, a search by simulation only adapts the rule for a similar fleet.
THOROUGH = 300_000
#: In larger pools, reserves gain more than a longer search for prices does.
SMALL_POOL = 8
#: The simulated requests by which rules are compared, and the standard errors that a small
#: change must gain there.
REQUESTS, CONVINCING = 500_000, 1.5
#: A change swaps neighbours only this far down a list.
RANKS = 4


class Found(NamedTuple):
    rule: Rule
    #: [resource]: for each blocked round. These gave the best rule without reserves.
    prices: Floats
    #: Whether no rule of this form earns more.
    best: bool


def best_rule(fleet: Fleet, work: float, near: Found | None = None) -> Found:
    """The best rule that `work` suffices to find, for resources that shared requests connect.

    :param near: what was found for the same resources, with other numbers of units.
    """
    search, prices = RuleSearch(fleet, work), np.zeros(fleet.units.size)
    if near and work < THOROUGH and not exactly(fleet):
        search.consider(near.rule)
        field = iterate_prices(fleet, near.prices, steps=12)[0]
        search.consider(field.rule, CONVINCING)
        return Found(search.rule, field.mean_prices, best=False)

    search.consider(fleet.greedy())
    for candidate in _likely_prices(fleet):
        # Prices that lead to the same rule are kept too: they tell what a new request must pay.
        rule = fleet.priced(candidate)
        if search.consider(rule) or (
            fleet.key(rule) == fleet.key(search.rule) and not prices.any()
        ):
            prices = candidate
    for field in iterate_prices(fleet, prices):
        search.consider(field.rule)
    if near:
        search.consider(near.rule)
    # For the closed form, those steps were exact policy iteration.
    best = isinstance(search.judge, ClosedForm) or search.try_all()
    if not best:
        search.climb()
    return Found(search.rule, prices, best)


def _likely_prices(fleet: Fleet) -> Iterator[Floats]:
    blocked = fleet.delays[:, 0] - 1
    # That search plays every round, so it is slow if hardly any brings a request.
    small = fleet.units.max() <= SMALL_POOL and fleet.frequencies.sum() > 0.01
    if fleet.units.size > 1 and small and fleet.has_problem:
        prices = blocking.best_prices(blocking.problem.from_fleet(fleet), alike=True)
        yield prices[np.cumsum(fleet.units) - 1] / np.maximum(blocked, 1)
    estimate = iterate_prices(fleet, np.zeros(blocked.size), reserving=False)[0].mean_prices
    yield from (scale * estimate for scale in SCALES)


class RuleSearch:
    """Holds the best of the rules that it has considered. The first of equals stays."""

    def __init__(self, fleet: Fleet, work: float) -> None:
        self.fleet, self.work = fleet, work
        self.judge = exactly(fleet) or MonteCarlo(fleet, min(REQUESTS, int(5 * work)), seed=0)
        self.rule, self.rates, self.tried = fleet.greedy(), np.array([-1.0]), set[bytes]()

    def consider(self, rule: Rule, errors: float = 0) -> bool:
        """Take `rule` if it earns more, by this many standard errors."""
        if (key := self.fleet.key(rule)) in self.tried:
            return False
        self.tried.add(key)
        self.work -= self.judge.cost
        rates = self.judge.rates(rule)
        gains = rates - self.rates
        better = gains.mean() > 1e-11 * rates.mean() + errors * gains.std() / gains.size**0.5
        if better:
            self.rule, self.rates = rule, rates
        return bool(better)

    def try_all(self) -> bool:
        """Try every choice of reserves, given one resource, exact rates and time enough."""
        fleet = self.fleet
        if fleet.units.size > 1 or isinstance(self.judge, MonteCarlo):
            return False
        choices = [[*range(fleet.units[0]), NEVER] if d > 1 else [0] for d in fleet.delays[0]]
        if np.log([*map(len, choices), self.judge.cost]).sum() > np.log(max(self.work, 1)):
            return False
        for reserves in itertools.product(*choices):
            self.consider(Rule(self.rule.order, np.array([reserves])))
        return True

    def climb(self) -> None:
        """Make one change at a time, until none gains or the work is spent."""
        idle, requests = 0, np.argsort(-self.fleet.frequencies, kind="stable")
        for request in itertools.cycle(requests):
            idle += 1
            for rule in self.changes(request):
                if self.work <= 0:
                    return
                if self.consider(rule, CONVINCING):
                    idle = 0
            if idle > requests.size:
                return

    def changes(self, request: int) -> Iterator[Rule]:
        """Small changes to how `request` is served. Each starts from the best rule so far."""
        fleet = self.fleet
        for i in np.flatnonzero(fleet.rewards[:, request]).tolist():
            for step in 2 ** np.arange(int(fleet.units[i]).bit_length()):
                yield self.moved(i, [request], step)
                yield self.moved(i, [request], -step)
            # Requests compete for the last units, so one's gain may need another's loss.
            if fleet.units.size == 1:
                for other in range(len(self.rule.order)):
                    for steps in itertools.product([1, -1], repeat=2):
                        yield self.moved(i, [request, other], steps)
        for rank in range(min(fleet.units.size - 1, RANKS)):
            pair = fleet.lists(self.rule)[request, rank : rank + 2]
            if pair[1] >= 0:
                order = self.rule.order.copy()
                order[request, np.isin(order[request], pair)] = pair[::-1]
                yield Rule(order, self.rule.reserves)

    def moved(self, resource: int, requests: list[int], steps: ArrayLike) -> Rule:
        reserves, units = self.rule.reserves.copy(), self.fleet.units[resource]
        wanted = np.maximum(np.add(np.minimum(reserves[resource, requests], units), steps), 0)
        reserves[resource, requests] = np.where(wanted < units, wanted, NEVER)
        return Rule(self.rule.order, reserves)
