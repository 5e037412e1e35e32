"""The list of studies: each module of this package declares its own in ``STUDIES``."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from macbook.errors import InputError
from macbook.experiments.parallel import run_all
from macbook.studies.tables import load_table


@dataclass(frozen=True)
class Study:
    """One table in ``data/results`` and the code that makes it.

    Attributes
    ----------
    name
        The table's file name, without its ending.
    compute
        Makes the whole table, given a number of parallel jobs.
    probe
        Recomputes a few of its rows in seconds, so that a test notices when the table is stale.
    keys
        The columns that identify a row.
    tolerance
        For each measured column, how far a probed value may lie from the stored one.
    seed
        The seed that ``compute`` starts from.
    """

    name: str
    compute: Callable[[int], pd.DataFrame]
    probe: Callable[[], pd.DataFrame]
    keys: tuple[str, ...]
    tolerance: Mapping[str, float]
    seed: int = 0

    def stale_rows(self, stored: pd.DataFrame) -> pd.DataFrame:
        """The probed rows that ``stored`` lacks or disagrees with."""
        both = self.probe().merge(
            stored, "left", on=list(self.keys), suffixes=("", "_stored"), indicator=True
        )
        if both.empty:
            raise ValueError(f"The probe of {self.name} gave no rows to compare.")
        agrees = both["_merge"] == "both"
        for column, tolerance in self.tolerance.items():
            fresh, old = both[column], both[f"{column}_stored"]
            agrees &= ((fresh - old).abs() <= tolerance) | (fresh.isna() & old.isna())
        return both[~agrees]


def on_grid(measure: Callable[..., pd.DataFrame], *axes: Iterable[Any]) -> Callable[..., Any]:
    """A study's ``compute``: ``measure`` at every combination of ``axes``, in one table."""

    def compute(jobs: int) -> pd.DataFrame:
        return run_all([partial(measure, *case) for case in product(*axes)], jobs=jobs)

    return compute


def all_studies() -> dict[str, Study]:
    """Every study, by name."""
    modules = [
        importlib.import_module(f"{__package__}.{found.name}")
        for found in pkgutil.iter_modules([str(Path(__file__).parent)])
        if not found.name.startswith("_")
    ]
    return {study.name: study for module in modules for study in getattr(module, "STUDIES", ())}


def find_study(name: str) -> Study:
    """The study called ``name``."""
    studies = all_studies()
    if name not in studies:
        raise InputError(f"There is no study {name!r}; choose from {', '.join(sorted(studies))}.")
    return studies[name]


def results(name: str, *, rerun: bool = False, jobs: int = -1) -> pd.DataFrame:
    """A study's stored table or, with ``rerun``, a fresh one that leaves the stored one alone."""
    return find_study(name).compute(jobs) if rerun else load_table(name)
