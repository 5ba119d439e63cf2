"""The `bandit-book` command."""

import argparse
import functools
import importlib.util
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from bandit_book import stopping
from bandit_book.stopping import BookError

#: What the extra `[book]` brings, by the names that are imported.
EXTRA = ("papermill", "ipykernel", "pypdf", "jupyter_book")


def main(argv: Sequence[str] | None = None) -> int:
    # Claims hold signs such as ≤, which not every terminal's encoding has.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        with stopping.interruptible():
            options = _parser().parse_args(argv)
            options.command(options)
            sys.stdout.flush()
    except (BookError, OSError) as error:
        if stopping.is_closed_pipe(error):
            return 141  # As a shell reports it. Not 0: the command may not have finished.
        print(f"bandit-book: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nbandit-book: interrupted", file=sys.stderr)
        return 130
    finally:
        stopping.flush_or_discard()
    return 0


def _parser() -> argparse.ArgumentParser:
    # Loading the library takes long enough for Ctrl-C to land in it, so `main` must be running.
    from bandit_book.commands import plan
    from bandit_lib import __version__

    parser = argparse.ArgumentParser(
        prog="bandit-book", description="Build, re-run and check the book, or make a plan."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, command: Callable[..., None], help: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=help, description=help)
        added.set_defaults(command=functools.partial(_with_the_extra, name, command))
        return added

    build = add("build", _build, "run the chapters, check the claims, make the site")
    build.add_argument("--quick", action="store_true", help="run every chapter at small scale")
    build.add_argument("--pdf", action="store_true", help="make a PDF instead; this needs TeX")
    build.add_argument("--no-solutions", action="store_true", help="leave the solutions out")

    new = add("new", _new, "start a notebook of your own, overwriting nothing")
    new.add_argument("name", metavar="NAME", help="such as paper, for paper.ipynb")

    run = add("run", _run, "run one chapter or notebook, with your own parameters")
    run.add_argument("chapter", metavar="CHAPTER", help="a name such as ucb1, or a path to .ipynb")

    figure = add("figure", _figure, "make one figure again, as SVG, PDF, PNG and CSV")
    figure.add_argument("id", metavar="ID", help="its id, such as ucb1-limit")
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

    verify = add("verify", _verify, "re-run what a downloaded figure records, and compare")
    verify.add_argument("file", metavar="FILE")
    verify.add_argument("notebook", nargs="?", metavar="NOTEBOOK", help=own)

    copy = add("copy", _copy, "copy the notebooks to a folder, overwriting nothing")
    copy.add_argument("folder", type=Path, metavar="DIR")
    # With "*", argparse would refuse chapters that come after an option.
    chapters = copy.add_argument("chapters", nargs="+", metavar="CHAPTER", help="default: all")
    chapters.required, chapters.default = False, []
    copy.usage = "%(prog)s [-h] [--no-solutions] DIR [CHAPTER ...]"
    copy.add_argument("--no-solutions", action="store_true", help="leave the solutions out")

    plan.add_to(commands)
    return parser


def _with_the_extra(name: str, command: Callable[..., None], options: argparse.Namespace) -> None:
    if not all(map(importlib.util.find_spec, EXTRA)):
        raise BookError(
            f"{name} needs the book's tools, the extra [book]. In a clone, install them with:\n"
            '  pip install ".[book]"\n'
            'From a git address: pip install "bandit-book[book] @ git+ADDRESS"'
        )
    command(options)


# Each command imports what it needs, so that the others start quickly.


def _build(options: argparse.Namespace) -> None:
    from bandit_book.commands.build import build
    from bandit_book.notebooks.book import Book

    build(Book.find(), options.quick, options.pdf, solutions=not options.no_solutions)


def _new(options: argparse.Namespace) -> None:
    from bandit_book.notebooks.notebook import new

    new(options.name)


def _run(options: argparse.Namespace) -> None:
    from bandit_book.commands.remaking import run
    from bandit_book.notebooks.book import Book
    from bandit_book.notebooks.notebook import named

    chapter = named(options.chapter)
    run(chapter, chapter.parse(options.parameter), Book.find().output / "runs" / chapter.name)


def _figure(options: argparse.Namespace) -> None:
    from bandit_book.commands.remaking import figure
    from bandit_book.notebooks.book import Book
    from bandit_book.notebooks.notebook import apart

    book = Book.find()
    id, notebook = apart(options.id, options.notebook)
    chapter, folder = notebook or book.chapter_of(options.id), options.output
    parameters = chapter.parse(options.parameter)
    figure(chapter, id, parameters, folder or book.output / "figures", options.size, options.frames)


def _verify(options: argparse.Namespace) -> None:
    from bandit_book.commands.verifying import verify
    from bandit_book.notebooks.notebook import apart

    file, notebook = apart(options.file, options.notebook)
    if file is None:
        raise BookError(f"FILE must be a figure's SVG, PDF, PNG or CSV, got {options.file}")
    verify(Path(file), notebook)


def _copy(options: argparse.Namespace) -> None:
    from bandit_book.commands.handout import copy
    from bandit_book.notebooks.book import Book

    copy(Book.installed(), options.folder, options.chapters, solutions=not options.no_solutions)
