"""Turns a text file, a workbook or a DataFrame into grids of cells."""

import csv
import datetime
import io
import itertools
import numbers
import os
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from bandit_planner import limits
from bandit_planner.cells import Cell, Grid, Row, SheetError


def load(source: Any, sheet: str | None, encoding: str | None) -> dict[str, Grid]:
    """Each grid that it may hold: one for each sheet, or for each delimiter."""
    if not isinstance(source, str | os.PathLike):
        return {"": Grid(list(_frame_rows(source, limits.TITLE_ROWS)), _frame_rows(source), [])}
    if os.path.getsize(source) > limits.MOST_BYTES:
        raise SheetError(f"the file is over the limit of {limits.MOST_BYTES // 10**6} MB.")
    with open(source, "rb") as file:
        data = file.read(limits.MOST_BYTES)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise SheetError("this is an old .xls file, or has a password. Save it as plain xlsx.")
    if data.startswith(b"PK\x03\x04"):
        from bandit_planner.reading import workbook

        return workbook.load(data, sheet)
    if sheet is not None:
        raise SheetError("sheet was given, but only a workbook has sheets.")
    text, notes = _decoded(data, encoding)
    # Excel takes a first line such as "sep=;" as an instruction, and does not count it as a row.
    text = re.sub(r"\A\ufeff*(sep=.\r?\n)?", "", text)
    head, data = text[: csv.field_size_limit()].encode(), text.encode()
    # The header shows the delimiter. Only the right one need make valid CSV of the whole.
    tops = {m: itertools.islice(_text_rows(head, m, False), limits.TITLE_ROWS) for m in ",;\t|"}
    return {m: Grid(list(top), _text_rows(data, m, True), notes, m) for m, top in tops.items()}


def _decoded(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    from bs4 import UnicodeDammit

    if encoding:
        try:
            return data.decode(encoding), []
        except (LookupError, UnicodeError) as error:
            raise SheetError(f"encoding {encoding} does not fit: {error}") from None
    # These come first, since a guess from a few short names often turns £ into Ł.
    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    used = found.original_encoding or "utf-8"
    note = f"The file was read as {used}. If a name looks wrong, give --encoding."
    return found.unicode_markup or "", [] if used.startswith("utf") else [note]


def _text_rows(data: bytes, delimiter: str, strict: bool) -> Iterator[Row]:
    # pandas.read_csv would drop or shift the cells of a row that is too long.
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    row = 1
    try:
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict):
            yield cells
            row += 1
    except csv.Error as error:
        cause = "Perhaps a quotation mark is never closed, or text follows the closing one."
        raise SheetError(f"row {row} is not CSV: {error}. {cause}") from None


def _frame_rows(frame: Any, most: int | None = None) -> Iterator[Row]:
    def cell(value: Any) -> str | Cell:
        if isinstance(value, str):
            return value
        if pd.isna(value) is True:
            return ""
        if isinstance(value, datetime.timedelta):
            return f"{value.total_seconds():.0f} seconds"
        return Cell(str(value), stored=True) if isinstance(value, numbers.Number) else str(value)

    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"source must be a path or a DataFrame, got {type(frame).__name__}")
    if any(name and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    yield list(map(cell, frame.columns))
    # Dates become text much faster together than one by one.
    columns = [
        c.astype(str).where(c.notna()) if c.dtype.kind == "M" else c
        for _, c in frame.iloc[:most].items()
    ]
    yield from zip(*(map(cell, column.tolist()) for column in columns), strict=True)
