"""Checks a grid row by row, and gathers it into a `Sheet`."""

import re
import unicodedata
from dataclasses import replace
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from bandit_lib._parts import checks
from bandit_lib.planner import header, limits, numerals, sources
from bandit_lib.planner.cells import Cell, Grid, SheetError, place, quoted
from bandit_lib.planner.sheet import Sheet

#: What each of these columns describes. Every row that repeats a value must agree.
OWNERS = {"delay": "resource", "units": "resource", "frequency": "request"}
NUMBERS = (*OWNERS, "reward")
LARGEST_NUMBER = 10**15


class Entry(NamedTuple):
    value: Any
    #: Where it was first given.
    row: int


def read(source: Any, sheet: str | None = None, encoding: str | None = None) -> Sheet:
    """The sheet in a CSV file, an xlsx file or a DataFrame. A fault raises `SheetError`."""
    path = Path(source).absolute() if isinstance(source, str | PathLike) else None
    return replace(Reader(sources.load(source, sheet, encoding)).sheet(), path=path)


class Reader:
    def __init__(self, grid: Grid) -> None:
        if len(grid.rows) > limits.MOST_ROWS:
            raise SheetError(f"the table is over the limit of {limits.MOST_ROWS:,} rows.")
        self.grid, self.header = grid, header.find(grid)
        self.headings = grid.rows[self.header.row]
        self.rows = range(self.header.row + 1, len(grid.rows))
        self.marks = numerals.decimal_marks({self.cell(r, c) for r in self.rows for c in NUMBERS})
        #: [column][key], where a key is a name without its letter case, or a pair of them.
        self.found: dict[str, dict[Any, Entry]] = {c: {} for c in (*header.REQUIRED, "units")}
        self.currency: Entry | None = None
        self.numbers: dict[tuple[Cell, str], Decimal] = {}
        self.notes = list(grid.notes)

    def sheet(self) -> Sheet:
        for row in self.rows:
            if not all(self.cell(row, column).empty for column in self.header.columns):
                self.add(row)
        if not self.found["reward"]:
            raise SheetError(f"there is nothing below the header in row {self.header.row + 1}.")
        resources, requests = self.found["resource"], self.found["request"]
        delays, units, frequencies = (self.values(column) for column in OWNERS)
        self.check_totals(delays, units, frequencies)
        rewards, none = self.found["reward"], Entry(0, 0)
        if ignored := [quoted(c.text) for c in self.headings if c.text and not header.meaning(c)]:
            self.notes.append(f"These columns were ignored: {', '.join(ignored)}.")
        self.note_lookalikes(resources)
        self.note_lookalikes(requests)
        return Sheet(
            resources=tuple(entry.value for entry in resources.values()),
            requests=tuple(entry.value for entry in requests.values()),
            delays=np.array(delays, dtype=np.int64),
            units=np.array(units, dtype=np.int64),
            frequencies=np.array(frequencies, dtype=float) / max(1, float(sum(frequencies))),
            rewards=np.array(
                [[rewards.get((i, j), none).value for j in requests] for i in resources], float
            ),
            currency=self.currency.value if self.currency else "",
            notes=tuple(dict.fromkeys(self.notes)),
        )

    def add(self, row: int) -> None:
        self.check_width(row)
        for column in self.header.columns:
            if fault := self.cell(row, column).fault:
                self.fail(row, column, fault)
        keys = {
            "resource": self.name(row, "resource", limits.MOST_RESOURCES),
            "request": self.name(row, "request", limits.MOST_REQUESTS),
        }
        for column, owner in OWNERS.items():
            if self.cell(row, column).empty:
                continue
            value = self.number(row, column)
            first = self.found[column].setdefault(keys[owner], Entry(value, row))
            # A formula can give the same number twice with different rounding errors.
            if abs(first.value - value) * 10**12 > value:
                here, there = self.cell(row, column).text, self.cell(first.row, column).text
                name = quoted(self.cell(row, owner).text)
                conflict = f"{name} has {column} {here} here, but {there} in row {first.row + 1}."
                self.fail(row, column, f"{conflict} A {owner} has one value.")
        pair = tuple(keys.values())
        first = self.found["reward"].setdefault(pair, Entry(self.number(row, "reward"), row))
        if first.row != row:
            names = " with ".join(quoted(self.cell(row, column).text) for column in keys)
            self.fail(row, "request", f"the pair {names} repeats row {first.row + 1}. Keep one.")

    def name(self, row: int, column: str, most: int) -> str:
        if not (text := self.cell(row, column).text):
            self.fail(row, column, f"the cell is empty. Each row needs a {column}.")
        first = self.found[column].setdefault(text.casefold(), Entry(text, row))
        if first.value != text:
            self.notes.append(f"{quoted(text)} was taken to be {quoted(first.value)}.")
        if len(self.found[column]) > most:
            self.fail(row, column, f"the sheet is over the limit of {most} {column}s.")
        return text.casefold()

    def number(self, row: int, column: str) -> Decimal:
        cell = self.cell(row, column)
        if (cell, column) not in self.numbers:
            try:
                self.numbers[cell, column] = self.checked_number(cell, row, column)
            except SheetError as error:
                self.fail(row, column, str(error))
        return self.numbers[cell, column]

    def checked_number(self, cell: Cell, row: int, column: str) -> Decimal:
        if cell.empty:
            raise SheetError("the cell is empty. Delete the row if this pair cannot be served.")
        value, unit = numerals.parse(cell, self.marks, small=column == "frequency")
        heading, shown = self.headings[self.header.columns[column]].text, quoted(cell.text)
        stated = heading[len(column) :].strip("s ()[]")
        unit = unit or (cell.currency if column == "reward" else "")
        if not unit and column in ("frequency", "reward"):
            percent = "%" in heading or "percent" in heading.lower()
            unit = "%" if percent else stated if numerals.is_currency(stated) else ""
        if not 0 <= value <= LARGEST_NUMBER:
            raise SheetError(f"{shown} is {'negative' if value < 0 else 'too large'}.")
        if unit == "%":
            value /= 100
        if column in ("delay", "units"):
            if unit or round(value) < 1 or abs(value - round(value)) > 1e-9:
                hint = " Count it in rounds, shorter ones if need be." * (column == "delay")
                raise SheetError(f"{shown} is not a whole number of 1 or more.{hint}")
            return Decimal(round(value))
        if column == "frequency" and (value > 1 or unit not in ("", "%")):
            raise SheetError(f"{shown} is not a chance from 0 to 1. Write 0.1 or 10%.")
        if column == "reward" and unit not in ("", "%"):
            self.currency = first = self.currency or Entry(unit, row)
            if first.value != unit:
                raise SheetError(f"{shown} is in {unit}, but row {first.row + 1} in {first.value}.")
        return value

    def values(self, column: str) -> list[Any]:
        """The value for each resource or request. It is enough to give it in one of its rows."""
        given, owners = self.found[column], self.found[OWNERS[column]]
        for key, (name, row) in owners.items():
            if key not in given and column != "units":
                self.fail(row, column, f"the cell is empty, and {quoted(name)} needs a {column}.")
            given.setdefault(key, Entry(1, row))
        return [given[key].value for key in owners]

    def check_totals(self, delays: list[Any], units: list[Any], frequencies: list[Any]) -> None:
        total, slack = 0, checks.slack(np.array(frequencies, dtype=float))
        for key, frequency in zip(self.found["request"], frequencies, strict=True):
            if (total := total + frequency) > 1 + slack:
                self.fail(
                    self.found["frequency"][key].row,
                    "frequency",
                    f"the frequencies pass 1 here, and total {float(sum(frequencies)):.10g}. A "
                    "round brings at most one request, so choose a shorter round.",
                )
        most_units = min(limits.MOST_UNITS, limits.MOST_PAIRS // len(frequencies))
        if sum(units) > most_units:
            raise SheetError(
                f"{sum(units):,} units in all are over the limit, which is {most_units:,} for "
                "this many requests."
            )
        longest = max(self.found["delay"].values())
        most = min(limits.MOST_DELAY, limits.MOST_WAITING // len(delays))
        if longest.value > most:
            limit = f"the limit, which is {most:,} for this many resources"
            self.fail(longest.row, "delay", f"{longest.value:,} is over {limit}.")

    def note_lookalikes(self, names: dict[str, Entry]) -> None:
        """A slip such as "Boat." would otherwise add a boat in silence."""
        seen: dict[str, str] = {}
        for key, (name, row) in names.items():
            first = seen.setdefault(
                re.sub(r"[ .,;:_-]", "", unicodedata.normalize("NFKC", key)), name
            )
            if first != name:
                self.notes.append(
                    f"{quoted(name)} in row {row + 1} was counted apart from {quoted(first)}. "
                    "If they are the same, spell them alike."
                )

    def check_width(self, row: int) -> None:
        """In a text file, a stray delimiter shifts the cells to its right."""
        cells, width = self.grid.rows[row], len(self.headings)
        while not self.headings[width - 1].text:
            width -= 1
        for column in range(width, len(cells) if self.grid.delimiter else 0):
            text = cells[column].text
            if text and (len(cells) > len(self.headings) or text[0].isdigit()):
                raise SheetError(
                    f"{place(row, column)}: {quoted(text)} has no heading. If a number or a name "
                    f"in this row contains {quoted(self.grid.delimiter)}, put it in double quotes."
                )

    def cell(self, row: int, column: str) -> Cell:
        cells = self.grid.rows[row]
        position = self.header.columns.get(column, len(cells))
        return cells[position] if position < len(cells) else Cell()

    def fail(self, row: int, column: str, message: str) -> NoReturn:
        where = place(row, self.header.columns[column])
        raise SheetError(f"{where} ({column}): {message}") from None
