"""Reads a table of requests or a log of bookings. The headings say which it is."""

import numbers
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from bandit_lib.planner import dates, header
from bandit_lib.planner.cells import SheetError
from bandit_lib.planner.inputs import Log, Sheet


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
    from bandit_lib.planner import read_log, read_table, sources
    from bandit_lib.planner.columns import Columns

    dates.check_order(date_order)
    for count in units.values() if isinstance(units, Mapping) else [units] * (units is not None):
        whole = isinstance(count, numbers.Real) and not isinstance(count, bool) and count % 1 == 0
        if not whole or count < 1:  # type: ignore[operator]
            raise SheetError(f"units must be a whole number of 1 or more, got {count!r}")
    if not isinstance(columns or {}, Mapping):
        raise TypeError(f'columns must be a mapping such as {{"start": "From"}}, got {columns!r}')
    mapped = {str(name): "" if to is None else str(to) for name, to in (columns or {}).items()}
    cells = Columns(*header.find(sources.load(source, sheet, encoding), mapped))
    if cells.header.kind == "table":
        found: Sheet | Log = read_table.read(cells, units)
    else:
        found = read_log.read(cells, units, date_order, mapped)
    path = Path(source).absolute() if isinstance(source, str | PathLike) else None
    return replace(found, currency=cells.currency[0], notes=tuple(cells.notes), path=path)
