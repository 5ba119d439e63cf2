"""Finds the advice for a table: what each part of its fleet earns, as it is and at other sizes."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bandit_engine import Estimate, Floats, Ints
from bandit_lib._solve.fleet import Fleet, Rule
from bandit_lib._solve.fleet_rates import MonteCarlo, exactly
from bandit_lib._solve.lp import maximise, sums
from bandit_lib._solve.mean_field import iterate_prices
from bandit_lib.blocking.online_lp import pooled_bound
from bandit_planner.cells import SheetError
from bandit_planner.inputs import Sheet
from bandit_planner.limits import MOST_SIZED, MOST_UNITS
from bandit_planner.output import REAL_GAIN
from bandit_planner.table.advice import Advice, Sizes, plain
from bandit_planner.table.search import Found, best_rule

#: The work of a search by exact rates, and of one by simulation: see `search`.
EXACT_WORK, WORK = 3 * 10**6, 10**6
#: Requests for all the reported simulations together, and for one, unless long delays need more.
ALL_REQUESTS, REQUESTS = 25 * 10**6, 2 * 10**6
#: Sizes are tried one by one up to this far from the best, and then at doubling distances.
NEARBY = 8
#: With more resources than this, a size moves only by steps that begin at one unit.
FEW_RESOURCES = 4


class Study:
    """The best rule and its earnings, for resources that share no requests with the others.

    Rates are arrays: one exact value, or one for each run. All runs meet the same requests.

    :param rows: the resources' positions in `sheet`.
    """

    def __init__(self, sheet: Sheet, rows: list[int]) -> None:
        # Sorted by name, so that the order of the table's rows changes nothing.
        rows = sorted(rows, key=sheet.resources.__getitem__)
        # A resource that earns nothing is given a request to refuse.
        served = np.flatnonzero(sheet.rewards[rows].any(axis=0)).tolist() or [0]
        columns = sorted(served, key=sheet.requests.__getitem__)
        self.resources = [sheet.resources[i] for i in rows]
        self.requests = [sheet.requests[j] for j in columns]
        self.costs = np.zeros(len(rows)) if sheet.costs is None else sheet.costs[rows]
        pairs = np.ix_(rows, columns)
        self.fleet = fleet = Fleet(
            sheet.units[rows], sheet.frequencies[columns], sheet.rewards[pairs], sheet.delays[pairs]
        )
        #: For each resource, a fleet of one unit of it.
        self.singles = np.eye(len(rows), dtype=np.int64)
        #: Of the planner's time, which this part may take.
        self.share = len(rows) / len(sheet.resources)
        self.simulated = min(REQUESTS, int(ALL_REQUESTS * self.share / (len(rows) + 2)))
        self.found = best_rule(fleet, self._work(fleet))
        self.greedy = self._rates(fleet, fleet.greedy())
        self.rates = self._rates(fleet, self.found.rule)
        # These runs are not those that chose the rule, so its gain here is a fair one.
        if estimate(self.rates - self.greedy).interval()[0] <= 1e-9 * self.greedy.mean():
            same_rule = fleet.key(fleet.priced(self.found.prices)) == fleet.key(fleet.greedy())
            self.found = Found(fleet.greedy(), self.found.prices * same_rule, self.found.best)
            self.rates = self.greedy
        self._known = {fleet.units.tobytes(): self.rates}

    def reserves(self, rule: Rule) -> dict[str, dict[str, int]]:
        return {
            self.requests[j]: {
                self.resources[i]: int(rule.reserves[i, j]) for i in listed if i >= 0
            }
            for j, listed in enumerate(self.fleet.lists(rule))
            if listed[0] >= 0
        }

    def rule_by_names(self) -> dict[str, dict[str, int]]:
        reserves = self.reserves(self.found.rule)
        reserving = any(any(each.values()) for each in reserves.values())
        return self.reserves(self.fleet.priced(self.found.prices)) if reserving else reserves

    def at(self, units: Ints) -> Floats:
        """The rates with these units, under the rule found afresh for them."""
        if (key := units.tobytes()) not in self._known:
            fleet = replace(self.fleet, units=units)
            work = self._work(fleet) / len(self.resources)
            self._known[key] = self._rates(fleet, best_rule(fleet, work, self.found).rule)
        return self._known[key]

    def one_more(self) -> Iterator[Floats]:
        """What one more unit of each resource adds."""
        simulated = None
        for unit in self.singles:
            larger, base = self.at(self.fleet.units + unit), self.rates
            if larger.size > base.size:
                # Runs on the same requests differ by less noise than a run and an exact rate do.
                if simulated is None:
                    simulated = self._simulation(self.fleet).rates(self.found.rule)
                base = simulated
            gain = larger - base
            # The new unit can always be left idle, and a gain can be rounding error.
            yield gain * (gain.size > 1 or gain[0] > 1e-12 * base[0])

    def net(self, units: Ints) -> Floats:
        return self.at(units) - self.costs @ units

    def best_units(self) -> Ints:
        """A local search, from today's units or from those that the demand would just fill."""
        fleet = self.fleet
        ceiling = fleet.frequencies @ fleet.rewards.max(axis=0)
        profits = np.where(fleet.rewards > 0, fleet.rewards - self.costs[:, None] * fleet.delays, 0)
        serves = (np.arange(len(self.resources))[:, None] == profits.argmax(axis=0)) & (profits > 0)
        filled = np.rint((serves * fleet.delays) @ fleet.frequencies).astype(np.int64)

        def beats(units: Ints, best: Ints) -> bool:
            if units.min() < 0 or units.max() > MOST_UNITS:
                return False
            # A unit must add a billionth to be bought, so free ones are not bought without end.
            bar = self.net(best).mean() + 1e-9 * ceiling * np.sum(units - best)
            # Noise can lift simulated rates over the ceiling.
            most = max(ceiling, self.at(best).max())
            return most - self.costs @ units > bar and self.net(units).mean() > bar

        best = filled if beats(filled, fleet.units) else fleet.units
        while True:
            before = best
            for step in self._steps(best):
                while beats(best + step, best):
                    best, step = best + step, 2 * step
            if best is before:
                return best

    def nets_around(self, best: Ints) -> Iterator[dict[int, Floats]]:
        """For each resource: today's size, and some that the search tried around the best."""
        for single, size, today in zip(self.singles, best.tolist(), self.fleet.units, strict=True):
            sizes = {int(today), *sizes_around(size, 2)}
            if size <= NEARBY:
                sizes.update(range(size))
            if len(self.resources) > FEW_RESOURCES:
                sizes = {max(size - 1, 0), size, size + 1}
            yield {n: self.net(best + single * (n - size)) for n in sorted(sizes)}

    def _steps(self, units: Ints) -> Iterator[Ints]:
        yield from [*self.singles, *-self.singles]
        if len(self.resources) <= FEW_RESOURCES:
            # Earnings are not concave in the units, so a far size can pay where a near one fails.
            for single, now, today in zip(self.singles, units, self.fleet.units, strict=True):
                yield from (single * (size - now) for size in [*sizes_around(now, NEARBY), today])
            yield from (one - other for one, other in itertools.permutations(self.singles, 2))

    def _work(self, fleet: Fleet) -> float:
        return EXACT_WORK * self.share**0.5 if exactly(fleet) else WORK * self.share

    def _rates(self, fleet: Fleet, rule: Rule) -> Floats:
        return (exactly(fleet) or self._simulation(fleet)).rates(rule)

    def _simulation(self, fleet: Fleet) -> MonteCarlo:
        return MonteCarlo(fleet, self.simulated, seed=1)


