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
        return {"": _grid(_frame_rows(source), [])}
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
    data, notes = _as_utf8(data, encoding)
    return {mark: _grid(_text_rows(data, mark), notes, mark) for mark in ",;\t|"}


def _grid(rows: Iterator[Row], notes: list[str], delimiter: str = "") -> Grid:
    return Grid(list(itertools.islice(rows, limits.TITLE_ROWS)), rows, notes, delimiter)


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    from bs4 import UnicodeDammit

    notes = []
    if encoding:
        try:
            text = data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise SheetError(f"encoding {encoding} does not fit: {error}") from None
    else:
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        text, used = decoded.unicode_markup or "", decoded.original_encoding
        if used and not used.startswith("utf"):
            notes.append(f"The file was read as {used}. If a name looks wrong, give --encoding.")
    # Excel takes a first line such as "sep=;" as an instruction, and does not count it as a row.
    start = re.match(r"\ufeff*(sep=.\r?\n)?", text)
    return text[start.end() if start else 0 :].encode(), notes


def _text_rows(data: bytes, delimiter: str) -> Iterator[Row]:
    # pandas.read_csv would drop or shift the cells of a row that is too long.
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    row = 0
    try:
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            yield cells
            row += 1
    except csv.Error as error:
        cause = "Perhaps a quotation mark is never closed."
        raise SheetError(f"row {row + 1} is not CSV: {error}. {cause}") from None


def _frame_rows(frame: Any) -> Iterator[Row]:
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
        c.astype(str).where(c.notna()) if c.dtype.kind == "M" else c for _, c in frame.items()
    ]
    yield from zip(*(map(cell, column.tolist()) for column in columns), strict=True)
