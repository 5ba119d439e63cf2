"""Reads dates and times as people and programs save them."""

import contextlib
import datetime
import functools
import re
from math import isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from bandit_planner.cells import Cell, SheetError, quoted, tidy
from bandit_planner.reading.numerals import DAY

#: Stated layouts, since a parser that guesses swaps day and month, and fills gaps from today.
CLEAR = "%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d"
ORDERS = {
    "dmy": (*CLEAR, "%d %m %Y", "%d %m %y", "%d %b %y", "%b %d %y"),
    "mdy": (*CLEAR, "%m %d %Y", "%m %d %y", "%d %b %y", "%b %d %y"),
    "ymd": (*CLEAR, "%y %m %d", "%y %b %d"),
}
#: The day since 1970 in each order, the seconds since midnight and the offset from UTC, or NaN.
PARTS = np.dtype([(name, np.float32) for name in (*ORDERS, "clock", "offset", "stored")])
CLOCK = re.compile(
    r"(?<![\d:])(\d\d?(?::\d\d){1,2}|\d\d?(?= ?[ap]\.?m))(?:\.\d+)?"
    r"((?: ?[ap]\.?m\.?)? ?(?:z|utc|gmt|[-+]\d\d:?(?:\d\d)?)?)\s*$",
    re.IGNORECASE,
)
FILLERS = r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|t)\b|[-/.,年月日]"
FILLERS = rf"\b(at|null|n/?a)\b|{FILLERS}"
#: The serial number that a spreadsheet gives to the first day of 1970.
SERIAL_EPOCH = 25_569


def moment(when: Any, date_order: str | None = None, offset: float | None = None) -> np.datetime64:
    """One date or time, on the clock with this `offset` from UTC, or else on its own.

    One that could be two days needs `date_order`.

    >>> str(moment("1 Jul 2017")), str(moment("01/07/2017 2:30 PM", "dmy"))
    ('2017-07-01T00:00:00', '2017-07-01T14:30:00')
    """
    parts = dict(zip(PARTS.names or (), parse(str(when)), strict=True))
    orders = [date_order] if date_order in ORDERS else ["dmy", "mdy"]
    days = {parts[order] for order in orders if not isnan(parts[order])}
    if len(days) != 1:
        fault = "is ambiguous" if days else "is not a date"
        raise SheetError(f"{quoted(str(when))} {fault}. Write it as in 2017-07-01.")
    clock = np.nan_to_num(parts["clock"])
    if offset is not None and not isnan(parts["offset"]):
        if isnan(offset):
            raise SheetError(f"{when} has an offset from UTC, but the log has none. Leave it out.")
        clock += offset - parts["offset"]
    return np.datetime64(int(days.pop() * DAY + clock), "s")


def parse(cell: str | Cell) -> tuple[float, ...]:
    """An entry of the type `PARTS`. Moments seldom repeat, but their days and their times do."""
    text, stored = (cell, False) if isinstance(cell, str) else (cell.text, cell.stored)
    text = text if text.isascii() else tidy(text)
    with contextlib.suppress(ValueError):
        if clock := CLOCK.search(text):
            return *_days(text[: clock.start()]), *_clock(clock[1] + clock[2]), stored
        if re.fullmatch(r"\s*\d{5}([.,]\d+)?\s*", text):
            day, seconds = divmod(round(float(text.replace(",", ".")) * DAY), DAY)
            return *[day - SERIAL_EPOCH] * len(ORDERS), seconds or nan, nan, stored
        return *_days(text), nan, nan, stored
    raise SheetError(f"{quoted(text)} is not a date. Write 2017-07-01, or 2017-07-01 14:30.")


@functools.lru_cache(100_000)
def _days(text: str) -> tuple[float, ...]:
    text = re.sub(FILLERS, " ", text.lower())
    text = re.sub(r"\b(\d{4})(\d\d)(\d\d)\b", r"\1 \2 \3", text)
    text = tidy(re.sub(r"([a-z]{3})[a-z]*", r" \1 ", text))  # July, Sept
    days = tuple(_day(text, layouts) for layouts in ORDERS.values())
    if text and all(map(isnan, days)):
        raise ValueError(text)
    return days


def _day(text: str, layouts: tuple[str, ...]) -> float:
    for layout in layouts:
        with contextlib.suppress(ValueError):
            return (datetime.datetime.strptime(text, layout) - datetime.datetime(1970, 1, 1)).days
    return nan


@functools.lru_cache(200_000)
def _clock(text: str) -> tuple[float, float]:
    time = pd.Timestamp(f"1970-01-01 {text.upper().replace('.', '')}")
    offset = time.utcoffset().total_seconds() if time.tz else nan
    return time.hour * 3600 + time.minute * 60 + time.second, offset
