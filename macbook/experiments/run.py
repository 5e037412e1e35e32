"""One method on one trial: its learning curve."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from macbook.answers import UNKNOWN, Answers
from macbook.errors import InputError
from macbook.experiments.loop import ask_and_learn
from macbook.experiments.methods import Method, find_method
from macbook.experiments.settings import Settings
from macbook.experiments.trial import Trial
from macbook.metrics import f1_scores
from macbook.models.mac.linear import LinearLearner


def follow_run(
    method: str | Method, trial: Trial, settings: Settings
) -> Iterator[tuple[Any, Answers]]:
    """Yield the model, updated in place, and the answers bought, at each point of the curve."""
    method = find_method(method)
    model, selector = method.parts(settings)
    if isinstance(model, LinearLearner):
        # The model would make do with fewer neighbours, but then it is not the method named.
        _check_neighbors(model.n_neighbors, trial)
    model.fit(trial.features, trial.answers, trial.gold)
    for bought in ask_and_learn(
        model,
        selector,
        # A crowd may have a state, as one that tires does, which must not pass from run to run.
        deepcopy(trial.crowd),
        trial.answers,
        trial.gold,
        queries=settings.queries,
        every=settings.every,
        batch_size=settings.batch_size,
        random_state=np.random.default_rng([settings.seed, trial.repeat, 1]),
    ):
        yield model, bought


def _check_neighbors(n_neighbors: int, trial: Trial) -> None:
    size = (trial.answers.encode_gold(trial.gold) != UNKNOWN).all(axis=1).sum()
    if n_neighbors > size:
        raise InputError(
            f"The label code's k is {n_neighbors}, but it must lie between 1 and the "
            f"initial set's size, which is {size}."
        )


def learning_curve(method: str | Method, trial: Trial, settings: Settings) -> pd.DataFrame:
    """Test scores after each ``settings.every`` answers, and the share of them that were right."""
    method = find_method(method)
    rows = []
    # One thread makes sums round alike however many jobs run, and is faster on small matrices.
    with threadpool_limits(1):
        for model, bought in follow_run(method, trial, settings):
            truth = trial.truth[bought.task, bought.label]
            right = (bought.value == truth)[truth != UNKNOWN]
            rows.append(
                {
                    "dataset": trial.dataset,
                    "method": method.name,
                    "repeat": trial.repeat,
                    "queries": len(bought),
                    **f1_scores(trial.test_labels, model.predict(trial.test_features)),
                    "answer_accuracy": right.mean() if len(right) else np.nan,
                }
            )
    return pd.DataFrame(rows)


def clean_label_scores(method: str | Method, trial: Trial, settings: Settings) -> dict[str, float]:
    """The ceiling: test scores when a flawless worker has answered every question once."""
    task, label = np.indices(trial.truth.shape).reshape(2, -1)
    flawless = Answers.empty(trial.answers.tasks, 1, labels=trial.answers.labels).with_rows(
        task=task, worker=np.zeros_like(task), label=label, value=trial.truth[task, label]
    )
    model = find_method(method).model(settings)
    with threadpool_limits(1):
        model.fit(trial.features, flawless, trial.gold)
        return f1_scores(trial.test_labels, model.predict(trial.test_features))
