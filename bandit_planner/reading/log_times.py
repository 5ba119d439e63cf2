"""Puts a log's columns of dates, times and lengths on one calendar."""

import datetime

import numpy as np
import pandas as pd

from bandit_engine import Floats
from bandit_planner import limits
from bandit_planner.cells import SheetError, quoted, text_of
from bandit_planner.reading import dates
from bandit_planner.reading.columns import Columns
from bandit_planner.reading.numerals import DAY, SECONDS

EMPTY = "the cell is empty."
LAST_DAY = "If an end is the last day of use, give --end-inclusive."
#: [start, end, booked or cancelled on]: of the type `dates.PARTS`.
Parts = dict[str, np.ndarray]


def read(cells: Columns) -> tuple[dict[str, Floats], float | None]:
    """The seconds since 1970 of each of the `Parts`, and the clock's offset from UTC."""
    names = "start", "end", "booked", "cancelled on"
    parts = {name: _parts(cells, name) for name in names if name in cells}
    order = _order(cells, parts)
    offset = _on_one_clock(cells, parts)
    times = {}
    for name, part in parts.items():
        # An end such as 16:00 is on the day of the start.
        day = np.where(np.isnan(part[order]) & (name == "end"), parts["start"][order], part[order])
        times[name] = day.astype(float) * DAY + np.nan_to_num(part["clock"])
    start = times["start"]
    if cells.options.end_inclusive and "end" in times:
        if offset is not None:
            raise SheetError("end_inclusive is for a log in whole days, and this one has times.")
        times["end"] += DAY
    if "length" in cells:
        _from_span(cells, times, "end", "length")
        mend = "{} is not whole days, and the start has no time of day. Give it one."
        cells.refuse(offset is None and (times["end"] - start) % DAY, "length", mend)
    if "lead time" in cells:
        _from_span(cells, times, "booked", "lead time")
    sources = {"end": "length", "booked": "lead time"}
    columns = {name: name if name in cells else sources[name] for name in times}
    _check_years(cells, {columns[name]: times[name] for name in times})
    cells.refuse(times["end"] < start, columns["end"], "{} is before the start.")
    # A few such rows are slips, and many are hires for one day.
    if offset is None and np.sum(times["end"] == start) > min(2, start.size - 1) + start.size // 20:
        cells.refuse(times["end"] == start, columns["end"], f"{{}} leaves no time. {LAST_DAY}")
    if (booked := times.get("booked")) is not None:
        mend = "Mend it, or give --column booked= to leave this column out."
        cells.refuse(booked >= start + DAY, "booked", f"{{}} is after the start. {mend}")
        if offset is not None and (late := np.count_nonzero(booked > start)):
            cells.notes.append(f"Bookings entered after their start count as made at it: {late:,}.")
            times["booked"] = np.minimum(booked, start)
    if "cancelled on" in times:
        # With no time of day, the unit may have been held until midnight.
        times["cancelled on"] += DAY * ~(parts["cancelled on"]["clock"] > 0)
    return times, offset


def _from_span(cells: Columns, times: dict[str, Floats], name: str, span: str) -> None:
    """Find an end from a length, or a time of booking from a lead. Both must agree, if given."""
    numbers, sign = cells.numbers(span), 1 if name == "end" else -1
    units = np.where((numbers["time"] == 0) & (name == "booked"), DAY, numbers["time"])
    found = times["start"] + sign * (numbers["value"] * units).round()
    if name in times:
        # A span may be rounded to its unit, and a time to the minute.
        differ = (units > 0) & (abs(found - times[name]) >= np.maximum(units, 60))
        mend = f'Keep one, with --column {name}= or --column "{span}=".'
        mend += f" {LAST_DAY}" if name == "end" and units.min() == DAY else ""
        return cells.refuse(differ, span, f"{{}} does not fit the dates. {mend}")
    cells.refuse(np.isnan(numbers["value"]), span, EMPTY)
    mend = 'Name the column "nights", "days", "hours" or "minutes", as in --column hours=Length.'
    unfit = (units <= 0) | (units > SECONDS["week"])
    cells.refuse(unfit, span, f"{{}} has no unit of time, or one that varies. {mend}")
    times[name] = found


def _parts(cells: Columns, name: str) -> np.ndarray:
    """A column of dates, with the times of day from its companion, if it has one."""
    part = cells.each(name, dates.parse, dates.PARTS)
    empty = ~_dated(part) & np.isnan(part["clock"])
    cells.refuse(empty & (name != "cancelled on"), name, EMPTY)
    if (companion := f"{name} time") in cells:
        times = cells.each(companion, dates.parse, dates.PARTS)
        # A spreadsheet may keep a time on a day around 1900. And 09:00-11:00 is not an offset.
        faulty = np.isnan(times["clock"]) | (np.fmax(times["dmy"], times["mdy"]) > 0)
        cells.refuse(faulty | (times["offset"] < 0), companion, "{} is not a time such as 14:30.")
        clash = (part["clock"] > 0) & (part["clock"] != times["clock"])
        cells.refuse(clash, name, f'{{}} has a time of its own. Give --column "{companion}=".')
        part[["clock", "offset"]] = times[["clock", "offset"]]
    if name != "end" or companion in cells:
        mend = f'Name both columns, as in --column {name}=Day --column "{companion}=Hour".'
        cells.refuse(~_dated(part) & ~empty, name, f"{{}} is a time without a day. {mend}")
    return part


