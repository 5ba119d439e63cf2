"""What one part of a fleet earns under its best rule, as it is and with other numbers of units."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bandit_engine import Estimate, Floats, Ints
from bandit_lib._solve.fleet import Fleet, Rule
from bandit_lib._solve.fleet_rates import MonteCarlo, exactly
from bandit_planner.limits import MOST_UNITS
from bandit_planner.table.search import Found, best_rule

#: The work of a search by exact rates, and of one by simulation: see `search`.
EXACT_WORK, WORK = 3 * 10**6, 10**6
#: Rounds for all the reported simulations together, and for one, unless long delays need more.
ALL_ROUNDS, ROUNDS = 25 * 10**6, 2 * 10**6
#: Sizes are tried one by one up to this far from the best, and then at doubling distances.
NEARBY = 8
#: With more resources than this, a size moves only by steps that begin at one unit.
FEW_RESOURCES = 4


class Study:
    """Rates are arrays: one exact value, or one for each run. All runs meet the same requests.

    :param share: of the planner's time, which this part may take.
    """

    def __init__(self, fleet: Fleet, share: float) -> None:
        self.fleet, self.share, self.resources = fleet, share, fleet.units.size
        self.rounds = min(ROUNDS, int(ALL_ROUNDS * share / (self.resources + 2)))
        self.found = best_rule(fleet, self._work(fleet))
        self.greedy = self._rates(fleet, fleet.greedy())
        self.rates = self._rates(fleet, self.found.rule)
        # These runs are not those that chose the rule, so its gain here is a fair one.
        self.pays = estimate(self.rates - self.greedy).interval()[0] > 1e-9 * self.greedy.mean()
        if not self.pays:
            kept = fleet.key(fleet.priced(self.found.prices)) == fleet.key(fleet.greedy())
            self.found = Found(fleet.greedy(), self.found.prices * kept, self.found.best)
            self.rates = self.greedy
        self._known = {fleet.units.tobytes(): self.rates}

    def at(self, units: Ints) -> Floats:
        """The rates with these units, under the rule found afresh for them."""
        if (key := units.tobytes()) not in self._known:
            fleet = replace(self.fleet, units=units)
            work = self._work(fleet) / self.resources
            self._known[key] = self._rates(fleet, best_rule(fleet, work, self.found).rule)
        return self._known[key]

    def one_more(self) -> Iterator[Floats]:
        """What one more unit of each resource adds."""
        simulated = None
        for unit in np.eye(self.resources, dtype=np.int64):
            larger, base = self.at(self.fleet.units + unit), self.rates
            if larger.size > base.size:
                # Runs on the same requests differ by less luck than a run and an exact rate do.
                if simulated is None:
                    simulated = self._simulation(self.fleet).rates(self.found.rule)
                base = simulated
            gain = larger - base
            # The new unit can always be left idle, and a gain can be rounding error.
            yield gain * (gain.size > 1 or gain[0] > 1e-12 * base[0])

    def net(self, units: Ints, costs: Floats) -> Floats:
        return self.at(units) - costs @ units

    def best_units(self, costs: Floats) -> Ints:
        """A local search, from today's units or from those that the demand would just fill."""
        fleet = self.fleet
        ceiling = fleet.frequencies @ fleet.rewards.max(axis=0)
        profits = np.where(fleet.rewards > 0, fleet.rewards - costs[:, None] * fleet.delays, 0)
        serves = (np.arange(self.resources)[:, None] == profits.argmax(axis=0)) & (profits > 0)
        filled = np.rint((serves * fleet.delays) @ fleet.frequencies).astype(np.int64)

        def beats(units: Ints, best: Ints) -> bool:
            if units.min() < 0 or units.max() > MOST_UNITS:
                return False
            # A unit must add a billionth to be bought, so free ones are not bought without end.
            bar = self.net(best, costs).mean() + 1e-9 * ceiling * np.sum(units - best)
            # Luck can lift simulated rates over the ceiling.
            most = max(ceiling, self.at(best).max())
            return most - costs @ units > bar and self.net(units, costs).mean() > bar

        best = filled if beats(filled, fleet.units) else fleet.units
        while True:
            before = best
            for step in self._steps(best):
                while beats(best + step, best):
                    best, step = best + step, 2 * step
            if best is before:
                return best

    def nets_around(self, best: Ints, costs: Floats) -> Iterator[dict[int, Floats]]:
        """For each resource: today's size, and some that the search tried around the best."""
        singles = np.eye(self.resources, dtype=np.int64)
        for single, size, today in zip(singles, best.tolist(), self.fleet.units, strict=True):
            sizes = {int(today), *sizes_around(size, 2), *range(size if size <= NEARBY else 0)}
            if self.resources > FEW_RESOURCES:
                sizes = {max(size - 1, 0), size, size + 1}
            yield {n: self.net(best + single * (n - size), costs) for n in sorted(sizes)}

    def _steps(self, units: Ints) -> Iterator[Ints]:
        singles = np.eye(self.resources, dtype=np.int64)
        yield from [*singles, *-singles]
        if self.resources <= FEW_RESOURCES:
            # Earnings are not concave in the units, so a far size can pay where a near one fails.
            for single, now, today in zip(singles, units, self.fleet.units, strict=True):
                yield from (single * (size - now) for size in [*sizes_around(now, NEARBY), today])
            yield from (one - other for one, other in itertools.permutations(singles, 2))

    def _work(self, fleet: Fleet) -> float:
        return EXACT_WORK * self.share**0.5 if exactly(fleet) else WORK * self.share

    def _rates(self, fleet: Fleet, rule: Rule) -> Floats:
        return (exactly(fleet) or self._simulation(fleet)).rates(rule)

    def _simulation(self, fleet: Fleet) -> MonteCarlo:
        return MonteCarlo(fleet, self.rounds, seed=1)


def sizes_around(size: int, nearby: int) -> list[int]:
    """
    >>> sizes_around(3, nearby=2), sizes_around(20, nearby=2)
    ([0, 1, 2, 3, 4, 5], [0, 4, 12, 16, 18, 19, 20, 21, 22, 24, 28, 36])
    """
    far = [2**k for k in range(int(size).bit_length())]
    sizes = {size + sign * gap for gap in [*range(nearby + 1), *far] for sign in (1, -1)}
    return sorted({0} | {int(each) for each in sizes if 0 <= each <= MOST_UNITS})


def estimate(rates: Floats) -> Estimate:
    """An exact rate has one "run", and no error."""
    return Estimate(float(rates[0]), 0.0, 1) if rates.size == 1 else Estimate.of(rates)
