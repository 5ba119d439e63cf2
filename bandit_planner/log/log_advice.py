"""The advice for a log: a replay of the rule, and its prices for the coming periods."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from bandit_engine import Ints
from bandit_planner.cells import SheetError, known
from bandit_planner.inputs import Log
from bandit_planner.log import dated_prices, log_wording
from bandit_planner.log.dated_prices import DAY, Bookings, Prices
from bandit_planner.log.log_wording import POLICIES, LogFindings
from bandit_planner.output import Report, Section
from bandit_planner.reading.dates import moment

#: The share of the bookings that is tested, unless a date is given.
TESTED = 1 / 5


@dataclass(frozen=True, eq=False, repr=False)
class LogAdvice(LogFindings, Report):
    """What `plan` returns for a log of bookings."""

    def quote(self, start: Any, end: Any, resource: str | None = None) -> float:
        """The least that a booking should pay. It does not tell whether a unit is free."""
        names = self.log.resources
        if resource is not None or len(names) > 1:
            names = tuple(known("resource", [str(resource)], names))
        first, last = (_seconds(moment(when)) for when in (start, end))
        prices = self.plans[names[0]]
        if not prices.origin <= first < last:
            earliest = _dates(prices.origin)
            raise ValueError(f"start must be before end, and not before {earliest}, got {start}")
        return float(f"{prices.quote(first, last):.8g}")

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "replay": self.replay,
            "test_from": str(self.test_from),
            "tested": len(self.decisions),
            "take_everything": self.take_everything,
            "prices": self._as_text(self.prices).to_dict("records"),
            "notes": list(self.log.notes),
        }

    def write_prices(self, path: str | PathLike[str]) -> None:
        """Write `prices` as CSV."""
        table = self._as_text(self.prices)
        # A spreadsheet would run such a name as a formula.
        table["resource"] = table.resource.str.replace(r"^(?=[-=+@])", "'", regex=True)
        shown = table if any(self.log.resources) else table.drop(columns="resource")
        self._write(path, shown.to_csv(index=False, lineterminator="\n"), "the prices", ".csv")

    @property
    def source(self) -> Log:
        return self.log

    def sections(self) -> dict[str, Section]:
        return log_wording.sections(self)

    @staticmethod
    def _as_text(prices: pd.DataFrame) -> pd.DataFrame:
        return prices.astype({"start": str, "end": str})


def advise(log: Log, test_from: np.datetime64 | None) -> LogAdvice:
    start, end = _seconds(log.start), _seconds(log.end)
    made = start if log.booked is None else _seconds(log.booked)
    # The log ends with its last day of booking. Later starts still lack their late bookings.
    today = (made.max() // DAY + 1) * DAY
    opens, closes = _test_window(start, made, today, test_from)
    # A log of past stays lacks the bookings for coming dates. Its calendar is not truly empty.
    usually_ahead = np.sum((start - made) // DAY) / (np.ptp(start) // DAY + 1)
    only_past = bool(usually_ahead >= 5 and np.sum(start >= today) < usually_ahead / 20)
    bookings, plans, decisions, prices = Bookings(made, start, end, log.rewards), {}, [], []
    order, holds = np.lexsort((made, log.resource)), (end > today) & np.logical_not(log.refused)
    groups = np.split(order, log.resource[order].searchsorted(range(1, len(log.resources))))
    for name, units, rows in zip(log.resources, log.units.tolist(), groups, strict=True):
        own, tested = bookings.only(rows), rows[(start[rows] >= opens) & (start[rows] < closes)]
        replay = dated_prices.replay(own, units, opens, closes)
        columns = {"resource": name, "reward": log.rewards[tested], **replay._asdict()}
        decisions.append(pd.DataFrame(columns, index=tested))
        held = own.only(holds[rows])
        plans[name] = dated_prices.plan_prices(own, held, units, today, today, only_past)
        prices.append(_periods(name, plans[name], held, units))

    decided, table = pd.concat(decisions).sort_index(), pd.concat(prices, ignore_index=True)
    earned = {name: float(f"{decided.reward[decided[name]].sum():.12g}") for name in POLICIES}
    if take_everything := earned["recommended"] <= earned["greedy"]:
        plans = {name: plan._replace(price=0 * plan.price) for name, plan in plans.items()}
        table["price"] = 0.0
    return LogAdvice(
        log=log,
        test_from=_dates(opens),
        replay=earned,
        decisions=decided,
        unfinished=int(np.sum(start[decided.index] >= today)),
        left_out=int(np.sum(start >= closes)),
        only_past=only_past,
        take_everything=take_everything,
        prices=table,
        plans=plans,
    )


def _test_window(
    start: Ints, made: Ints, today: int, test_from: np.datetime64 | None
) -> tuple[int, int]:
    """The bookings that start from the first time, and before the second, are tested."""
    closes = start.max() + 1
    if test_from is not None:
        if (opens := int(_seconds(test_from))) >= closes:
            given, last = _dates(opens), _dates(start.max())
            raise SheetError(f"there is nothing to test from {given}: the last start is {last}.")
        return opens, closes
    # An export runs as far ahead as its earliest bookers. One cut by its starts stops short.
    if closes - today > np.median(start - made) + DAY and start.min() < today:
        start, closes = start[start < today], today
    opens = int(np.quantile(start, 1 - TESTED, method="higher"))
    # From midnight, unless the log is so short that this tests much more than its share.
    return opens // DAY * DAY if np.ptp(start) > 10 * DAY else opens, closes


def _periods(name: str, plan: Prices, held: Bookings, units: int) -> pd.DataFrame:
    edges = plan.edges
    moments = np.union1d(edges[:-1], held.start[(held.start > edges[0]) & (held.start < edges[-1])])
    begun, ended = (np.sort(each).searchsorted(moments, "right") for each in (held.start, held.end))
    busy = np.maximum.reduceat(begun - ended, moments.searchsorted(edges[:-1]))
    times = {"start": _dates(edges[:-1]), "end": _dates(edges[1:])}
    return pd.DataFrame(
        {"resource": name, **times, "price": plan.price, "free": (units - busy).clip(0)}
    )


def _seconds(dates: Any) -> Any:
    return dates.astype("datetime64[s]").astype(np.int64)


def _dates(seconds: Any) -> Any:
    """The times as dates, with no time of day if all are at midnight."""
    dates = np.asarray(seconds).astype("datetime64[s]")
    return (dates if np.any(seconds % DAY) else dates.astype("datetime64[D]"))[()]
