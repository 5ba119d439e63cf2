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
from bandit_planner.reading import dates, header, read_log, read_table, sources
from bandit_planner.reading.columns import Columns


def read(
    source: Any,
    units: int | Mapping[str, int] | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Sheet | Log:
    """What a CSV file, an xlsx file or a DataFrame holds. A fault raises `SheetError`."""
    if date_order is not None and date_order not in dates.ORDERS:
        raise SheetError(f"the order of dates must be dmy, mdy or ymd, got {date_order!r}")
    for count in units.values() if isinstance(units, Mapping) else [units] * (units is not None):
        if not isinstance(count, numbers.Real) or count % 1 or count < 1:
            raise SheetError(f"units must be a whole number of 1 or more, got {count!r}")
    if not isinstance(columns or {}, Mapping):
        raise TypeError(f'columns must be a mapping such as {{"start": "From"}}, got {columns!r}')
    mapped = {str(name): "" if to is None else str(to) for name, to in (columns or {}).items()}
    cells = Columns(header.find(sources.load(source, sheet, encoding), mapped))
    if is_log := cells.header.kind == "log":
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
        return np.full(len(resources), units or np.nan, float)
    if units and not any(resources):
        mend = "Give one number, or map a column, as in --column resource=Type."
        raise SheetError(f"units names a resource, but the file has none. {mend}")
    given = dict(zip(known("the names in units", units, resources), units.values(), strict=True))
    return np.array([given.get(name, np.nan) for name in resources], float)
