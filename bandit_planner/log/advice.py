"""The advice for a log, and the words for it. Every sentence must hold on every log."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from bandit_planner.cells import known
from bandit_planner.inputs import Log
from bandit_planner.log.dated_prices import DAY, PERIODS, WEEK, Prices
from bandit_planner.output import Report, Section
from bandit_planner.reading.dates import moment

POLICIES = {"recommended": "Dated prices", "greedy": "Taking everything", "hindsight": "Hindsight"}
#: The report shows this many resources' prices. A terminal gets this many periods of each.
MOST_CALENDARS, MOST_LISTED = 12, 14


@dataclass(frozen=True, eq=False, repr=False)
class LogAdvice(Report):
    """What `plan` returns for a log of bookings."""

    log: Log
    #: The bookings that start from then on were replayed.
    test_from: np.datetime64
    #: What "recommended", "greedy" and "hindsight" earned on them.
    replay: dict[str, float]
    #: For each of them, by its position in the log: its quote, and which of the three took it.
    decisions: pd.DataFrame
    #: Of the bookings that start after the log's last day of booking, those tested and those not.
    unfinished: int
    left_out: int
    #: Whether customers book ahead, and yet the log has next to no bookings for coming dates.
    only_past: bool
    #: Whether the rule failed to beat greedy. All prices are then 0.
    take_everything: bool
    #: For each resource and coming period: its start, end and price, and the units still free.
    prices: pd.DataFrame
    plans: dict[str, Prices]

    def quote(self, start: Any, end: Any, resource: str | None = None) -> float:
        """The least that a booking should pay. It does not tell whether a unit is free."""
        names = self.log.resources
        if resource is not None or len(names) > 1:
            names = tuple(known("resource", [str(resource)], names))
        first, last = (as_seconds(moment(when)) for when in (start, end))
        prices = self.plans[names[0]]
        if not prices.origin <= first < last:
            earliest = as_dates(prices.origin)
            raise ValueError(f"start must be before end, and not before {earliest}, got {start}")
        return float(f"{prices.quote(first, last):.8g}")

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "replay": self.replay,
            "test_from": str(self.test_from),
            "tested": len(self.decisions),
            "take_everything": self.take_everything,
            "prices": self.prices.astype({"start": str, "end": str}).to_dict("records"),
            "notes": list(self.log.notes),
        }

    def write_prices(self, path: str | PathLike[str]) -> None:
        """Write `prices` as CSV."""
        table = self.prices.astype({"start": str, "end": str})
        # A spreadsheet would run such a name as a formula.
        table["resource"] = table.resource.str.replace(r"^(?=[-=+@])", "'", regex=True)
        shown = table if any(self.log.resources) else table.drop(columns="resource")
        self._write(path, shown.to_csv(index=False, lineterminator="\n"), "the prices", ".csv")

    @property
    def source(self) -> Log:
        return self.log

    def sections(self) -> dict[str, Section]:
        return {
            "verdict": _verdict(self),
            **({} if self.take_everything else _prices(self)),
            "assumptions": _assumptions(self),
        }


def as_seconds(dates: Any) -> Any:
    return dates.astype("datetime64[s]").astype(np.int64)


def as_dates(seconds: Any) -> Any:
    """The times as dates, with no time of day if all are at midnight."""
    dates = np.asarray(seconds).astype("datetime64[s]")
    return (dates if np.any(seconds % DAY) else dates.astype("datetime64[D]"))[()]


def _verdict(found: LogAdvice) -> Section:
    money, (earned, greedy, hindsight) = found.log.money, found.replay.values()
    if greedy >= hindsight:
        advice = "Keep taking everything. In the replay, no rule could have earned more."
    elif found.take_everything:
        advice = "Keep taking everything. In the replay, prices did not beat that."
    else:
        share = f" ({earned / greedy - 1:.1%})" if 0 < greedy <= earned / 1.001 else ""
        advice = (
            f"Use the prices below. In the replay, prices set in this way earned "
            f"{money(earned - greedy)}{share} more than taking everything."
        )
    lines = [
        advice,
        f"The replay offers an empty fleet the bookings that start from {found.test_from}, "
        f"{len(found.decisions):,} in all, in the order in which they "
        f"{'start' if found.log.booked is None else 'were made'}. Each is decided from earlier "
        "ones alone. Hindsight is the most that any choice among them earns.",
    ]
    if count := found.left_out or found.unfinished:
        fate = "left out" if found.left_out else "tested too"
        lines.append(
            f"Bookings that start after the log's last day of booking were {fate}: {count:,}. The "
            "log may lack the later demand for their dates, for which prices keep units free."
        )
    rows = [
        (POLICIES[name], money(amount), f"{found.decisions[name].sum():,}")
        for name, amount in found.replay.items()
    ]
    return Section("Advice", lines, ("Replay", "Earned", "Taken"), rows, [*found.replay.values()])


def _prices(found: LogAdvice) -> dict[str, Section]:
    weekly = all(plan.life == WEEK for plan in found.plans.values())
    lines = [
        "Accept a booking if a unit is free throughout, and it pays at least the sum of the prices "
        "of its periods. A part of a period costs that part of its price, and a period after the "
        "last costs nothing.",
        f"Plan again every {'week' if weekly else 'day'}, with the new bookings in the log.",
        "A unit counts as free if no booking holds it in any part of the time. A request that "
        'you refused holds one too, unless a "status" column says that it was refused.',
        "What follows is rounded, and may stop early. --prices FILE.csv saves every price.",
    ]
    if found.only_past:
        lines.insert(
            1,
            "The log has few or no bookings for coming dates, though customers book ahead. So the "
            "prices take all that demand as still to come. Add any that you hold, and plan again.",
        )
    result = {"prices": Section("The prices", lines)}
    for i, (name, plan) in enumerate(list(found.plans.items())[:MOST_CALENDARS], 1):
        table = found.prices[found.prices.resource == name]
        first = table.head(MOST_LISTED).astype({"start": str})
        rows = [
            (when, _amount(price, free), f"{free:,}")
            for when, price, free in zip(first.start, first.price, first.free, strict=True)
        ]
        result[f"prices-{i}"] = Section(
            f"Prices of {name}" if name else "Calendar",
            [f"A period is {PERIODS[plan.period]}, from {table.start.iloc[0]:%Y-%m-%d} on."],
            ("From", "Price", "Units free"),
            rows,
            picture=("calendar.html", _calendar(table, daily=plan.period == DAY)),
        )
    return result


def _calendar(table: pd.DataFrame, daily: bool) -> dict[str, Any]:
    """A row for each week, or for each hour of the first week, and a column for each day."""
    table = table.resample("D" if daily else "h", on="start").agg({"price": "sum", "free": "min"})
    times, highest = table.index, table.price[table.free > 0].max()
    if daily:
        columns = times.day_of_week
        headings = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
        labels = (times - pd.to_timedelta(columns, "D")).strftime("%d %b")
    else:
        columns, labels = (times - times[0]).days, times.strftime("%H:%M")
        headings = list(times[::24][:7].strftime("%a %d %b"))
    cells: dict[str, list[Any]] = {}
    for label, column, price, free in zip(labels, columns, table.price, table.free, strict=True):
        if column < len(headings):
            shade = price / highest if free and price else 0
            cells.setdefault(label, [None] * len(headings))[column] = _amount(price, free), shade
    corner = "Week of" if daily else "Sum for the hour"
    return {"headings": [corner, *headings], "rows": cells}


def _amount(price: float, free: int) -> str:
    if not free:
        return "full"
    return f"{price:,.0f}" if price >= 100 else f"{price:.3g}"


def _assumptions(found: LogAdvice) -> Section:
    lines = [
        "A replay is one stretch of the past, and no promise. Try other dates with --test-from.",
        "Demand is forecast from the same dates of earlier years where the log has them, and "
        "otherwise from its last four weeks.",
        "The log is taken to be all the demand. Requests that you refused, and did not record, "
        "are missing from it.",
        "Nobody cancels, a refused request is lost, and any unit of a resource suits its bookings.",
    ]
    if found.log.booked is None:
        lines.append('The log has no "booked" column, so a booking is decided as it starts.')
    return Section("Assumptions", lines)
