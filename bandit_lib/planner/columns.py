"""The cells below a header, read column by column. Each distinct cell is read once."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from bandit_lib._parts.checks import Ints
from bandit_lib.planner import dates, header, limits, numerals
from bandit_lib.planner.cells import Cell, Grid, Row, SheetError, listed, place, quoted, text_of
from bandit_lib.planner.numerals import Unit

#: The parts of a `Unit` that each column of numbers can have.
NUMBERS = {
    "delay": {"time"},
    "length": {"time"},
    "units": set(),
    "quantity": set(),
    "frequency": {"symbol", "per", "among"},
    "reward": {"symbol", "per"},
    "cost": {"symbol", "per"},
}
NAMES = "resource", "request", "status", "cancelled", "currency"
NUMBER = np.dtype([("value", float), ("symbol", object), *((f, float) for f in Unit._fields[1:])])
LARGEST_NUMBER = 10**15
#: What a heading may say that changes nothing.
HARMLESS = re.compile(
    r"\b(per (job|request|booking|stay|hire|rental|trip|use|unit)|net|gross|total|average|mean"
    r"|(after|before|incl|excl)\w*\.? (costs|tax|vat)|profit|revenue|chance|probability|fraction"
    r"|0 ?(-|–|to) ?1|number( of)?|of rounds|count|requests|optional|available|owned|text|name"
    r"|date|times?|utc|gmt|local|[dmy]{2,4}([-/.][dmy]{2,4}){2}|h?h:mm(:ss)?)\b|[()\[\]_]|^-$",
    re.IGNORECASE,
)
#: But a cost must be that of keeping one unit.
OTHER_COST = re.compile(r"total|per (job|request|booking|stay|hire|rental|trip|use)", re.IGNORECASE)
TOTALS = {"total", "totals", "total:", "grand total", "subtotal", "sum"}


class Columns:
    def __init__(self, grid: Grid, found: header.Header) -> None:
        self.grid, self.header, self.headings = grid, found, found.headings()
        self.notes = list(grid.notes)
        #: The first currency that was met, and its row.
        self.currency = "", 0
        self._part_day_from_time()
        read = {heading.position for heading in self.headings.values()}
        texts = enumerate(map(text_of, grid.top[found.row]))
        self.ignored = {position: text for position, text in texts if text and position not in read}
        #: A row for each of the file's that is read, indexed by its position there.
        self.cells = pd.concat(self._chunks())
        blank = self.cells
        for column in self.headings:
            blank = blank.loc[[not _given(cell) for cell in blank[column].to_numpy()]]
        self.cells = self.cells.drop(blank.index)
        self._take_row_of_units()
        if not len(self.cells):
            raise SheetError(f"there is nothing below the header in row {found.row + 1}.")
        self.units = {column: self._unit(column) for column in self.headings}
        if self.ignored:
            self.notes.append(f"These columns were ignored: {listed(self.ignored.values())}.")
        guessed = [h for h in self.headings.values() if h.rank > header.NAMED]
        if pairs := [f"{quoted(heading.text)} as {heading.column}" for heading in guessed]:
            self.notes.append(f"These columns were read by their meaning: {', '.join(pairs)}.")

    def __contains__(self, column: str) -> bool:
        return column in self.headings

    def each(self, column: str, parse: Callable[[str | Cell], Any], dtype: Any) -> np.ndarray:
        """What `parse` makes of each cell. An error that it raises is given the cell's place."""
        codes, distinct = pd.factorize(self.cells[column].to_numpy())

        def results() -> Iterator[Any]:
            for code, cell in enumerate(distinct):
                try:
                    if isinstance(cell, Cell) and cell.fault:
                        raise SheetError(cell.fault)
                    yield parse(cell)
                except SheetError as error:
                    self.fail(int(np.argmax(codes == code)), column, str(error))

        return np.fromiter(results(), dtype, len(distinct))[codes]

    def names(self, column: str, most: int) -> tuple[Ints, tuple[str, ...]]:
        """The position of each row's name, and the names as they are first spelled."""
        texts = pd.Series(self.each(column, text_of, object), dtype=object)
        self.refuse(texts == "", column, f"the cell is empty. Each row needs a {column}.")
        codes = pd.factorize(texts.map(str.casefold))[0]
        self.refuse(codes >= most, column, f"the file is over the limit of {most} {column}s.")
        names: list[str] = texts.groupby(codes).first().tolist()
        alike: dict[str, str] = {}
        for at, text in texts.drop_duplicates().items():
            # A slip such as "Boat." would otherwise add a boat in silence.
            key = re.sub(r"[ .,;:_-]", "", unicodedata.normalize("NFKC", text.casefold()))
            if text != names[codes[at]]:
                self.notes.append(f"{quoted(text)} was taken to be {quoted(names[codes[at]])}.")
            elif alike.setdefault(key, text) != text:
                self.notes.append(
                    f"{quoted(text)} in row {self.row(at)} was counted apart from "
                    f"{quoted(alike[key])}. If they are the same, spell them alike."
                )
        return codes, tuple(names)

    def number(self, column: str, raw: str | Cell) -> tuple[Any, ...]:
        """An entry of the type `NUMBER`. An empty cell has the value NaN."""
        cell = Cell(text_of(raw)) if isinstance(raw, str) else raw
        if not cell.text:
            return np.nan, *Unit()
        small = column == "frequency"
        value, unit = numerals.parse(cell, lambda: self._marks, self.units[column], small)
        if not 0 <= value <= LARGEST_NUMBER:
            raise SheetError(f"{quoted(cell.text)} is {'negative' if value < 0 else 'too large'}.")
        if not _suits(unit, column):
            raise SheetError(f"{quoted(cell.text)} is not a number that a {column} can be.")
        money = cell.currency if column in ("reward", "cost") else ""
        return value, money or unit.symbol, *unit[1:]

    def numbers(self, column: str) -> np.ndarray:
        return self.each(column, functools.partial(self.number, column), NUMBER)

    def money(self, column: str) -> np.ndarray:
        amounts = self.numbers(column)
        symbols = pd.Series(amounts["symbol"]).drop_duplicates()
        for at, symbol in symbols[~symbols.isin(["", "%"])].items():
            first, row = self.currency = self.currency if self.currency[0] else (symbol, at)
            if symbol != first:
                self.fail(at, column, f"{{}} is in {symbol}, but row {self.row(row)} in {first}.")
        return amounts

    def holds_times(self, position: int) -> bool:
        rows = self.grid.top[self.header.row + 1 :]
        return any(dates.is_clock(row[position]) for row in rows if position < len(row))

    def row(self, at: int) -> int:
        """As a spreadsheet numbers it."""
        return int(self.cells.index[at]) + 1

    def text(self, at: int, column: str) -> str:
        return text_of(self.cells[column].iloc[at])

    def refuse(self, faulty: Any, column: str, message: str) -> None:
        if count := int(np.count_nonzero(faulty)):
            more = f" It is the first of {count:,} such rows." * (count > 1)
            self.fail(int(np.argmax(faulty)), column, message + more)

    def fail(self, at: int, column: str, message: str) -> NoReturn:
        """A message that starts with {} gets the cell's text there."""
        if message.startswith("{}"):
            message = quoted(self.text(at, column)) + message[2:]
        where = place(self.row(at) - 1, self.headings[column].position)
        raise SheetError(f"{where} ({column}): {message}") from None

    def fail_heading(self, column: str, message: str) -> NoReturn:
        heading = self.headings[column]
        where = place(self.header.row, heading.position)
        raise SheetError(f"{where} ({quoted(heading.text)}): {message}")

    @functools.cached_property
    def _marks(self) -> str:
        cells = (cell for c in NUMBERS if c in self for cell in self.cells[c].unique())
        return numerals.decimal_marks(text_of(cell) for cell in cells if isinstance(cell, str))

    def _chunks(self) -> Iterator[pd.DataFrame]:
        """A little at a time, so that the columns that are not read take up no memory."""
        rows = self._rows()
        positions = {column: heading.position for column, heading in self.headings.items()}
        while True:
            chunk = dict(itertools.islice(rows, 20_000))
            columns = {
                column: np.fromiter((cells[i] for cells in chunk.values()), object, len(chunk))
                for column, i in positions.items()
            }
            yield pd.DataFrame(columns, index=np.array(list(chunk), int), dtype=object)
            if not chunk:
                return

    def _rows(self) -> Iterator[tuple[int, Row]]:
        grid, first, table = self.grid, self.header.row + 1, self.header.kind == "table"
        most = limits.MOST_ROWS if table else limits.MOST_BOOKINGS
        headings = [text_of(cell) for cell in grid.top[first - 1]]
        width = max(i for i, text in enumerate(headings) if text) + 1
        names = ["resource", "request"] if table else ["start" if "start" in self else "start time"]
        for row, cells in enumerate(itertools.chain(grid.top[first:], grid.rest), first):
            if row - first >= most:
                raise SheetError(f"the {self.header.kind} is over the limit of {most:,} rows.")
            if grid.delimiter:
                self._check_text(row, cells, width, len(headings))
            if len(cells) < width:
                cells = [*cells, *[""] * (width - len(cells))]
            label = next(filter(None, cells), "")
            if isinstance(label, str) and label.strip().lower() in TOTALS:
                # A resource may really be named Total.
                keys = {text_of(cells[self.headings[name].position]).lower() for name in names}
                if "" in keys or keys <= TOTALS | {"all", "-"}:
                    self.notes.append(f"Row {row + 1} is a total, and was left out.")
                    continue
            yield row, cells

    def _check_text(self, row: int, cells: Any, width: int, length: int) -> None:
        """A stray quotation mark swallows the rows below it, and a stray delimiter shifts cells."""
        delimiter, joined = self.grid.delimiter, "".join(cells)
        if "\n" in joined or "\r" in joined:
            last = max(heading.position for heading in self.headings.values())
            reward = self.headings["reward"].position
            for column, cell in enumerate(cells):
                lines = [line.split(delimiter) for line in cell.splitlines()[1:]]
                if any(len(line) > last and re.search(r"\d", line[reward]) for line in lines):
                    raise SheetError(f"{place(row, column)}: a quotation mark is never closed.")
        for column in range(width, len(cells)):
            if (text := text_of(cells[column])) and (len(cells) > length or text[0].isdigit()):
                raise SheetError(
                    f"{place(row, column)}: {quoted(text)} has no heading. If a number or a name "
                    f"in this row contains {quoted(delimiter)}, put it in double quotes."
                )

    def _part_day_from_time(self) -> None:
        """Under "Date, Start, End", the start is only a time of day."""
        start = self.headings.get("start")
        days = [day for day in self.header.candidates if day.column == "start" and day != start]
        if start and days and self.holds_times(start.position):
            self.headings |= {"start": days[0], "start time": start._replace(column="start time")}

    def _take_row_of_units(self) -> None:
        """A first row such as "days, %, $" is a part of the header."""
        columns = [c for c in self.headings if c not in NAMES and len(self.cells)]
        texts = {column: self.text(0, column) for column in columns}
        values = any(re.search(r"\d", text) and not _stated(text) for text in texts.values())
        if not values and any(text and _stated(text) for text in texts.values()):
            for column, text in texts.items():
                heading = self.headings[column]
                if _stated(text) != _stated(heading.qualifier):
                    qualifier = f"{heading.qualifier} {text}".strip()
                    self.headings[column] = heading._replace(qualifier=qualifier)
            self.notes.append(f"Row {self.row(0)} was read as the units of the columns.")
            self.cells = self.cells.iloc[1:]

    def _unit(self, column: str) -> Unit:
        qualifier = self.headings[column].qualifier
        if column in NAMES:
            return Unit()
        unit = None if column == "cost" and OTHER_COST.search(qualifier) else _stated(qualifier)
        if unit is None or not _suits(unit, column):
            self.fail_heading(
                column,
                f"{quoted(qualifier)} may change what the {column} means, and is not understood. "
                f"Give the plain {column} in each cell, and take this out of the heading.",
            )
        return unit


