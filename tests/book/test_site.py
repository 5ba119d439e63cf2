"""The built site, in headless Chromium."""

from html.parser import HTMLParser
from io import BytesIO
from itertools import groupby
from posixpath import dirname
from urllib.parse import unquote, urldefrag, urljoin

import numpy as np
import pytest
from axe_playwright_python.base import AXE_SCRIPT
from bs4 import BeautifulSoup
from PIL import Image
from playwright.sync_api import expect

from bandit_book import main
from bandit_book.figures import provenance
from bandit_book.site import overviews
from tests.book.browser import DESKTOP, FAULTS, PAGES, PHONE, SITE, errors, resize, visit
from tests.helpers import ROOT

pytestmark = pytest.mark.slow("the built site (make book) and Chromium")

AXE = (ROOT / "tests/book/axe.js").read_text("utf-8")

#: axe-core is slow. It reads the pages that are each of their own kind, and one from every other
#: folder: the first, unless another is named here.
AUDITED = {
    *(name for name in PAGES if dirname(name) in ("", "appendix")),
    *("stochastic/ucb1.html", "blocking/boat.html", "guide/plan.html"),
}
AUDITED |= {
    next(names)
    for folder, names in groupby(PAGES, dirname)
    if folder not in set(map(dirname, AUDITED))
}


def unfold(tab):
    tab.evaluate("document.querySelectorAll('article details').forEach((e) => e.open = true)")


def violations(tab):
    """What axe-core finds, in light and in dark. It leaves the page fit for nothing else."""
    tab.evaluate(AXE_SCRIPT)
    return tab.evaluate(AXE)


@pytest.mark.parametrize("name", PAGES or ["index.html"])
def test_a_page_reads_on_a_phone_and_on_a_desk(tab, name):
    tab.set_viewport_size(PHONE)
    visit(tab, name)
    unfold(tab)
    assert tab.evaluate(FAULTS) == []
    resize(tab, DESKTOP)
    assert tab.evaluate(FAULTS) == []
    if name in AUDITED:
        assert violations(tab) == []


def damaged(tab, damage):
    tab.set_viewport_size(PHONE)
    visit(tab, "appendix/errata.html")
    tab.locator("article").evaluate("(e, html) => e.insertAdjacentHTML('beforeend', html)", damage)
    tab.evaluate("MathJax.typesetPromise()")


def test_a_damaged_page_is_noticed(tab):
    damage = {
        r"TeX error: \nonsense": r'<p class="math">\(\nonsense\)</p>',
        "TeX error: Double exponent": r'<p class="math">\(x^a^b\)</p>',
        "stray TeX": r"<p>$\mu</p>",
        "image": '<img alt="none">',
        "overflow: <p": '<p style="width: 3000px">wide</p>',
        "clipped formula": rf'<div class="math">\[\frac{{{"x" * 80}}}{{2}}\]</div>',
        "hidden column: lost": f'<div style="overflow: auto"><table><td>{"x" * 80}<td>lost</table>',
        "split number: 0.5174 ± 0.0031": '<p style="width: 4em">0.5174 ± 0.0031</p>',
        "split number: 6.1 × 10⁻⁸": '<p style="width: 2em">6.1 × 10⁻⁸</p>',
        "split number: 0.123": '<p style="width: 1em; overflow-wrap: anywhere">0.123</p>',
    }
    damaged(tab, "".join(f"<div>{html}</div>" for html in damage.values()))
    found = " ".join(tab.evaluate(FAULTS))
    assert [fault for fault in damage if fault not in found] == []


def test_an_inaccessible_page_is_noticed_in_each_theme(tab):
    damaged(
        tab,
        '<input type="range" id="nameless"><p id="pale" style="color: #ddd">Pale</p>'
        '<pre><span id="dim" class="odd" style="color: #333">code</span></pre>',
    )
    found = [line.partition(" <")[0] for line in violations(tab)]
    assert found == [
        "light color-contrast #pale",
        "light label #nameless",
        "dark color-contrast #dim",
    ]


@pytest.mark.parametrize("script", ["console.error('broken')", "throw Error('broken')"])
def test_an_error_in_the_console_is_noticed(browser, script):
    with browser.new_page() as tab:
        found = errors(tab)
        tab.set_content(f"<script>{script}</script>")
    assert found == ["broken"]


