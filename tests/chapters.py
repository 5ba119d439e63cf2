"""Runs a chapter's cells in this process, so that a test can break the library under it."""

import contextlib
import sys
import types

import matplotlib
import matplotlib.pyplot as plt

from tests.helpers import BOOK


def verdicts(name, solutions=False, **parameters):
    """The chapter's claims, as {id: Claim}."""
    chapter = BOOK.chapter(name)
    assert parameters.keys() <= chapter.defaults.keys()
    module = sys.modules["chapter"] = types.ModuleType("chapter")  # Pickle looks classes up here.
    namespace = vars(module)
    with matplotlib.rc_context(), contextlib.redirect_stdout(None):
        for cell in chapter.cells:
            tags = cell["metadata"].get("tags", [])
            if cell["cell_type"] == "code" and (solutions or "solution" not in tags):
                exec("".join(cell["source"]), namespace)
            if "parameters" in tags:
                namespace |= parameters
    plt.close("all")
    return namespace["claims"].claims
