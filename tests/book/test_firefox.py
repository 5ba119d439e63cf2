"""A few pages in Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi."""

import itertools
import json
import re
import shutil
import subprocess

import pytest
import websocket

from tests.book.browser import FAULTS, PHONE, SITE

pytestmark = pytest.mark.slow("the built site (make book) and Firefox")

FIREFOX = next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)


class Firefox:
    def __init__(self, address):
        self.socket = websocket.create_connection(address, timeout=60, suppress_origin=True)
        self.ids, self.errors = itertools.count(), []
        self.ask("session.new", capabilities={})
        self.ask("session.subscribe", events=["log.entryAdded"])
        self.tab = self.ask("browsingContext.create", type="tab")["context"]
        self.ask("browsingContext.setViewport", context=self.tab, viewport=PHONE)

    def ask(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv()))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def faults(self, name, damage=""):
        self.errors = []
        url = (SITE / name).as_uri()
        self.ask("browsingContext.navigate", context=self.tab, url=url, wait="complete")
        script = f"""fitted.then(() => {{
            document.querySelectorAll("article details").forEach((e) => e.open = true);
            {damage};
            return JSON.stringify(({FAULTS})());
        }})"""
        target = {"context": self.tab}
        done = self.ask("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"]) + self.errors


@pytest.fixture(scope="module")
def firefox(manifest, tmp_path_factory):
    assert FIREFOX, "these tests need firefox-esr or firefox on the PATH"
    profile = tmp_path_factory.mktemp("firefox")
    command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(filter(None, (re.search(r"ws://\S+", line) for line in process.stderr)))
            yield Firefox(f"{address[0]}/session")
        finally:
            process.terminate()


@pytest.mark.parametrize(
    "name",
    ["index.html", "blocking/lp-bound.html", "stochastic/lai-robbins.html", "appendix/errata.html"],
)
def test_a_page_reads_on_a_phone(firefox, name):
    assert firefox.faults(name) == []


def test_a_damaged_page_is_noticed(firefox):
    damage = "document.querySelector('.stacked').className = ''; console.error('broken')"
    damage += "; document.querySelector('article td').style.minWidth = '400px'"
    found = firefox.faults("appendix/errata.html", damage)
    assert "broken" in found
    assert any(fault.startswith("hidden column") for fault in found)
