"""Checks a log of bookings, and puts its dates on one calendar."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bandit_lib._parts.checks import Floats
from bandit_lib.planner import dates, limits, numerals
from bandit_lib.planner.cells import Cell, SheetError, listed, quoted, text_of
from bandit_lib.planner.columns import NUMBER, Columns, units_by_resource
from bandit_lib.planner.inputs import Log
from bandit_lib.planner.numerals import DAY, SECONDS, Unit

#: 1:30, 1h 30m, or a timedelta such as "2 days 01:30:00".
SPAN = re.compile(r"(?:(\d+) days?,? )?(\d+)(?::| ?h ?)([0-5]?\d)(?::(\d\d)(?:\.\d+)?| ?m(?:in)?)?")
CANCELLED = re.compile(r"(?<!not )(?<!non-)(?<![a-z])(cancel(?!l?able)|void|refunded|no.?show)")
EMPTY = "the cell is empty. Fill it in, or delete the row."


def read(cells: Columns, units: Any, order: str | None, mapped: Mapping[str, str]) -> Log:
    if units is None:
        raise SheetError(
            "this is a log of bookings, so say how many units you have: --units 100, or --units "
            "Van=3 --units Car=5. From Python, give units=100."
        )
    _drop_cancelled(cells)
    if "quantity" in cells:
        quantity = np.nan_to_num(cells.numbers("quantity")["value"], nan=1)
        mend = "Give each unit a row with its share of the reward, or give --column quantity=."
        cells.refuse(quantity != 1, "quantity", f"{{}} is not 1, and a row books one unit. {mend}")
    if "resource" in cells:
        resource, resources = cells.names("resource", limits.MOST_RESOURCES)
    else:
        resource, resources = np.zeros(len(cells.cells), np.int64), ("",)
    counts = units_by_resource(units, resources)
    if unnamed := [name for name, count in zip(resources, counts, strict=True) if np.isnan(count)]:
        raise SheetError(f"units must name every resource, and lacks {listed(unnamed)}.")
    if counts.sum() > limits.MOST_LOG_UNITS:
        raise SheetError(f"the units are over the limit of {limits.MOST_LOG_UNITS:,} in all.")
    if len(resources) > 1 and np.isscalar(units):
        cells.notes.append(f"Each of the {len(resources)} resources has {counts[0]:,.0f} units.")
    start, end, booked = _times(cells, order, mapped)
    return Log(
        resources=resources,
        units=counts.astype(np.int64),
        start=_as_dates(start),
        end=_as_dates(end),
        booked=None if booked is None else _as_dates(booked),
        rewards=_rewards(cells, start, end),
        resource=resource,
    )


def _as_dates(seconds: Floats) -> np.ndarray:
    return seconds.astype(np.int64).astype("datetime64[s]")


def _drop_cancelled(cells: Columns) -> None:
    def is_yes(cell: str | Cell) -> bool:
        if re.fullmatch(r"|no?|f|false|0(\.0)?|-", text := text_of(cell).lower()):
            return False
        if re.fullmatch(r"y|yes|t|true|1(\.0)?|x|cancell?ed|.*\d\d.*\d\d.*", text):
            return True
        raise SheetError(f"{quoted(text_of(cell))} is neither yes nor no.")

    dropped = np.zeros(len(cells.cells), bool)
    if "cancelled" in cells:
        dropped |= cells.each("cancelled", is_yes, bool)
    if "status" in cells:
        dropped |= cells.each("status", lambda c: bool(CANCELLED.search(text_of(c).lower())), bool)
        kept = pd.unique(cells.each("status", text_of, object)[~dropped])
        cells.notes.append(f"Rows with the status {listed(kept)} were read as bookings.")
    if dropped.all():
        raise SheetError("every booking in the log is cancelled.")
    if dropped.any():
        cells.notes.append(f"Cancelled bookings and no-shows were left out: {dropped.sum():,}.")
        cells.cells = cells.cells[~dropped]


def _times(
    cells: Columns, order: str | None, mapped: Mapping[str, str]
) -> tuple[Floats, Floats, Floats | None]:
    """Each booking's start, end and time of booking, in seconds since 1970."""
    names = {
        role: next((name for name in choices if name in cells), "")
        for role, choices in {
            "start": ("start", "start time"),
            "end": ("end", "last day", "end time"),
            "booked": ("booked", "booked time"),
        }.items()
    }
    parts = {name: _parts(cells, name) for name in names.values() if name}
    order = _order(cells, parts, order)
    begins, ends = parts[names["start"]], parts.get(names["end"])
    if ends is not None:
        # An end such as 16:00 is on the day of the start.
        ends[order] = np.where(np.isnan(ends[order]), begins[order], ends[order])
    for name, part in parts.items():
        day = name.removesuffix(" time")
        mend = f'Name both columns, as in --column {day}=Day --column "{day} time=Hour".'
        cells.refuse(np.isnan(part[order]), name, f"{{}} is a time without a day. {mend}")
    timed = _check_clocks(cells, names, parts, mapped)
    _one_clock(cells, names, parts, timed)
    moments = {
        name: part[order].astype(float) * DAY + np.nan_to_num(part["clock"])
        for name, part in parts.items()
    }
    start, booked = moments[names["start"]], moments.get(names["booked"])
    last = names["end"] or "length"
    if ends is None:
        moments[last] = start + _lengths(cells)
        mend = "{} is not whole days, and the start has no time of day. Give it one."
        cells.refuse(not timed and (moments[last] - start) % DAY, last, mend)
    end = moments[last] + DAY * (last == "last day")
    _check_years(cells, moments)
    cells.refuse(end < start, last, "{} is before the start.")
    mend = (
        ' The end is when the unit is free again. If it is the last day of use, name it "last day".'
    )
    cells.refuse(end == start, last, "{} leaves the booking no time." + mend * (last == "end"))
    if ends is not None and not timed and "length" in cells and cells.units["length"].time == DAY:
        mend = 'If the end is the last day of use, name it "last day". Or give --column length=.'
        cells.refuse(
            _lengths(cells) != end - start, "length", f"{{}} does not fit the dates. {mend}"
        )
    if booked is not None:
        mend = "Mend it, or give --column booked= to leave this column out."
        cells.refuse(booked >= start + DAY, names["booked"], f"{{}} is after the start. {mend}")
        if timed and (late := np.count_nonzero(booked > start)):
            cells.notes.append(f"Bookings entered after their start count as made at it: {late:,}.")
            booked = np.minimum(booked, start)
    return start, end, booked


