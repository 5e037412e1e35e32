"""The book as a reader gets it: rendered from its stored outputs, and opened with no network."""

import importlib
import re
from copy import copy
from functools import cache
from itertools import product
from pathlib import Path
from urllib.parse import unquote, urlencode, urlsplit

import matplotlib.pyplot as plt
import numpy as np
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from pybtex.database import parse_file

from macbook.book.notebooks import outputs, role

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    path.relative_to(ROOT).with_suffix(".html").as_posix()
    for pattern in ("*.ipynb", "*.md", "reference/*.md")
    for path in (ROOT / "chapters").glob(pattern)
)

# Text outside code and typeset math, in which TeX or a role would be a rendering fault.
PLAIN_TEXT = """article => {
    const copy = article.cloneNode(true);
    copy.querySelectorAll("pre, code, script, style, mjx-container").forEach(e => e.remove());
    return copy.textContent;
}"""
# The theme clips what sticks out, so look for anything past the edge that cannot be scrolled to.
STICKING_OUT = """article => [...article.querySelectorAll("*")].filter(element => {
    if (element.getBoundingClientRect().right <= window.innerWidth + 1) return false;
    if (element.closest("mjx-assistive-mml, .headerlink")) return false;
    for (let box = element.parentElement; box !== article; box = box.parentElement)
        if (getComputedStyle(box).overflowX === "auto") return false;
    return true;
}).map(element => element.outerHTML.slice(0, 120))"""
# An equation must start in its box, and end there once the box is scrolled as far as it goes.
EQUATIONS_CUT_OFF = """article => [...article.querySelectorAll("div.math")].filter(frame => {
    const box = frame.querySelector("mjx-container"), view = frame.getBoundingClientRect();
    const glyphs = () => [...box.querySelectorAll("mjx-c")].map(c => c.getBoundingClientRect());
    box.scrollLeft = 0;
    const startsInView = glyphs().every(glyph => glyph.left >= Math.max(view.left, 0) - 2);
    box.scrollLeft = box.scrollWidth;
    const endsInView = glyphs().every(glyph => glyph.right <= Math.min(view.right, innerWidth) + 2);
    box.scrollLeft = 0;
    return !(startsInView && endsInView && getComputedStyle(box).overflowX === "auto");
}).map(frame => frame.id || frame.textContent.slice(0, 60))"""
# What the copy buttons of each entry of the API would put on the clipboard.
COPIED_EXAMPLES = """() => {
    const copied = new Map();
    for (const button of document.querySelectorAll("dl.py .doctest button.copybtn")) {
        const entry = button.closest("dl.py");
        document.execCommand = () =>
            copied.set(entry, `${copied.get(entry) ?? ""}${document.activeElement.value}\\n`);
        button.click();
    }
    return [...copied.values()];
}"""
EQUATIONS_WITH_THE_WRONG_CUE = """article =>
[...article.querySelectorAll("div.math")].filter(frame => {
    const box = frame.querySelector("mjx-container"), cue = frame.previousElementSibling;
    const isCued = Boolean(cue?.matches(".scroll-cue") && cue.checkVisibility());
    return isCued !== box.scrollWidth > box.clientWidth + 1;
}).map(frame => frame.id)"""
TABLES_WITH_THE_WRONG_CUE = """article => [...article.querySelectorAll("table")].filter(table => {
    if (table.closest(".labelling-run")) return false;
    const box = table.parentElement, cue = box.previousElementSibling;
    const isCued = Boolean(cue?.matches(".scroll-cue") && cue.checkVisibility());
    return isCued !== box.scrollWidth > box.clientWidth + 1;
}).map(table => table.textContent.slice(0, 60))"""


