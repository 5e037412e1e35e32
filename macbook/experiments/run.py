"""One method on one trial: its learning curve."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats, Ints
from macbook.experiments.loop import Loop, pool_of
from macbook.experiments.methods import Method, find_method
from macbook.experiments.settings import Settings
from macbook.experiments.trial import Trial
from macbook.metrics import label_scores
from macbook.posterior import Posterior

N_STAGES = 10
"""With a budget, a run is scored after each of this many equal parts."""


def follow_run(
    method: str | Method, trial: Trial, settings: Settings
) -> Iterator[tuple[Any, Answers]]:
    """Yield the model, updated in place, and the answers bought, at each point of the curve."""
    for loop in _pauses(find_method(method), trial, settings):
        yield loop.model, loop.bought


def _pauses(method: Method, trial: Trial, settings: Settings) -> Iterator[Loop]:
    model, selector = method.parts(settings, multilabel=trial.answers.multilabel)
    model.fit(trial.inputs(method.scaled)[0], trial.answers, trial.gold)
    # A crowd may have a state, as one that tires does, which must not pass from run to run.
    crowd = deepcopy(trial.crowd)
    pool = pool_of(crowd, trial.answers, trial.gold, settings.cost(trial.answers.workers))
    rng = np.random.default_rng([settings.seed, trial.repeat, 1])
    loop = Loop(model, selector, crowd, pool, settings.batch_size or method.batch_size, rng)
    if settings.budget is None:
        return (loop for _ in loop.by_count(settings.queries, settings.every))
    return (loop for _ in loop.by_cost(_budgets(settings.budget)))


def _budgets(budget: float) -> list[float]:
    return np.linspace(0, budget, N_STAGES + 1).tolist()


def learning_curve(method: str | Method, trial: Trial, settings: Settings) -> pd.DataFrame:
    """One run's rows of the table that :func:`compare` describes."""
    method = find_method(method)
    features, test_features = trial.inputs(method.scaled)
    is_pool = trial.answers.encode_gold(trial.gold) == UNKNOWN
    pool_truth, rows = np.where(is_pool, trial.truth, UNKNOWN), []
    # One thread makes sums round alike however many jobs run, and is faster on small matrices.
    with threadpool_limits(1):
        for loop in _pauses(method, trial, settings):
            truth = trial.truth[loop.bought.task, loop.bought.label]
            right = (loop.bought.value == truth)[truth != UNKNOWN]
            labels = _pool_labels(loop.model, features, trial.answers)
            of_labels = label_scores(pool_truth, labels, trial.answers)
            scores = classifier_scores(loop.model, test_features, trial)
            rows.append(
                {
                    "dataset": trial.dataset,
                    "method": method.name,
                    "repeat": trial.repeat,
                    "queries": loop.pool.n_taken,
                    "micro_f1": scores.pop("micro_f1"),
                    "macro_f1": scores.pop("macro_f1"),
                    "answer_accuracy": right.mean() if len(right) else np.nan,
                    **scores,
                    **{f"labels_{name}": score for name, score in of_labels.items()},
                    "cost": loop.pool.spent,
                }
            )
    curve = pd.DataFrame(rows)
    return curve if settings.budget is None else curve.assign(budget=_budgets(settings.budget))


def classifier_scores(model: Any, test_features: Floats, trial: Trial) -> dict[str, float]:
    """How well ``model`` predicts the trial's test set."""
    predicted = _predicted(model, test_features, trial.answers)
    return label_scores(trial.test_labels, predicted, trial.answers)


def _predicted(model: Any, features: Floats, names: Answers) -> Ints:
    """The class codes that ``model`` predicts, shape (n_rows, n_labels)."""
    predicted = np.asarray(model.predict(features))
    return predicted if names.multilabel else names.classes.get_indexer(predicted)[:, None]


def _pool_labels(model: Any, features: Floats, names: Answers) -> Ints:
    """The labels that a model would hand over. One that merges no answers must predict them."""
    if not hasattr(model, "posterior_"):
        return _predicted(model, features, names)
    return Posterior.from_array(names, model.posterior_).chosen.reshape(names.n_tasks, -1)


def clean_label_scores(method: str | Method, trial: Trial, settings: Settings) -> dict[str, float]:
    """The ceiling: test scores when a flawless worker has answered every question once."""
    method, names = find_method(method), trial.answers
    task, label = np.nonzero(trial.truth != UNKNOWN)
    flawless = replace(names.take(slice(0)), workers=pd.RangeIndex(1)).with_rows(
        task=task, worker=np.zeros_like(task), label=label, value=trial.truth[task, label]
    )
    scores = scores_after(method, flawless, trial, replace(settings, prices=None))
    return {name: scores[name] for name in ("micro_f1", "macro_f1")}


def scores_after(
    method: Method, answers: Answers, trial: Trial, settings: Settings
) -> dict[str, float]:
    """The test scores of the method's model, once it is fitted to ``answers``."""
    model, _ = method.parts(settings, multilabel=answers.multilabel)
    features, test_features = trial.inputs(method.scaled)
    with threadpool_limits(1):
        model.fit(features, answers, trial.gold)
        return classifier_scores(model, test_features, trial)
