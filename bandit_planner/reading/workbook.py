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
from openpyxl.worksheet.cell_range import CellRange

from bandit_planner import limits
from bandit_planner.cells import Cell, Grid, SheetError, listed
from bandit_planner.reading import numerals

UNSAVED = "this formula has no saved value. Open the file in a spreadsheet and save it again."
STALE = (
    "this formula has no saved value that can be trusted, since the workbook asks to be "
    "recalculated, or is set to manual calculation. Set it to automatic, recalculate, and save it."
)
#: Sought in the XML, since openpyxl reports fullCalcOnLoad even where it is absent.
STALE_MARK = rb"alcPr\s[^<>]*(fullCalcOnLoad=.[1t]|calcCompleted=.[0f]|calcMode=.manual)"
#: Formulas, merged cells and hidden rows, which only a second and slower pass shows.
LAYOUT_MARK = rb"<(\w+:)?(f[\s>]|mergeCell\s|row\s[^>]*hidden=.[1t])"


def load(data: bytes, sheet: str | None) -> dict[str, Grid]:
    """The sheet that was asked for, or else each visible one, by its title."""
    try:
        # The warnings are about what would be lost if the workbook were saved again.
        with warnings.catch_warnings(action="ignore"):
            return _grids(io.BytesIO(data), sheet)
    except SheetError:
        raise
    except Exception as error:  # A damaged file can fail in the zip, the XML or a style.
        raise SheetError("this is not a readable xlsx workbook. Save it as xlsx or CSV.") from error


def _grids(file: io.BytesIO, sheet: str | None) -> dict[str, Grid]:
    archive = zipfile.ZipFile(file)
    if sum(part.file_size for part in archive.infolist()) > limits.MOST_UNPACKED:
        most = f"{limits.MOST_UNPACKED // 10**6} MB"
        raise SheetError(f"unpacked, the workbook is over the limit of {most}. Save it as CSV.")
    xml = b"".join(archive.read(name) for name in archive.namelist() if ".xml" in name)
    if re.search(rb"=.http://purl.oclc.org/ooxml/spreadsheetml", xml):
        raise SheetError("this is a Strict Open XML workbook. Save it as an ordinary xlsx or CSV.")
    pages = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    chosen = [page for page in pages if page.sheet_state == "visible"] or pages
    if sheet is not None and not (chosen := [page for page in pages if page.title == sheet]):
        raise SheetError(f"sheet must be one of {listed(page.title for page in pages)}.")
    book = re.search(LAYOUT_MARK, xml) and openpyxl.load_workbook(file)
    stale, grids = bool(re.search(STALE_MARK, xml)), {}
    for page in chosen:
        grids[page.title] = grid = _grid(page, book and book[page.title], stale)
        if len(pages) > 1:
            grid.notes.append(f"Only the sheet {listed([page.title])} was read.")
    return grids


def _grid(page: Any, layout: Any, stale: bool) -> Grid:
    page.reset_dimensions()  # Some programs state too small a size.
    rows: list[list[str | Cell]] = []
    formulas = []
    for cells in page.rows:
        rows.append([_cell(cell.value, cell.data_type, cell.number_format) for cell in cells])
        for cell in cells if layout else ():
            # A formula whose saved value is empty text keeps the type "str".
            doubtful = stale or (cell.value is None and cell.data_type == "n")
            at = getattr(cell, "coordinate", None)
            if doubtful and at and layout[at].data_type == "f":
                # An array formula is written in one cell, and fills a range.
                formulas.append(CellRange(getattr(layout[at].value, "ref", at)))
    for area in formulas:
        for cells in rows[area.min_row - 1 : area.max_row]:
            for column in range(area.min_col - 1, min(area.max_col, len(cells))):
                cells[column] = Cell(fault=STALE if stale else UNSAVED)
    while rows and not any(rows[-1]):
        rows.pop()
    # A merge down the page repeats a value. One across it is a title, or a wide column.
    merged = []
    for area in layout.merged_cells if layout else ():
        top, column = area.min_row - 1, area.min_col - 1
        for row in range(top, min(area.max_row, len(rows))):
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = rows[top][column]
            merged += [(row, column)] * (row > top)
    hidden = bool(layout) and any(row.hidden for row in layout.row_dimensions.values())
    notes = ["Hidden and filtered rows were read too."] * hidden
    return Grid([*rows[: limits.TITLE_ROWS]], rows, notes, merged=merged)


@functools.lru_cache(10_000, typed=True)
def _cell(value: Any, kind: str, style: str) -> str | Cell:
    """A number keeps all its digits, and the unit or the zeros that its format adds."""
    if kind == "e":
        return Cell(fault=f"the cell holds the error {value}.")
    if isinstance(value, datetime.datetime):
        # A serial number holds a time only to within a fraction of a second.
        moment = (value + datetime.timedelta(seconds=0.5)).replace(microsecond=0)
        return Cell(str(moment).removesuffix(" 00:00:00"), stored=True)
    if value is None or kind != "n":
        return "" if value is None else str(value)
    style = style.split(";")[0]
    currency, label = _format_units(style)
    if "%" in style:
        # A quoted % is only a label: the cell holds 10 for 10%, not 0.1.
        scaled = "%" in re.sub(r'".*?"|[\\_].', "", style)
        return Cell(f"{Decimal(str(value)).scaleb(2 * scaled):f}%", stored=True, currency=currency)
    digits = str(value).zfill(len(style) if re.fullmatch("0+", style) else 0)
    symbol = currency if numerals.is_currency(currency) else ""
    return Cell(f"{symbol}{digits} {label}".strip(), stored=True, currency=currency)


@functools.lru_cache
def _format_units(style: str) -> tuple[str, str]:
    r"""The currency that a number format shows, and its unit of time.

    >>> [_format_units(style) for style in (r"#,##0\ [$€-407]", '"R$" 0 "a day"', "[$-409]0")]
    [('€', ''), ('R$', 'a day'), ('', '')]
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
    currency = max(stated + shown, key=len, default="")
    label = " ".join(word for word in text.split() if not numerals.is_currency(word))
    label = label.replace(currency, "") if numerals.is_currency(currency) else label
    unit = numerals.unit(label)
    return currency, label if unit and (unit.time or unit.per) else ""
