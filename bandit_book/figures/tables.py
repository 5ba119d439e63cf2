"""A figure's numbers as CSV: written, read back, and compared with those of a new run."""

import csv
import hashlib
import io
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from bandit_lib.report.plotted import HEADINGS

HEADER = [*HEADINGS, "provenance"]
#: The columns of text, which come before the numbers.
LABELS = 4
#: The share of a number by which machines may differ. A change in its seventh digit is larger.
RELATIVE = 1e-8
#: On a linear axis, this share of the panel's largest number is rounding noise around zero.
NOISE = 1e-13
#: But no more than this, or a panel that reaches 10¹² would hide an edit of 0.1.
MOST_NOISE = 1e-9
#: On a logarithmic axis tiny numbers are meant, until they underflow.
UNDERFLOW = 1e-300
NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf)", re.ASCII | re.IGNORECASE)

Row = list[str]


class Mismatch(Exception):
    """How a download differs from what the book makes."""


def write(rows: list[Row], record: str) -> bytes:
    # In a column rather than a comment, so that any reader of CSV takes the file as it is.
    table = io.StringIO()
    rows = rows or [[""] * len(HEADINGS)]  # An image has no points, but it has a record.
    stamped = [[*row, "" if place else record] for place, row in enumerate(rows)]
    csv.writer(table).writerows([HEADER, *stamped])
    return table.getvalue().encode("utf-8-sig")


def read(content: bytes) -> tuple[str, list[Row]]:
    """The record and the rows, in whatever order they were sorted, the headings included."""
    try:
        text = content.decode().replace("\ufeff", "")
    except UnicodeDecodeError:
        raise Mismatch("it is not in UTF-8") from None
    width = len(HEADER)
    lines = csv.reader(io.StringIO(text, newline=None))
    cells = [row + [""] * (width - len(row)) for row in lines if "".join(row).strip()]
    rows = [row[:width] for row in cells]
    if HEADER not in rows:
        raise Mismatch(f"its headings are not {','.join(HEADER)}, with commas between them")
    if any(cell for row in cells for cell in row[width:]):
        raise Mismatch("it has cells to the right of its last column, provenance")
    rows.remove(HEADER)
    records = [row[-1] for row in rows if row[-1]]
    if len(records) != 1:
        raise Mismatch(f"its provenance column has {len(records)} entries, not one")
    return records[0], [row[:-1] for row in rows if any(row[:-1])]


def match(rows: list[Row], figure: dict[str, Any]) -> list[Row]:
    """`rows` in the order of the figure's own. Each must pair off with one of them."""
    floors, unpaired = _floors(figure), defaultdict(list)
    paired: dict[int, Row] = {}
    for place, row in enumerate(figure["rows"]):
        unpaired[*row[:LABELS]].append(place)
    for row in rows:
        places = unpaired[*row[:LABELS]]
        found = next((p for p in places if _close(row, figure["rows"][p], floors)), None)
        if found is None:
            fault = "once too often" if row in paired.values() else "which the new run lacks"
            raise Mismatch(f"it has the row {','.join(row)[:200]!r}, {fault}")
        places.remove(found)
        paired[found] = row
    if lost := [place for places in unpaired.values() for place in places]:
        raise Mismatch(f"it lacks the row {','.join(figure['rows'][min(lost)])!r}")
    return [paired[place] for place in sorted(paired)]


def _floors(figure: dict[str, Any]) -> dict[tuple[str, str], float]:
    """For each panel's x and y, the difference that is too small to mean anything."""
    floors: dict[tuple[str, str], float] = defaultdict(lambda: UNDERFLOW)
    for row in figure["rows"]:
        for axis, cell in zip("xyyy", row[LABELS:], strict=True):
            if [row[0], axis] not in figure["logarithmic"]:
                floors[row[0], axis] = max(
                    floors[row[0], axis], min(NOISE * _size(cell), MOST_NOISE)
                )
    return floors


def _size(cell: str) -> float:
    return abs(float(cell)) if cell and math.isfinite(float(cell)) else 0


def _close(row: Row, true: Row, floors: dict[tuple[str, str], float]) -> bool:
    for axis, cell, expected in zip("xyyy", row[LABELS:], true[LABELS:], strict=True):
        if cell != expected and not (
            expected
            and NUMBER.fullmatch(cell)
            and math.isclose(
                float(cell), float(expected), rel_tol=RELATIVE, abs_tol=floors[true[0], axis]
            )
        ):
            return False
    return True


def fingerprint(rows: Iterable[Row]) -> str:
    """The record's `numbers`: a digest of the plotted numbers, to six digits."""
    return _digest([_rounded(cell) for row in rows for cell in row[LABELS:]])


def could_give(rows: list[Row], digest: str) -> bool:
    """Whether `digest` is their fingerprint, if another machine may round one or two otherwise."""
    cells = [cell for row in rows for cell in row[LABELS:]]
    rounded = [_rounded(cell) for cell in cells]
    others = [
        (place, other)
        for place, cell in enumerate(cells)
        for other in (_rounded(cell, 1 - RELATIVE), _rounded(cell, 1 + RELATIVE))
        if other != rounded[place]
    ]
    choices = (choice for size in range(3) for choice in itertools.combinations(others, size))
    for choice in itertools.islice(choices, 10_000):
        changed = rounded.copy()
        for place, other in choice:
            changed[place] = other
        if _digest(changed) == digest:
            return True
    return False


def _rounded(cell: str, factor: float = 1) -> str:
    return cell and f"{round(float(cell) * factor, 9) + 0:.6g}"


def _digest(numbers: list[str]) -> str:
    return hashlib.sha256(",".join(numbers).encode()).hexdigest()
