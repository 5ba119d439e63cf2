"""Reads dates and times as people and programs save them."""

import contextlib
import datetime
import functools
import math
import re
from typing import Any

import numpy as np

from bandit_lib.planner.cells import Cell, SheetError, quoted, text_of, tidy
from bandit_lib.planner.numerals import DAY

ORDERS = ("dmy", "mdy", "ymd")
#: A day's number under each order, the seconds since midnight, and the offset from UTC in seconds.
#: What a cell does not give is NaN.
PARTS = np.dtype([(name, np.float32) for name in (*ORDERS, "clock", "offset", "stored")])
NO_DAY = (math.nan,) * 3
EPOCH = datetime.date(1970, 1, 1).toordinal()
#: The serial number that a spreadsheet gives to that day.
SERIAL_EPOCH = 25_569
MONTHS = "january february march april may june july august september october november december"
CLOCK = re.compile(
    r"[ t,@-]*(\d\d?(?::\d\d){0,2}|\d{4}|\d{6})(?:(?<=:..:..)\.\d+)? ?(?:([ap])\.?m\.?)? ?"
    r"(z|utc|gmt)? ?(?:([-+])(\d\d?):?(\d\d)?)?"
)
#: Where a time starts that has no colon: 2 PM, or the T143000 of ISO 8601.
BARE_CLOCK = re.compile(r"\b\d\d? ?[ap]\.?m|(?<=\d)T\d{4}", re.IGNORECASE)
FILLERS = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th|t)\b|\bat|\bof"
)


def check_order(order: str | None) -> None:
    if order is not None and order not in ORDERS:
        raise SheetError(f"the order of dates must be dmy, mdy or ymd, got {order!r}")


def moment(when: Any, date_order: str | None = None) -> np.datetime64:
    """One date or time, by its own clock. One that could be two days needs `date_order`.

    >>> str(moment("1 Jul 2017")), str(moment("01/07/2017 2:30 PM", "dmy"))
    ('2017-07-01T00:00:00', '2017-07-01T14:30:00')
    """
    check_order(date_order)
    text = tidy(str(when))
    *days, clock, _, _ = parse(text)
    # A year comes first only if it has four digits, or if the user says so.
    orders = [date_order] if date_order else ["dmy", "mdy"]
    possible = {day for order in orders if not math.isnan(day := days[ORDERS.index(order)])}
    if len(possible) != 1:
        fault = "is ambiguous" if possible else "is not a date"
        raise SheetError(f"{quoted(text)} {fault}. Write it as in 2017-07-01.")
    return np.datetime64(int(possible.pop() * DAY + np.nan_to_num(clock)), "s")


def parse(cell: str | Cell) -> tuple[float, ...]:
    """An entry of the type `PARTS`. Moments seldom repeat, but their days and their times do."""
    text, stored = (cell, False) if isinstance(cell, str) else (cell.text, cell.stored)
    try:
        if (colon := text.find(":")) > 0:
            cut = colon - 2 if colon > 1 else 0
            return *_days(text[:cut]), *_clock(text[cut:]), stored
        if bare := BARE_CLOCK.search(text):
            return *_days(text[: bare.start()]), *_clock(text[bare.start() :]), stored
        if re.fullmatch(r"\d{5}([.,]\d+)?|0[.,]\d+", tidy(text)):
            day, seconds = divmod(round(float(tidy(text).replace(",", ".")) * DAY), DAY)
            days = (day - SERIAL_EPOCH,) * 3 if day else NO_DAY
            return *days, seconds if seconds or not day else math.nan, math.nan, stored
        return *_days(text), math.nan, math.nan, stored
    except ValueError:
        examples = "2017-07-01 or 2017-07-01 14:30"
        raise SheetError(
            f"{quoted(tidy(text))} is not a date. Write it as in {examples}."
        ) from None


def is_clock(cell: str | Cell) -> bool:
    """Whether it is a time of day, and no more."""
    return bool(re.fullmatch(r"\d\d?((:\d\d)+|(:\d\d)* ?[ap]\.?m\.?)", text_of(cell).lower()))


@functools.lru_cache(100_000)
def _days(text: str) -> tuple[float, ...]:
    """The days since 1970, under each order."""
    if not (text := tidy(text)):
        return NO_DAY
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(?!\d)", r"\1-\2-\3", FILLERS.sub(" ", text.lower()))
    words = re.findall(r"[0-9]+|[a-z]+|[^-/., @年月日]", text)
    if named := [word for word in words if len(word) > 2 and word.isalpha()]:
        (month,) = [str(n) for n, name in enumerate(MONTHS.split(), 1) if name.startswith(named[0])]
        words.remove(named[0])
        first, last = words
        readings = [(last, month, first), (last, month, first), (first, month, last)]
    else:
        first, middle, last = words
        readings = [(last, middle, first), (last, first, middle), (first, middle, last)]
    days = tuple(_day(*each) for each in ([readings[2]] * 3 if len(first) == 4 else readings))
    if all(map(math.isnan, days)):
        raise ValueError(text)
    return days


def _day(year: str, month: str, day: str) -> float:
    with contextlib.suppress(ValueError, OverflowError):
        century = {2: 2000 if int(year) < 69 else 1900, 4: 0}.get(len(year), -(10**9))
        return datetime.date(century + int(year), int(month), int(day)).toordinal() - EPOCH
    return math.nan


@functools.lru_cache(200_000)
def _clock(text: str) -> tuple[float, float]:
    """The seconds since midnight, and the offset from UTC."""
    if not (match := CLOCK.fullmatch(tidy(text).lower())):
        raise ValueError(text)
    digits, half, utc, sign, zone_hours, zone_minutes = match.groups("")
    hours, minutes, seconds = [*map(int, re.findall(r"\d\d?", digits)), 0, 0][:3]
    if max(minutes, seconds) > 59 or (half and hours > 12):
        raise ValueError(text)
    hours = hours % 12 + 12 * (half == "p") if half else hours
    if (clock := hours * 3600 + minutes * 60 + seconds) > DAY:
        raise ValueError(text)
    offset = int(f"{sign}1") * (int(zone_hours or 0) * 3600 + int(zone_minutes or 0) * 60)
    return clock, offset if utc or sign else math.nan
