"""Looking things up on the built site: the search, the API, the gallery and the notation."""

import functools
import importlib
import inspect
import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from tests.book.browser import SITE, visit

pytestmark = pytest.mark.slow("the built site (make book) and Chromium")

#: Each query, and a part of the address that must be among its first three results.
QUERIES = {
    "KL-UCB": "/kl-ucb.html#",
    "klucb": "/kl-ucb.html#",
    "UCB-N": "/graph-feedback.html#",
    "UCB-CBB": "/ucb-cbb.html#",
    "Lai-Robbins": "/lai-robbins.html#",
    "Lai–Robbins": "/lai-robbins.html#",
    "lai robbins": "/lai-robbins.html#",
    "Thompson sampling": "/thompson.html#",
    "competitive ratio": "/greedy-ratio.html#",
    "bid price": "/prices.html#",
    "semi-bandit": "/blocking-learners.html#",
    "Hoeffding": "/hoeffding.html#",
    "Hoefding": "/hoeffding.html#",
    "Hoefding bound": "/hoeffding.html#",
    "regret lower bound": "/lai-robbins.html#",
    "matroid": "/matroids.html#",
    "alpha-regret": "/ucb-cbb.html#def-alpha-regret",
    "UCB-V": "#bandit_lib.stochastic.UCBV",
    "NO_ARM": "#bandit_lib.NO_ARM",
    "Estimate.interval": "#bandit_lib.Estimate.interval",
    "bl.sweep": "#bandit_lib.sweep",
}
RESULTS = """async (query) => {
  await Search.performSearch(query);
  return [...document.querySelectorAll("#search-results li")].map((item) => {
    const excerpt = item.querySelector(".excerpt").cloneNode(true);
    excerpt.querySelectorAll("mjx-container").forEach((formula) => formula.replaceWith("x"));
    return [item.querySelector("a").href, excerpt.textContent];
  });
}"""
MODULES = {"simulating": "bandit_lib"} | {
    name: f"bandit_lib.{name}"
    for name in (
        *("stochastic", "blocking", "combinatorial", "recharging", "side_observations"),
        *("planner", "report"),
    )
}


@functools.cache
def article(page):
    return BeautifulSoup((SITE / f"{page}.html").read_bytes(), "html.parser").article


def entries(page):
    return [entry["id"] for entry in article(f"appendix/api/{page}").select("dt.sig[id]")]


def test_search_ranks_the_right_page_high_and_shows_prose(tab):
    visit(tab, "search.html")
    for query, expected in QUERIES.items():
        results = tab.evaluate(RESULTS, query)
        assert any(expected in address for address, _ in results[:3]), (query, results[:3])
        for _, excerpt in results[:3]:
            assert len(excerpt.split()) > 4, (query, excerpt)
        for _, excerpt in results:
            assert not re.search(r"\\[a-z(]|@\w+\{|>>>|SVG ·|\.ipynb \.pdf", excerpt), query


def test_a_query_stays_text(tab):
    visit(tab, "search.html?q=<img src=x>")
    expect(tab.locator(".bd-search-container input")).to_have_value("<img src=x>")
    expect(tab.locator("#search-results img")).to_have_count(0)
    for query in ("zzzqqq", "(*", "\\("):
        assert tab.evaluate(RESULTS, query) == []
        expect(tab.locator("#search-results")).to_contain_text("No page matches")
    tab.evaluate(RESULTS, "constructor __proto__")  # Words that every object has as keys.


def test_search_works_from_a_file(browser):
    with browser.new_context(offline=True) as context:
        tab = context.new_page()
        tab.goto(f"{(SITE / 'search.html').as_uri()}?q=sub-Gaussian")
        first = tab.locator("#search-results li").first
        expect(first.locator(".excerpt mark").first).to_have_text("sub")
        expect(first.locator(".excerpt mjx-container").first).to_be_visible()
        first.get_by_role("link", name="Hoeffding").click()
        expect(tab.locator("article h1")).to_contain_text("Hoeffding")


def test_the_api_has_the_names_in_each_all_and_no_others(manifest):
    index = {link["href"] for link in article("appendix/api").select(".public-names a")}
    for page, path in MODULES.items():
        module = importlib.import_module(path)
        public = {name for name in module.__all__ if not inspect.ismodule(getattr(module, name))}
        names = [entry.removeprefix(f"{path}.") for entry in entries(page)]
        assert {name for name in names if "." not in name} == public
        assert {name.partition(".")[0] for name in names} <= set(module.__all__)
        assert {f"api/{page}.html#{path}.{name}" for name in public} <= index


def test_the_api_describes_a_hook_once_and_leaves_out_the_plumbing(manifest):
    names = entries("stochastic")
    for hook in ("Policy.leap", "Policy.select", "IndexPolicy.index", "Problem.draw"):
        same = [name for name in names if name.endswith(hook[hook.index(".") :])]
        assert same == [f"bandit_lib.stochastic.{hook}"]
    assert not [name for name in names if name.endswith((".world", ".exceeds"))]


def test_a_thumbnail_leads_to_its_figure_and_has_its_caption(manifest):
    thumbnails = article("appendix/gallery").select(".thumbnail")
    for figure, thumbnail in zip(manifest, thumbnails, strict=True):
        assert thumbnail.img.find_parent("a")["href"] == f"../{figure['page']}"
        assert re.search(r"[A-Za-z]{4,}", figure["caption"])[0] in thumbnail.p.text


def test_the_gallerys_contents_lead_to_each_chapter(manifest):
    links = article("appendix/gallery").select(".gallery-contents a")
    chapters = dict.fromkeys(figure["chapter"] for figure in manifest)
    assert [link["href"] for link in links] == [f"#figures-of-{name}" for name in chapters]


def test_the_notation_links_each_symbol_and_each_name(manifest):
    rows = [row("td") for row in article("appendix/notation").select("tbody tr")]
    symbols = [cells for cells in rows if len(cells) == 4]
    assert {"P", r"\delta", r"\psi", r"\lambda", "B", "r_b"} <= set(
        re.findall(r"\\?\w+", " ".join(cells[0].text for cells in symbols))
    )
    unnamed = []
    for symbol, _, defined, library in symbols:
        assert ".html#" in defined.a["href"], symbol.text
        for name in library.select("a code"):
            page, _, id = name.find_parent("a")["href"].partition(".html#")
            entry = article(f"appendix/{page}").find(id=id).parent
            last = re.findall(r"\w+", name.text.partition("[")[0])[-1]
            if not re.search(rf"\b{last}\b", entry.get_text(" ")):
                unnamed.append((name.text, id))
    assert unnamed == []


def test_the_notation_fits_a_phone(tab):
    tab.set_viewport_size({"width": 360, "height": 740})
    visit(tab, "appendix/notation.html")
    cut = (
        "(all) => all.filter((e) => e.getBoundingClientRect().right > 360).map((e) => e.innerText)"
    )
    assert tab.locator("article td, article td mjx-container").evaluate_all(cut) == []