def advise(given: Sheet) -> Advice:
    # With rewards that are so much larger, a rate for one round is the true one for a period.
    sheet = replace(given, rewards=given.rewards * given.rounds)
    studies = _studies(sheet)
    lp, rounding = _lp(sheet)
    ceiling = np.sum(
        sheet.rewards * pooled_bound(sheet.rewards, sheet.frequencies, sheet.delays, sheet.units)[0]
    )

    def rate(rates: Iterable[Floats]) -> Estimate:
        # Noise can lift a simulated rate over the ceiling, where the true one cannot be.
        total = _total(rates)
        return replace(total, mean=float(min(total.mean, ceiling)))

    def by_request(rules: Iterable[dict[str, dict[str, int]]]) -> dict[str, dict[str, int]]:
        found = {request: resources for rule in rules for request, resources in rule.items()}
        return {request: found.get(request, {}) for request in sheet.requests}

    prices = (s.found.prices * (s.fleet.delays.max(axis=1) - 1) / sheet.rounds for s in studies)
    gain = _total(study.rates - study.greedy for study in studies)
    greedy = rate(study.greedy for study in studies)
    return Advice(
        source=given,
        reserves=by_request(study.reserves(study.found.rule) for study in studies),
        rule_by_names=by_request(study.rule_by_names() for study in studies),
        prices=plain(_by_resource(sheet, studies, prices)),
        lone={s.resources[0]: s.rates[0] for s in studies if s.fleet.units.sum() == 1},
        rate={
            "recommended": rate(study.rates for study in studies),
            "greedy": greedy,
            "rounding": estimate(np.array([rounding])),
        },
        bound={"online": float(ceiling), "lp": lp},
        gain=gain,
        take_everything=bool(gain.mean <= REAL_GAIN * greedy.mean),
        best_of_its_form=all(study.found.best for study in studies),
        one_more=_by_resource(sheet, studies, (map(estimate, s.one_more()) for s in studies)),
        sizes=None if sheet.costs is None else _sizes(sheet, studies),
        spread=_spread(studies) / sheet.rounds**0.5,
    )


