"""A notebook from the site's download button, as JupyterLab shows it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from tests.book.browser import DESKTOP, SITE

pytestmark = pytest.mark.slow("the built site, Chromium and JupyterLab")
JUMPS = """(cell) => {
    const arrived = cell.getBoundingClientRect().top < innerHeight / 2;
    document.querySelector("a[href='#ref-talk']").click();
    return arrived;
}"""


@pytest.fixture
def lab(browser, tmp_path):
    """A tab with greedy-ratio open, alone in its folder, in a JupyterLab with no settings."""
    shutil.copy(SITE / "_sources/blocking/greedy-ratio.ipynb", tmp_path)
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    settings = dict.fromkeys(folders, str(own := tmp_path / ".jupyter"))
    settings["JUPYTER_TOKEN"] = token = secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--port=0", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--ServerApp.jpserver_extensions=jupyter_lsp=False"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | settings) as server:
        try:
            deadline = time.monotonic() + 60
            while not list(own.glob("jpserver-*-open.html")):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            address = json.loads(next(own.glob("jpserver-*.json")).read_bytes())["url"]
            tab = browser.new_page(viewport=DESKTOP)
            tab.route(lambda url: not url.startswith(address), lambda route: route.abort())
            tab.goto(f"{address}lab/tree/greedy-ratio.ipynb?token={token}")
            yield tab
            tab.close()
        finally:
            server.terminate()


def test_a_theorem_reads_right_and_solutions_are_folded(lab):
    theorem = lab.locator(".jp-RenderedMarkdown blockquote:has(strong:has-text('Theorem'))").first
    formula = theorem.locator("mjx-container[display=true]").first
    expect(formula).to_contain_text("=", timeout=60_000)
    assert ">" not in formula.text_content()
    expect(lab.locator("mjx-merror")).to_have_count(0)

    (works := lab.locator(".jp-Cell:has(a[data-jupyter-id=ref-talk])")).wait_for()
    expect(works).not_to_be_in_viewport()
    # Cells grow as they are typeset, so a jump falls short until the notebook has settled.
    lab.wait_for_function(JUMPS, arg=works.element_handle(), polling=300)
    expect(works).to_be_in_viewport()

    cells = json.loads((SITE / "_sources/blocking/greedy-ratio.ipynb").read_bytes())["cells"]
    shown = [cell for cell in cells if "solution" not in cell["metadata"]["tags"]]
    expect(lab.locator(".jp-Cell:visible")).to_have_count(len(shown))
    expect(lab.locator(".jp-Cell:visible .cm-line", has_text="report.figure")).to_have_count(0)
    heading = lab.locator(".jp-Cell", has=lab.locator("h4", has_text="Solution")).first
    heading.locator(".jp-showHiddenCellsButton").click()
    expect(lab.locator(".jp-Cell:visible")).to_have_count(len(shown) + 1)