@cache
def parse(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(path):
    return {element["id"] for element in parse(path).select("[id]")}


@pytest.mark.parametrize("name", PAGES)
def test_internal_links_resolve(site, name):
    links = [urlsplit(link["href"]) for link in parse(site / name).select("a[href]")]
    internal = [link for link in links if not link.scheme]
    assert internal
    for link in internal:
        target = (site / name).parent / unquote(link.path) if link.path else site / name
        assert target.is_file(), link.geturl()
        assert not link.fragment or unquote(link.fragment) in anchors(target.resolve())


def test_figures_are_captioned_and_solutions_folded(site, chapter, notebook):
    article = parse(site / "chapters" / f"{chapter.stem}.html").article
    n_figures = [role(output) for output in outputs(notebook)].count("figure caption")
    assert len(article.select("figure:has(img):has(figcaption)")) == n_figures
    assert not article.select(".caption-number")
    assert all(len(image["alt"].split()) >= 6 for image in article.select("img"))
    assert len(article.select("details.solution:not([open])")) >= 3
    assert article.select(".tag_solution") == article.select("details.solution .tag_solution")


def test_every_public_name_is_in_the_api_reference(site):
    documented = {name.split(".")[-1] for name in anchors(site / "chapters/reference/api.html")}
    packages = [
        "macbook",
        *(f"macbook.{p.parent.name}" for p in ROOT.glob("macbook/*/__init__.py")),
    ]
    for package in set(packages) - {"macbook.cli"}:  # The commands have their own page.
        public = getattr(importlib.import_module(package), "__all__", ())
        assert {name for name in public if not name.startswith("__")} <= documented


def test_every_numbered_mention_is_a_link(site, chapter):
    article = copy(parse(site / "chapters" / f"{chapter.stem}.html").article)
    assert article.select("a[href*='#equation-']") and article.select("a[href*='#figure-']")
    for element in article.select("a, strong, pre, code, script, h3"):
        element.extract()
    assert not re.findall(r"(?:Equation|Figure|Table|Algorithm)s?\s+\(?\d+\.\d+", article.text)


def test_every_work_in_the_bibliography_is_linked(site):
    entries = parse(site / "chapters/reference/bibliography.html").select(".citation")
    assert len(entries) == len(parse_file(ROOT / "chapters/references.bib").entries)
    assert all(entry.select("a[href^='http']") for entry in entries)


def test_the_api_links_to_source_and_lists_inherited_attributes(site):
    api = parse(site / "chapters/reference/api.html")
    entries = api.select("dl.py.function > dt, article section > dl.py.class > dt")
    assert entries and not [entry["id"] for entry in entries if not entry.select(".viewcode-link")]
    assert "posterior_" in api.find(id="macbook.aggregation.BCC").find_next("dd").text


def test_no_propertys_description_is_taken_for_a_type(site):
    # Sphinx reads whatever stands before a colon in the first line as the property's type.
    fields = parse(site / "chapters/reference/api.html").select("dl.field-list > dt")
    assert fields
    assert not [field.find_next("dd").text for field in fields if field.text.startswith("Type")]


def test_the_apis_examples_run_when_copied(page, site, tmp_path, monkeypatch):
    page.goto((site / "chapters/reference/api.html").as_uri())
    entries = page.evaluate(COPIED_EXAMPLES)
    assert len(entries) == page.locator("dl.py:has(> dd > .doctest)").count() > 0
    monkeypatch.chdir(tmp_path)
    for code in entries:
        assert "import " in code
        with plt.rc_context():
            exec(code, {"__name__": "example"})
    plt.close("all")


def open_page(page, path):
    """The page's article, typeset and with every fold open."""
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    article = page.locator("article.bd-article")
    expect(article.locator(".math:not(:has(mjx-container))")).to_have_count(0, timeout=120_000)
    return article


def each_view(page):
    """Show the page at a phone's and a laptop's width, in each theme."""
    for width, theme in product((390, 1280), ("light", "dark")):
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        yield f"{width} px, {theme}"


@pytest.mark.parametrize("name", PAGES)
def test_a_page_can_be_read_at_each_width_and_in_each_theme(page, site, name):
    article = open_page(page, site / name)
    # MathJax shows a macro that it does not know in red.
    assert not article.locator("mjx-merror, mjx-mtext[style*='red']").all_text_contents()
    text = article.evaluate(PLAIN_TEXT)
    assert not re.findall(r".{0,30}(?:\$\$|\$\w[_^]|\\[a-z(]|\{cite|\*\*\s).{0,30}", text)
    assert article.locator("img").evaluate_all("images => images.every(i => i.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert not article.evaluate(STICKING_OUT)

    figures = article.locator("figure img")
    assert article.locator("button.enlarge > img").count() == figures.count()
    for view in each_view(page):
        assert not article.evaluate(EQUATIONS_CUT_OFF), view
        assert not article.evaluate(TABLES_WITH_THE_WRONG_CUE), view
        assert not article.evaluate(EQUATIONS_WITH_THE_WRONG_CUE), view
        if view.startswith("1280"):
            assert not article.locator(".scroll-cue:visible + div.math").count(), "Break it."
        if figures.count():
            figures.first.click()
            enlarged = page.locator("dialog[open] img")
            assert enlarged.bounding_box()["width"] > 1.2 * figures.first.bounding_box()["width"]
            page.keyboard.press("Escape")
            expect(enlarged).to_have_count(0)


def test_the_checks_of_equations_and_tables_can_fail(page, site):
    article = open_page(page, site / "chapters/11_agreement_and_hard_tasks.html")
    assert article.locator(".scroll-cue:visible").count() > 0
    page.add_style_tag(content=".scroll-cue { display: none }")
    assert article.evaluate(TABLES_WITH_THE_WRONG_CUE)

    article.locator("div.math mjx-container").evaluate_all(
        "boxes => boxes.forEach(box => box.style.setProperty('min-width', '40em', 'important'))"
    )
    assert article.evaluate(EQUATIONS_CUT_OFF)
    article.locator("div.math mjx-math").evaluate_all(
        "all => all.forEach(m => m.style.width = '90em')"
    )
    assert article.evaluate(EQUATIONS_WITH_THE_WRONG_CUE)


def test_the_contents_drawer_closes_on_a_choice(page, site):
    open_page(page, site / "chapters/07_full_comparison.html")
    page.locator("button.secondary-toggle:visible").click()
    link = page.locator(".bd-sidebar-secondary a[href='#the-protocol']")
    link.click()
    expect(link).not_to_be_in_viewport()
    expect(page.locator("#the-protocol > h2")).to_be_in_viewport()


def luminance(colour):
    """The relative luminance of a CSS ``rgb()`` colour, as WCAG defines it."""
    shares = np.array(re.findall(r"[\d.]+", colour)[:3], dtype=float) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def search(page, site, query):
    """The results, each with the query as its excerpt: a page opened from a file cannot fetch."""
    page.add_init_script(f"window.fetch = async () => new Response('<p role=main>{query}</p>')")
    page.goto(f"{(site / 'search.html').as_uri()}?{urlencode({'q': query})}")
    expect(page.locator(".search-summary")).to_contain_text("finished", timeout=30_000)
    return page.locator("#search-results li")


def test_search_highlights_are_legible(page, site):
    found = search(page, site, "label code").locator("span.highlighted").first
    for view in each_view(page):
        colours = found.evaluate("e => (s => [s.color, s.backgroundColor])(getComputedStyle(e))")
        darker, lighter = sorted(map(luminance, colours))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, view


@pytest.mark.parametrize(
    ("query", "address", "within"),
    [("label code", "03_label_code", 1), ("MV+ACT", "notation", 1), ("CMAC", "api.html", 5)],
)
def test_search_puts_the_right_page_near_the_top(page, site, query, address, within):
    found = search(page, site, query).locator("> a").evaluate_all("all => all.map(a => a.href)")
    assert any(address in link for link in found[:within]), found[:8]


@pytest.mark.parametrize(
    ("query", "anchor"),
    [
        ("Exercise 2.3", "exercise-2-3"),
        ("Equation (4.2)", "equation-4-2"),
        ("fig. 13.2", "figure-13-2"),
    ],
)
def test_search_lands_on_a_numbered_item(page, site, query, anchor):
    search(page, site, query).locator("> a").first.click()
    expect(page.locator(f"#{anchor}")).to_be_attached()
    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0, timeout=120_000)
    expect(page.locator(f"#{anchor}").locator("..")).to_be_in_viewport()
    top = f"document.getElementById('{anchor}').getBoundingClientRect().top"
    page.wait_for_function(f"{top} >= 0 && {top} < 300", timeout=10_000)


def test_search_lands_on_the_match(page, site):
    search(page, site, "effective size").locator("> a[href*='13_checking']").first.click()
    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0, timeout=120_000)
    expect(page.locator("#match")).to_have_text(re.compile(r"effective\s+size"))
    expect(page.locator("#match")).to_be_in_viewport()
    assert page.evaluate("scrollY") > 2000


def test_a_short_query_is_a_whole_word_and_excerpts_show_no_tex(page, site):
    first = search(page, site, "EM").locator("> a").first
    assert re.search(r"\bEM\b", first.inner_text()) or "notation" in first.get_attribute("href")
    html = (site / "chapters/01_noisy_answers.html").read_text(encoding="utf-8")
    text = page.evaluate("html => Search.htmlToText(html)", html)
    assert "confusion matrix" in text and not re.findall(r"\\[(\[]|\\frac", text)


def test_the_interactive_figure_responds(page, site):
    page.goto((site / "chapters" / "06_choosing_what_to_ask.html").as_uri())
    figure = page.locator(".labelling-run")
    readout, slider = figure.locator("[data-role=readout]"), figure.locator("input[type=range]")
    first = readout.text_content()
    figure.locator("[data-action=next]").click()
    expect(readout).not_to_have_text(first)
    second = readout.text_content()
    slider.fill(slider.get_attribute("max"))
    expect(readout).not_to_have_text(second)
