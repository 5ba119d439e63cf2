"""The advice in words and tables, which the terminal and the page both show."""

import math
from typing import NamedTuple

from bandit_lib._run.estimate import Estimate
from bandit_lib.planner.cells import printable
from bandit_lib.planner.findings import Findings
from bandit_lib.planner.rates import is_exact

LABELS = {
    "recommended": "This rule",
    "greedy": "Taking everything (greedy)",
    "rounding": "A lottery (LP rounding)",
}
CEILING = "Ceiling for any rule"
ASSUMPTIONS = [
    "Each round brings at most one request, independently, and a refused request is lost.",
    "A resource used in round t is free in round t + delay, and nothing changes over time.",
]


class Section(NamedTuple):
    title: str
    lines: list[str]
    headings: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    #: Whether the columns after the first hold amounts.
    amounts: bool = True


def sections(advice: Findings) -> dict[str, Section]:
    # The notes come first, because they may show that the file was not read as it was meant.
    notes = Section("About the file", [printable(note) for note in advice.sheet.notes])
    return ({"notes": notes} if notes.lines else {}) | {
        "verdict": Section("Advice", [_verdict(advice)]),
        "rule": _rule(advice),
        "resources": _resources(advice),
        "rates": _rates(advice),
        "assumptions": Section("Assumptions", ASSUMPTIONS),
    }


def money(advice: Findings, amount: float | Estimate) -> str:
    """To the cent, or finer if the rate is small. A simulated amount has its 95% margin."""
    if isinstance(amount, Estimate):
        mean = money(advice, amount.mean)
        return mean if is_exact(amount) else f"{mean} ± {money(advice, amount.margin())}"
    scale = advice.bound["online"] / len(advice.prices) or 1
    decimals = max(2, 2 - math.floor(math.log10(scale)))
    sign, currency = "-" * bool(round(amount, decimals) < 0), advice.sheet.currency
    digits = f"{abs(amount):,.{decimals}f}"
    return sign + (f"{digits} {currency}" if currency.rstrip(".").isalpha() else currency + digits)


def _verdict(advice: Findings) -> str:
    earned, gain = money(advice, advice.rate["recommended"]), money(advice, advice.gain)
    if not advice.take_everything:
        share = advice.gain.mean / advice.rate["greedy"].mean
        more = f"{gain} ({share:.1%})" if share >= 0.001 else "under 0.1%"
        return (
            f"Follow the rule below. It earns {earned} a round, which is {more} more "
            "than taking everything with the best-paying free resource."
        )
    measured = f" by more than chance: the best changed the rate by {gain}"
    return (
        f"Just keep taking everything, with the best-paying free resource. That earns {earned} a "
        f"round. No prices were found that beat it{measured if advice.gain.error else ''}."
    )


def _rule(advice: Findings) -> Section:
    rows = tuple(
        (printable(request), printable(", then ".join(resources)) or "(always refuse)")
        for request, resources in advice.rule.items()
    )
    lines = ["Use the first resource on the list that is free. If none is, refuse."]
    return Section("The rule", lines, ("Request", "Resources"), rows, amounts=False)


def _resources(advice: Findings) -> Section:
    lines = ["A request is worth a resource's time only if it pays more than the break-even price."]
    if advice.take_everything and not any(advice.prices.values()):
        lines = ["The prices are 0, because holding a resource back gains nothing measurable."]
    lines.append("One more unit would add the amount shown to each round, before its own costs.")
    if not advice.repriced:
        lines.append("That is at today's prices. Add the unit and plan again, and it may add more.")
    rows = tuple(
        (printable(name), str(units), money(advice, price), money(advice, advice.one_more[name]))
        for (name, price), units in zip(advice.prices.items(), advice.sheet.units, strict=True)
    )
    headings = ("Resource", "Units", "Break-even price", "One more unit")
    return Section("The resources", lines, headings, rows)


def _rates(advice: Findings) -> Section:
    rows = [(LABELS[name], money(advice, rate)) for name, rate in advice.rate.items()]
    rows.append((CEILING, money(advice, advice.bound["online"])))
    rows.append(("Ceiling if you knew the future", money(advice, advice.bound["lp"])))
    exact = all(map(is_exact, [*advice.rate.values(), *advice.one_more.values()]))
    how = "All amounts are exact." if exact else "An amount with ± is simulated: a 95% interval."
    lines = [f"{how} A ceiling may be out of reach."]
    return Section("Earnings in the long run", lines, ("Policy", "Per round"), tuple(rows))
