"""Reads numbers as people write them, and refuses one that could mean two things."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from bandit_lib.planner.cells import Cell, SheetError, quoted

NUMERAL = re.compile(
    # A point after a letter ends an abbreviation: Rs.100 is a hundred rupees.
    r"(?P<before>(?:[^\d.,]|(?<=[a-z])\.)*?) ?"
    r"(?P<digits>(?:(?<![a-z])[.,])?\d(?:[\d.,'’ ]*\d)?)(?:[.,]-|\.)?"
    r"(?P<exponent>[eE][-+]?\d{1,2})? ?(?P<after>\D*)"
)
# Any three capitals would let "3 HRS" or "5 MIO" pass for money.
CURRENCY_WORDS = re.compile(
    r"USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF"
    r"|kr\.?|zł|Kč|Ft|Fr\.|Rs\.?|(?:US|CA|AU|NZ|HK|[ACRS])\$"
)


class Numeral(NamedTuple):
    value: Decimal
    #: "%", a currency, or nothing.
    unit: str


def is_currency(unit: str) -> bool:
    sign = len(unit) == 1 and unicodedata.category(unit) == "Sc"
    return sign or bool(CURRENCY_WORDS.fullmatch(unit))


def decimal_marks(cells: Iterable[Cell]) -> str:
    """The decimal mark that these cells use, or both marks if they do not settle it."""
    matches = [NUMERAL.fullmatch(cell.text) for cell in cells if not cell.numeric]
    readings = [_readings(match["digits"]) for match in matches if match]
    marks = {mark for reading in readings if len(reading) == 1 for mark in reading}
    return marks.pop() if len(marks) == 1 else ".,"


def parse(cell: Cell, marks: str, small: bool = False) -> Numeral:
    """`marks` settles a number such as 1,250. So does knowing that it is `small`.

    >>> parse(Cell("1.250,5 €"), ".,")
    Numeral(value=Decimal('1250.5'), unit='€')
    """
    match = NUMERAL.fullmatch(cell.text.replace("−", "-"))
    readings = _readings(match["digits"]) if match else {}
    unit = (re.sub("[-+]", "", match["before"], count=1) + match["after"]).strip() if match else ""
    if not (match and readings) or not (unit in ("", "%") or is_currency(unit)):
        dated = re.match(r"\d{4}-\d\d-\d\d|\d+:\d\d", cell.text)
        kind = "a date or a time, not a number" if dated else "not a number"
        raise SheetError(f"{quoted(cell.text)} is {kind}.")
    values = sorted(set(readings.values()))
    if len(values) > 1 and (cell.numeric or not small):
        values = sorted(readings[mark] for mark in ("." if cell.numeric else marks))
        if len(values) > 1:
            raise SheetError(
                f"{quoted(cell.text)} is ambiguous: it could be {values[0].normalize():f} or "
                f"{values[1]}. Write it without a thousands separator, or with 2 or 4 decimals."
            )
    value = values[0].scaleb(int(match["exponent"][1:]) if match["exponent"] else 0)
    return Numeral(-value if "-" in match["before"] else value, unit)


def _readings(digits: str) -> dict[str, Decimal]:
    """The value under each decimal mark that makes sense of it."""
    readings = {}
    for mark, other in (".,", ",."):
        # Groups of two are India's lakhs and crores.
        grouped = rf"[1-9]\d{{0,2}}(?:[{other}'’ ]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,)"
        if match := re.fullmatch(rf"(\d*|{grouped})(?:[{mark}](\d+))?", digits):
            whole = re.sub(r"\D", "", match[1])
            readings[mark] = Decimal(f"{whole}.{match[2] or ''}")
    return readings