def _dated(part: np.ndarray) -> np.ndarray:
    return np.isfinite(np.fmax.reduce([part[order] for order in dates.ORDERS]))


def _order(cells: Columns, parts: Parts) -> str:
    """The one order of day, month and year that fits all the columns of dates."""
    days = np.stack(list(parts.values()))
    dmy, mdy, ymd, dated = days["dmy"], days["mdy"], days["ymd"], _dated(days)
    unfit = {order: dated & np.isnan(days[order]) for order in dates.ORDERS}

    def refuse(faulty: np.ndarray, message: str) -> None:
        for name, rows in zip(parts, faulty, strict=True):
            # To skip such rows would be to guess the order.
            if rows.any():
                cells.fail(int(rows.argmax()), name, message)

    # A spreadsheet with the other order turns 01/07 into a wrong date, and leaves 13/07 as text.
    stored = dated & (days["stored"] > 0)
    typed, as_stored = dated & ~stored & (dmy != mdy), pd.to_datetime(dmy[stored], unit="D")
    swappable = (as_stored.day <= 12).all() and (as_stored.day != as_stored.month).any()
    if swappable and (unfit["dmy"] | unfit["mdy"])[typed].all():
        swapped = "A spreadsheet may have swapped their days and months. Export the log again."
        refuse(typed, f"{{}} is text, while other cells are dates. {swapped}")
    if given := cells.options.date_order:
        if given not in unfit:
            raise SheetError(f"the order of dates must be dmy, mdy or ymd, got {given!r}")
        refuse(unfit[given], f"{{}} is not a date in the order {given}.")
        return given
    order, other = sorted(("dmy", "mdy"), key=lambda order: unfit[order].sum())
    option = "Give the order with --date-order (date_order in Python): dmy, mdy or ymd."
    # 17/07/01 may start with its year. It is suspected only if that brings the dates closer.
    if not unfit["ymd"].any() and not np.ptp(ymd[dated]) >= np.ptp(days[order][dated]):
        refuse(dated & (ymd != days[order]), f"{{}} is ambiguous: its year may be first. {option}")
    refuse(unfit[order], f"{{}} does not fit the other dates, which are {order}. Use one order.")
    if not unfit[other].any():
        cause = "no date in the file shows whether the day or the month is first"
        refuse(dated & (dmy != mdy), f"{{}} is ambiguous: {cause}. {option}")
    return order


def _on_one_clock(cells: Columns, parts: Parts) -> float | None:
    """Move times of day to one offset from UTC, so that lengths stay true, and return it."""
    ends = {name: parts[name] for name in ("start", "end") if name in parts}
    # Midnights are days, whatever their offsets.
    if not any((part["clock"] > 0).any() for part in ends.values()):
        _check_unread_times(cells)
        return None
    offsets = pd.Series(np.concatenate([part["offset"] for part in ends.values()])).dropna()
    for name, part in ends.items():
        # One bare day among times is midnight, as a spreadsheet stores it.
        if np.isnan(part["clock"]).all():
            mend = 'Give both a time, or ignore one, as in --column "start time=".'
            cells.fail(0, name, f"{{}} is a day, but the booking's other end is a time. {mend}")
        mend = "{} has no offset from UTC, but other times have. Give one to all, or to none."
        cells.refuse(len(offsets) and np.isnan(part["offset"]), name, mend)
    if len(offsets):
        for part in parts.values():
            part["clock"] -= np.nan_to_num(part["offset"] - offsets.min())
        zone = datetime.timezone(datetime.timedelta(seconds=int(offsets.min())))
        cells.notes.append(f"All times are given in {zone}, with no change for summer time.")
    return float(offsets.min())


def _check_unread_times(cells: Columns) -> None:
    for position, heading in cells.ignored.items():
        texts = [text_of(row[position]) for row in cells.header.grid.top if position < len(row)]
        if "start time" not in cells.header.mapped and any(map(dates.CLOCK.match, texts)):
            fault = f"{{}} is a day, but {quoted(heading)} seems to hold times"
            mend = f'Give --column "start time={heading}", or "start time=" to plan in whole days.'
            cells.fail(0, "start", f"{fault}. {mend}")


def _check_years(cells: Columns, times: dict[str, Floats]) -> None:
    days = np.sort(pd.Series(np.concatenate(list(times.values())) // DAY).dropna().unique()) * DAY
    # The log proper is the unbroken run of dates around the middle start.
    run = np.cumsum(np.diff(days, prepend=days[0]) > limits.MOST_GAP_YEARS * SECONDS["year"])
    middle = np.quantile(times["start"], 0.5, method="lower")
    proper = days[run == run[np.searchsorted(days, middle, "right") - 1]]
    far = f"{{}} is over {limits.MOST_GAP_YEARS} years from the rest of the log. Mend or delete it."
    for name, seconds in times.items():
        cells.refuse((seconds < proper[0]) | (seconds >= proper[-1] + DAY), name, far)
    if days[-1] - days[0] > limits.MOST_YEARS * SECONDS["year"]:
        raise SheetError(f"the log is over the limit of {limits.MOST_YEARS} years.")
