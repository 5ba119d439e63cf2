"""The `bandit-book` command."""

import argparse
import importlib.util
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from bandit_book.stopping import BookError

#: Modules that are installed only with the extra `[book]`. Every command but `plan` needs them.
EXTRA = ("papermill", "ipykernel", "pypdf", "jupyter_book")


def main(argv: Sequence[str] | None = None) -> int:
    # Claims hold signs such as ≤, which not every terminal's encoding has.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        options = _parser().parse_args(argv)
        options.command(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would report the same.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141  # As a shell reports it. Not 0: the command may not have finished.
    except (Exception, KeyboardInterrupt) as error:
        if _interrupted(error):
            print("\nbandit-book: interrupted", file=sys.stderr)
            return 130
        if not isinstance(error, BookError | OSError):
            raise
        print(f"bandit-book: {error}", file=sys.stderr)
        return getattr(error, "status", 1)
    return 0


def _interrupted(error: BaseException | None) -> bool:
    """Compiled code turns Ctrl-C into other errors."""
    return isinstance(error, KeyboardInterrupt) or bool(error and _interrupted(error.__context__))


def _parser() -> argparse.ArgumentParser:
    # Loading the library takes long enough for Ctrl-C to land in it, so `main` must be running.
    from bandit_book.commands import plan
    from bandit_lib import __version__

    parser = argparse.ArgumentParser(
        prog="bandit-book", description="Build, re-run and check the book, or make a plan."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, help: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=help, description=help)
        added.set_defaults(command=lambda options: _run(name, options))
        return added

    build = add("build", "run the chapters, check the claims, make the site")
    build.add_argument("--quick", action="store_true", help="run every chapter at small scale")
    build.add_argument("--pdf", action="store_true", help="make a PDF instead; this needs TeX")
    build.add_argument("--no-solutions", action="store_true", help="leave the solutions out")

    new = add("new", "start a notebook of your own, overwriting nothing")
    new.add_argument("name", metavar="NAME", help="such as paper, for paper.ipynb")

    run = add("run", "run one chapter or notebook, with your own parameters")
    run.add_argument("chapter", metavar="CHAPTER", help="a name such as ucb1, or a path to .ipynb")

    figure = add("figure", "make one figure again, as SVG, PDF, PNG and CSV")
    figure.add_argument("id", metavar="ID", help="such as ucb1-limit; or a chapter, for all")
    own = "your own .ipynb that draws it"
    figure.add_argument(
        "notebook", nargs="?", metavar="NOTEBOOK", help=f"{own}; alone, all of them"
    )
    figure.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: _build/figures")
    figure.add_argument("--size", help="slide, column, page, or inches such as 6x4")
    figure.add_argument("--frames", action="store_true", help="also every frame of its slider")

    for takes_parameters in (run, figure):
        takes_parameters.add_argument(
            "-p",
            "--parameter",
            nargs=2,
            action="append",
            default=[],
            metavar=("NAME", "VALUE"),
            help='for example -p horizon 10**6, or -p means "[0.9, 0.5]"',
        )

    verify = add("verify", "re-run what a downloaded figure records, and compare")
    verify.add_argument("file", metavar="FILE")
    verify.add_argument("notebook", nargs="?", metavar="NOTEBOOK", help=own)

    copy = add("copy", "copy the notebooks to a folder, overwriting nothing")
    copy.add_argument("folder", type=Path, metavar="DIR")
    # With "*", argparse would refuse chapters that come after an option.
    chapters = copy.add_argument("chapters", nargs="+", metavar="CHAPTER", help="default: all")
    chapters.required, chapters.default = False, []
    copy.usage = "%(prog)s [-h] [--no-solutions] DIR [CHAPTER ...]"
    copy.add_argument("--no-solutions", action="store_true", help="leave the solutions out")

    plan.add_to(commands)
    return parser


def _run(name: str, options: argparse.Namespace) -> None:
    """Import only the command that was asked for, so that the others start quickly."""
    if not all(map(importlib.util.find_spec, EXTRA)):
        raise BookError(
            f"{name} needs the book's tools, the extra [book]. In a clone, install them with:\n"
            '  pip install ".[book]"\n'
            'From a git address: pip install "bandit-book[book] @ git+ADDRESS"'
        )
    importlib.import_module(f"bandit_book.commands.{name}").main(options)
