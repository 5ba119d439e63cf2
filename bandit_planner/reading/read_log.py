"""Checks a log of bookings, and puts its dates on one calendar."""

import datetime
import re

import numpy as np
import pandas as pd

from bandit_engine import Floats, Ints
from bandit_planner import limits
from bandit_planner.cells import SheetError, listed, quoted, text_of
from bandit_planner.inputs import Log
from bandit_planner.reading import dates
from bandit_planner.reading.columns import Columns
from bandit_planner.reading.numerals import DAY, ROUND, SECONDS

CANCELLED = r"(?<!not )(?<!non-)(?<![a-z])(cancell?ed|void|no.?show)|^(cancel(?!l?able)|refunded)"
REFUSED = r"refused|declined|rejected|denied|turned (away|down)"
NO, YES = r"|no?|f|false|0(\.0)?|-", r"y|yes|t|true|1(\.0)?|x|cancell?ed|.*\d\d.*\d\d.*"
EMPTY = "the cell is empty. Fill it in, or delete the row."
#: [start, end or booked]: of the type `dates.PARTS`.
Parts = dict[str, np.ndarray]


def read(
    cells: Columns, resources: tuple[str, ...], resource: Ints, units: Floats, order: str | None
) -> Log:
    if lacking := [name for name, count in zip(resources, units, strict=True) if np.isnan(count)]:
        raise SheetError(
            f"a log of bookings needs your units{f', and lacks {listed(lacking)}' * any(lacking)}: "
            "give --units 100, or --units Van=3 --units Car=5. From Python, give units=100."
        )
    if units.sum() > limits.MOST_LOG_UNITS:
        raise SheetError(f"the units are over the limit of {limits.MOST_LOG_UNITS:,} in all.")
    if "quantity" in cells:
        quantity = np.nan_to_num(cells.numbers("quantity")["value"], nan=1)
        mend = "Give each unit a row with its share of the reward, or give --column quantity=."
        cells.refuse(quantity != 1, "quantity", f"{{}} is not 1, and a row books one unit. {mend}")
    seconds = _times(cells, order)
    when = {name: times.astype(np.int64).astype("datetime64[s]") for name, times in seconds.items()}
    return Log(
        resources=resources,
        units=units.astype(np.int64),
        start=when["start"],
        end=when["end"],
        booked=when.get("booked"),
        rewards=_rewards(cells, seconds["end"] - seconds["start"]),
        resource=resource,
        refused=_says(cells, "status", REFUSED) if "status" in cells else False,
    )


def _says(cells: Columns, column: str, pattern: str) -> np.ndarray:
    return cells.each(column, lambda c: bool(re.search(pattern, text_of(c).lower())), bool)


def drop_cancelled(cells: Columns) -> None:
    dropped = np.zeros(len(cells.cells), bool)
    if "cancelled" in cells:
        dropped = _says(cells, "cancelled", f"^({YES})$")
        unclear = ~dropped & ~_says(cells, "cancelled", f"^({NO})$")
        cells.refuse(unclear, "cancelled", "{} is neither yes nor no.")
    if "status" in cells:
        dropped |= _says(cells, "status", CANCELLED)
        statuses = pd.unique(cells.each("status", text_of, object)[~dropped])
        cells.notes.append(f"Rows with the status {listed(statuses)} were read as bookings.")
    if dropped.all():
        raise SheetError("every booking in the log is cancelled.")
    if dropped.any():
        cells.notes.append(f"Cancelled bookings and no-shows were left out: {dropped.sum():,}.")
        cells.cells = cells.cells[~dropped]


def _times(cells: Columns, order: str | None) -> dict[str, Floats]:
    """Each booking's start, end and time of booking, in seconds since 1970."""
    parts = {name: _parts(cells, name) for name in ("start", "end", "booked") if name in cells}
    order = _order(cells, parts, order)
    timed = _on_one_clock(cells, {name: parts[name] for name in parts if name != "booked"}, parts)
    times = {}
    for name, part in parts.items():
        # An end such as 16:00 is on the day of the start.
        day = np.where(np.isnan(part[order]), parts["start"][order], part[order]).astype(float)
        times[name] = day * DAY + np.nan_to_num(part["clock"])
    start, last = times["start"], "end" if "end" in cells else "length"
    if last == "length":
        times[last] = start + _lengths(cells)
        mend = "{} is not whole days, and the start has no time of day. Give it one."
        cells.refuse(not timed and (times[last] - start) % DAY, last, mend)
    _check_years(cells, times)
    end = times["end"] = times.pop(last)
    mend = "An end is when the unit is free again: the day after the last day of use."
    cells.refuse(end < start, last, "{} is before the start.")
    cells.refuse(end == start, last, f"{{}} leaves the booking no time. {mend}")
    if not timed and "length" in cells and cells.units["length"].time == DAY:
        unfit = f"{{}} does not fit the dates. {mend} Give --column end=, or --column length=."
        cells.refuse(_lengths(cells) != end - start, "length", unfit)
    if (booked := times.get("booked")) is not None:
        mend = "Mend it, or give --column booked= to leave this column out."
        cells.refuse(booked >= start + DAY, "booked", f"{{}} is after the start. {mend}")
        if timed and (late := np.count_nonzero(booked > start)):
            cells.notes.append(f"Bookings entered after their start count as made at it: {late:,}.")
            times["booked"] = np.minimum(booked, start)
    return times


