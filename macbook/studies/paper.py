"""The experiment of the MAC paper on Scene and Image, and what else its claims need."""

import copy
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from macbook.datasets import load_dataset
from macbook.experiments import (
    METHODS,
    PAPER_METHODS,
    Method,
    Settings,
    ask_and_learn,
    clean_label_scores,
    compare,
    follow_run,
    make_trial,
)
from macbook.models import CrowdClassifier, plain_em
from macbook.studies.registry import Study, on_grid
from macbook.studies.tables import RUNS

DATASETS = ("scene", "image")
ALPHAS = (1e-3, 1.0)
PROTOCOL = Settings()
EM_LIMIT = 200
"""Plain EM is cut off here, at twice the paper's claim."""


def code_for_everyone(settings: Settings) -> CrowdClassifier:
    """The crowd model, with the label code given to the annotators' models too."""
    return CrowdClassifier(settings.alpha, settings.n_neighbors, annotators_see_code=True)


_CODE_ABLATION = ("MAC", Method("MAC+CODE", code_for_everyone, METHODS["MAC"].selector))
_IN_BATCHES = replace(PROTOCOL, batch_size=200)


def _curves(methods: Sequence[str | Method], protocol: Settings, jobs: int) -> pd.DataFrame:
    tables = []
    for alpha, dataset in product(ALPHAS, DATASETS):
        settings = replace(protocol, alpha=alpha)
        curves = compare(dataset, methods, settings, jobs=jobs, cache=RUNS, progress=True)
        tables.append(curves.assign(alpha=alpha))
    return pd.concat(tables, ignore_index=True)


def _start_of_curves(methods: Sequence[str | Method], protocol: Settings) -> pd.DataFrame:
    settings = replace(protocol, alpha=1.0, queries=200, repeats=1)
    return compare("image", methods, settings).assign(alpha=1.0)


def _curve_study(name: str, methods: Sequence[str | Method], protocol: Settings) -> Study:
    return Study(
        name,
        partial(_curves, methods, protocol),
        partial(_start_of_curves, methods, protocol),
        keys=("dataset", "alpha", "method", "repeat", "queries"),
        tolerance={"micro_f1": 0.02, "answer_accuracy": 0.04},
    )


def _ceiling(dataset: str, alpha: float, repeat: int) -> pd.DataFrame:
    settings = replace(PROTOCOL, alpha=alpha)
    scores = clean_label_scores(
        "MV+RD", make_trial(load_dataset(dataset), settings, repeat), settings
    )
    return pd.DataFrame([{"dataset": dataset, "alpha": alpha, "repeat": repeat, **scores}])


def _em_iterations(dataset: str, alpha: float, repeat: int, queries: int = 8000) -> pd.DataFrame:
    """Plain EM's iterations after one new answer, from the weights before it, along a MAC run.

    The run between the measurements goes in batches, as it serves only to reach typical states.
    """
    settings = replace(PROTOCOL, alpha=alpha, queries=queries, every=2000, batch_size=500)
    trial = make_trial(load_dataset(dataset), settings, repeat)
    selector = METHODS["MAC"].selector(settings)
    rows = []
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "EM stopped", ConvergenceWarning)
        for before, bought in follow_run("MAC", trial, settings):
            after = copy.deepcopy(before)
            *_, new = ask_and_learn(
                after,
                selector,
                trial.crowd,
                before.answers_,
                trial.gold,
                queries=1,
                every=1,
                random_state=repeat,
            )
            label = new.label[0]
            start = before.label_weights(label)
            em = plain_em(after.label_data(label), alpha, start=start, max_iter=EM_LIMIT)
            rows.append(
                {
                    "dataset": dataset,
                    "alpha": alpha,
                    "repeat": repeat,
                    "queries": len(bought),
                    "em_iterations": em.n_iterations,
                    "solver_steps": after.n_iter_ - before.n_iter_,
                }
            )
    return pd.DataFrame(rows)


_EVERY_TRIAL = (DATASETS, ALPHAS, range(PROTOCOL.repeats))

STUDIES = (
    _curve_study("paper_comparison", PAPER_METHODS, PROTOCOL),
    # MAC beside a twin whose annotators' models see the label code too.
    _curve_study("paper_annotator_code", _CODE_ABLATION, _IN_BATCHES),
    Study(
        "paper_ceiling",
        on_grid(_ceiling, *_EVERY_TRIAL),
        partial(_ceiling, "image", 1.0, 0),
        keys=("dataset", "alpha", "repeat"),
        tolerance={"micro_f1": 0.002},
    ),
    Study(
        "paper_em_iterations",
        on_grid(_em_iterations, *_EVERY_TRIAL),
        partial(_em_iterations, "image", 1.0, 0, queries=2000),
        keys=("dataset", "alpha", "repeat", "queries"),
        tolerance={"em_iterations": 3},
    ),
)
