"""Reads numbers and their units as people write them, and refuses what could mean two things."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from bandit_planner.cells import Cell, SheetError, quoted, text_of

NUMERAL = re.compile(
    # A point after a letter ends an abbreviation: Rs.100 is a hundred rupees.
    r"(?P<before>(?:[^\d.,]|(?<=[a-z])\.)*?) ?"
    r"(?P<digits>(?:(?<![a-z])[.,])?\d(?:[\d.,'’ ]*\d)?)(?:[.,]-|\.)?"
    r"(?:[eE](?P<exponent>[-+]?\d{1,2}))? ?(?P<after>(?:\D.*)?)"
)
# Any three capitals would let "3 HRS" or "5 MIO" pass for money.
CURRENCY_WORDS = re.compile(
    r"USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF"
    r"|KRW|SGD|HKD|THB|IDR|MYR|PHP|VND|AED|SAR|ILS|TRY|RUB|UAH|RON|ISK|ARS|CLP|COP|EGP|KES|NGN"
    r"|kr\.?|zł|Kč|Ft|Fr\.|Rs\.?|(?:US|CA|AU|NZ|HK|[ACRS])\$"
)
DAY = 86_400
SECONDS = {"year": 365.25 * DAY, "month": 365.25 * DAY / 12, "week": 7 * DAY, "day": DAY}
SECONDS |= {"hour": 3600, "minute": 60, "second": 1}
#: Stands for the seconds in a round, which are not yet known.
ROUND = -1
TIMES = SECONDS | {"night": DAY, "d": DAY, "h": 3600, "hr": 3600, "min": 60, "sec": 1}
TIMES |= {"wk": 7 * DAY, "yr": SECONDS["year"], "round": ROUND}
WORDS = {f"{time}ly": f"per {time}" for time in ("hour", "night", "week", "month", "year")}
WORDS |= {"daily": "per day", "percent": "%", "percentage": "%", "dollars": "$", "dollar": "$"}
WORDS |= {"euros": "€", "euro": "€", "pounds": "£"}
UNIT = re.compile(
    r"(?:in (?!\d))?(?P<symbol>\S+?)?? ?"
    r"(?:(?:/|\b(?:out of|of|in|over)\b) ?(?P<among>[1-9]\d*) ?)?"
    r"(?:(?:(?P<per>/|\b(?:per|an?)\b) ?(?P<many>[1-9]\d*)? ?)?"
    rf"(?<![a-z])(?P<time>{'|'.join(TIMES)})s?\.?)?",
    re.IGNORECASE,
)
#: Most amounts in a log, which can skip the slow way.
SIMPLE = re.compile(r"[0-9]+([.,][0-9][0-9]?)?")
#: Numbers that differ only in their digits are laid out alike, so each layout is studied once.
SHAPE = str.maketrans("23456789−", "11111111-")
PLAIN = {mark: str.maketrans(mark, ".", f"{other}'’ ") for mark, other in (".,", ",.")}


class Unit(NamedTuple):
    #: "%", a currency, or nothing.
    symbol: str = ""
    #: The seconds in the "days" of "3 days".
    time: float = 0
    #: The seconds in the "hour" of "$5 per hour".
    per: float = 0
    #: The 200 of "20/200".
    among: float = 0


#: A value with its `Unit`.
NUMBER = np.dtype([("value", float), ("symbol", object), *((f, float) for f in Unit._fields[1:])])
#: The parts of a `Unit` that each column of numbers can have.
PARTS_OF = {"delay": ["time"], "length": ["time"], "lead time": ["time"], "units": []}
PARTS_OF |= {"quantity": [], "frequency": ["%", "per", "among"]}
PARTS_OF |= {"reward": ["symbol", "%", "per"], "cost": ["symbol", "%", "per"]}


def suits(unit: Unit, column: str) -> bool:
    parts = {"%" if value == "%" else part for part, value in unit._asdict().items() if value}
    return parts.issubset(PARTS_OF.get(column, ()))


def is_currency(text: str) -> bool:
    sign = len(text) == 1 and unicodedata.category(text) == "Sc"
    return sign or bool(CURRENCY_WORDS.fullmatch(text))


@functools.lru_cache
def unit(text: str) -> Unit | None:
    """What is written beside a number or in its heading, if that is understood.

    >>> unit("€ per hour"), unit("per person")
    (Unit(symbol='€', time=0, per=3600, among=0), None)
    """
    words = [WORDS.get(word.lower(), word) for word in text.replace(",", " ").split()]
    if not (match := UNIT.fullmatch(" ".join(words))):
        return None
    symbol = match["symbol"] or ""
    symbol = symbol.upper() if len(symbol) == 3 and symbol.isalpha() else symbol
    if symbol not in ("", "%") and not is_currency(symbol):
        return None
    seconds = TIMES.get((match["time"] or "").lower(), 0) * int(match["many"] or 1)
    if seconds < ROUND:
        return None
    if match["per"] or match["among"]:
        return Unit(symbol, per=seconds, among=int(match["among"] or 0))
    return Unit(symbol, time=seconds)


def decimal_marks(texts: Iterable[str]) -> str:
    """The decimal mark that these numbers use, or both marks if they do not settle it."""
    shapes = {text.translate(SHAPE) for text in texts}
    marks = {marks for shape in shapes if len(marks := _layout(shape)[1]) == 1}
    return marks.pop() if len(marks) == 1 else ".,"


def parse(raw: str | Cell, column: str, heading: Unit, marks: Callable[[], str]) -> tuple[Any, ...]:
    """An entry of the type `NUMBER`. The file's decimal `marks` settle a number such as 1,250.

    >>> parse("1.250,5 €", "reward", Unit(), lambda: ".,")
    (1250.5, '€', 0, 0, 0)
    """
    text, stored, _, currency = Cell(text_of(raw)) if isinstance(raw, str) else raw
    if not text:
        return np.nan, *Unit()
    if SIMPLE.fullmatch(text) and not currency and heading.symbol != "%":
        return float(text.replace(",", ".")), *heading
    match, possible = _layout(text.translate(SHAPE))
    found = match and _merged(match["before"], text[match.start("after") :], heading, column)
    if not (match and possible and found):
        dated = re.match(r"\d{4}-\d\d-\d\d|\d+:\d\d", text)
        mend = ' Write a length as in "90 minutes".' * (column in ("delay", "length"))
        raise SheetError(
            f"{quoted(text)} is {'a date or a time, ' * bool(dated)}not a number.{mend}"
        )
    digits = text[match.start("digits") : match.end("digits")]
    power = int(text[slice(*match.span("exponent"))] or 0) - 2 * (found.symbol == "%")
    values = {mark: float(f"{digits.translate(PLAIN[mark])}e{power}") for mark in possible}
    value, high = min(values.values()), max(values.values())
    is_chance = column == "frequency" and not (found.per or found.among)
    if value != high and (stored or not is_chance):
        if len(mark := "." if stored else marks()) > 1:
            raise SheetError(
                f"{quoted(text)} is ambiguous: it could be {value:.12g} or {high:.12g}. Write it "
                "without a thousands separator, or with 2 or 4 decimals."
            )
        value = values[mark]
    symbol = currency if currency and column in ("reward", "cost") else found.symbol
    return -value if value and "-" in match["before"] else value, symbol, *found[1:]


@functools.lru_cache
def _merged(before: str, after: str, heading: Unit, column: str) -> Unit | None:
    """A cell's own unit comes before that of its heading."""
    before = re.sub("[-+]", "", before, count=1).strip()
    own = unit(f"{before} {after}")
    if own is None or not suits(own, column) or (before and own.symbol.lower() != before.lower()):
        return None
    return Unit._make(a or b for a, b in zip(own, heading, strict=True))


@functools.lru_cache(10_000)
def _layout(shape: str) -> tuple[re.Match[str] | None, str]:
    """The parts of a number, and each decimal mark that makes sense of it."""
    match, marks = NUMERAL.fullmatch(shape) if len(shape) < 400 else None, ""
    for mark, other in (".,", ",."):
        # Groups of two are India's lakhs and crores.
        grouped = rf"[1-9]\d{{0,2}}(?:[{other}'’ ]\d{{3}})+"
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}" * (mark == ".")
        if match and re.fullmatch(rf"(\d*|{grouped})([{mark}]\d+)?", match["digits"]):
            marks += mark
    return match, marks
