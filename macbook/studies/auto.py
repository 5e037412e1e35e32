"""What the default aggregator's parts and constants are worth, and how honest it is."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from macbook.aggregation import AutoAggregator
from macbook.aggregation.auto_design import Design
from macbook.aggregation.scores import score_posterior
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats, Ints
from macbook.crowds.planted import plant_communities
from macbook.datasets import MULTI_LABEL_CROWDS, SINGLE_LABEL_CROWDS, load_crowd
from macbook.studies.real_crowds import AGGREGATORS, REPEATS, on_grid, thin
from macbook.studies.registry import Study

ABLATIONS: Mapping[str, Mapping[str, Any]] = {
    "the whole model": {},
    "no overall skill": {"skill": False},
    "no favourite answers": {"favourites": False},
    "no accuracy by class": {"by_class": False},
    "no pattern in mistakes": {"mistakes": False},
    "fixed strengths": {"learn_strengths": False},
    "no answer left out": {"leave_out": False},
    "finest habits in full": {"detail": 1.0},
    "no limit on lopsidedness": {"lopsidedness": np.inf},
    "free class shares": {"anchor_shares": False},
    "no discount": {"correlation": 0.0},
    "discount always": {"test_independence": False},
}

SETTINGS: Mapping[str, tuple[Any, ...]] = {
    "correlation": (0.2, 0.35, 0.5),
    "detail": (0.0, 0.5, 1.0),
    "class_strength": (10.0, 100.0, 1000.0),
    "lopsidedness": (2.0, 3.0, np.inf),
}
"""The constants that were settled by looking at the public crowds."""

RIVALS = ("Vote shares", "Dawid-Skene", "BCC", "auto")
CONFIDENCE_BINS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.995, 1.0)

_load = cache(load_crowd)


def leave_one_set_out(settings: pd.DataFrame) -> pd.DataFrame:
    """For each crowd, its row of ``auto_settings`` at the setting that suits the other crowds best.

    Best means the highest mean accuracy, and among equals the lowest mean NLPD.
    """
    rows = []
    for dataset, own in settings.groupby("dataset", sort=False):
        others = settings[settings["dataset"] != dataset]
        means = others.groupby(list(SETTINGS))[["accuracy", "nlpd"]].mean().round(6)
        best = means.sort_values(["accuracy", "nlpd"], ascending=[False, True]).index[0]
        rows.append(own[(own[list(SETTINGS)] == list(best)).all(axis=1)])
    return pd.concat(rows, ignore_index=True)


def _score_design(answers: Answers, gold: Any, changes: Mapping[str, Any]) -> dict[str, float]:
    model = AutoAggregator()
    model._design = replace(Design(), **changes)
    scores = score_posterior(model.fit(answers).posterior_, answers, gold)
    return scores | {"dependence": model.dependence_}


def _ablation(dataset: str) -> pd.DataFrame:
    crowd = _load(dataset)
    forms = {"all": crowd.answers, "two": thin(crowd.answers, 2, seed=0)}
    return pd.DataFrame(
        {"dataset": dataset, "answers": form, "variant": variant}
        | _score_design(forms[form], crowd.gold, ABLATIONS[variant])
        for form, variant in product(forms, ABLATIONS)
    )


def _setting(dataset: str, *values: Any) -> pd.DataFrame:
    crowd, changes = _load(dataset), dict(zip(SETTINGS, values, strict=True))
    scores = _score_design(crowd.answers, crowd.gold, changes)
    return pd.DataFrame([{"dataset": dataset, **changes, **scores}])


def _calibration(dataset: str, method: str) -> pd.DataFrame:
    crowd = _load(dataset)
    posterior = clone(AGGREGATORS[method]).fit(crowd.answers).posterior_
    truth = crowd.answers.encode_gold(crowd.gold)[:, 0]
    tasks = pd.DataFrame(
        {"confidence": posterior.max(axis=1), "right": posterior.argmax(axis=1) == truth}
    )[truth != UNKNOWN]
    bins = np.digitize(tasks["confidence"], CONFIDENCE_BINS[1:-1])
    grouped = tasks.groupby(pd.Series(bins, tasks.index, name="bin"))
    table = grouped.mean().assign(share=grouped.size() / len(tasks))
    return table.reset_index().assign(dataset=dataset, method=method)


def _one_accuracy(accuracies: Floats, n_classes: int) -> Floats:
    right = accuracies[:, None, None]
    return np.where(np.eye(n_classes), right, (1 - right) / (n_classes - 1))


def _spread(n_workers: int, low: float = 0.55) -> Floats:
    return np.linspace(low, 0.95, n_workers)


# Each has the communities to plant, the number of workers, and the answers a task.
SIMULATED: Mapping[str, tuple[Any, int, int]] = {
    "ordinary": (_one_accuracy(_spread(40), 4), 40, 5),
    "one answer a task": (_one_accuracy(_spread(40), 4), 40, 1),
    "two answers a task": (_one_accuracy(_spread(40), 4), 40, 2),
    "ask until one class leads by two": (_one_accuracy(_spread(40), 4), 40, 12),
    "thirty classes": (_one_accuracy(_spread(40, low=0.3), 30), 40, 3),
    "a rare class": (_one_accuracy(_spread(40, low=0.7), 2), 40, 3),
    "mostly spammers": (_one_accuracy(np.r_[_spread(16), [0.25] * 24], 4), 40, 5),
    "adversaries": (_one_accuracy(np.r_[_spread(30), [0.15] * 10], 2), 40, 5),
    "occasional equals": (_one_accuracy(np.array([0.75]), 2), 600, 3),
    "four communities": (4, 120, 6),
    "four communities, occasional": (4, 1200, 6),
}


def _simulate(scenario: str, seed: int) -> tuple[Answers, Ints]:
    communities, n_workers, per_task = SIMULATED[scenario]
    crowd = plant_communities(communities, n_workers, 1000, per_task, seed=seed)
    answers, truth = crowd.answers, crowd.truth.copy()
    if scenario == "a rare class":
        dropped = (truth == 1) & (np.arange(len(truth)) % 8 > 0)
        truth[dropped] = UNKNOWN
        answers = answers.take(~dropped[answers.task])
    if scenario == "ask until one class leads by two":
        given = np.eye(answers.n_classes)[answers.value].reshape(len(truth), per_task, -1)
        votes = np.sort(given.cumsum(axis=1))
        settled = votes[..., -1] - votes[..., -2] >= 2
        answers = answers.take((settled.cumsum(axis=1) == settled).ravel())
    return answers, truth


def _simulated(scenario: str, repeat: int) -> pd.DataFrame:
    answers, truth = _simulate(scenario, repeat)
    gold, rows = pd.Series(truth)[truth != UNKNOWN], []
    for method in (*RIVALS, "Four communities"):
        if method == "Four communities" and not scenario.startswith("four"):
            continue
        posterior = clone(AGGREGATORS[method]).fit(answers).posterior_
        rows.append(
            {"scenario": scenario, "repeat": repeat, "method": method}
            | score_posterior(posterior, answers, gold)
            | {"estimated_error": 1 - posterior[gold.index].max(axis=1).mean()}
        )
    return pd.DataFrame(rows)


_CLOSE = {"accuracy": 0.004, "nlpd": 0.005}

STUDIES = (
    Study(
        "auto_ablation",
        on_grid(_ablation, (*SINGLE_LABEL_CROWDS, *MULTI_LABEL_CROWDS)),
        partial(_ablation, "cf"),
        keys=("dataset", "answers", "variant"),
        tolerance=_CLOSE,
    ),
    Study(
        "auto_settings",
        on_grid(_setting, SINGLE_LABEL_CROWDS, *SETTINGS.values()),
        partial(_setting, "zencrowd", 0.2, 1.0, 10.0, 2.0),
        keys=("dataset", *SETTINGS),
        tolerance=_CLOSE,
    ),
    Study(
        "auto_calibration",
        on_grid(_calibration, SINGLE_LABEL_CROWDS, RIVALS),
        partial(_calibration, "sp", "auto"),
        keys=("dataset", "method", "bin"),
        tolerance={"right": 0.02, "share": 0.005},
    ),
    Study(
        "auto_simulated",
        on_grid(_simulated, SIMULATED, REPEATS),
        partial(_simulated, "adversaries", 0),
        keys=("scenario", "repeat", "method"),
        tolerance=_CLOSE | {"estimated_error": 0.003},
    ),
)