def _studies(sheet: Sheet) -> list[Study]:
    """One for each group of resources that shared requests connect."""
    from scipy.sparse.csgraph import connected_components

    serves = sheet.rewards > 0
    count, labels = connected_components(serves @ serves.T)
    if sheet.costs is not None and np.bincount(labels).max() > MOST_SIZED:
        raise SheetError(f"with a cost column, at most {MOST_SIZED} resources may share requests.")
    return [Study(sheet, np.flatnonzero(labels == label).tolist()) for label in range(count)]


def _sizes(sheet: Sheet, studies: list[Study]) -> Sizes:
    best = [study.best_units() for study in studies]
    nets = [study.net(units) for study, units in zip(studies, best, strict=True)]
    by_size = []
    for study, units, net in zip(studies, best, nets, strict=True):
        elsewhere = sum(other for other in nets if other is not net)
        tables = study.nets_around(units)
        by_size.append([{n: estimate(elsewhere + t[n]) for n in t} for t in tables])
    return Sizes(
        _by_resource(sheet, studies, (units.tolist() for units in best)),
        {"now": _total(study.net(study.fleet.units) for study in studies), "best": _total(nets)},
        _by_resource(sheet, studies, by_size),
    )


def _by_resource(sheet: Sheet, studies: list[Study], values: Iterable[Any]) -> dict[str, Any]:
    """Each study's values, which are one for each of its resources, in the sheet's order."""
    names = (name for study in studies for name in study.resources)
    found = dict(zip(names, itertools.chain(*values), strict=True))
    return {name: found[name] for name in sheet.resources}


def _lp(fleet: Fleet) -> tuple[float, float]:
    """The LP bound, and the rate of rounding a solution that shares work equally among units."""
    r, d, (resource, request) = fleet.rewards, fleet.delays, np.indices(fleet.rewards.shape)
    limits = [sums(resource, fleet.units, weights=d), sums(request, fleet.frequencies)]
    z, _ = maximise(r / (r.max() or 1), limits, upper=r > 0)
    earned, blocked = np.sum(r * z, axis=1), np.sum((d - 1) * z, axis=1)
    return float(earned.sum()), float(np.sum(earned / (1 + blocked / fleet.units)))


def _spread(studies: list[Study]) -> float:
    """Frequencies counted over n rounds give the rate a standard error of about this over √n."""
    f = np.concatenate([study.fleet.frequencies for study in studies])
    values = np.concatenate([iterate_prices(s.fleet, s.found.prices)[0].values for s in studies])
    return float(np.sqrt(max(f @ values**2 - (f @ values) ** 2, 0)))


def _total(rates: Iterable[Floats]) -> Estimate:
    return estimate(sum(rates, np.zeros(1)))


def sizes_around(size: int, nearby: int) -> list[int]:
    """Sizes to try: 0, all within `nearby` of `size`, and others at doubling distances from it.

    >>> sizes_around(3, nearby=2), sizes_around(20, nearby=2)
    ([0, 1, 2, 3, 4, 5], [0, 4, 12, 16, 18, 19, 20, 21, 22, 24, 28, 36])
    """
    far = [2**k for k in range(int(size).bit_length())]
    sizes = {size + sign * gap for gap in [*range(nearby + 1), *far] for sign in (1, -1)}
    return sorted({0} | {int(each) for each in sizes if 0 <= each <= MOST_UNITS})


def estimate(rates: Floats) -> Estimate:
    """An exact rate has one "run", and no error."""
    return Estimate(float(rates[0]), 0.0, 1) if rates.size == 1 else Estimate.of(rates)
