"""The built site, in headless Chromium."""

from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag, urljoin

import pytest
from playwright.sync_api import expect

from bandit_book import main, provenance
from tests.book.browser import DESKTOP, PAGES, PHONE, SITE, visit

pytestmark = pytest.mark.slow("the built site (make book) and Chromium")

FAULTS = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const scrolls = (e) => e && e.tagName !== "ARTICLE" &&
    (getComputedStyle(e).overflowX !== "visible" || scrolls(e.parentElement));
  const sticksOut = (e) => e.checkVisibility() && !e.closest("mjx-assistive-mml") &&
    e.getBoundingClientRect().right > e.closest("article").getBoundingClientRect().right + 12;
  const prose = all("article :is(p, li, td, th)").map((e) => {
    const copy = e.cloneNode(true);
    copy.querySelectorAll("code, pre, .math").forEach((part) => part.remove());
    return copy.textContent;
  });
  return [
    ...all("mjx-merror, [mathcolor=red]").map((e) => `TeX error: ${e.textContent}`),
    ...all(".math").filter((e) => !e.querySelector("mjx-container"))
      .map((e) => `raw: ${e.textContent}`),
    ...prose.filter((text) => /\\\\[a-z]{2,}|\\$[a-z]/i.test(text))
      .map((text) => `stray TeX: ${text}`),
    ...all("img").filter((e) => !e.naturalWidth || !e.alt).map((e) => `image: ${e.src}`),
    ...all("article *").filter((e) => sticksOut(e) && !scrolls(e.parentElement))
      .map((e) => `overflow: ${e.outerHTML.slice(0, 80)}`),
    ...(document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : []),
  ];
}"""


@pytest.mark.parametrize("name", PAGES or ["index.html"])
def test_a_page_renders_on_a_desk_and_on_a_phone(tab, name):
    visit(tab, name)
    tab.evaluate("document.querySelectorAll('article details').forEach((e) => e.open = true)")
    for size in (DESKTOP, PHONE):
        tab.set_viewport_size(size)
        assert tab.evaluate(FAULTS) == [], size


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (r'<p class="math">\(\nonsense\)</p>', "TeX error"),
        (r'<p class="math">\(x^a^b\)</p>', "TeX error"),
        (r"<p>$\mu</p>", "stray TeX"),
        ('<img alt="none">', "image"),
        ('<p style="width: 3000px">wide</p>', "overflow"),
    ],
)
def test_a_damaged_page_is_noticed(tab, damage, fault):
    visit(tab, "appendix/errata.html")
    tab.locator("article").evaluate("(e, html) => e.insertAdjacentHTML('beforeend', html)", damage)
    tab.evaluate("MathJax.typesetPromise()")
    assert fault in " ".join(tab.evaluate(FAULTS))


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


def test_the_link_to_a_cell_unfolds_it(tab):
    visit(tab, "stochastic/ucb1.html")
    code = tab.locator("#cell-ucb1-limit + .cell .cell_input")
    expect(code).to_be_hidden()
    tab.locator("a[href='#cell-ucb1-limit']").click()
    expect(code).to_be_visible()
    expect(code).to_contain_text('"ucb1-limit"')


def test_a_frame_from_the_site_verifies(manifest):
    assert main(["verify", str(SITE / "figures/frames/boat-transition-0.png")]) == 0
