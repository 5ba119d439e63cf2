"""Finds the advice for a log: replays of the rule, a verdict, and the coming periods' prices."""

import numpy as np
import pandas as pd

from bandit_engine import Ints
from bandit_planner.cells import SheetError
from bandit_planner.inputs import Log
from bandit_planner.log.advice import LogAdvice, as_dates, as_seconds
from bandit_planner.log.dated_prices import NEVER, QUARTER, WEEK, YEAR, Bookings, Forecast, Prices
from bandit_planner.log.replay import Replay
from bandit_planner.reading.numerals import DAY

#: The replays start on this many dates.
STARTS = 4


def advise(log: Log, test_from: np.datetime64 | None) -> LogAdvice:
    today, bookings = int(as_seconds(log.today)), _bookings(log)
    made, start, _, reward, cancelled = bookings
    # Customers book ahead, and yet next to nothing is on the books: the log was cut by its starts.
    usually_ahead = np.sum((start - made) // DAY) / (np.ptp(start) // DAY + 1)
    only_past = bool(usually_ahead >= 5 and np.sum(start >= today) < usually_ahead / 20)
    # A coming date still lacks its late requests, for which prices keep units free.
    finished = (start < today) | only_past | (start.min() >= today)
    dates = _starting_dates(bookings, today, test_from)
    days = np.arange(bookings.begins // DAY * DAY, today, DAY)

    quote, (logged, hindsight, latest) = np.zeros(made.size), np.zeros((3, made.size), bool)
    priced, greedy = np.zeros((2, dates.size, made.size), bool)
    plans, tables, days_full, coming = {}, [], 0, np.zeros(2)
    order = np.lexsort((made, log.resource))
    groups = np.split(order, log.resource[order].searchsorted(range(1, len(log.resources))))
    for name, units, rows in zip(log.resources, log.units.tolist(), groups, strict=True):
        own, accepted = bookings.only(rows), ~log.refused[rows]
        replay = Replay(own, accepted, units, days)
        logged[rows], days_full = replay.logged, days_full + replay.days_full()
        hindsight[rows] = replay.hindsight(dates[0], finished[rows])
        latest[rows] = replay.hindsight(dates[-1], finished[rows])
        for k in reversed(range(dates.size)):
            greedy[k, rows] = replay.greedy(dates[k])
            priced[k, rows], quote[rows] = replay.priced(dates[k])

        held = own.holding(accepted, today)
        # With no days of booking, the forecast has all of a date's demand, so it gets every unit.
        booked = held.only(held.made < today)
        plans[name] = Forecast(own, today, all_to_come=only_past).prices(booked, units)
        coming += Forecast(own, today, QUARTER, only_past).earnings(booked, units)
        tables.append(_periods(name, plans[name], held, units))

    paid = np.where(finished & (cancelled == NEVER), reward, 0)
    columns = {"resource": np.array(log.resources, object)[log.resource], "reward": paid}
    columns |= {"quote": quote, "recommended": priced[0], "greedy": greedy[0]}
    requests = len(start) + log.undated_cancellations
    return LogAdvice(
        source=log,
        today=log.today,
        stale_on=as_dates(today + WEEK),
        test_from=as_dates(dates[0]),
        facts={
            "full": days_full / max(days.size * len(plans), 1),
            "cancelled": 1 - np.sum(log.refused | (cancelled == NEVER)) / requests,
            "refused": log.refused.sum() / requests,
            "over_capacity": np.sum(~log.refused & ~logged) / requests,
        },
        replays=pd.DataFrame(
            _outcome(date, start, paid * (made >= date), *taken)
            for date, *taken in zip(dates, priced, greedy, strict=True)
        ),
        decisions=pd.DataFrame(columns | {"hindsight": hindsight})[finished & (made >= dates[0])],
        at_stake=_gain(*coming),
        was_at_stake=_gain(*[greedy[-1], latest] @ (paid * (made >= dates[-1]))),
        only_past=only_past,
        prices=pd.concat(tables, ignore_index=True),
        plans=plans,
    )


def _bookings(log: Log) -> Bookings:
    """In the log's order, with cancellations supposed for the requests that it refused."""
    start, end, today = as_seconds(log.start), as_seconds(log.end), as_seconds(log.today)
    # What was booked on the day of the export is known to the plan.
    made = start if log.booked is None else np.minimum(as_seconds(log.booked), today - 1)
    cancelled = np.where(np.isnat(log.cancelled), NEVER, as_seconds(log.cancelled))
    # A refused request is never cancelled, so it would pass for the best of customers. Each gets
    # the fate of a past booking that was made about as far ahead.
    past = np.flatnonzero(~log.refused & (start < today))
    if past.size and np.all(cancelled[log.refused] == NEVER):
        lead = start - made + np.random.default_rng(0).random(start.size)
        past = past[lead[past].argsort()]
        like = past[lead[past].searchsorted(lead[log.refused]).clip(max=past.size - 1)]
        supposed = made[log.refused] + cancelled[like] - made[like]
        cancelled[log.refused] = np.where(cancelled[like] == NEVER, NEVER, supposed)
    return Bookings(made, start, end, log.rewards, np.maximum(cancelled, made + 1))


def _starting_dates(bookings: Bookings, today: int, test_from: np.datetime64 | None) -> Ints:
    """Whole weeks apart, over the first half of the time that is replayed."""
    weeks = (today - bookings.begins) // WEEK
    # The first forecast needs some weeks to go by.
    first = today - WEEK * np.clip(weeks - np.clip(weeks // 4, 1, 4), 1, YEAR // WEEK)
    if test_from is not None and (first := as_seconds(test_from) // DAY * DAY) >= today:
        last = as_dates(today - DAY)
        raise SheetError(f"there is nothing to test from {as_dates(first)}: the log ends {last}.")
    return first + WEEK * np.unique(np.linspace(0, (today - first) / WEEK / 2, STARTS).astype(int))


def _outcome(
    date: int, start: Ints, paid: np.ndarray, priced: np.ndarray, greedy: np.ndarray
) -> dict[str, object]:
    earned, plain = (float(f"{paid @ taken:.12g}") for taken in (priced, greedy))
    # A booking's money counts in the week in which it starts.
    lead = np.bincount(((start - date) // WEEK).clip(0), paid * priced - paid * greedy).cumsum()
    return {
        "start": str(as_dates(date)),
        "recommended": earned,
        "greedy": plain,
        "gain": _gain(plain, earned),
        "weeks_behind": int(np.flatnonzero(lead <= 0).max(initial=-1)) + 1,
    }


def _gain(greedy: float, other: float) -> float:
    return float(other / greedy - 1) if greedy else 0.0


def _periods(name: str, plan: Prices, held: Bookings, units: int) -> pd.DataFrame:
    edges = plan.edges
    moments = np.union1d(edges[:-1], held.start[(held.start > edges[0]) & (held.start < edges[-1])])
    begun, ended = (np.sort(each).searchsorted(moments, "right") for each in (held.start, held.end))
    busy = np.maximum.reduceat(begun - ended, moments.searchsorted(edges[:-1]))
    times = {"start": as_dates(edges[:-1]), "end": as_dates(edges[1:])}
    free = (units - busy).clip(0)
    return pd.DataFrame({"resource": name, **times, "price": plan.price, "free": free})
