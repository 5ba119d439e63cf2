"""Reads an xlsx workbook as a spreadsheet shows it."""

import datetime
import functools
import io
import re
import warnings
import zipfile
from decimal import Decimal
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.worksheet.cell_range import CellRange

from bandit_lib.planner import limits, numerals
from bandit_lib.planner.cells import Cell, Grid, SheetError, listed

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


def load(data: bytes, sheet: str | None) -> dict[str, Grid]:
    """The sheet that was asked for, or else each visible one, by its title."""
    try:
        stale = _inspect(zipfile.ZipFile(io.BytesIO(data)))
        # The warnings are about what would be lost if the workbook were saved again.
        with warnings.catch_warnings(action="ignore"):
            pages = openpyxl.load_workbook(io.BytesIO(data), read_only=True).worksheets
            if not pages:
                raise SheetError("the workbook has no worksheet. Save the table as xlsx or CSV.")
            chosen = [page for page in pages if page.sheet_state == "visible"] or pages
            if sheet is not None and not (chosen := [p for p in pages if p.title == sheet]):
                raise SheetError(f"sheet must be one of {listed(page.title for page in pages)}.")
            grids = {page.title: _Parser(page, stale).grid() for page in chosen}
    except SheetError:
        raise
    except Exception as error:  # A damaged file can fail in the zip, the XML or a style.
        raise SheetError("this is not a readable xlsx workbook. Save it as xlsx or CSV.") from error
    for title, grid in grids.items() if len(pages) > 1 else ():
        grid.notes.append(f"Only the sheet {listed([title])} was read.")
    return grids


def _inspect(archive: zipfile.ZipFile) -> str:
    """Why the saved values of its formulas cannot be trusted, if they cannot."""
    if sum(part.file_size for part in archive.infolist()) > limits.MOST_UNPACKED:
        most = f"{limits.MOST_UNPACKED // 10**6} MB"
        raise SheetError(f"unpacked, the workbook is over the limit of {most}. Save it as CSV.")
    xml = b"".join(archive.read(name) for name in archive.namelist() if ".xml" in name)
    if re.search(rb"=.http://purl.oclc.org/ooxml/spreadsheetml", xml):
        raise SheetError("this is a Strict Open XML workbook. Save it as an ordinary xlsx or CSV.")
    # From the XML, since openpyxl reports fullCalcOnLoad even where it is absent.
    settings = b"".join(re.findall(rb"alcPr\s[^<>]*>", xml))
    return next((fault for mark, fault in STALE.items() if re.search(mark, settings)), "")


class _Parser(WorkSheetParser):
    """openpyxl's public readers give a formula or its value, and so need two slow passes."""

    def __init__(self, page: Any, stale: str) -> None:
        book = page.parent
        dates = book.epoch, book._date_formats, book._timedelta_formats
        super().__init__(page._get_source(), page._shared_strings, True, *dates)
        self.stale = stale
        #: The ranges that stale array formulas fill.
        self.arrays: list[CellRange] = []
        self.style = functools.cache(lambda i: ReadOnlyCell(page, 1, 1, 0, "n", i).number_format)

    def parse_cell(self, element: Any) -> tuple[int, str | Cell]:
        cell, formula = super().parse_cell(element), element.find(FORMULA_TAG)
        column, value, kind = cell["column"], cell["value"], cell["data_type"]
        if formula is not None and self.stale:
            if formula.get("t") == "array":
                self.arrays.append(CellRange(formula.get("ref")))
            return column, Cell(fault=self.stale)
        if value is None:
            # A formula whose saved value is empty text keeps the type "str".
            return column, Cell(fault=UNSAVED) if formula is not None and kind == "n" else ""
        return column, _cell(value, kind, self.style(cell["style_id"]))

    def grid(self) -> Grid:
        rows: list[list[str | Cell]] = []

        def put(row: int, column: int, cell: str | Cell) -> None:
            rows.extend([] for _ in range(min(row, limits.MOST_BOOKINGS) - len(rows)))
            rows[row - 1] += [""] * (column - len(rows[row - 1]))
            rows[row - 1][column - 1] = cell

        for row, cells in self.parse():
            for column, cell in cells:
                if cell:
                    put(row, column, cell)
        for area in self.arrays:
            for filled in rows[area.min_row - 1 : area.max_row]:
                for column in range(area.min_col - 1, min(area.max_col, len(filled))):
                    filled[column] = Cell(fault=self.stale)
        # A merge down the page repeats a value. One across it is a title, or a wide column.
        for area in self.merged_cells.mergeCell if self.merged_cells else ():
            for row in range(area.min_row, min(area.max_row, len(rows))):
                for first in rows[area.min_row - 1][area.min_col - 1 : area.min_col]:
                    put(row + 1, area.min_col, first)
        hidden = any(row.get("hidden") in ("1", "true") for row in self.row_dimensions.values())
        notes = ["Hidden and filtered rows were read too."] * hidden
        return Grid([*rows[: limits.TITLE_ROWS]], rows[limits.TITLE_ROWS :], notes)


@functools.lru_cache(10_000, typed=True)
def _cell(value: Any, kind: str, style: str) -> str | Cell:
    if kind == "e":
        return Cell(fault=f"the cell holds the error {value}.")
    if isinstance(value, datetime.datetime):
        # A serial number holds a time only to within a fraction of a second.
        moment = (value + datetime.timedelta(seconds=0.5)).replace(microsecond=0)
        return Cell(str(moment).removesuffix(" 00:00:00"), stored=True)
    if kind != "n":
        return str(value)
    style = style.split(";")[0]
    label = "".join(map("".join, re.findall(r'"(.*?)"|\\(.)', style)))
    if numerals.is_currency(currency := _currency(style)) and "%" not in style:
        return Cell(f"{currency}{value}", stored=True, label=label)
    return Cell(_shown(value, style), stored=True, currency=currency, label=label)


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
