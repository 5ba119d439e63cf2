"""The `plan` subcommand."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from bandit_book.outputs import require_writable
from bandit_book.stopping import BookError
from bandit_lib import planner
from bandit_lib.planner.cells import printable

EXAMPLES = Path(planner.__file__).parent / "examples"


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "plan",
        help="find which requests to take, from a spreadsheet",
        description="Find which requests to take, and with which resource. FILE has a row for "
        "each pair that can be served, and the columns resource, delay, request, frequency, "
        "reward and, if you like, units. Start with: bandit-book plan --example boat",
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a CSV or xlsx file")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a web page")
    parser.add_argument("--sheet", metavar="NAME", help="the sheet to read, in a workbook")
    parser.add_argument("--encoding", metavar="NAME", help="that of a CSV file, such as cp1251")
    parser.add_argument(
        "--example",
        choices=sorted(path.stem for path in EXAMPLES.glob("*.csv")),
        help="write an example, to FILE or under its own name",
    )
    parser.set_defaults(command=lambda options: _run(parser, options))


def _run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if options.example:
        if options.json or options.report:
            parser.error("--example only writes a file. Plan it with a second command.")
        return _write_example(options.example, options.file or Path(f"{options.example}.csv"))
    if not options.file:
        parser.error("give a FILE, or write one with --example boat")
    if options.report:
        _check_report(options.report)
    try:
        advice = planner.plan(options.file, sheet=options.sheet, encoding=options.encoding)
        if options.report:
            advice.write_report(options.report)
    except ValueError as error:
        raise BookError(f"{options.file}: {error}") from None
    print(json.dumps(advice.to_dict(), indent=2) if options.json else advice)
    if options.report:
        print(printable(f"Wrote {options.report}"), file=sys.stderr)


def _check_report(path: Path) -> None:
    """A large plan takes a while, so a report that cannot be written is refused first."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise BookError(f"the report's name must end in .html, got {path.name!r}")
    if not path.parent.is_dir():
        raise BookError(f"cannot write to {path}: there is no folder {path.parent}")
    require_writable(path.parent, path.name)


def _write_example(name: str, path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise BookError(f"{path}: an example's name must end in .csv.")
    try:
        with path.open("xb") as file:
            file.write((EXAMPLES / f"{name}.csv").read_bytes())
    except FileExistsError:
        raise BookError(f"{path} exists, and was left alone. Give another name.") from None
    print(printable(f"Wrote {path}. Next: bandit-book plan {path}"))
