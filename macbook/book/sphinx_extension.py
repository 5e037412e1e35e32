"""The book's additions to Sphinx.

The notebooks hold plain Markdown, so that they read as well in Jupyter as in the book. Their tags
and captions become folds and figures here.
"""

import os
from itertools import groupby, pairwise
from typing import Any

import nbformat
from docutils import nodes
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx
from sphinx.config import Config

from macbook.book.notebooks import tags
from macbook.book.pages import api_reference, speed_tables

_GENERATED = {"<!-- API reference -->": api_reference, "<!-- speed tables -->": speed_tables}


def fill_in_pages(app: Sphinx, docname: str, source: list[str]) -> None:
    """Replace each marker in a reference page by the Markdown that it stands for."""
    for marker, write in _GENERATED.items():
        if marker in source[0]:
            source[0] = source[0].replace(marker, write())


def fold_solutions(app: Sphinx, docname: str, source: list[str]) -> None:
    """Put each run of cells tagged ``solution`` inside one closed ``<details>``."""
    if not str(app.env.doc2path(docname)).endswith(".ipynb"):
        return
    notebook = nbformat.reads(source[0], as_version=4)
    cells = []
    for is_solution, run in groupby(notebook.cells, lambda cell: "solution" in tags(cell)):
        if is_solution:
            opening = new_markdown_cell('<details class="solution"><summary>Solution</summary>')
            cells += [opening, *run, new_markdown_cell("</details>")]
        else:
            cells += run
    notebook.cells = cells
    source[0] = nbformat.writes(notebook)


def caption_figures(app: Sphinx, doctree: nodes.document) -> None:
    """Join each image from ``show_figure``, its alt text and the next output into a figure."""
    for cell in list(doctree.findall(nodes.container)):
        for output, following in pairwise(list(cell.children)):
            forms, caption = _forms(output), _forms(following).get("text/markdown")
            if "image/png" in forms and "text/plain" in forms and caption:
                image = forms["image/png"]
                image["alt"] = forms["text/plain"].astext()
                cell.remove(following)
                figure = nodes.figure("", image, nodes.caption("", "", *caption.children))
                doctree.set_id(figure)
                cell.replace(output, figure)


def _forms(output: nodes.Node) -> dict[str, nodes.Element]:
    """A cell output's content by media type; nothing for any other node."""
    if not isinstance(output, nodes.container) or output.get("nb_element") != "mime_bundle":
        return {}
    return {form["mime_type"]: form[0] for form in output}


def keep_equation_tags(app: Sphinx, doctree: nodes.document) -> None:
    """Sphinx wraps an equation of several lines in ``split``, where a tag is an error."""
    for equation in doctree.findall(nodes.math_block):
        if r"\tag" in equation.astext() and not equation["nowrap"]:
            equation[:] = [nodes.Text(rf"\[{equation.astext()}\]")]
            equation["nowrap"] = True


def drop_unused_scripts(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """jupyter-book adds the settings of Thebe twice, a script error, even when Thebe is off."""
    context["script_files"] = [
        script
        for script in context.get("script_files", ())
        if "thebe" not in f"{script.filename}{script.attributes.get('body')}"
    ]


def configure(app: Sphinx, config: Config) -> None:
    """Settings that ``_config.yml`` cannot make."""
    # Chapters number their own figures. Another extension turns Sphinx's numbers on regardless.
    config.numfig = False
    if os.environ.get("MACBOOK_STORED_OUTPUTS"):
        config.nb_execution_mode = "off"


def setup(app: Sphinx) -> dict[str, Any]:
    """Register with Sphinx."""
    app.connect("config-inited", configure, priority=900)
    app.connect("source-read", fill_in_pages)
    app.connect("source-read", fold_solutions)
    app.connect("doctree-read", caption_figures)
    app.connect("doctree-read", keep_equation_tags)
    app.connect("html-page-context", drop_unused_scripts, priority=900)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