def test_a_formula_breaks_only_where_it_must(browser):
    """From a file, too, where a browser loads less than from a server."""
    with browser.new_page(viewport=DESKTOP) as tab:
        found = errors(tab)
        visit(tab, (SITE / "blocking/lp-bound.html").as_uri())
        lines = tab.locator("div.math", has_text="subject to").first.locator("mjx-linebox")
        assert lines.count() == 0
        resize(tab, PHONE)
        assert 3 <= lines.count() <= 5
        assert tab.evaluate(FAULTS) == []
        resize(tab, DESKTOP)
        assert lines.count() == 0
        assert tab.evaluate("[...document.fonts].filter((f) => f.status == 'error').length") == 0
    assert not found


def test_a_stacked_table_names_its_columns(tab):
    visit(tab, "stochastic/ucb1.html")
    cell = tab.locator("td:has(.verdict)").first
    assert cell.inner_text().split() == ["reproduced"]
    resize(tab, PHONE)
    assert cell.inner_text().split() == ["Verdict", "reproduced"]


def test_a_figure_enlarges_by_tap_and_by_keyboard(tab):
    tab.set_viewport_size(PHONE)
    visit(tab, "blocking/boat.html#fig-boat-transition")
    expect(tab.locator("#fig-boat-transition img")).to_be_in_viewport()
    tab.locator("input[data-figure=fig-boat-transition]").press("End")
    link, large = tab.locator("#fig-boat-transition > a"), tab.locator("dialog.enlarged img")
    link.click()
    assert large.bounding_box()["width"] > 2 * PHONE["width"]
    assert large.get_attribute("src") == urljoin(tab.url, link.get_attribute("href"))
    assert "/frames/" in large.get_attribute("src")
    tab.get_by_role("button", name="Close").click()
    expect(large).to_have_count(0)
    link.press("Enter")
    expect(large).to_be_visible()
    tab.keyboard.press("Escape")
    expect(large).to_have_count(0)
    expect(link).to_be_focused()


def test_a_figure_follows_the_theme_and_keeps_its_hues(tab):
    visit(tab, "stochastic/ucb1.html")
    hues = {}
    for theme, paper in (("light", 255), ("dark", 18)):
        tab.emulate_media(color_scheme=theme)
        expect(tab.locator("html")).to_have_attribute("data-theme", theme)
        picture = Image.open(BytesIO(tab.locator("#fig-ucb1-limit img").screenshot()))
        assert np.median(picture.convert("L")) == pytest.approx(paper, abs=10)
        hue, saturation, value = np.array(picture.convert("HSV")).T
        hues[theme] = np.percentile(hue[(saturation > 150) & (value > 150)], [10, 90])
    assert hues["dark"] == pytest.approx(hues["light"], abs=15)  # Of 256.


def test_the_contents_close_when_a_section_is_picked(tab):
    tab.set_viewport_size(PHONE)
    visit(tab, "stochastic/ucb1.html")
    tab.locator("button.secondary-toggle").click()
    tab.locator("dialog[open] a[href='#exercises']").click()
    expect(tab.locator("dialog[open]")).to_have_count(0)
    expect(tab.locator("#exercises h2")).to_be_in_viewport()


