"""What the tests of the built site share."""

import shutil

from tests.helpers import ROOT

SITE = ROOT / "_build/html"
PAGES = sorted(
    name
    for path in SITE.rglob("*.html")
    if not (name := path.relative_to(SITE).as_posix()).startswith("_")
)
BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
FAULTS = (ROOT / "tests/book/faults.js").read_text("utf-8")
DESKTOP, PHONE = {"width": 1366, "height": 900}, {"width": 360, "height": 740}


def visit(tab, name):
    tab.goto(name)
    tab.evaluate("window.fitted")


def resize(tab, size):
    tab.set_viewport_size(size)
    # The page hears of its new size just before the next frame.
    tab.evaluate("new Promise(requestAnimationFrame).then(() => window.fitted)")


def errors(tab):
    """A list that gathers the errors in the tab's console."""
    found = []
    tab.on("pageerror", lambda error: found.append(error.message))
    tab.on("console", lambda line: line.type != "error" or found.append(line.text))
    return found
