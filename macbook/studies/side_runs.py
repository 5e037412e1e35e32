"""CMAC and the paper's eight methods on other crowds and other data than the paper's."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.preprocessing import MinMaxScaler

from macbook.answers import Answers
from macbook.crowds import RecordedCrowd
from macbook.datasets import CrowdData, load_crowd, load_dataset
from macbook.errors import InputError
from macbook.experiments import PAPER_METHODS, Settings, Trial, make_trial, run_grid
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


def recorded_trial(data: CrowdData, settings: Settings, repeat: int = 0) -> Trial:
    """A real single-label crowd, replayed as one yes/no label for each class.

    A worker who chose one class says yes to it and no to the others. Only the workers who really
    did a task can be asked about it, in the initial set too. The test set is the data's own, so
    repeats differ in their initial set alone. Its size is the usual share of all the instances.
    """
    if data.features is None or data.test_features is None or data.test_gold is None:
        raise InputError(f"The crowd {data.name!r} has no features and test set to replay on.")
    chosen, classes = data.answers, data.answers.classes
    label = np.tile(np.arange(len(classes)), len(chosen))
    answers = Answers.empty(chosen.tasks, chosen.workers, labels=classes).with_rows(
        task=chosen.task.repeat(len(classes)),
        worker=chosen.worker.repeat(len(classes)),
        label=label,
        value=chosen.value.repeat(len(classes)) == label,
    )
    one_hot = np.eye(len(classes), dtype=np.intp)
    truth = one_hot[chosen.encode_gold(data.gold)[:, 0]]
    n_initial = round(settings.initial_share * (len(data.features) + len(data.test_features)))
    initial = np.random.default_rng([settings.seed, repeat]).permutation(len(truth)) < n_initial
    scaler = MinMaxScaler().fit(data.features)
    return Trial(
        dataset=data.name,
        repeat=repeat,
        features=scaler.transform(data.features),
        answers=answers.take(initial[answers.task]),
        gold=np.where(initial[:, None], truth, np.nan),
        crowd=RecordedCrowd(answers),
        truth=truth,
        test_features=scaler.transform(data.test_features),
        test_labels=one_hot[classes.get_indexer(data.test_gold)],
    )


def side_trials(dataset: str, crowd: str, settings: Settings) -> list[Trial]:
    """Every repeat of one case."""
    repeats = range(settings.repeats)
    if crowd == "recorded":
        recorded = load_crowd(dataset)
        return [recorded_trial(recorded, settings, repeat) for repeat in repeats]
    data = load_dataset(dataset)
    return [make_trial(data, replace(settings, crowd=crowd), repeat) for repeat in repeats]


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
