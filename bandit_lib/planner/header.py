"""Finds the row that names the columns."""

import re
from dataclasses import dataclass

from bandit_lib.planner.cells import Cell, Grid, SheetError, place, quoted

REQUIRED = ("resource", "delay", "request", "frequency", "reward")
SPELLINGS = {name + ending: name for name in REQUIRED for ending in ("", "s")} | {
    "frequencies": "frequency",
    "unit": "units",
    "units": "units",
}
#: A title may take up this many rows.
SEARCHED_ROWS = 100


@dataclass(frozen=True)
class Header:
    row: int
    columns: dict[str, int]

    @property
    def missing(self) -> list[str]:
        return [name for name in REQUIRED if name not in self.columns]


def meaning(cell: Cell) -> str | None:
    """The column that a heading names. It may end with a unit, as in "Reward ($)"."""
    match = re.fullmatch(r"([a-z]+) ?(\(.*\)|\[.*\]|[^\w\s,;|])?", cell.text.lower())
    return SPELLINGS.get(match[1]) if match else None


def likeliest(grid: Grid) -> Header:
    """The first row with the most required headings, be it complete or not."""
    headers = [
        Header(row, {name: i for i, cell in enumerate(cells) if (name := meaning(cell))})
        for row, cells in enumerate(grid.rows[:SEARCHED_ROWS])
    ]
    return min(headers, key=lambda header: len(header.missing), default=Header(0, {}))


def find(grid: Grid) -> Header:
    header = likeliest(grid)
    if header.missing:
        needed = f"The columns are {', '.join(REQUIRED)} and, if you like, units."
        if not header.columns:
            raise SheetError(f"no header row was found. {needed}")
        raise SheetError(f"row {header.row + 1} lacks {', '.join(header.missing)}. {needed}")
    for column, cell in enumerate(grid.rows[header.row]):
        if (name := meaning(cell)) and (last := header.columns[name]) != column:
            raise SheetError(
                f"{place(header.row, last)}: {quoted(name)} is also the heading of "
                f"{place(header.row, column)}. Keep one of them."
            )
    return header
