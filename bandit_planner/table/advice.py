"""The advice for a table: a rule, what it and its rivals earn, and the best size of fleet."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bandit_engine import Estimate, Floats, checks
from bandit_lib._solve.fleet import Fleet, Rule
from bandit_lib._solve.fleet_rates import ClosedForm
from bandit_lib._solve.lp import solve
from bandit_lib._solve.mean_field import iterate_prices
from bandit_lib.blocking.online_lp import pooled_bound
from bandit_planner.cells import SheetError, known
from bandit_planner.inputs import Sheet
from bandit_planner.limits import MOST_SIZED
from bandit_planner.output import Report, Section
from bandit_planner.table import wording
from bandit_planner.table.study import Study, estimate
from bandit_planner.table.wording import Findings, Sizes

#: Requests at random moments are taken as rounds that are this many times shorter.
FINER = 10**6


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Findings, Report):
    """What `plan` returns for a table. Rates are per round, and an exact one has a margin of 0."""

    def choose(self, request: str, free: Mapping[str, int] | Iterable[str]) -> str | None:
        """Who takes `request`. None means refuse.

        :param free: how many units of each resource are free, as in `{"Boat": 2}`. Names alone do
            not tell that, so they get the best rule that needs no reserves.
        """
        (request,) = known("request", [request], self.sheet.requests)
        resources = self.sheet.resources
        if not hasattr(free, "keys"):
            names = known("free", [free] if isinstance(free, str) else free, resources)
            return next((name for name in self.rule_by_names[request] if name in names), None)
        given: dict[str, int] = dict(free)  # type: ignore[arg-type]
        counts = {
            name: checks.whole(f"free[{name!r}]", n, 0, self.sheet.units[resources.index(name)])
            for name, n in zip(known("free", given, resources), given.values(), strict=True)
        }
        willing = (
            name for name, kept in self.reserves[request].items() if counts.get(name, 0) > kept
        )
        return next(willing, None)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        amounts: dict[str, Any] = {"rate": self.rate, "one_more": self.one_more}
        best = {}
        if self.sizes:
            amounts |= {"net": self.sizes.net, "net_by_size": self.sizes.by_size}
            best = {"best_size": self.sizes.best}
        return {
            **_plain(amounts),
            "bound": _plain(self.bound),
            "prices": _plain(self.prices),
            "rule": self.rule,
            "reserves": {request: dict(each) for request, each in self.reserves.items()},
            "take_everything": self.take_everything,
            **best,
            "margin": _plain(amounts, margins=True),
            "notes": list(self.sheet.notes),
        }

    @property
    def source(self) -> Sheet:
        return self.sheet

    def sections(self) -> dict[str, Section]:
        return wording.sections(self)


@dataclass(frozen=True)
class Part:
    """Resources that share no requests with the others, and so are planned on their own."""

    resources: list[str]
    requests: list[str]
    costs: Floats
    study: Study

    def reserves(self, rule: Rule) -> dict[str, dict[str, int]]:
        return {
            self.requests[j]: {
                self.resources[i]: int(rule.reserves[i, j]) for i in listed if i >= 0
            }
            for j, listed in enumerate(self.study.fleet.lists(rule))
            if listed[0] >= 0
        }

    def rule_by_names(self) -> dict[str, dict[str, int]]:
        found = self.study.found
        reserves = self.reserves(found.rule)
        reserving = any(any(each.values()) for each in reserves.values())
        return self.reserves(self.study.fleet.priced(found.prices)) if reserving else reserves

    def each(self, values: Iterable[Any]) -> dict[str, Any]:
        return dict(zip(self.resources, values, strict=True))


def advise(sheet: Sheet) -> Advice:
    parts = list(_parts(sheet))
    studies = [part.study for part in parts]
    lp, rounding = _lp(sheet.fleet)
    ceiling = np.sum(
        sheet.rewards * pooled_bound(sheet.rewards, sheet.frequencies, sheet.delays, sheet.units)[0]
    )

    def rate(rates: Iterable[Floats]) -> Estimate:
        # Luck can lift a simulated rate over the ceiling, where the true one cannot be.
        total = _total(rates)
        return replace(total, mean=float(min(total.mean, ceiling)))

    prices = (s.found.prices * (s.fleet.delays.max(axis=1) - 1) for s in studies)
    return Advice(
        sheet=sheet,
        reserves=_merged(sheet.requests, (p.reserves(p.study.found.rule) for p in parts)),
        rule_by_names=_merged(sheet.requests, (part.rule_by_names() for part in parts)),
        prices=_plain(_merged(sheet.resources, map(Part.each, parts, prices))),
        lone={p.resources[0]: p.study.rates[0] for p in parts if p.study.fleet.units.sum() == 1},
        rate={
            "recommended": rate(study.rates for study in studies),
            "greedy": rate(study.greedy for study in studies),
            "rounding": estimate(np.array([rounding])),
        },
        bound={"online": float(ceiling), "lp": lp},
        gain=_total(study.rates - study.greedy for study in studies),
        take_everything=not any(study.pays for study in studies),
        best_of_its_form=all(study.found.best for study in studies),
        one_more=_merged(
            sheet.resources, (p.each(map(estimate, p.study.one_more())) for p in parts)
        ),
        sizes=None if sheet.costs is None else _sizes(sheet, parts),
        spread=_spread(studies),
        at_random_moments=_at_random_moments(studies),
    )


def _parts(sheet: Sheet) -> Iterator[Part]:
    """Names are in order in each, so that the order of the rows changes nothing."""
    from scipy.sparse.csgraph import connected_components

    serves = sheet.rewards > 0
    count, labels = connected_components(serves @ serves.T)
    if sheet.costs is not None and np.bincount(labels).max() > MOST_SIZED:
        raise SheetError(f"with a cost column, at most {MOST_SIZED} resources may share requests.")
    for label in range(count):
        rows = sorted(np.flatnonzero(labels == label).tolist(), key=sheet.resources.__getitem__)
        # A resource that earns nothing is given a request to refuse.
        served = np.flatnonzero(serves[rows].any(axis=0)).tolist() or [0]
        columns = sorted(served, key=sheet.requests.__getitem__)
        pairs = np.ix_(rows, columns)
        fleet = Fleet(
            sheet.units[rows], sheet.frequencies[columns], sheet.rewards[pairs], sheet.delays[pairs]
        )
        yield Part(
            [sheet.resources[i] for i in rows],
            [sheet.requests[j] for j in columns],
            np.zeros(len(rows)) if sheet.costs is None else sheet.costs[rows],
            Study(fleet, share=len(rows) / len(labels)),
        )


def _sizes(sheet: Sheet, parts: list[Part]) -> Sizes:
    best = [part.study.best_units(part.costs) for part in parts]
    nets = [part.study.net(units, part.costs) for part, units in zip(parts, best, strict=True)]
    by_size = []
    for part, units, net in zip(parts, best, nets, strict=True):
        elsewhere = sum(other for other in nets if other is not net)
        tables = part.study.nets_around(units, part.costs)
        by_size.append(part.each({n: estimate(elsewhere + t[n]) for n in t} for t in tables))
    now = _total(part.study.net(part.study.fleet.units, part.costs) for part in parts)
    return Sizes(
        _merged(sheet.resources, map(Part.each, parts, (units.tolist() for units in best))),
        {"now": now, "best": _total(nets)},
        _merged(sheet.resources, by_size),
    )


def _merged(names: tuple[str, ...], by_part: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """In the sheet's order. A request that no part takes has no resources."""
    found = {name: value for each in by_part for name, value in each.items()}
    return {name: found.get(name, {}) for name in names}


