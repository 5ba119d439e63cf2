"""From a table of requests, or a log of bookings, to a rule that staff can follow."""

from collections.abc import Mapping
from typing import Any

from bandit_planner.cells import SheetError
from bandit_planner.inputs import Log, Options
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
    today: Any = None,
    test_from: Any = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    statuses: Mapping[str, str] | None = None,
    end_inclusive: bool = False,
    skip_bad_rows: bool = False,
    open_hours: float | None = None,
) -> Advice | LogAdvice:
    """Advice for the table or the log in a CSV file, an xlsx file or a DataFrame.

    A table has the columns resource, delay, request, frequency, reward and, optionally, units and
    cost. A log has start, end or a length, reward and, optionally, booked, status, cancelled on and
    resource.

    :param units: how many there are of every resource, or of each by name. A log needs it.
    :param today: when a log was taken. The default is the day after its last booking was made.
    :param test_from: when the first replay of a log starts. The default is up to a year ago.
    :param columns: other headings, as in `{"start": "Anreise"}`.
    :param date_order: "dmy", "mdy" or "ymd", if the dates do not show it.
    :param sheet: the sheet to read, if a workbook has several tables.
    :param encoding: that of a CSV file, if it is neither Unicode nor Windows-1252.
    :param statuses: what a log's statuses mean, as in `{"CXL": "cancelled", "Lost": "refused"}`.
    :param end_inclusive: whether a log's ends are last days of use, and not days of return.
    :param skip_bad_rows: leave out, and count, the rows of a log that cannot be read.
    :param open_hours: of each day, for a table with rates and with jobs of under a day.
    """
    of_a_log = today, date_order, statuses, end_inclusive, skip_bad_rows
    found = read(source, Options(units, columns, sheet, encoding, *of_a_log, open_hours))
    if isinstance(found, Log):
        return log_study.advise(found, None if test_from is None else moment(test_from, date_order))
    if test_from is not None or today is not None:
        raise SheetError("a date was given, but this is a table, which has no dates.")
    return table_study.advise(found)
