"""The book as a reader gets it: rendered from its stored outputs, and opened with no network."""

import importlib
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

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


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [Path(sys.executable).with_name("jupyter-book"), "build", ROOT, "-W", "-n", "-q"]
    built = subprocess.run(
        [*command, "--keep-going", "--path-output", folder],
        env={**os.environ, "MACBOOK_STORED_OUTPUTS": "1"},
        capture_output=True,
        text=True,
    )
    assert built.returncode == 0, built.stdout + built.stderr
    return folder / "_build" / "html"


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


@pytest.mark.parametrize("name", PAGES)
def test_page_renders_on_a_phone(page, site, name):
    page.goto((site / name).as_uri())
    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    article = page.locator("article.bd-article")

    expect(article.locator(".math:not(:has(mjx-container))")).to_have_count(0, timeout=120_000)
    # MathJax shows a macro that it does not know in red.
    assert not article.locator("mjx-merror, mjx-mtext[style*='red']").all_text_contents()
    text = article.evaluate(PLAIN_TEXT)
    assert not re.findall(r".{0,30}(?:\$\$|\$\w[_^]|\\[a-z(]|\{cite|\*\*\s).{0,30}", text)

    assert article.locator("img").evaluate_all("images => images.every(i => i.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert not article.evaluate(STICKING_OUT)


def test_search_finds_the_label_code(page, site):
    # A page opened from a file may not fetch the excerpts that go under the results.
    page.add_init_script("window.fetch = () => new Promise(() => {})")
    page.goto(f"{(site / 'search.html').as_uri()}?q=label+code")
    expect(page.locator("#search-results a[href*='03_label_code']").first).to_be_visible(
        timeout=30_000
    )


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
