"""Reads which of a log's requests were cancelled, and which refused."""

import re

import numpy as np
import pandas as pd

from bandit_planner.cells import Cell, SheetError, listed, quoted, text_of, tidy
from bandit_planner.reading.columns import Columns

#: Each must match a whole value, in lower case and with spaces for its punctuation.
MEANINGS = {
    "cancelled": r"(cancell?ed|cancel|void(ed)?|no ?show|refunded)( by \w+)?",
    "refused": r"(refused|declined|rejected|denied|turned (away|down))( by \w+)?",
    "accepted": r"(not|non) ?(cancell?(ed|able)|refund\w+)|free cancellation|partially refunded",
}
#: Any other status is that of a booking, unless it has one of these.
DOUBTFUL = r"cancel|refus|declin|reject|denied|\bvoid|no ?show|refund"
NO, YES = r"|no?|f|false|0( 0)?|not cancell?ed", r"y|yes|t|true|1( 0)?|x|cancell?ed|.*\d\d.*\d\d.*"


def drop_undated_cancellations(cells: Columns) -> int:
    """Leave out the cancelled rows that do not say when, and count them."""
    dropped = _cancelled(cells)
    if "status" in cells:
        texts = pd.Series(cells.each("status", text_of, object), dtype=object)
        for meaning, values in texts.groupby(_meanings(cells)).unique().items():
            cells.notes.append(f"These statuses were read as {meaning}: {listed(values)}.")
    if "cancelled on" in cells:
        dropped &= cells.each(
            "cancelled on", lambda cell: not re.search(r"\d", text_of(cell)), bool
        )
    if dropped.all():
        raise SheetError("every booking in the log is cancelled.")
    cells.leave_out(dropped, "Cancellations with no date")
    return int(dropped.sum())


def refused(cells: Columns, dated: np.ndarray) -> np.ndarray:
    """Which rows are. Of the rest, those `dated` as cancelled must not be said to stand."""
    found, cancelled = _meanings(cells) == "refused", _cancelled(cells)
    if cancelled.any() or "cancelled" in cells:
        fault = "{} is a date of cancellation, but another column says that the booking stands."
        cells.refuse(dated & ~cancelled & ~found, "cancelled on", fault)
    return found


def _cancelled(cells: Columns) -> np.ndarray:
    def flag(cell: str | Cell) -> bool:
        if not re.fullmatch(f"{YES}|{NO}", _key(cell)):
            raise SheetError("{} is neither yes nor no.")
        return bool(re.fullmatch(YES, _key(cell)))

    flagged = "cancelled" in cells and cells.each("cancelled", flag, bool)
    return flagged | (_meanings(cells) == "cancelled")


def _meanings(cells: Columns) -> np.ndarray:
    given = cells.options.statuses or {}
    own = {_key(str(value)): meaning for value, meaning in given.items()}
    if not {*own.values()} <= {*MEANINGS}:
        raise SheetError(f"a status must mean one of {listed(MEANINGS)}, got {own!r}")

    def meaning(cell: str | Cell) -> str:
        key = _key(cell)
        known = (name for name, pattern in MEANINGS.items() if re.fullmatch(pattern, key))
        if (found := own.get(key) or next(known, None)) is None and re.search(DOUBTFUL, key):
            option = quoted(f"{text_of(cell)}=cancelled")
            raise SheetError(f"{{}} is unclear. Give --status {option}, =refused or =accepted.")
        return found or "accepted"

    if "status" in cells:
        return cells.each("status", meaning, object)
    if own:
        raise SheetError("the log has no status. Map its column, as in --column status=State.")
    return np.full(len(cells.cells), "accepted", object)


def _key(cell: str | Cell) -> str:
    return tidy(re.sub(r"[\W_]", " ", text_of(cell).casefold()))
