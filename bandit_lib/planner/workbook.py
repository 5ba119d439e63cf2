"""Reads an xlsx workbook as a spreadsheet shows it."""

import datetime
import functools
import io
import itertools
import re
import warnings
import zipfile
from decimal import Decimal
from typing import Any

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from bandit_lib.planner import header, numerals
from bandit_lib.planner.cells import Cell, Grid, SheetError, quoted, tidy
from bandit_lib.planner.limits import MOST_BYTES, MOST_ROWS

UNSAVED = "this formula has no saved value. Open the file in a spreadsheet and save it again."
#: Marks of a workbook whose formulas' saved values may be placeholders, or out of date.
STALE = {
    rb"fullCalcOnLoad=.(1|true)|calcCompleted=.(0|false)": (
        "this formula has no saved value that can be trusted, since the workbook asks to be "
        "recalculated. Recalculate it in a spreadsheet, and save it again."
    ),
    rb"calcMode=.manual": (
        "this formula's saved value may be out of date, since the workbook's calculation is set "
        "to manual. Set it to automatic, and save the file again."
    ),
}


def load(data: bytes, sheet: str | None) -> Grid:
    values, xml = _open(data, data_only=True)
    if not values.worksheets:
        raise SheetError("the workbook has no worksheet. Save the table as xlsx or CSV.")
    # From the XML, since openpyxl reports fullCalcOnLoad even where it is absent.
    settings = b"".join(re.findall(rb"<(?:\w+:)?(?:c|sheetC)alcPr\s[^<>]*", xml))
    stale = next((fault for mark, fault in STALE.items() if re.search(mark, settings)), "")
    # Only a second reading tells which cells are formulas.
    gaps = any(cell.value is None for page in values.worksheets for cell in page._cells.values())
    formulas = _open(data, data_only=False)[0] if gaps or stale else values
    titles = [page.title for page in values.worksheets]
    if sheet is not None and sheet not in titles:
        raise SheetError(f"sheet must be one of {', '.join(map(quoted, titles))}.")
    visible = [page.title for page in values.worksheets if page.sheet_state == "visible"]
    grids = {
        title: _grid(values[title], formulas[title], stale)
        for title in ([sheet] if sheet is not None else visible or titles)
    }
    missing = {title: len(header.likeliest(grid).missing) for title, grid in grids.items()}
    if len(complete := [quoted(title) for title in grids if not missing[title]]) > 1:
        raise SheetError(f"sheets {', '.join(complete)} each hold a table. Choose with --sheet.")
    title = min(grids, key=missing.__getitem__)
    if len(titles) > 1:
        grids[title].notes.append(f"Only the sheet {quoted(title)} was read.")
    return grids[title]


def _open(data: bytes, data_only: bool) -> tuple[Any, bytes]:
    """The workbook, and the XML of all its parts."""
    fault = f"unpacked, the workbook is over the limit of {MOST_BYTES // 10**6} MB. Save it as CSV."
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(part.file_size for part in archive.infolist()) <= MOST_BYTES:
            xml = b"".join(archive.read(name) for name in archive.namelist() if ".xml" in name)
            if not re.search(rb"xmlns(:\w+)?=.http://purl.oclc.org/ooxml/spreadsheetml", xml):
                # The warnings are about what would be lost if the workbook were saved again.
                with warnings.catch_warnings(action="ignore"):
                    return openpyxl.load_workbook(io.BytesIO(data), data_only=data_only), xml
            fault = "this is a Strict Open XML workbook. Save it as an ordinary xlsx, or as CSV."
    except Exception as error:  # A damaged file can fail in the zip, the XML or a style.
        raise SheetError("this is not a readable xlsx workbook. Save it as xlsx or CSV.") from error
    raise SheetError(fault)


def _grid(values: Any, formulas: Any, stale: str) -> Grid:
    # `iter_rows` would create every cell up to the last one that has a style, perhaps billions.
    cells = {at: _cell(cell, formulas.cell(*at)) for at, cell in values._cells.items()}
    for cell in formulas._cells.values() if stale else ():
        if cell.data_type == "f":
            # An array formula is written in one cell, and fills a range.
            area = CellRange(getattr(cell.value, "ref", cell.coordinate))
            cells |= dict.fromkeys(itertools.islice(area.cells, len(cells)), Cell(fault=stale))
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
    style = cell.number_format.split(";")[0]
    if numerals.is_currency(currency := _currency(style)) and "%" not in style:
        return Cell(f"{currency}{value}", numeric=True)
    return Cell(_shown(value, style), numeric=True, currency=currency)


def _shown(value: float, style: str) -> str:
    """A number with all its digits, and with the % or the zeros that its format adds."""
    if re.fullmatch("0+", style):
        return str(value).zfill(len(style))
    if "%" in style:
        # A quoted % is only a label: the cell holds 10 for 10%, not 0.1.
        scaled = "%" in re.sub(r'".*?"|[\\_].', "", style)
        return f"{Decimal(str(value)).scaleb(2 * scaled):f}%"
    return str(value)


@functools.lru_cache
def _currency(style: str) -> str:
    r"""The currency that a number format shows, if any.

    >>> [_currency(style) for style in (r"#,##0\ [$€-407]", '"R$" 0.00', '0 "days"', "[$-409]0")]
    ['€', 'R$', '', '']
    """
    # In [$€-407], the currency is what lies between the dollar sign and the locale.
    stated = [name.strip() for name in re.findall(r"\[\$([^-\]]+)", style)]
    text = re.sub(r'["\\]', "", re.sub(r"\[.*?\]|[_*].|General|[#0?][#0?,.]*", " ", style))
    shown = [
        word
        for word in re.findall(r"[^\s()/+-]+", text)
        if numerals.is_currency(word) or re.search(r"^[A-Z]{3}$|\$|[^\x00-\x7f]", word)
    ]
    # Of "$" and "CAD" together, the longer says more.
    return max(stated + shown, key=len, default="")
