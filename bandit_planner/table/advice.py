"""The advice for a table, and the words for it. Every sentence must hold on every table."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from bandit_engine import Estimate, checks
from bandit_planner.cells import known
from bandit_planner.inputs import Sheet
from bandit_planner.limits import MOST_UNITS
from bandit_planner.output import Report, Section

#: If the file does not say over how many periods it counted, this many serve as an example.
SUPPOSED_PERIODS = 1_000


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

    sheet: Sheet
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
    #: The rate if requests come at any moment, where it is known.
    at_random_moments: float | None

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
    def source(self) -> Sheet:
        return self.sheet

    def sections(self) -> dict[str, Section]:
        return {
            "verdict": _verdict(self),
            "rule": _rule(self),
            "rates": _rates(self),
            "resources": _resources(self),
            **(_sizes(self, self.sizes) if self.sizes else {}),
            "assumptions": _assumptions(self),
        }


def plain(amounts: Any, margins: bool = False) -> Any:
    """For JSON, without the digits that are only rounding error."""
    if isinstance(amounts, dict):
        return {str(name): plain(each, margins) for name, each in amounts.items()}
    if isinstance(amounts, Estimate):
        amounts = amounts.margin() if margins else amounts.mean
    return float(f"{amounts:.12g}")


def _money(found: Advice, amount: float | Estimate) -> str:
    """To the cent, or finer if the rate is small. A simulated amount has its 95% margin."""
    if isinstance(amount, Estimate):
        mean = _money(found, amount.mean)
        return f"{mean} ± {_money(found, amount.margin())}" if amount.runs > 1 else mean
    scale = found.bound["online"] / found.sheet.units.sum() or 1
    return found.sheet.money(amount, decimals=max(2, 2 - math.floor(math.log10(scale))))


def _verdict(found: Advice) -> Section:
    earned, greedy = (_money(found, found.rate[name]) for name in ("recommended", "greedy"))
    share = found.gain.mean / (found.rate["greedy"].mean or 1)
    if found.take_everything:
        rest = (
            f"The rule below gains only {share:.2%}." if share else "No rule was found to beat it."
        )
        lines = [
            "Just keep taking everything that pays, with the best-paying free resource. That earns "
            f"{greedy} per {found.per}. {rest}"
        ]
    else:
        lines = [
            f"Follow the rule below. It earns {earned} per {found.per}, which is "
            f"{_money(found, found.gain)} ({share:.1%}) more than taking everything with the "
            "best-paying free resource."
        ]
    unnamed = "A round is the stretch of time in which the table counts its delays and frequencies."
    return Section("Advice", lines if found.sheet.period else [*lines, unnamed])


def _rule(found: Advice) -> Section:
    def remark(reserve: int) -> str:
        return f"if at least {reserve + 1} of its units are free" if reserve else ""

    lists = [
        (request, [(name, remark(reserve)) for name, reserve in resources.items()])
        for request, resources in found.reserves.items()
    ]
    reserving = any(any(resources.values()) for resources in found.reserves.values())
    can = "has enough units free" if reserving else "has a unit free"
    line = f"Give a request to the first resource on its list that {can}. If none has, refuse."
    return Section("The rule", [line], lists=lists)


def _rates(found: Advice) -> Section:
    rate, ceiling = found.rate["recommended"], found.bound["online"]
    amounts = {"This rule": rate, "Taking everything": found.rate["greedy"]}
    if rate.runs == 1 and rate.mean >= ceiling * (1 - 1e-9):
        standing = "No rule earns more, unless it knows which requests will come."
    else:
        standing = (
            "No other choice of lists and reserves earns more, but a rule that also watches when "
            "each unit returns might."
            if found.best_of_its_form
            else "This is the best rule that a search found, and there may be a better one."
        ) + (
            f" Unless it knows which requests will come, none earns over {_money(found, ceiling)}, "
            "and that may be out of reach."
        )
    rows = [(name, _money(found, amount)) for name, amount in amounts.items()]
    bars = [amount.mean for amount in amounts.values()]
    return Section("Earnings in the long run", [standing], ("Rule", f"Per {found.per}"), rows, bars)


def _resources(found: Advice) -> Section:
    sheet, headings = found.sheet, ["Resource", "Units", "One more unit"]
    lines = [
        f"One more unit adds the amount shown to each {found.per}, before its own costs, once the "
        "rule is found afresh for it. A later unit may add more than that, or less."
    ]
    rows = [
        [name, f"{units:,}", _money(found, found.one_more[name])]
        for name, units in zip(sheet.resources, sheet.units, strict=True)
    ]
    if found.lone:
        headings.append("Break-even price")
        lines.append(
            "Where a break-even price is shown, a job that pays more is worth taking, and one that "
            "pays less is not."
        )
        for i, row in enumerate(rows):
            row.append(_break_even(found, i) if row[0] in found.lone else "")
    bars = [gain.mean for gain in found.one_more.values()] if len(rows) > 1 else []
    return Section("The resources", lines, headings, rows, bars)


def _break_even(found: Advice, resource: int) -> str:
    worth, delays = found.lone[found.sheet.resources[resource]], found.sheet.delays[resource]
    if len(set(delays)) == 1:
        return _money(found, worth * (delays[0] - 1) / found.sheet.rounds)
    length = f"{found.per}s" if found.sheet.any_moment else "(delay − 1)"
    return f"{_money(found, worth)} × {length}"


def _sizes(found: Advice, sizes: Sizes) -> dict[str, Section]:
    now = dict(zip(found.sheet.resources, found.sheet.units.tolist(), strict=True))
    best, today = (_money(found, sizes.net[when]) for when in ("best", "now"))
    lines = [
        f"After the cost of the units, today's fleet earns {today} per {found.per}. No size was "
        "found that earns more."
        if sizes.best == now
        else f"After the cost of the units, the best size found earns {best} per {found.per}, and "
        f"today's {today}. Each size has a rule of its own, so plan again once you change it."
    ]
    if max(sizes.best.values()) >= MOST_UNITS:
        lines.append(f"No size over {MOST_UNITS:,} was tried.")

    def table(name: str, title: str, lines: list[str]) -> Section:
        nets, marked = sizes.by_size[name], {"today": now[name], "best": sizes.best[name]}
        rows = [
            (f"{n:,}" + "".join(f", {m}" for m in marked if marked[m] == n), _money(found, net))
            for n, net in nets.items()
        ]
        bars = [net.mean for net in nets.values()]
        return Section(title, lines, ("Units", f"Net per {found.per}"), rows, bars)

    if len(now) == 1:
        return {"sizes": table(next(iter(now)), "Fleet size", lines)}
    lines.append("Each table below is for the whole fleet, with the other resources at their best.")
    rows = [(name, f"{units:,}", f"{sizes.best[name]:,}") for name, units in now.items()]
    return {
        "sizes": Section("Fleet size", lines, ("Resource", "Today", "Best"), rows),
        **{f"sizes-{i}": table(name, f"Sizes of {name}", []) for i, name in enumerate(now, 1)},
    }


def _assumptions(found: Advice) -> Section:
    sheet = found.sheet
    periods = sheet.observed or SUPPOSED_PERIODS
    error = _money(found, 1.96 * found.spread / periods**0.5)
    counted = "They were counted" if sheet.observed else "If they were counted"
    if sheet.any_moment:
        timing = "Requests come independently, at any moment and evenly, whenever you are open."
    else:
        timing = (
            f"Requests come as each {found.per} begins, one at most, and independently. A unit used "
            f"in {found.per} t is free in {found.per} t + delay."
        )
    if found.at_random_moments is not None:
        earned = _money(found, found.at_random_moments)
        timing += f" If requests come at any moment instead, this rule earns {earned}."
    return Section(
        "Assumptions",
        [
            "Amounts are calculated from the table. One with ± is simulated, and that is its 95% "
            "interval.",
            f"The frequencies are taken as true. {counted} over {periods:,.0f} {found.per}s, "
            f"{'so ' * bool(sheet.observed)}chance alone puts a further ± {error} or so on "
            "the earnings.",
            timing,
            "A refused request is lost, and demand never changes. If yours has seasons, plan from "
            "a log of bookings instead.",
        ],
    )
