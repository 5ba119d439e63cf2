"""Reads a table of requests or a log of bookings. The headings say which it is."""

import numbers
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bandit_planner import limits
from bandit_planner.cells import SheetError, listed, quoted, tidy
from bandit_planner.inputs import Log, Sheet
from bandit_planner.reading import dates, header


def read(
    source: Any,
    *,
    units: int | Mapping[str, int] | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Sheet | Log:
    """What a CSV file, an xlsx file or a DataFrame holds. A fault raises `SheetError`."""
    # These import pandas, which is slow.
    from bandit_planner.reading import read_log, read_table, sources
    from bandit_planner.reading.columns import Columns

    if date_order is not None and date_order not in dates.ORDERS:
        raise SheetError(f"the order of dates must be dmy, mdy or ymd, got {date_order!r}")
    for count in units.values() if isinstance(units, Mapping) else [units] * (units is not None):
        whole = isinstance(count, numbers.Real) and not isinstance(count, bool) and count % 1 == 0
        if not whole or count < 1:  # type: ignore[operator]
            raise SheetError(f"units must be a whole number of 1 or more, got {count!r}")
    if not isinstance(columns or {}, Mapping):
        raise TypeError(f'columns must be a mapping such as {{"start": "From"}}, got {columns!r}')
    mapped = {str(name): "" if to is None else str(to) for name, to in (columns or {}).items()}
    grid, found_header = header.find(sources.load(source, sheet, encoding), mapped)
    cells = Columns(grid, found_header)
    if is_log := found_header.kind == "log":
        read_log.drop_cancelled(cells)
    resources: tuple[str, ...]
    resource, resources = np.zeros(len(cells.cells), np.int64), ("",)
    if "resource" in cells:
        resource, resources = cells.names("resource", limits.MOST_RESOURCES)
    fleet = resources, resource, _by_resource(units, resources)
    found = read_log.read(cells, *fleet, date_order) if is_log else read_table.read(cells, *fleet)
    if len(resources) > 1 and np.isscalar(units):
        cells.notes.append(f"Each of the {len(resources)} resources has {found.units[0]:,} units.")
    path = Path(source).absolute() if isinstance(source, str | PathLike) else None
    return replace(found, currency=cells.currency[0], notes=tuple(cells.notes), path=path)


def _by_resource(units: Any, resources: tuple[str, ...]) -> np.ndarray:
    """The `units` argument, with NaN for a resource that it does not name."""
    if not isinstance(units, Mapping):
        return np.full(len(resources), min(units or np.nan, limits.LARGEST_NUMBER), float)
    counts, keys = np.full(len(resources), np.nan), [name.casefold() for name in resources]
    for name, count in units.items():
        if (key := tidy(str(name)).casefold()) not in keys:
            mend = "Give one number, or map a column, as in --column resource=Type"
            known = f"The resources are {listed(resources)}" if any(resources) else mend
            raise SheetError(f"units names {quoted(str(name))}, which the file does not. {known}.")
        if counts[keys.index(key)] > 0:
            raise SheetError(f"units names {quoted(str(name))} twice.")
        counts[keys.index(key)] = min(count, limits.LARGEST_NUMBER)
    return counts