def _parts(cells: Columns, name: str) -> np.ndarray:
    """A column of dates, with the times of day from its companion, if it has one."""
    part = cells.each(name, dates.parse, dates.PARTS)
    undated = np.all([np.isnan(part[order]) for order in dates.ORDERS], axis=0)
    cells.refuse(undated & np.isnan(part["clock"]), name, EMPTY)
    if (companion := "end time" if name == "last day" else f"{name} time") in cells:
        times = cells.each(companion, dates.parse, dates.PARTS)
        # A spreadsheet may keep a time of day on a day around 1900.
        faulty = np.isnan(times["clock"]) | (np.fmax(times["dmy"], times["mdy"]) > 0)
        cells.refuse(faulty, companion, "{} is not a time of day, such as 14:30.")
        cells.refuse(undated, name, "{} has no day.")
        part[["clock", "offset"]] = times[["clock", "offset"]]
    if name == "last day":
        cells.refuse(part["clock"] > 0, name, '{} has a time of day, so name the column "end".')
    return part


def _order(cells: Columns, parts: dict[str, np.ndarray], given: str | None) -> str:
    """The order of day, month and year, from all the columns of dates together."""
    names, size = list(parts), len(cells.cells)
    dmy, mdy, ymd, stored = (
        np.concatenate([part[field] for part in parts.values()])
        for field in (*dates.ORDERS, "stored")
    )
    dated = ~np.isnan(np.fmax(np.fmax(dmy, mdy), ymd))
    unfit = dict(zip(dates.ORDERS, np.isnan([dmy, mdy, ymd]) & dated, strict=True))

    def refuse(faulty: np.ndarray, message: str) -> None:
        for at in np.flatnonzero(faulty)[:1]:
            cells.fail(at % size, names[at // size], message)

    # A spreadsheet with the other order turns 01/07 into a wrong date, and leaves 13/07 as text.
    typed = dated & (stored == 0) & (dmy != mdy)
    if stored[dated].any() and (unfit["dmy"] | unfit["mdy"])[typed].all():
        kept = pd.DatetimeIndex(_as_dates(dmy[dated & (stored > 0)].astype(float) * DAY))
        if kept.day.max() <= 12 and (kept.day != kept.month).any():
            swapped = "A spreadsheet may have swapped their days and months. Export the log again."
            refuse(typed, f"{{}} is text, while other cells are dates. {swapped}")
    if given:
        refuse(unfit[given], f"{{}} is not a date in the order {given}.")
        return given
    option = "Give the order with --date-order (date_order in Python)"
    # 17/07/01 may start with its year. It is suspected only if that brings the dates closer.
    usual = np.fmax(dmy, mdy) if unfit["dmy"].any() else dmy
    spans = [pd.Series(days).max() - pd.Series(days).min() for days in (ymd, usual)]
    if not unfit["ymd"].any() and spans[0] < spans[1]:
        refuse(dated & (ymd != usual), f"{{}} is ambiguous: its year may be first. {option}.")
    refuse(unfit["dmy"] & unfit["mdy"], f"{{}} is a date only if its year is first. {option}.")
    fitting = [order for order in ("dmy", "mdy") if not unfit[order].any()]
    if not fitting:
        rare, common = sorted(("mdy", "dmy"), key=lambda order: -unfit[order].sum())
        at = int(np.argmax(unfit[rare]))
        other = f"{quoted(cells.text(at % size, names[at // size]))} in row {cells.row(at % size)}"
        refuse(unfit[common], f"{{}} is {rare}, but {other} is {common}. Write all in one order.")
    if len(fitting) > 1:
        cause = "no date in the file shows whether the day or the month is first"
        refuse(dated & (dmy != mdy), f"{{}} is ambiguous: {cause}. {option}: dmy or mdy.")
    return fitting[0]


def _check_clocks(
    cells: Columns, names: dict[str, str], parts: dict[str, np.ndarray], mapped: Mapping[str, str]
) -> bool:
    """Whether the bookings have times of day. None may be lost, or be taken for midnight."""
    both = [name for name in (names["start"], names["end"]) if name]
    if timed := any((parts[name]["clock"] > 0).any() for name in both):
        for name in both:
            # A spreadsheet stores midnight as a bare day, and may save it as one.
            if np.isnan(parts[name]["clock"]).all():
                mend = 'Give both a time, or ignore one, as in --column "start time=".'
                cells.fail(0, name, f"{{}} is a day, but the booking's other end is a time. {mend}")
    elif "start time" not in mapped:
        for position, heading in cells.ignored.items():
            if cells.holds_times(position):
                cells.fail_heading(
                    names["start"],
                    f"these are days, but {quoted(heading)} seems to hold times. Map them, as in "
                    f'--column "start time={heading}" and "end time=...", or give --column '
                    '"start time=" to plan in whole days.',
                )
    return timed


def _one_clock(
    cells: Columns, names: dict[str, str], parts: dict[str, np.ndarray], timed: bool
) -> None:
    """Moves times with different offsets to the least one, so that lengths stay true."""
    both = [name for name in (names["start"], names["end"]) if name]
    offsets = pd.unique(np.concatenate([parts[name]["offset"] for name in both]))
    # Midnights are days, whatever their offsets.
    if not timed or np.isnan(offsets).all():
        return
    for name in both:
        mend = "{} has no offset from UTC, but other times have. Give one to all, or to none."
        cells.refuse(np.isnan(parts[name]["offset"]), name, mend)
    for part in parts.values():
        part["clock"] -= np.nan_to_num(part["offset"] - offsets.min())
    hours, minutes = divmod(abs(int(offsets.min())) // 60, 60)
    zone = f"UTC{'-' if offsets.min() < 0 else '+'}{hours:02}:{minutes:02}"
    cells.notes.append(f"All times are given in {zone}, with no change for summer time.")


def _check_years(cells: Columns, moments: dict[str, Floats]) -> None:
    days = np.sort(pd.unique(np.concatenate(list(moments.values())) // DAY)) * DAY
    # The log proper is the unbroken run of dates around the middle start.
    run = np.cumsum(np.diff(days, prepend=days[0]) > limits.MOST_GAP_YEARS * SECONDS["year"])
    middle = np.quantile(next(iter(moments.values())), 0.5, method="lower")
    proper = days[run == run[np.searchsorted(days, middle, "right") - 1]]
    for name, times in moments.items():
        stray = (times < proper[0]) | (times >= proper[-1] + DAY)
        far = f"over {limits.MOST_GAP_YEARS} years from the rest of the log"
        cells.refuse(stray, name, f"{{}} is {far}. Mend it, or delete the row.")
    if days[-1] - days[0] > limits.MOST_YEARS * SECONDS["year"]:
        raise SheetError(f"the log is over the limit of {limits.MOST_YEARS} years.")


def _lengths(cells: Columns) -> Floats:
    def length(cell: str | Cell) -> tuple[Any, ...]:
        if not (span := SPAN.fullmatch(text := text_of(cell))):
            return cells.number("length", cell)
        if cells.units["length"].time not in (0, 3600) and text.count(":") == 1:
            raise SheetError(f"{quoted(text)} is not in the unit of the heading.")
        seconds = np.dot([int(number) for number in span.groups("0")], [DAY, 3600, 60, 1])
        return seconds, *Unit(time=1)

    lengths = cells.each("length", length, NUMBER)
    cells.refuse(np.isnan(lengths["value"]), "length", EMPTY)
    mend = 'Name the column "nights", "days", "hours" or "minutes", as in --column hours=Length.'
    cells.refuse(lengths["time"] <= 0, "length", f"{{}} has no unit of time. {mend}")
    uneven = lengths["time"] > SECONDS["week"]
    cells.refuse(uneven, "length", "{} is in months or years, which vary. Give the end instead.")
    return (lengths["value"] * lengths["time"]).round()


def _rewards(cells: Columns, start: Floats, end: Floats) -> Floats:
    paid = cells.money("reward")
    cells.refuse(np.isnan(paid["value"]), "reward", EMPTY)
    if "currency" in cells:
        named = cells.each("currency", lambda cell: text_of(cell).upper(), object)
        first = next(filter(None, named), "")
        other = (named != first) & (named != "")
        cells.refuse(
            other, "currency", f"{{}} is not {quoted(first)}. Convert all to one currency."
        )
        cells.currency = cells.currency[0] or first, 0
    unfit = (paid["symbol"] == "%") | (paid["per"] == numerals.ROUND)
    cells.refuse(unfit, "reward", "{} is not an amount of money for a booking.")
    if not paid["per"].any():
        if cells.headings["reward"].text.lower().startswith(("price", "fee")):
            mend = 'If it is that of a night, name the column "price per night".'
            cells.notes.append(f"A price was taken to be that of the whole booking. {mend}")
        return paid["value"].copy()
    times = np.where(paid["per"], (end - start) / np.maximum(paid["per"], 1), 1)
    # Firms differ in how they charge for a part of a day.
    mend = "{} is a rate, and the booking is no whole number of its periods. Give its total."
    cells.refuse((paid["per"] >= DAY) & (times % 1 > 0), "reward", mend)
    cells.notes.append("A reward for a unit of time was multiplied by the booking's length.")
    return paid["value"] * times
