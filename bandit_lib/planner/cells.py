"""A grid of cells, whatever it came from, and how to point at one of them."""

import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple


class SheetError(ValueError):
    """A sheet that cannot be read, or not in just one way."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class Cell(NamedTuple):
    text: str = ""
    #: It was stored as a number, so a point in `text` is a decimal point.
    numeric: bool = False
    #: Why it cannot be used, should it be needed.
    fault: str = ""
    #: What its number format calls money, where `text` could not say so: "KRW", say.
    currency: str = ""

    @property
    def empty(self) -> bool:
        return not (self.text or self.fault)


@dataclass
class Grid:
    rows: list[list[Cell]]
    #: What separated the cells, in a text file.
    delimiter: str = ""
    #: What the user should know about how it was read.
    notes: list[str] = field(default_factory=list)


def tidy(text: str) -> str:
    """Without the differences that a reader cannot see."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


def printable(text: str) -> str:
    r"""With control characters spelled out, so that a name cannot drive a terminal.

    >>> print(printable("\x1b[31mZoë"))
    \x1b[31mZoë
    """
    joiners = "\u200c\u200d"  # Persian and emoji need them.
    return "".join(c if c.isprintable() or c in joiners else ascii(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def place(row: int, column: int) -> str:
    """Positions that count from 0, as a spreadsheet shows them.

    >>> place(1, 27)
    'row 2, column AB'
    """
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"row {row + 1}, column {letters}"
