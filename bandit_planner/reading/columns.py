"""The cells below a header, read column by column. Each distinct cell is read once."""

import functools
import itertools
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any, NoReturn, cast

import numpy as np
import pandas as pd

from bandit_engine import Floats, Ints
from bandit_planner import limits
from bandit_planner.cells import Cell, SheetError, known, listed, place, quoted, text_of
from bandit_planner.inputs import Options
from bandit_planner.reading import numerals
from bandit_planner.reading.header import NAMED, Header
from bandit_planner.reading.numerals import NUMBER, PARTS_OF

THOUSANDS = re.compile(r"\d{3}(\.\d+)?$")
TOTALS = {"total", "totals", "total:", "grand total", "subtotal", "sum"}


class BadRows(SheetError):
    """A fault of some rows, without which the rest might be read."""

    rows: np.ndarray


class Columns:
    def __init__(self, header: Header, options: Options) -> None:
        self.header, self.options = header, options
        self.headings, self.notes = header.headings(), list(header.grid.notes)
        #: The first currency that was met, and its row.
        self.currency = "", 0
        self.units = {column: header.unit(heading) for column, heading in self.headings.items()}
        read = {heading.position for heading in self.headings.values()}
        self.ignored = {i: text for i, text in enumerate(header.texts) if text and i not in read}
        self.width = max([*read, *self.ignored]) + 1
        #: Indexed by row, as a spreadsheet numbers them.
        self.cells = pd.DataFrame(self._rows(), columns=list(self.headings), dtype=object)
        self.cells.index += header.row + 2
        blank = self.cells
        for column in self.headings:
            blank = blank.loc[[isinstance(c, str) and not text_of(c) for c in blank[column]]]
        self.cells = self.cells.drop(blank.index)
        if self.cells.empty:
            raise SheetError(f"there is nothing below the header in row {header.row + 1}.")
        if self.ignored:
            self.notes.append(f"These columns were ignored: {listed(self.ignored.values())}.")
        pairs = [f"{quoted(h.text)} as {c}" for c, h in self.headings.items() if h.rank > NAMED]
        if pairs:
            self.notes.append(f"These columns were read by their meaning: {', '.join(pairs)}.")

    def __contains__(self, column: str) -> bool:
        return column in self.headings

    def each(self, column: str, parse: Callable[[str | Cell], Any], dtype: Any) -> np.ndarray:
        """What `parse` makes of each cell. An error that it raises is given the cell's place."""
        codes, distinct = pd.factorize(self.cells[column].to_numpy())
        results, faults = np.empty(len(distinct), dtype), {}
        for code, cell in enumerate(distinct):
            try:
                if isinstance(cell, Cell) and cell.fault:
                    raise SheetError(cell.fault)
                results[code] = parse(cell)
            except SheetError as error:
                faults[code] = str(error)
        if faults:
            self.refuse(np.isin(codes, list(faults)), column, faults[min(faults)])
        return results[codes]

    def names(self, column: str, most: int) -> tuple[Ints, tuple[str, ...]]:
        """The position of each row's name, and the names as they are first spelled."""
        texts = pd.Series(self.each(column, text_of, object), dtype=object)
        self.refuse(texts == "", column, f"the cell is empty. Each row needs a {column}.")
        codes = pd.factorize(texts.map(str.casefold))[0]
        self.refuse(codes >= most, column, f"the file is over the limit of {most} {column}s.")
        names: list[str] = texts.groupby(codes).first().tolist()
        # A slip such as "Boat." would otherwise add a boat in silence.
        spelled = texts.drop_duplicates()
        bare = spelled.str.normalize("NFKC").str.casefold().replace("[ .,;:_-]", "", regex=True)
        for alike in spelled.groupby(bare).unique():
            if len(alike) > 1:
                self.notes.append(f"{listed(alike)} look alike. Only case is ignored in names.")
        return codes, tuple(names)

    def resources(self) -> tuple[Ints, tuple[str, ...], Floats]:
        """As `names` has them, and each one's units by the option, or NaN."""
        units = self.options.units
        codes, names = np.zeros(len(self.cells), np.int64), cast(tuple[str, ...], ("",))
        if "resource" in self:
            codes, names = self.names("resource", limits.MOST_RESOURCES)
        if not isinstance(units, Mapping):
            if units is not None and len(names) > 1:
                self.notes.append(f"Each of the {len(names)} resources has {units} units.")
            units = {} if units is None else dict.fromkeys(names, units)
        elif units and "resource" not in self:
            mend = "Give one number, or map a column, as in --column resource=Type."
            raise SheetError(f"units names a resource, but the file has none. {mend}")
        for count in units.values():
            if not isinstance(count, Real) or count % 1 or count < 1:
                raise SheetError(f"units must be a whole number of 1 or more, got {count!r}")
        given = dict(zip(known("the names in units", units, names), units.values(), strict=True))
        return codes, names, np.array([given.get(name, np.nan) for name in names], float)

    def numbers(self, column: str) -> np.ndarray:
        """Of the type `NUMBER`. An empty cell has the value NaN."""
        heading, marks = self.units[column], lambda: self._marks
        found = self.each(column, lambda cell: numerals.parse(cell, column, heading, marks), NUMBER)
        self.refuse(found["value"] < 0, column, "{} is negative.")
        symbols = pd.Series(found["symbol"]).drop_duplicates()
        for at, symbol in symbols[~symbols.isin(["", "%"])].items():
            first, row = self.currency = self.currency if self.currency[0] else (symbol, at)
            if symbol != first:
                self.fail(at, column, f"{{}} is in {symbol}, but row {self.row(row)} in {first}.")
        return found

    def row(self, at: int) -> int:
        return int(self.cells.index[at])

    def text(self, at: int, column: str) -> str:
        return text_of(self.cells[column].iloc[at])

    def refuse(self, faulty: Any, column: str, message: str) -> None:
        if count := int(np.count_nonzero(faulty)):
            more = f" It is the first of {count:,} such rows." * (count > 1)
            error = BadRows(self._placed(int(np.argmax(faulty)), column, message + more))
            error.rows = np.asarray(faulty, bool)
            raise error

    def fail(self, at: int, column: str, message: str) -> NoReturn:
        raise SheetError(self._placed(at, column, message)) from None

    def leave_out(self, rows: np.ndarray, what: str) -> None:
        if rows.any():
            self.notes.append(f"{what} were left out: {rows.sum():,}.")
            self.cells = self.cells[~rows]

    def _placed(self, at: int, column: str, message: str) -> str:
        """A message that starts with {} gets the cell's text there."""
        if message.startswith("{}"):
            message = quoted(self.text(at, column)) + message[2:]
        return f"{place(self.row(at) - 1, self.headings[column].position)} ({column}): {message}"

    @functools.cached_property
    def _marks(self) -> str:
        cells = (cell for c in PARTS_OF if c in self for cell in self.cells[c].unique())
        return numerals.decimal_marks(text_of(cell) for cell in cells if isinstance(cell, str))

    def _rows(self) -> Iterator[tuple[str | Cell, ...]]:
        """Only the cells that are read, so that other columns take up no memory."""
        header = self.header
        grid, first, table = header.grid, header.row + 1, header.kind == "table"
        most = limits.MOST_ROWS if table else limits.MOST_BOOKINGS
        positions = [heading.position for heading in self.headings.values()]
        pick, padding = operator.itemgetter(*positions), [""] * len(header.texts)
        naming = ["resource", "request"] if table else ["start"]
        for row, cells in enumerate(itertools.islice(grid.rows, first, None), first):
            if row - first >= most:
                raise SheetError(f"the {header.kind} is over the limit of {most:,} rows.")
            if grid.delimiter and len(cells) > self.width:
                self._check_width(row, cells)
            cells = [*cells, *padding]
            label = next(filter(None, cells), "")
            if isinstance(label, str) and label.strip().lower() in TOTALS:
                # A resource may really be named Total.
                names = {text_of(cells[self.headings[c].position]).lower() for c in naming}
                if "" in names or names <= TOTALS | {"all", "-"}:
                    self.notes.append(f"Row {row + 1} is a total, and was left out.")
                    cells = [*padding]
            yield pick(cells)

    def _check_width(self, row: int, cells: Any) -> None:
        """A stray delimiter shifts the cells after it."""
        header, delimiter = self.header, self.header.grid.delimiter
        reward = self.headings["reward"].position
        long = len(cells) > len(header.texts)
        # The 250 of 1,250 may land in an ignored column, and push only an empty cell off the end.
        split = long and reward + 1 in self.ignored and bool(THOUSANDS.match(cells[reward + 1]))
        split = split and len(header.texts) in map(len, header.grid.top[header.row + 1 :])
        for column in range(self.width, len(cells)):
            if split or ((text := text_of(cells[column])) and (long or text[0].isdigit())):
                raise SheetError(
                    f"{place(row, column)}: this cell has no heading. If a number or a name in "
                    f"this row contains {quoted(delimiter)}, put it in double quotes."
                )
