"""Reads a table of requests or a log of bookings. The headings say which it is."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from bandit_planner.cells import SheetError
from bandit_planner.inputs import Log, Options, Sheet
from bandit_planner.reading import header, read_log, read_table, sources, statuses
from bandit_planner.reading.columns import BadRows, Columns


def read(source: Any, options: Options) -> Sheet | Log:
    """What a CSV file, an xlsx file or a DataFrame holds. A fault raises `SheetError`."""
    grids = sources.load(source, options.sheet, options.encoding)
    mapped = {str(name): str(to or "") for name, to in dict(options.columns or {}).items()}
    cells = Columns(header.find(grids, mapped), options)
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
