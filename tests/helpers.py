"""Tools for the tests. The problems and policies that they share are in cases.py."""

import contextlib
import functools
import shutil
import subprocess
import sys
import types
from pathlib import Path
from unittest import mock

import joblib
import matplotlib
import matplotlib.pyplot as plt
import numpy as np

from bandit_book.figures import preparing
from bandit_book.notebooks.book import Book
from bandit_lib import Estimate, plan, report
from tests.book.excerpts import excerpt

ROOT = Path(__file__).parent.parent
BOOK = Book(ROOT, ROOT / "_build")
DEVIATIONS = 4.5


def assert_near(samples, expected, expected_error=0.0):
    """The mean of `samples` (or an Estimate) is within a few standard errors of `expected`."""
    estimate = samples if isinstance(samples, Estimate) else Estimate.of(samples)
    allowed = DEVIATIONS * np.hypot(estimate.error, expected_error) + estimate.bias + 1e-9
    assert np.all(np.abs(estimate.mean - expected) <= allowed), (estimate, expected)


def python(code, folder=ROOT):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def copy_library(folder):
    """For `python` to run in that folder, on a library that a test can edit."""
    for package in ("bandit_lib", "bandit_engine"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__py*"))


def prepared(**wanted):
    """For `figures.prepare`, to draw in this process as a command's kernel does."""
    usual = {"only": None, "size": None, "frames": False, "earlier": True}
    return functools.partial(preparing.prepare, usual | wanted)


def verdicts(name, solutions=False, drawn=True, only=(), **parameters):
    """The chapter's claims, as {id: Claim}. It runs in this process, so a test can sabotage it.

    Even as PNG alone, the figures take seconds, which `drawn=False` saves. With `only`, a list of
    ids, it runs no more than those claims need.
    """
    chapter = BOOK.chapter(name)
    assert parameters.keys() <= chapter.defaults.keys()
    cells = [
        "".join(cell["source"])
        for cell in chapter.cells
        if cell["cell_type"] == "code"
        and "parameters" not in (tags := cell["metadata"].get("tags", []))
        and (solutions or "solution" not in tags)
    ]
    module = sys.modules["chapter"] = types.ModuleType("chapter")  # Pickle looks classes up here.
    namespace = vars(module)
    namespace |= chapter.defaults | parameters
    undrawn = mock.patch.multiple(report, figure=mock.Mock(), slider=mock.Mock())
    with (
        matplotlib.rc_context(),
        contextlib.redirect_stdout(None),
        mock.patch("bandit_lib.report.script.running", return_value=False),
        mock.patch("bandit_lib.plan", _plan_once),
        mock.patch.dict(report.figures.FORMATS, png={}, clear=True) if drawn else undrawn,
    ):
        for code in [excerpt("\n".join(cells), only)] if only else cells:
            exec(code, namespace)
    plt.close("all")
    return namespace["claims"].claims


_plans = {}


def _plan_once(log, **options):
    """A plan for the hotel takes seconds, and every run of its chapter asks for much the same."""
    if (key := joblib.hash((log.to_csv(), options))) not in _plans:
        _plans[key] = plan(log, **options)
    return _plans[key]


#: For `python`, ahead of other code: the packages of the extra [book] seem not to be installed.
PLAIN_INSTALL = """
import sys
from importlib.machinery import PathFinder

class WithoutTheExtra(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        extra = ("IPython", "ipy", "jupyter", "nb", "papermill", "pypdf", "sphinx", "yaml")
        return None if name.startswith(extra) else super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = WithoutTheExtra
"""
