"""CMAC and the paper's eight methods on other crowds and other data than the paper's."""

from dataclasses import replace
from functools import partial

import pandas as pd

from macbook.experiments import PAPER_METHODS, Settings, Trial, run_grid
from macbook.experiments.grid import make_trials
from macbook.studies.registry import Study
from macbook.studies.tables import RUNS

SIDE = Settings(queries=3000, repeats=3, batch_size=20, alpha=1.0)
CASES = (
    ("scene", "regions"),
    ("scene", "missers"),
    ("scene", "spammers"),
    ("scene", "adversaries"),
    ("scene", "communities"),
    ("emotions", "paper"),
    ("medical", "paper"),
    ("music", "recorded"),
)
"""Each is a data set and a kind of crowd."""


def side_trials(dataset: str, crowd: str, settings: Settings) -> list[Trial]:
    """Every repeat of one case."""
    return make_trials(dataset, replace(settings, crowd=crowd))


def _curves(
    case: tuple[str, str], methods: tuple[str, ...], settings: Settings, jobs: int | None = None
) -> pd.DataFrame:
    """With no ``jobs`` this is a probe, which must not read saved runs."""
    trials, cache = side_trials(*case, settings), RUNS if jobs else None
    curves = run_grid(trials, methods, settings, jobs=jobs or 1, cache=cache, progress=bool(jobs))
    return curves.assign(crowd=case[1])


def _all_cases(methods: tuple[str, ...], jobs: int) -> pd.DataFrame:
    return pd.concat(_curves(case, methods, SIDE, jobs) for case in CASES)


_PROBE = replace(SIDE, queries=200, repeats=1)
_KEYS = ("dataset", "crowd", "method", "repeat", "queries")
_TOLERANCE = {"micro_f1": 0.03, "answer_accuracy": 0.04}

STUDIES = (
    Study(
        "cmac_side_baselines",
        partial(_all_cases, PAPER_METHODS),
        lambda: _curves(("music", "recorded"), ("MAC", "MV+RD"), _PROBE),
        keys=_KEYS,
        tolerance=_TOLERANCE,
    ),
    Study(
        "cmac_side_runs",
        partial(_all_cases, ("CMAC",)),
        lambda: _curves(("music", "recorded"), ("CMAC",), _PROBE),
        keys=_KEYS,
        tolerance=_TOLERANCE,
    ),
)