class Links(HTMLParser):
    def __init__(self, name):
        super().__init__()
        self.ids, self.targets = {""}, set()
        self.feed((SITE / name).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.ids |= {value for key, value in attributes if key == "id"}
        self.targets |= {value for key, value in attributes if key in ("href", "src") and value}


def test_no_link_is_broken(manifest):
    pages = {name: Links(name) for name in PAGES}
    pages["index.html"].targets |= {figure["page"] for figure in manifest}
    for name, page in pages.items():
        for target in page.targets:
            if ":" not in target.partition("#")[0]:
                path, anchor = map(unquote, urldefrag(urljoin(name, target)))
                assert (SITE / path.partition("?")[0]).is_file(), (name, target)
                assert not anchor or anchor in pages[path].ids, (name, target)


def test_every_download_carries_its_provenance(manifest):
    for figure in manifest:
        assert len(figure["files"]) == 4
        for file in figure["files"]:
            assert provenance.read(SITE / file)[0] == figure["provenance"]


def test_the_phone_menu_leads_to_a_chapter(tab):
    tab.set_viewport_size(PHONE)
    visit(tab, "index.html")
    link = tab.locator(".bd-sidebar-primary a[href='stochastic/ucb1.html']")
    expect(link).not_to_be_in_viewport()
    tab.locator("button.primary-toggle:visible").click()
    link.click()
    expect(tab.locator("article h1")).to_contain_text("UCB1")


def test_search_finds_a_chapter(tab):
    visit(tab, "index.html")
    tab.locator("button.search-button__button:visible").first.click()
    tab.locator("input[type=search]:visible").fill("Gittins")
    tab.keyboard.press("Enter")
    expect(tab.locator("#search-results a[href*='stochastic/gittins.html']").first).to_be_visible()


def test_the_sliders_change_their_figures(tab, manifest):
    moving = [f for f in manifest if (SITE / f"figures/frames/{f['id']}-0.svg").exists()]
    assert len(moving) >= 4
    for figure in moving:
        visit(tab, figure["page"])
        slider = tab.locator(f"input[data-figure=fig-{figure['id']}]")
        picture, seen = tab.locator(f"#fig-{figure['id']} img"), []
        name, value = slider.locator("..").inner_text().strip().split(" = ")
        expect(slider).to_have_accessible_name(name)
        expect(slider).to_have_attribute("aria-valuetext", value)
        for key in ("End", "Home", "End"):
            slider.press(key)
            picture.evaluate("(image) => image.decode()")
            seen.append((picture.screenshot(), slider.locator("..").inner_text()))
        assert all(low != high for low, high in zip(*seen[1:], strict=True))


def test_the_downloads_follow_a_slider(tab, manifest, tmp_path):
    for figure in (f for f in manifest if (SITE / f"figures/frames/{f['id']}-0.svg").exists()):
        visit(tab, figure["page"])
        tools = tab.locator(f".figure-tools:has(input[data-figure=fig-{figure['id']}])")
        for key in ("Home", "ArrowRight"):
            tools.locator("input").press(key)
        for ending in provenance.ENDINGS:
            with tab.expect_download() as download:
                tools.get_by_role("link", name=ending.upper(), exact=True).click()
            download.value.save_as(path := tmp_path / download.value.suggested_filename)
            frame = None if ending == "csv" else 1
            assert provenance.read(path)[0] == figure["provenance"] | {"frame": frame}
        shown = tab.locator(f"#fig-{figure['id']} img").get_attribute("src")
        assert tab.request.get(urljoin(tab.url, shown)).body() == (
            (tmp_path / f"{figure['id']}-1.svg").read_bytes()
        )


def test_the_link_to_a_slider_keeps_its_frame(tab):
    visit(tab, "blocking/boat.html")
    slider = tab.locator("input[data-figure=fig-boat-transition]")
    slider.press("Home")
    link = tab.locator(".figure-tools a[href$='#fig-boat-transition']").evaluate("(a) => a.href")
    tab.goto("about:blank")
    visit(tab, link)
    expect(slider).to_have_value("0")
    assert tab.locator("#fig-boat-transition img").get_attribute("src").endswith("-0.svg")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("stochastic/lai-robbins.html#thm-klucb", "stochastic/kl-ucb.html#thm-klucb"),
        ("blocking/lp-bound.html#lem-vertex", "appendix/primers.html#lem-vertex"),
        ("blocking/prices.html#fig-prices-learning", "guide/price-search.html#fig-prices-learning"),
        ("blocking/prices.html#claim-prices-replay", "blocking/prices.html#claims"),
    ],
)
def test_a_link_lands_on_what_has_moved(tab, old, new):
    tab.goto(old)
    tab.wait_for_url(f"**/{new}")


def test_no_published_anchor_is_lost(manifest):
    published = (ROOT / "tests/book/anchors.txt").read_text().split()
    assert set(published) - overviews.anchors(SITE).keys() == set()


def test_on_a_phone_a_link_lands_on_its_claim_and_a_reload_keeps_the_place(tab):
    tab.set_viewport_size(PHONE)
    visit(tab, "blocking/prices.html#claim-prices-boat")
    expect(tab.locator("#claim-prices-boat")).to_be_in_viewport()
    heading = tab.locator("#exercises h2")
    heading.evaluate("(e) => e.scrollIntoView({block: 'center', behavior: 'instant'})")
    before = heading.bounding_box()["y"]
    tab.reload()
    tab.evaluate("window.fitted")
    assert heading.bounding_box()["y"] == pytest.approx(before, abs=2)


def test_a_solution_gives_its_words_once(manifest):
    page = BeautifulSoup((SITE / "blocking/prices.html").read_bytes(), "html.parser")
    solutions = " ".join(cell.text for cell in page.select(".tag_solution"))
    assert solutions.count("A common price either takes") == 1


def test_the_link_to_a_cell_unfolds_it(tab):
    visit(tab, "stochastic/ucb1.html")
    code = tab.locator("#cell-ucb1-limit + .cell .cell_input")
    expect(code).to_be_hidden()
    tab.locator("a[href='#cell-ucb1-limit']").click()
    expect(code).to_be_visible()
    expect(code).to_contain_text('"ucb1-limit"')


def test_a_frame_from_the_site_verifies(manifest):
    assert main(["verify", str(SITE / "figures/frames/boat-transition-0.png")]) == 0
