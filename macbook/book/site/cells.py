"""Notebooks hold plain Markdown, for Jupyter's sake. Their tags and captions are typeset here."""

import re
from itertools import groupby, pairwise

import nbformat
from docutils import nodes
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx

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


def keep_punctuation_with_formulas(app: Sphinx, doctree: nodes.document) -> None:
    """A browser may break the line after a formula, which would leave a comma to start the next."""
    for formula in list(doctree.findall(nodes.math)):
        following = formula.next_node(descend=False, siblings=True)
        if isinstance(following, nodes.Text) and (marks := re.match(r"[.,;:?)]+", following)):
            unbroken = nodes.inline(classes=["unbroken"])
            formula.parent.replace(following, nodes.Text(following[marks.end() :]))
            formula.parent.replace(formula, unbroken)
            unbroken += [formula, nodes.Text(marks[0])]
