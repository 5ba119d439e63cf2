"""A grid of cells, whatever it came from, and how to point at one of them."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class SheetError(ValueError):
    """A sheet that cannot be read, or not in just one way."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class Cell(NamedTuple):
    """What was not stored as text. Text is a plain `str`, since a log has millions of cells."""

    text: str = ""
    #: It was stored as a number or a date, so `text` is not in the user's own notation.
    stored: bool = False
    #: Why it cannot be used, should it be needed.
    fault: str = ""
    #: What its number format calls money, where `text` could not say so: "KRW", say.
    currency: str = ""


Row = Sequence[str | Cell]


class Grid(NamedTuple):
    #: The first rows, among which is the header.
    top: list[Row]
    #: All of them, to be read once.
    rows: Iterable[Row]
    #: What the user should know about how it was read.
    notes: list[str]
    #: What separated the cells, in a text file.
    delimiter: str = ""
    #: The row and the column of each cell that is merged with the one above.
    merged: Sequence[tuple[int, int]] = ()


def text_of(cell: str | Cell) -> str:
    return tidy(cell) if isinstance(cell, str) else cell.text


def tidy(text: str) -> str:
    """The text, without the differences that a reader cannot see."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


def printable(text: str) -> str:
    r"""With control characters spelled out, so that a name cannot drive a terminal.

    >>> print(printable("\x1b[31mZoë"))
    \x1b[31mZoë
    """
    marks = "\u200c\u200d\u200e\u200f\u061c"  # Hebrew, Arabic, Persian and emoji need them.
    return "".join(c if c.isprintable() or c in marks else ascii(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def listed(texts: Iterable[str]) -> str:
    names = list(texts)
    return ", ".join(map(quoted, names[:30])) + ", ..." * (len(names) > 30)


def place(row: int, column: int) -> str:
    """Positions that count from 0, as a spreadsheet shows them.

    >>> place(1, 27)
    'row 2, column AB'
    """
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"row {row + 1}, column {letters}"


def known(argument: str, names: Iterable[str], spelled: tuple[str, ...]) -> list[str]:
    """The file's spelling of each name."""
    spellings, found = {name.casefold(): name for name in spelled}, []
    for name in names:
        if (key := tidy(str(name)).casefold()) not in spellings:
            raise SheetError(f"{argument} must be among {listed(spelled)}, got {name!r}")
        found.append(spellings[key])
    return found
