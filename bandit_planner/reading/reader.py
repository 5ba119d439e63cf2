"""Reads a table of requests or a log of bookings. The headings say which it is."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from bandit_planner.cells import SheetError
from bandit_planner.inputs import Log, Options, Sheet
from bandit_planner.reading import header, read_log, read_table, sources, statuses
from bandit_planner.reading.columns import BadRows, Columns


def read(
    source: Any,
    options: Options,
    columns: Mapping[str, str],
    sheet: str | None,
    encoding: str | None,
) -> Sheet | Log:
    """What a CSV file, an xlsx file or a DataFrame holds. A fault raises `SheetError`."""
    mapped = {str(name): "" if to is None else str(to) for name, to in dict(columns).items()}
    cells = Columns(header.find(sources.load(source, sheet, encoding), mapped), options)
    found = _log(cells) if cells.header.kind == "log" else read_table.read(cells)
    path = Path(source).absolute() if isinstance(source, str | PathLike) else None
    return replace(found, currency=cells.currency[0], notes=tuple(cells.notes), path=path)


def _log(cells: Columns) -> Log:
    undated = statuses.drop_undated_cancellations(cells)
    fewest = len(cells.cells) / 2
    while True:
        notes = list(cells.notes)
        try:
            return read_log.read(cells, undated)
        except BadRows as error:
            # A fault of most rows is one of the file.
            if len(cells.cells) - error.rows.sum() < fewest:
                raise
            if not cells.options.skip_bad_rows:
                raise SheetError(f"{error} --skip-bad-rows leaves such rows out.") from None
            cells.notes = notes
            cells.leave_out(error.rows, f"In {error} Such rows")