def _parts(cells: Columns, name: str) -> np.ndarray:
    """A column of dates, with the times of day from its companion, if it has one."""
    part = cells.each(name, dates.parse, dates.PARTS)
    cells.refuse(~_dated(part) & np.isnan(part["clock"]), name, EMPTY)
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
        cells.refuse(~_dated(part), name, f"{{}} is a time without a day. {mend}")
    return part


def _dated(part: np.ndarray) -> np.ndarray:
    return np.isfinite(np.fmax.reduce([part[order] for order in dates.ORDERS]))


def _order(cells: Columns, parts: Parts, given: str | None) -> str:
    """The one order of day, month and year that fits all the columns of dates."""
    days = np.stack(list(parts.values()))
    dmy, mdy, ymd, dated = days["dmy"], days["mdy"], days["ymd"], _dated(days)
    unfit = {order: dated & np.isnan(days[order]) for order in dates.ORDERS}

    def refuse(faulty: np.ndarray, message: str) -> None:
        for name, rows in zip(parts, faulty, strict=True):
            cells.refuse(rows, name, message)

    # A spreadsheet with the other order turns 01/07 into a wrong date, and leaves 13/07 as text.
    stored = dated & (days["stored"] > 0)
    typed, as_stored = dated & ~stored & (dmy != mdy), pd.to_datetime(dmy[stored], unit="D")
    swappable = (as_stored.day <= 12).all() and (as_stored.day != as_stored.month).any()
    if swappable and (unfit["dmy"] | unfit["mdy"])[typed].all():
        swapped = "A spreadsheet may have swapped their days and months. Export the log again."
        refuse(typed, f"{{}} is text, while other cells are dates. {swapped}")
    if given:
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


def _on_one_clock(cells: Columns, ends: Parts, parts: Parts) -> bool:
    """Whether bookings have times of day. These move to one offset, so that lengths stay true."""
    # Midnights are days, whatever their offsets.
    if not any((part["clock"] > 0).any() for part in ends.values()):
        _check_unread_times(cells)
        return False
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
    return True


def _check_unread_times(cells: Columns) -> None:
    for position, heading in cells.ignored.items():
        texts = [text_of(row[position]) for row in cells.header.grid.top if position < len(row)]
        if "start time" not in cells.header.mapped and any(map(dates.CLOCK.match, texts)):
            fault = f"{{}} is a day, but {quoted(heading)} seems to hold times"
            mend = f'Give --column "start time={heading}", or "start time=" to plan in whole days.'
            cells.fail(0, "start", f"{fault}. {mend}")


def _check_years(cells: Columns, times: dict[str, Floats]) -> None:
    days = np.sort(pd.unique(np.concatenate(list(times.values())) // DAY)) * DAY
    # The log proper is the unbroken run of dates around the middle start.
    run = np.cumsum(np.diff(days, prepend=days[0]) > limits.MOST_GAP_YEARS * SECONDS["year"])
    middle = np.quantile(times["start"], 0.5, method="lower")
    proper = days[run == run[np.searchsorted(days, middle, "right") - 1]]
    far = f"{{}} is over {limits.MOST_GAP_YEARS} years from the rest of the log. Mend or delete it."
    for name, seconds in times.items():
        cells.refuse((seconds < proper[0]) | (seconds >= proper[-1] + DAY), name, far)
    if days[-1] - days[0] > limits.MOST_YEARS * SECONDS["year"]:
        raise SheetError(f"the log is over the limit of {limits.MOST_YEARS} years.")


def _lengths(cells: Columns) -> Floats:
    lengths = cells.numbers("length")
    cells.refuse(np.isnan(lengths["value"]), "length", EMPTY)
    unfit = (lengths["time"] <= 0) | (lengths["time"] > SECONDS["week"])
    mend = 'Name the column "nights", "days", "hours" or "minutes", as in --column hours=Length.'
    cells.refuse(unfit, "length", f"{{}} has no unit of time, or one that varies. {mend}")
    return (lengths["value"] * lengths["time"]).round()


def _rewards(cells: Columns, lengths: Floats) -> Floats:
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
    times = np.where(paid["per"], lengths / np.maximum(paid["per"], 1), 1)
    # Firms differ in how they charge for a part of a day.
    mend = "{} is a rate, and the booking is no whole number of its periods. Give its total."
    cells.refuse((paid["per"] >= DAY) & (times % 1 > 0), "reward", mend)
    return paid["value"] * times
