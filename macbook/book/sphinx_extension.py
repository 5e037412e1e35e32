"""Turns the chapters' cell tags and captions into the built book's folds and figures.

The notebooks hold plain Markdown, so that they read as well in Jupyter as in the book.
"""

import os
from itertools import groupby
from typing import Any

import nbformat
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx
from sphinx.config import Config

from macbook.book.notebooks import tags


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


def choose_outputs(app: Sphinx, config: Config) -> None:
    """Render the stored outputs, and execute nothing, if ``MACBOOK_STORED_OUTPUTS`` is set."""
    if os.environ.get("MACBOOK_STORED_OUTPUTS"):
        config.nb_execution_mode = "off"


def setup(app: Sphinx) -> dict[str, Any]:
    """Register with Sphinx."""
    app.connect("config-inited", choose_outputs)
    app.connect("source-read", fold_solutions)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
