"""Reads an xlsx workbook as a spreadsheet shows it."""

import datetime
import io
import re
import unicodedata
import warnings
import zipfile
from decimal import Decimal
from typing import Any

import openpyxl

from bandit_lib.planner import header
from bandit_lib.planner.cells import Cell, Grid, SheetError, quoted, tidy
from bandit_lib.planner.limits import MOST_BYTES, MOST_ROWS

UNSAVED = "this formula has no saved value. Open the file in a spreadsheet and save it again."


def load(data: bytes, sheet: str | None) -> Grid:
    values = _open(data, data_only=True)
    # Only a second reading tells an empty cell from a formula that has no saved value.
    gaps = any(cell.value is None for page in values.worksheets for cell in page._cells.values())
    formulas = _open(data, data_only=False) if gaps else values
    titles = [page.title for page in values.worksheets]
    if sheet is not None and sheet not in titles:
        raise SheetError(f"sheet must be one of {', '.join(map(quoted, titles))}.")
    visible = [page.title for page in values.worksheets if page.sheet_state == "visible"]
    grids = {
        title: _grid(values[title], formulas[title])
        for title in ([sheet] if sheet is not None else visible or titles)
    }
    missing = {title: len(header.likeliest(grid).missing) for title, grid in grids.items()}
    if len(complete := [quoted(title) for title in grids if not missing[title]]) > 1:
        raise SheetError(f"sheets {', '.join(complete)} each hold a table. Choose with --sheet.")
    title = min(grids, key=missing.__getitem__)
    if len(titles) > 1:
        grids[title].notes.append(f"Only the sheet {quoted(title)} was read.")
    return grids[title]


def _open(data: bytes, data_only: bool) -> Any:
    try:
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if size <= MOST_BYTES:
            # The warnings are about what would be lost if the workbook were saved again.
            with warnings.catch_warnings(action="ignore"):
                return openpyxl.load_workbook(io.BytesIO(data), data_only=data_only)
    except Exception as error:  # A damaged file can fail in the zip, the XML or a style.
        raise SheetError("this is not a readable xlsx workbook. Save it as xlsx or CSV.") from error
    raise SheetError(
        f"unpacked, the workbook is over the limit of {MOST_BYTES // 10**6} MB. Save it as CSV."
    )


def _grid(values: Any, formulas: Any) -> Grid:
    # `iter_rows` would create every cell up to the last one that has a style, perhaps billions.
    cells = {at: _cell(cell, formulas.cell(*at)) for at, cell in values._cells.items()}
    for merged in values.merged_cells.ranges:
        first = cells.get((merged.min_row, merged.min_col), Cell())
        # A merge down the page repeats a value. One across it is a title, or a wide column.
        for row in range(merged.min_row, merged.max_row + 1):
            cells[row, merged.min_col] = first
    grid = Grid([])
    for (row, column), cell in sorted(cells.items()):
        if not cell.empty:
            grid.rows += [[] for _ in range(min(row, MOST_ROWS + 1) - len(grid.rows))]
            grid.rows[-1] += [Cell()] * (column - 1 - len(grid.rows[-1])) + [cell]
    if any(row.hidden for row in values.row_dimensions.values()):
        grid.notes.append("Hidden and filtered rows were read too.")
    return grid


def _cell(cell: Any, formula: Any) -> Cell:
    value = cell.value
    if value is None:
        # A formula whose saved value is empty text keeps the type "str".
        return Cell(fault=UNSAVED if formula.data_type == "f" and cell.data_type == "n" else "")
    if cell.data_type == "e":
        return Cell(fault=f"the cell holds the error {value}.")
    if isinstance(value, datetime.datetime):
        return Cell(str(value).removesuffix(" 00:00:00"))
    if cell.data_type != "n":
        return Cell(tidy(str(value)))
    return Cell(_shown(value, cell.number_format.split(";")[0]), numeric=True)


def _shown(value: float, style: str) -> str:
    """A number with all its digits, and with the sign or the zeros that its format adds."""
    if re.fullmatch("0+", style):
        return str(value).zfill(len(style))
    if "%" in style:
        # A quoted % is only a label: the cell holds 10 for 10%, not 0.1.
        scaled = "%" in re.sub(r'".*?"|[\\_].', "", style)
        return f"{Decimal(str(value)).scaleb(2 * scaled):f}%"
    # In [$€-407], the currency is what lies between the dollar sign and the locale.
    style = re.sub(r"\[\$([^-\]]*)[^\]]*\]|_.", r"\1", style)
    return next((sign for sign in style if unicodedata.category(sign) == "Sc"), "") + str(value)
