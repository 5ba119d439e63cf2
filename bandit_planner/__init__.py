"""From a table of requests, or a log of bookings, to a rule that staff can follow."""

from collections.abc import Mapping
from typing import Any

from bandit_planner.cells import SheetError
from bandit_planner.inputs import Log
from bandit_planner.log import study as log_study
from bandit_planner.log.advice import LogAdvice
from bandit_planner.reading.dates import moment
from bandit_planner.reading.reader import read
from bandit_planner.table import study as table_study
from bandit_planner.table.advice import Advice

__all__ = ["Advice", "LogAdvice", "SheetError", "plan"]


def plan(
    source: Any,
    *,
    units: int | Mapping[str, int] | None = None,
    test_from: Any = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Advice | LogAdvice:
    """Advice for the table or the log in a CSV file, an xlsx file or a DataFrame.

    A table has the columns resource, delay, request, frequency, reward and, optionally, units and
    cost. A log has start, end or a length, reward and, optionally, booked and resource.

    :param units: how many there are of every resource, or of each by name. A log needs it.
    :param test_from: a log's rule is replayed on the bookings that start on or after this date.
        The default is the last fifth.
    :param columns: other headings, as in `{"start": "Anreise"}`.
    :param date_order: "dmy", "mdy" or "ymd", if the dates do not show it.
    :param sheet: the sheet to read, if a workbook has several tables.
    :param encoding: that of a CSV file, if it is neither Unicode nor Windows-1252.
    """
    first_tested = None if test_from is None else moment(test_from, date_order)
    found = read(source, units, columns, date_order, sheet, encoding)
    if isinstance(found, Log):
        return log_study.advise(found, first_tested)
    if first_tested is not None:
        raise SheetError("a date to test from was given, but this is a table, which has no dates.")
    return table_study.advise(found)
