"""Finds the advice for a log: a replay of the rule, and its prices for the coming periods."""

import numpy as np
import pandas as pd

from bandit_engine import Ints
from bandit_planner.cells import SheetError
from bandit_planner.inputs import Log
from bandit_planner.log import dated_prices
from bandit_planner.log.advice import POLICIES, LogAdvice, as_dates, as_seconds
from bandit_planner.log.dated_prices import DAY, Bookings, Prices

#: The share of the bookings that is tested, unless a date is given.
TESTED = 1 / 5


def advise(log: Log, test_from: np.datetime64 | None) -> LogAdvice:
    start, end = as_seconds(log.start), as_seconds(log.end)
    made = start if log.booked is None else as_seconds(log.booked)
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
        columns = {"resource": name, "reward": log.rewards[tested], **replay}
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
        test_from=as_dates(opens),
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
        if (opens := int(as_seconds(test_from))) >= closes:
            given, last = as_dates(opens), as_dates(start.max())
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
    times = {"start": as_dates(edges[:-1]), "end": as_dates(edges[1:])}
    return pd.DataFrame(
        {"resource": name, **times, "price": plan.price, "free": (units - busy).clip(0)}
    )