def _lp(fleet: Fleet) -> tuple[float, float]:
    """The LP bound, and the rate of rounding a solution that shares work equally among units."""
    import cvxpy as cp

    r, d = fleet.rewards, fleet.delays
    z = cp.Variable(r.shape, bounds=[np.zeros(r.shape), (r > 0).astype(float)])
    limits = [
        cp.sum(cp.multiply(d, z), axis=1) <= fleet.units,
        cp.sum(z, axis=0) <= fleet.frequencies,
    ]
    solve(cp.Maximize(cp.sum(cp.multiply(r / (r.max() or 1), z))), limits)
    earned, blocked = np.sum(r * z.value, axis=1), np.sum((d - 1) * z.value, axis=1)
    return float(earned.sum()), float(np.sum(earned / (1 + blocked / fleet.units)))


def _spread(studies: list[Study]) -> float:
    """Frequencies counted over n rounds give the rate a standard error of about this over √n."""
    f = np.concatenate([study.fleet.frequencies for study in studies])
    values = np.concatenate([iterate_prices(s.fleet, s.found.prices)[0].values for s in studies])
    return float(np.sqrt(max(f @ values**2 - (f @ values) ** 2, 0)))


def _at_random_moments(studies: list[Study]) -> float | None:
    """The rule's rate if requests do not wait for a round to begin, where a formula gives it."""
    total = 0.0
    for study in studies:
        fleet = study.fleet
        fine = replace(fleet, frequencies=fleet.frequencies / FINER, delays=fleet.delays * FINER)
        if not ClosedForm.fits(fine):
            return None
        total += FINER * ClosedForm(fine).rates(study.found.rule)[0]
    return total


def _total(rates: Iterable[Floats]) -> Estimate:
    return estimate(sum(rates, np.zeros(1)))


def _plain(amounts: Any, margins: bool = False) -> Any:
    """For JSON, without the digits that are only rounding error."""
    if isinstance(amounts, dict):
        return {str(name): _plain(each, margins) for name, each in amounts.items()}
    if isinstance(amounts, Estimate):
        amounts = amounts.margin() if margins else amounts.mean
    return float(f"{amounts:.12g}")
