"""The advice for a sheet: a rule, its prices, and what it and its rivals earn."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from bandit_lib import blocking
from bandit_lib._parts.argmax import NO_ARM
from bandit_lib._parts.checks import Floats
from bandit_lib._run.estimate import Estimate
from bandit_lib.planner import rule
from bandit_lib.planner.cells import quoted, tidy
from bandit_lib.planner.findings import Findings
from bandit_lib.planner.rates import Rates, exactly, is_exact
from bandit_lib.planner.reader import read
from bandit_lib.planner.sheet import Sheet

#: Up to this many resources, the prices are searched for afresh for each extra unit.
MOST_REPRICED = 8


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Findings):
    """What `plan` returns. Rates are per round, and an exact one has a margin of 0."""

    def choose(self, request: str, free: Iterable[str]) -> str | None:
        """Who takes `request`, given the resources that have a unit free. None means refuse."""
        (request,) = _known("request", [request], self.sheet.requests)
        free = _known("free", [free] if isinstance(free, str) else free, self.sheet.resources)
        return next((resource for resource in self.rule[request] if resource in free), None)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

        def plain(numbers: dict[str, Any]) -> dict[str, float]:
            return {name: float(f"{number:.12g}") for name, number in numbers.items()}

        return {
            "rate": plain({name: rate.mean for name, rate in self.rate.items()}),
            "bound": plain(self.bound),
            "prices": plain(self.prices),
            "rule": {request: list(resources) for request, resources in self.rule.items()},
            "take_everything": self.take_everything,
            "one_more": plain({name: gain.mean for name, gain in self.one_more.items()}),
            "margin": {
                "rate": plain({name: rate.margin() for name, rate in self.rate.items()}),
                "one_more": plain({name: gain.margin() for name, gain in self.one_more.items()}),
            },
            "notes": list(self.sheet.notes),
        }

    def write_report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page. It replaces an earlier page, and no other file."""
        from bandit_lib.planner import page

        page.write(self, path)

    def __repr__(self) -> str:
        from bandit_lib.planner import text

        return text.render(self)


def plan(source: Any, *, sheet: str | None = None, encoding: str | None = None) -> Advice:
    """Advice for the table in a CSV file, an xlsx file or a DataFrame.

    The columns are resource, delay, request, frequency, reward and, optionally, units.

    :param sheet: the sheet to read, if a workbook has several tables.
    :param encoding: that of a CSV file, if it is neither Unicode nor Windows-1252.
    """
    return advise(read(source, sheet, encoding))


def advise(sheet: Sheet) -> Advice:
    rates, prices, free = Rates(sheet), _best_prices(sheet), np.zeros(len(sheet.resources))
    gain = rates.gain(sheet, prices, over=free)
    take_everything = bool(gain.interval()[0] <= 1e-9 * rates.rate(sheet, free).mean)
    # Prices that lead to greedy's rule are kept: they tell what a new kind of request must pay.
    if take_everything and not np.array_equal(rule.lists(sheet, prices), rule.lists(sheet, free)):
        prices = free
    repriced = len(sheet.resources) <= MOST_REPRICED
    ceiling = blocking.online_bound(sheet.problem).value

    def rate(prices: Floats) -> Estimate:
        # Luck can lift a simulated rate over the ceiling, where the true one cannot be.
        estimate = rates.rate(sheet, prices)
        return replace(estimate, mean=min(float(estimate.mean), ceiling))

    return Advice(
        sheet=sheet,
        rule={
            request: [sheet.resources[i] for i in resources if i != NO_ARM]
            for request, resources in zip(sheet.requests, rule.lists(sheet, prices), strict=True)
        },
        prices=dict(zip(sheet.resources, prices.tolist(), strict=True)),
        rate={
            "recommended": rate(prices),
            "greedy": rate(free),
            "rounding": exactly(blocking.rounding_rate(sheet.problem)),
        },
        bound={
            "online": ceiling,
            "lp": sheet.problem.plan.value,
        },
        gain=gain,
        take_everything=take_everything,
        one_more={
            name: _one_more(rates, i, prices, repriced) for i, name in enumerate(sheet.resources)
        },
        repriced=repriced,
    )


def _best_prices(sheet: Sheet) -> Floats:
    """One for each resource: identical units get the same price."""
    return blocking.best_prices(sheet.problem, alike=True)[np.cumsum(sheet.units) - 1]


def _one_more(rates: Rates, resource: int, prices: Floats, repriced: bool) -> Estimate:
    larger = rates.sheet.with_one_more(resource)
    candidates = [prices, _best_prices(larger), 0 * prices] if repriced else [prices]
    best = max((rates.gain(larger, p, over=prices) for p in candidates), key=lambda g: g.mean)
    # The new unit can always be left idle, and a gain can be rounding error.
    dust = 1e-12 * min(larger.rewards.max(), 1e3 * rates.sheet.problem.plan.value)
    return exactly(0) if is_exact(best) and best.mean < dust else best


def _known(argument: str, names: Iterable[str], known: tuple[str, ...]) -> list[str]:
    """The sheet's spelling of each name."""
    spellings, found = {name.casefold(): name for name in known}, []
    for name in names:
        if (key := tidy(str(name)).casefold()) not in spellings:
            some = ", ".join(map(quoted, known[:10])) + ", ..." * (len(known) > 10)
            raise ValueError(f"{argument} must be among {some}, got {name!r}")
        found.append(spellings[key])
    return found