def _given(cell: str | Cell) -> bool:
    return not isinstance(cell, str) or bool(cell.strip().strip("\u200b"))


def _stated(qualifier: str) -> Unit | None:
    return numerals.unit(HARMLESS.sub(" ", qualifier).strip())


@functools.lru_cache
def _suits(unit: Unit, column: str) -> bool:
    parts = {part for part, value in unit._asdict().items() if value}
    priced = column == "frequency" and unit.symbol not in ("", "%")
    return parts <= NUMBERS.get(column, set()) and not priced


def units_by_resource(units: Any, resources: tuple[str, ...]) -> np.ndarray:
    """The `units` argument, with NaN for a resource that it does not name."""
    if not isinstance(units, Mapping):
        return np.full(len(resources), np.nan if units is None else min(units, LARGEST_NUMBER))
    counts, keys = np.full(len(resources), np.nan), [name.casefold() for name in resources]
    for name, count in units.items():
        if (key := text_of(str(name)).casefold()) not in keys:
            mend = "Give one number, or map a column, as in --column resource=Type"
            known = f"The resources are {listed(resources)}" if any(resources) else mend
            raise SheetError(f"units names {quoted(str(name))}, which the file does not. {known}.")
        if counts[keys.index(key)] > 0:
            raise SheetError(f"units names {quoted(str(name))} twice.")
        counts[keys.index(key)] = min(count, LARGEST_NUMBER)
    return counts
