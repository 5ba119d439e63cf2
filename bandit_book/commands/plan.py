"""`bandit-book plan`: the planner's command line."""

import argparse
import gzip
import json
import sys
from pathlib import Path
from typing import Any

import oslex

from bandit_book.stopping import BookError, require_writable

EXAMPLES = Path(__file__).parents[2] / "bandit_planner/examples"
#: What follows each example's name in the command that plans it.
EXAMPLE_OPTIONS = {
    "boat": "",
    "experts": "",
    "vans": "",
    "hotel": " --units 100",
    "city-hotel": " --units 150",
}


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "plan",
        help="find which requests to take, from a spreadsheet or a log of bookings",
        description="Find which requests to take, and with which resource. FILE is a table, with "
        "the columns resource, delay, request, frequency, reward and, if you like, units and cost. "
        "Or it is a log, with a row for each booking and the columns start, end, reward and, if "
        "you like, booked, status, cancelled on and resource. Start with: "
        "bandit-book plan --example boat",
    )
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="a CSV or xlsx file")
    add("--example", choices=EXAMPLE_OPTIONS, help="write an example, to FILE or its own name")
    add("--json", action="store_true", help="print JSON instead of text")
    add("--report", type=Path, metavar="FILE.html", help="also write a web page")
    add(
        "--units",
        action="append",
        metavar="[NAME=]N",
        help="how many you have: one number for every resource, or the option once for each",
    )

    add = parser.add_argument_group("for a log").add_argument
    add("--today", metavar="DATE", help="when it was taken, if not just after its last booking")
    add("--test-from", metavar="DATE", help="when the first replay starts, if not a year ago")
    add("--prices", type=Path, metavar="FILE.csv", help="also write the price of each period")
    add("--status", action="append", metavar="VALUE=MEANING", help="such as CXL=cancelled")
    add("--end-inclusive", action="store_true", help="an end is the last day of use")
    add("--skip-bad-rows", action="store_true", help="leave out and count rows that cannot be read")

    add = parser.add_argument_group("for a table").add_argument
    add("--open-hours", type=float, metavar="N", help="of each day, if jobs take under a day")

    add = parser.add_argument_group("reading the file").add_argument
    add("--column", action="append", metavar="NAME=HEADING", help="such as start=Anreise")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="if the dates do not show it")
    add("--sheet", metavar="NAME", help="the sheet to read, in a workbook")
    add("--encoding", metavar="NAME", help="that of a CSV file, such as cp1251")
    parser.set_defaults(command=lambda options: _run(parser, options))


def _run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    from bandit_lib import planner
    from bandit_planner.cells import printable
    from bandit_planner.output import checked_target

    if options.example:
        if options.json or options.report or options.prices or options.units or options.test_from:
            parser.error("--example only writes a file. Plan it with a second command.")
        path = options.file or Path(f"{options.example}.csv")
        _write_example(options.example, path)
        command = f"bandit-book plan {oslex.quote(path)}{EXAMPLE_OPTIONS[options.example]}"
        return print(printable(f"Wrote {path}. Next: {command}"))
    if not options.file:
        parser.error("give a FILE, or write one with --example boat")
    units, columns = _units(parser, options.units), _pairs(parser, "--column", options.column)
    try:
        # A large plan takes a while, so what cannot be written is refused first.
        for path, *what in (
            (options.report, "the report", ".html", ".htm"),
            (options.prices, "the prices", ".csv"),
        ):
            if path:
                require_writable(checked_target(path, options.file, *what).parent)
        advice = planner.plan(
            options.file,
            units=units,
            today=options.today,
            test_from=options.test_from,
            columns=columns,
            date_order=options.date_order,
            sheet=options.sheet,
            encoding=options.encoding,
            statuses=_pairs(parser, "--status", options.status),
            end_inclusive=options.end_inclusive,
            skip_bad_rows=options.skip_bad_rows,
            open_hours=options.open_hours,
        )
        if options.prices:
            if not isinstance(advice, planner.LogAdvice):
                raise ValueError("--prices is for a log of bookings, and this is a table.")
            advice.write_prices(options.prices)
        if options.report:
            advice.write_report(options.report)
    except ValueError as error:
        raise BookError(f"{options.file}: {error}") from None
    print(json.dumps(advice.to_dict(), indent=2) if options.json else advice)
    for path in filter(None, [options.prices, options.report]):
        print(printable(f"Wrote {path}"), file=sys.stderr)


def _pairs(parser: argparse.ArgumentParser, option: str, given: list[str] | None) -> dict[str, str]:
    # A heading or a resource's name may hold "=", but a column's name and a number cannot.
    split = str.split if option == "--column" else str.rsplit
    pairs = [split(text, "=", 1) for text in given or []]
    if any(len(pair) < 2 for pair in pairs) or len(dict(pairs)) < len(pairs):
        parser.error(f"{option} takes NAME=VALUE, and each name once")
    return dict(pairs)


def _units(parser: argparse.ArgumentParser, given: list[str] | None) -> int | dict[str, int] | None:
    try:
        if given and len(given) == 1 and "=" not in given[0]:
            return int(given[0])
        return {name: int(n) for name, n in _pairs(parser, "--units", given).items()} or None
    except ValueError:
        parser.error("--units takes a whole number, such as 100 or Van=3")


def _write_example(name: str, path: Path) -> None:
    """Write it, and print the credit of its data, if it has one."""
    if path.suffix.lower() != ".csv":
        raise BookError(f"{path}: an example's name must end in .csv.")
    (source,) = EXAMPLES.glob(f"{name}.csv*")
    table = gzip.decompress(source.read_bytes()) if source.suffix == ".gz" else source.read_bytes()
    try:
        with path.open("xb") as file:
            file.write(table)
    except FileExistsError:
        raise BookError(f"{path} exists, and was left alone. Give another name.") from None
    for credit in EXAMPLES.glob(f"{name}.txt"):
        print(credit.read_text("utf-8"))
