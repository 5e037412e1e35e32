"""The experiments behind the tables in ``data/results``. They serve the book, not a public API."""

from macbook.studies.registry import Study, all_studies, results
from macbook.studies.tables import load_table, save_benchmark, save_table

__all__ = ["Study", "all_studies", "load_table", "results", "save_benchmark", "save_table"]
