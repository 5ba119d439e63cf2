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
DESKTOP, PHONE = {"width": 1366, "height": 900}, {"width": 375, "height": 740}


def visit(tab, name):
    tab.goto(name)
    tab.evaluate("window.MathJax?.startup?.promise")
