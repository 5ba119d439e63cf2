"""Checks a log of bookings: its days, its money, and when it was taken."""

import numpy as np
from scipy.special import pdtr

from bandit_engine import Floats, Ints
from bandit_planner import limits
from bandit_planner.cells import SheetError, listed, text_of
from bandit_planner.inputs import Log
from bandit_planner.reading import dates, log_times, statuses
from bandit_planner.reading.columns import Columns
from bandit_planner.reading.log_times import EMPTY
from bandit_planner.reading.numerals import DAY, ROUND


def read(cells: Columns, undated_cancellations: int) -> Log:
    (resource, resources, units), options = cells.resources(), cells.options
    if lacking := [name for name, count in zip(resources, units, strict=True) if np.isnan(count)]:
        raise SheetError(
            f"a log of bookings needs your units{f', and lacks {listed(lacking)}' * any(lacking)}: "
            "give --units 100, or --units Van=3 --units Car=5. From Python, give units=100."
        )
    if units.sum() > limits.MOST_LOG_UNITS:
        raise SheetError(f"the units are over the limit of {limits.MOST_LOG_UNITS:,} in all.")
    times, offset = log_times.read(cells)
    start, end, booked = times["start"], times["end"], times.get("booked")
    cancelled = times.get("cancelled on", start * np.nan)
    copies = _quantities(cells)
    rewards = _rewards(cells, end - start, copies)
    refused = statuses.refused(cells, dated=~np.isnan(cancelled))

    if count := np.count_nonzero(end == start):
        cells.notes.append(f"Bookings of no length hold no unit, and were left out: {count:,}.")
        copies[end == start] = 0
    if options.today is None:
        today = _guess_today(booked, start, cancelled)
    else:
        today = float(dates.moment(options.today, options.date_order).astype(int) // DAY * DAY)
    if booked is not None and booked.max() >= today + DAY:
        later = np.count_nonzero(booked >= today)
        cells.notes.append(f"Bookings made from today on were left out: {later:,}.")
        copies[booked >= today], cancelled[cancelled > today] = 0, np.nan
    if not copies.any():
        raise SheetError("no booking in the log was made before today.")
    rows = np.repeat(np.arange(copies.size), copies)
    used, resource = np.unique(resource[rows], return_inverse=True)
    return Log(
        resources=tuple(resources[i] for i in used),
        units=units[used].astype(np.int64),
        start=start[rows].astype("datetime64[s]"),
        end=end[rows].astype("datetime64[s]"),
        booked=None if booked is None else booked[rows].astype("datetime64[s]"),
        rewards=rewards[rows],
        resource=resource,
        refused=refused[rows],
        cancelled=cancelled[rows].astype("datetime64[s]"),
        undated_cancellations=undated_cancellations,
        today=np.datetime64(int(today // DAY), "D"),
        offset=offset,
    )


def _guess_today(booked: Floats | None, start: Floats, cancelled: Floats) -> float:
    """The day after the last booking or cancellation, unless the log trails off before that."""
    events = np.append(start if booked is None else booked, cancelled[cancelled > 0] - 1)
    last = events.max() // DAY
    # A log that was cut by its starts has only the short-notice bookings of its last weeks.
    by_starts = booked is None or start.max() // DAY < last + 7
    if (not by_starts or _thin_out(start, 0.5)) and (booked is None or _thin_out(events, 0.1)):
        raise SheetError(
            "the log does not show when it was taken: its bookings thin out before "
            f"{np.datetime64(int(last), 'D')}. Give the day with --today (today in Python)."
        )
    return (last + 1) * DAY


def _thin_out(times: Floats, share: float) -> bool:
    """Whether the last weeks have surely less than that share of the usual number."""
    days, windows = np.sort(times // DAY), 7 * np.arange(1, 14)
    usual = windows * days.size / (days[-1] - days[days.size // 20] + 1)
    seen = days.size - 1 - np.searchsorted(days, days[-1] - windows, "right")
    return bool(np.any((pdtr(seen, usual * share) < 0.01) & (windows < days[-1] - days[0])))


def _quantities(cells: Columns) -> Ints:
    """How many bookings each row stands for."""
    if "quantity" not in cells:
        return np.ones(len(cells.cells), np.int64)
    counts = np.nan_to_num(cells.numbers("quantity")["value"], nan=1)
    cells.refuse((counts < 1) | (counts % 1 > 0), "quantity", "{} is no whole number of units.")
    if counts.sum() > limits.MOST_BOOKINGS:
        raise SheetError(f"the log is over the limit of {limits.MOST_BOOKINGS:,} units booked.")
    if counts.max() > 1:
        cells.notes.append(
            "A row for several units counts as that many bookings. They share a total, and each "
            "pays a rate in full."
        )
    return counts.astype(np.int64)


def _rewards(cells: Columns, lengths: Floats, copies: Ints) -> Floats:
    """Of each booking that a row stands for."""
    paid, heading = cells.numbers("reward"), cells.headings["reward"]
    cells.refuse(np.isnan(paid["value"]), "reward", EMPTY)
    unfit = (paid["symbol"] == "%") | (paid["per"] == ROUND)
    cells.refuse(unfit, "reward", "{} is not an amount of money for a booking.")
    merged = [row + 1 for row, column in cells.header.grid.merged if column == heading.position]
    shared = cells.cells.index.isin(merged) & (paid["per"] == 0)
    cells.refuse(shared, "reward", "{} is merged with the cell above. Give each row its share.")
    if "currency" in cells:
        named = cells.each("currency", lambda cell: text_of(cell).upper(), object)
        first = next(filter(None, named), "")
        cells.refuse(
            (named != first) & (named != ""), "currency", f"{{}} is not {first}. Use one currency."
        )
        cells.currency = cells.currency[0] or first, 0
    if paid["per"].any():
        cells.notes.append("A reward for a unit of time was multiplied by the booking's length.")
    elif heading.text.lower().startswith(("price", "fee")):
        mend = 'If it is that of a night, name the column "price per night".'
        cells.notes.append(f"A price was taken to be that of the whole booking. {mend}")
    times = np.where(paid["per"], lengths / np.maximum(paid["per"], 1), 1 / copies)
    # Firms differ in how they charge for a part of a day.
    mend = "{} is a rate, and the booking is no whole number of its periods. Give its total."
    cells.refuse((paid["per"] >= DAY) & (times % 1 > 0), "reward", mend)
    return paid["value"] * times
