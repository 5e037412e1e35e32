"""The interactive figure: a labelling run, recorded in Python and replayed in the browser."""

from macbook.book.labelling_run.page import labelling_run_html, show_labelling_run

__all__ = ["labelling_run_html", "show_labelling_run"]
