"""The front page, the table of claims and a chapter's opening, in headless Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.book.browser import SITE, visit
from tests.helpers import BOOK

pytestmark = pytest.mark.slow("the built site (make book) and Chromium")

ILLEGIBLE = """(links) => links.filter((link) => {
  const [box, text] = [link, link.firstChild].map((e) => e.getBoundingClientRect());
  return parseFloat(getComputedStyle(link).fontSize) < 12 || box.left < 0 || box.right > innerWidth
    || text.left < box.left || text.right > box.right || text.bottom > box.bottom;
}).map((link) => link.textContent)"""


def test_every_claim_links_to_its_own_row(manifest):
    listed = (SITE / "appendix/claims.html").read_text("utf-8")
    claims = json.loads((SITE / "claims.json").read_bytes())
    links = re.findall(r'href="\.\./([^"#]+)#claim-([^"]+)"', listed)
    assert links == [(f"{BOOK.chapter(c['chapter']).page}.html", c["id"]) for c in claims]
    pages = {page: (SITE / page).read_text("utf-8") for page in dict(links)}
    for (page, id), claim in zip(links, claims, strict=True):
        (row,) = re.findall(rf'(?s)id="claim-{id}".*?</tr>', pages[page])
        assert f"verdict {claim['verdict']}" in row


def test_on_a_phone_the_map_is_legible_and_a_card_leads_to_its_evidence(tab):
    tab.set_viewport_size({"width": 360, "height": 740})
    visit(tab, "index.html#the-claims")
    expect(tab.get_by_role("heading", name="The claims")).to_be_in_viewport()
    links = tab.get_by_role("navigation", name="Map of the chapters").get_by_role("link")
    assert links.evaluate_all("(links) => links.map((link) => link.getAttribute('href'))") == [
        f"{one.page}.html" for one in BOOK.chapters if not one.page.startswith("guide/")
    ]
    assert links.evaluate_all(ILLEGIBLE) == []
    expect(tab.locator(".sd-card .verdict")).to_have_text(["reproduced"] * 4)
    expect(tab.locator(".sd-card:has(.verdict) img")).to_have_count(4)
    tab.locator(".sd-card p:has(.verdict) a").first.click()
    expect(tab.locator("tr #claim-ucb1-bound")).to_be_in_viewport()


def test_a_chapter_opens_with_its_result_and_folds_its_set_up(tab):
    visit(tab, "blocking/hardness.html")
    expect(tab.locator("h1 + .result")).to_contain_text("Theorem 15.")
    code = tab.locator(".cell_input").first
    expect(code).to_be_hidden()
    tab.locator("summary", has_text="Set-up").click()
    expect(code).to_be_visible()
    expect(code).to_contain_text(re.compile(r"seed = 0.*import", re.DOTALL))
    tab.locator(".result .tally a").click()
    expect(tab.locator("table:has(.verdict) th").first).to_be_in_viewport()
