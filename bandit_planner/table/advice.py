"""The advice for a table. `report.html` words it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from bandit_engine import Estimate, checks
from bandit_planner.cells import known
from bandit_planner.inputs import Sheet
from bandit_planner.output import Report


class Sizes(NamedTuple):
    #: The units of each resource.
    best: dict[str, int]
    #: Earnings less costs, "now" and at "best".
    net: dict[str, Estimate]
    #: The same for each resource and some numbers of its units, with the others at their best.
    by_size: dict[str, dict[int, Estimate]]


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Report):
    """What `plan` returns for a table. Rates are `per` period. An exact one has a margin of 0."""

    template = "table/report.html"

    source: Sheet
    #: For each request, the resources in order. One takes it if more units than this are free.
    reserves: dict[str, dict[str, int]]
    #: The same for one who knows only which resources have a unit free. Every reserve is 0.
    rule_by_names: dict[str, dict[str, int]]
    #: For each resource's longest job. They are those of the best rule without reserves.
    prices: dict[str, float]
    #: The rate of each resource that has one unit and shares no requests: its time's exact worth.
    lone: dict[str, float]
    #: Of "recommended", "greedy" and "rounding".
    rate: dict[str, Estimate]
    #: The upper bounds "online" and "lp".
    bound: dict[str, float]
    #: What the rule earns above greedy.
    gain: Estimate
    #: Whether the rule gains 1% at most.
    take_everything: bool
    #: Whether no other lists and reserves earn more.
    best_of_its_form: bool
    #: What one more unit of each resource would add to the rate, under the rule found for it.
    one_more: dict[str, Estimate]
    #: If the table has costs.
    sizes: Sizes | None
    #: The rate's standard error, for frequencies counted over one period.
    spread: float

    @property
    def per(self) -> str:
        """The period of every rate: "round", or a time such as "day"."""
        return self.sheet.period or "round"

    @property
    def rule(self) -> dict[str, list[str]]:
        """For each request, the resources to try in order. See `reserves` too."""
        return {request: list(resources) for request, resources in self.reserves.items()}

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
        reserves = self.reserves[request]
        willing = (name for name in reserves if counts.get(name, 0) > reserves[name])
        return next(willing, None)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        amounts: dict[str, Any] = {"rate": self.rate, "one_more": self.one_more}
        best = {}
        if self.sizes:
            amounts |= {"net": self.sizes.net, "net_by_size": self.sizes.by_size}
            best = {"best_size": self.sizes.best}
        return {
            **plain(amounts),
            "per": self.per,
            "bound": plain(self.bound),
            "prices": plain(self.prices),
            "rule": self.rule,
            "reserves": {request: dict(each) for request, each in self.reserves.items()},
            "take_everything": self.take_everything,
            **best,
            "margin": plain(amounts, margins=True),
            "notes": list(self.sheet.notes),
        }

    @property
    def sheet(self) -> Sheet:
        return self.source

    def money(self, amount: float | Estimate) -> str:
        """To the cent, or finer if the rate is small. A simulated amount has its 95% margin."""
        if isinstance(amount, Estimate):
            mean = self.money(amount.mean)
            return f"{mean} ± {self.money(amount.margin())}" if amount.runs > 1 else mean
        scale = self.bound["online"] / self.sheet.units.sum() or 1
        return self.sheet.money(amount, decimals=max(2, 2 - math.floor(math.log10(scale))))


def plain(amounts: Any, margins: bool = False) -> Any:
    """For JSON, without the digits that are only rounding error."""
    if isinstance(amounts, dict):
        return {str(name): plain(each, margins) for name, each in amounts.items()}
    if isinstance(amounts, Estimate):
        amounts = amounts.margin() if margins else amounts.mean
    return float(f"{amounts:.12g}")
