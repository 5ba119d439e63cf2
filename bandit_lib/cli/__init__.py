"""The `bandit-book` command."""

import argparse
import sys
from collections.abc import Sequence

from bandit_lib import __version__
from bandit_lib.cli import plan
from bandit_lib.cli.book import Book, BookError
from bandit_lib.planner import SheetError


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    # Claims hold signs such as ≤, which not every terminal's encoding has.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        options.command(options)
    except (BookError, SheetError, OSError) as error:
        print(f"bandit-book: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nbandit-book: interrupted", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bandit-book", description="Build the book, re-run a chapter, or make a plan."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    build = commands.add_parser("build", help="run the chapters, check the claims, make the site")
    build.set_defaults(command=_build)

    run = commands.add_parser("run", help="run one chapter, with your own parameters")
    run.add_argument("chapter", metavar="CHAPTER", help="its name, such as ucb1")
    run.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help='for example -p horizon 1e6, or -p means "[0.9, 0.5]"',
    )
    run.set_defaults(command=_run)

    plan.add_to(commands)
    return parser


def _build(options: argparse.Namespace) -> None:
    from bandit_lib.cli.site import build

    build(Book.find())


def _run(options: argparse.Namespace) -> None:
    from bandit_lib.cli.execution import run

    book = Book.find()
    chapter = book.chapter(options.chapter)
    run(chapter, chapter.parse(options.parameter), book.output / "runs" / chapter.name)
