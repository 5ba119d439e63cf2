"""Turns a text file, a workbook or a DataFrame into a grid of cells."""

import csv
import io
import itertools
import numbers
import os
import re
from typing import Any

from bandit_lib.planner import header
from bandit_lib.planner.cells import Cell, Grid, SheetError, place, tidy
from bandit_lib.planner.limits import MOST_BYTES, MOST_ROWS


def load(source: Any, sheet: str | None, encoding: str | None) -> Grid:
    if not isinstance(source, str | os.PathLike):
        return _from_frame(source)
    with open(source, "rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise SheetError(f"the file is over the limit of {MOST_BYTES // 10**6} MB.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise SheetError("this is an old .xls file, or has a password. Save it as plain xlsx.")
    if data.startswith(b"PK\x03\x04"):
        from bandit_lib.planner import workbook

        return workbook.load(data, sheet)
    if sheet is not None:
        raise SheetError("sheet was given, but only a workbook has sheets.")
    return _from_text(data, encoding)


def _from_text(data: bytes, encoding: str | None) -> Grid:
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
    text = re.sub(r"\A\ufeff*(sep=.[\r]?\n)?", "", text)
    trials = [_split(text, delimiter, header.SEARCHED_ROWS) for delimiter in ",;\t|"]
    delimiter = min(trials, key=lambda grid: len(header.likeliest(grid).missing)).delimiter
    grid = _split(text, delimiter, MOST_ROWS + 1)
    grid.notes += notes
    return grid


def _split(text: str, delimiter: str, most_rows: int) -> Grid:
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    grid = Grid([], delimiter)
    try:
        for row, texts in enumerate(itertools.islice(lines, most_rows)):
            for column, cell in enumerate(texts):
                # Such a cell has swallowed the rows below it.
                if any(line.count(delimiter) >= 4 for line in cell.splitlines()[1:]):
                    raise SheetError(f"{place(row, column)}: a quotation mark is never closed.")
            grid.rows.append([Cell(tidy(cell)) for cell in texts])
    except csv.Error as error:
        raise SheetError(f"row {len(grid.rows) + 1} is not CSV: {error}") from None
    return grid


def _from_frame(frame: Any) -> Grid:
    import pandas as pd

    def cell(value: Any) -> Cell:
        if pd.isna(value) is True:
            return Cell()
        return Cell(tidy(str(value)), numeric=isinstance(value, numbers.Number))

    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"source must be a path or a DataFrame, got {type(frame).__name__}")
    frame = frame.head(MOST_ROWS)
    if any(name and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    rows = [frame.columns, *frame.itertuples(index=False, name=None)]
    return Grid([[cell(value) for value in row] for row in rows])
