"""The built site, served to headless Chromium."""

import functools
import http.server
import json
import threading

import pytest
from playwright.sync_api import sync_playwright

from tests.book.browser import BROWSER, DESKTOP, PAGES, SITE, errors


@pytest.fixture(scope="module")
def manifest():
    assert PAGES, "the site's tests need a built site: run make book"
    return json.loads((SITE / "figures/manifest.json").read_bytes())


@pytest.fixture(scope="module")
def address(manifest):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def send_error(self, code, *rest):
            # A browser asks the server's root for an icon, unprompted.
            super().send_error(204 if self.path == "/favicon.ico" else code, *rest)

    # Served from a folder, as on Pages, so that a link from the server's root would break.
    handler = functools.partial(Quiet, directory=SITE.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/html/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser(address):
    assert BROWSER, "the browser tests need chromium on the PATH"
    with sync_playwright() as playwright:
        nowhere_else = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=BROWSER, args=[nowhere_else])


@pytest.fixture(scope="module")
def window(browser, address):
    """Its tabs share a cache, so the scripts are not compiled again for every page."""
    return browser.new_context(viewport=DESKTOP, base_url=address)


@pytest.fixture
def tab(window, address):
    """A tab in which an outside request, a missing file or a console error fails the test."""
    page = window.new_page()
    faults = errors(page)

    def note(request):
        if not request.url.startswith(address):
            faults.append(f"outside request: {request.url}")

    page.on("request", note)
    page.on("response", lambda response: response.status < 400 or faults.append(response.url))
    yield page
    page.close()
    assert not faults
