"""The Sphinx extension that turns the chapters into the site. Needs the ``book`` extra."""

import os
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from macbook.book.site import api, cells, downloads, launch, references, speed

_GENERATED = {
    "<!-- API reference -->": api.api_reference,
    "<!-- speed tables -->": speed.speed_tables,
    "<!-- chapter files -->": downloads.list_chapters,
    "<!-- result tables -->": downloads.list_tables,
}


def fill_in_pages(app: Sphinx, docname: str, source: list[str]) -> None:
    """Replace each marker in a reference page by the Markdown that it stands for."""
    for marker, write in _GENERATED.items():
        if marker in source[0]:
            source[0] = source[0].replace(marker, write())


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
    """Register with Sphinx. Of two handlers of an event, the lower priority runs first."""
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("config-inited", configure, priority=900)
    app.connect("config-inited", launch.add_buttons)
    app.connect("source-read", fill_in_pages)
    app.connect("source-read", cells.fold_solutions)
    app.connect("autodoc-process-docstring", api.inherit_attributes, priority=400)
    app.connect("doctree-read", cells.caption_figures)
    app.connect("doctree-read", cells.keep_equation_tags)
    app.connect("doctree-read", cells.keep_punctuation_with_formulas)
    app.connect("doctree-read", references.mark_targets, priority=600)
    app.connect("doctree-read", references.link_mentions, priority=600)
    app.connect("doctree-read", downloads.link_files, priority=600)
    app.connect("html-page-context", launch.keep_buttons_on_chapters, priority=900)
    app.connect("html-page-context", references.list_targets)
    app.connect("html-page-context", drop_unused_scripts, priority=900)
    app.connect("build-finished", downloads.write_files)
    app.connect("build-finished", launch.write_branch)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
