"""A figure's numbers as CSV: written, read back, and compared with those of a new run."""

import csv
import hashlib
import io
import itertools
import math
import re
from collections import defaultdict
from typing import Any

from bandit_engine.results.plotted import HEADINGS, OPTIONAL, SCALES, Row, as_csv

HEADER = [*HEADINGS, "provenance"]
#: The share of a number by which machines may differ. A change in its seventh digit is larger.
RELATIVE = 1e-8
#: On a linear axis, this share of the panel's largest number is rounding noise around zero.
NOISE = 1e-13
#: But no more than this, or a panel that reaches 10¹² would hide an edit of 0.1.
MOST_NOISE = 1e-9
#: On a logarithmic axis tiny numbers are meant, until they underflow.
UNDERFLOW = 1e-300
NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf)", re.ASCII | re.IGNORECASE)


class Mismatch(Exception):
    """How a download differs from what the book makes."""


def write(rows: list[Row], record: str) -> bytes:
    # In a column rather than a comment, so that any reader of CSV takes the file as it is.
    first, *rest = rows or [{}]
    return as_csv([first | {"provenance": record}, *rest], HEADER)


def read(content: bytes) -> tuple[str, list[Row]]:
    """The record and the rows, in whatever order they were sorted, the headings included."""
    try:
        text = content.decode().replace("\ufeff", "")
    except UnicodeDecodeError:
        raise Mismatch("it is not in UTF-8") from None
    lines = [line for line in csv.reader(io.StringIO(text, newline=None)) if "".join(line).strip()]
    header = next((line for line in lines if line[: len(HEADER)] == HEADER), None)
    if not header:
        raise Mismatch(f"its headings are not {','.join(HEADER)}, with commas between them")
    lines.remove(header)
    rows = [{key: x for key, x in itertools.zip_longest(header, line) if x} for line in lines]
    if set(filter(None, header)).union(*rows) - {*HEADER, *OPTIONAL}:
        raise Mismatch("it has cells to the right of its last column")
    records = [row.pop("provenance") for row in rows if "provenance" in row]
    if len(records) != 1:
        raise Mismatch(f"its provenance column has {len(records)} entries, not one")
    return records[0], list(filter(None, rows))


def match(rows: list[Row], figure: dict[str, Any]) -> list[Row]:
    """`rows` in the order of the figure's own. Each must pair off with one of them."""
    true, floors = figure["rows"], _floors(figure)
    unpaired, equal = dict.fromkeys(range(len(true))), defaultdict(list)
    for place, row in enumerate(true):  # So that a large heat map needs no search.
        equal[frozenset(row.items())].append(place)
    paired: dict[int, Row] = {}
    for row in rows:
        places = itertools.chain(equal[frozenset(row.items())], unpaired)
        found = next((p for p in places if p in unpaired and _close(row, true[p], floors)), None)
        if found is None:
            fault = "once too often" if row in paired.values() else "which the new run lacks"
            raise Mismatch(f"it has the row {_in_words(row)}, {fault}")
        del unpaired[found]
        paired[found] = row
    if unpaired:
        raise Mismatch(f"it lacks the row {_in_words(true[min(unpaired)])}")
    return [paired[place] for place in sorted(paired)]


def _in_words(row: Row) -> str:
    return repr(",".join(row[key] for key in (*HEADINGS, *OPTIONAL) if key in row)[:200])


def _floors(figure: dict[str, Any]) -> dict[tuple[str, str], float]:
    """For each panel's scales, the difference that is too small to mean anything."""
    floors: dict[tuple[str, str], float] = defaultdict(lambda: UNDERFLOW)
    for row in figure["rows"]:
        for key in row.keys() & SCALES:
            scale, size = (row["panel"], SCALES[key]), abs(float(row[key]))
            if [*scale] not in figure["logarithmic"] and math.isfinite(size):
                floors[scale] = max(floors[scale], min(NOISE * size, MOST_NOISE))
    return floors


def _close(row: Row, true: Row, floors: dict[tuple[str, str], float]) -> bool:
    def near(key: str) -> bool:
        if not (key in SCALES and NUMBER.fullmatch(row[key])):
            return False
        floor = floors[true["panel"], SCALES[key]]
        return math.isclose(float(row[key]), float(true[key]), rel_tol=RELATIVE, abs_tol=floor)

    return row.keys() == true.keys() and all(row[key] == true[key] or near(key) for key in row)


def fingerprint(rows: list[Row]) -> str:
    """The record's `numbers`: a digest of the plotted numbers, to six digits."""
    return _digest([_rounded(cell) for cell in _numbers(rows)])


def _numbers(rows: list[Row]) -> list[str]:
    return [row.get(key, "") for row in rows for key in SCALES if key in row or key in HEADINGS]


def could_give(rows: list[Row], digest: str) -> bool:
    """Whether `digest` is their fingerprint, if another machine may round one or two otherwise."""
    cells = _numbers(rows)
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
