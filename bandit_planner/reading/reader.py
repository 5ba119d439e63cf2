"""Reads a table of requests or a log of bookings. The headings say which it is."""

import numbers
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bandit_planner import limits
from bandit_planner.cells import SheetError, known
from bandit_planner.inputs import Log, Sheet
from bandit_planner.reading import dates, header, read_log, read_table, sources, statuses
from bandit_planner.reading.columns import BadRows, Columns


def read(
    source: Any,
    units: int | Mapping[str, int] | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    open_hours: float | None = None,
    skip_bad_rows: bool = False,
    **for_a_log: Any,
) -> Sheet | Log:
    """What a CSV file, an xlsx file or a DataFrame holds. A fault raises `SheetError`."""
    options = read_log.Options(**for_a_log)
    if options.date_order is not None and options.date_order not in dates.ORDERS:
        raise SheetError(f"the order of dates must be dmy, mdy or ymd, got {options.date_order!r}")
    for count in units.values() if isinstance(units, Mapping) else [units] * (units is not None):
        if not isinstance(count, numbers.Real) or count % 1 or count < 1:
            raise SheetError(f"units must be a whole number of 1 or more, got {count!r}")
    if open_hours is not None and not 0 < open_hours <= 24:
        raise SheetError(f"the open hours of a day must be above 0 and up to 24, got {open_hours}")
    if not isinstance(columns or {}, Mapping):
        raise TypeError(f'columns must be a mapping such as {{"start": "From"}}, got {columns!r}')
    mapped = {str(name): "" if to is None else str(to) for name, to in (columns or {}).items()}
    cells = Columns(header.find(sources.load(source, sheet, encoding), mapped))
    found: Sheet | Log
    if cells.header.kind == "log":
        found = _log(cells, units, options, skip_bad_rows)
    elif options.today is not None:
        raise SheetError("today was given, but this is a table, which has no dates.")
    else:
        found = read_table.read(cells, *_fleet(cells, units), open_hours)
    if len(found.resources) > 1 and np.isscalar(units):
        cells.notes.append(f"Each of the {len(found.resources)} resources has {units:,} units.")
    path = Path(source).absolute() if isinstance(source, str | PathLike) else None
    notes = tuple(dict.fromkeys(cells.notes))
    return replace(found, currency=cells.currency[0], notes=notes, path=path)


def _log(cells: Columns, units: Any, options: read_log.Options, skip_bad_rows: bool) -> Log:
    undated = statuses.drop_undated_cancellations(cells, options.statuses)
    fewest = len(cells.cells) / 2
    while True:
        notes = list(cells.notes)
        try:
            return read_log.read(cells, *_fleet(cells, units), options, undated)
        except BadRows as error:
            # A fault of most rows is one of the file.
            if len(cells.cells) - error.rows.sum() <= fewest:
                raise
            if not skip_bad_rows:
                raise SheetError(f"{error} --skip-bad-rows leaves such rows out.") from None
            cells.notes = notes
            cells.leave_out(error.rows, f"In {error} Such rows")


def _fleet(cells: Columns, units: Any) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The resources' names, each row's resource, and the units of each."""
    resources: tuple[str, ...]
    resource, resources = np.zeros(len(cells.cells), np.int64), ("",)
    if "resource" in cells:
        resource, resources = cells.names("resource", limits.MOST_RESOURCES)
    return resources, resource, _by_resource(units, resources)


def _by_resource(units: Any, resources: tuple[str, ...]) -> np.ndarray:
    """The `units` argument, with NaN for a resource that it does not name."""
    if not isinstance(units, Mapping):
        return np.full(len(resources), units or np.nan, float)
    if units and not any(resources):
        mend = "Give one number, or map a column, as in --column resource=Type."
        raise SheetError(f"units names a resource, but the file has none. {mend}")
    given = dict(zip(known("the names in units", units, resources), units.values(), strict=True))
    return np.array([given.get(name, np.nan) for name in resources], float)
