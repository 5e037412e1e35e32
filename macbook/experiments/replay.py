"""A real crowd's recorded answers as a learning problem, and the scores that frame its curves."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_limits

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Ints
from macbook.crowds import RecordedCrowd
from macbook.datasets import CrowdData, text_features
from macbook.errors import InputError, option
from macbook.experiments.methods import Method
from macbook.experiments.settings import Settings
from macbook.experiments.trial import Trial
from macbook.metrics import f1_scores
from macbook.models.f1_rule import f1_threshold

CONSTANT, EVERY_ANSWER = "constant guess", "all answers"


def with_features(data: CrowdData, encoder: str | None = None) -> CrowdData:
    """``data`` with features, which are made from its texts if it has none."""
    if data.features is None and data.texts is not None:
        return replace(data, features=text_features(data.texts[data.answers.tasks], encoder))
    if encoder is not None:
        raise InputError(f"{option('encoder')} is for texts, and {data.name} has none.")
    if data.features is None:
        raise InputError(f"The crowd {data.name!r} has no features or texts to learn from.")
    return data


def recorded_trial(data: CrowdData, settings: Settings, repeat: int = 0) -> Trial:
    """One repeat of a replay, in which a worker can be asked only what they really answered.

    The test set is the data's own if it has one. Otherwise it is a random share of the tasks with
    gold, whose answers are set aside. The initial set is drawn from the other tasks with gold, and
    comes with its recorded answers. Single-label work becomes one yes-or-no label for each class.
    """
    data = with_features(data)
    assert data.features is not None
    answers, truth = _as_labels(data.answers, data.answers.encode_gold(data.gold))
    rng = np.random.default_rng([settings.seed, repeat])
    has_gold, is_test = (truth != UNKNOWN).all(axis=1), np.zeros(len(truth), dtype=bool)
    if data.test_features is None or data.test_gold is None:
        n_test = round(settings.test_share * has_gold.sum())
        is_test[rng.permutation(np.flatnonzero(has_gold))[:n_test]] = True
        test_features, test_labels = data.features[is_test], truth[is_test]
    else:
        test_features = data.test_features
        test_labels = np.equal.outer(data.test_gold.to_numpy(), np.asarray(answers.labels)) * 1
    rows = np.flatnonzero(~is_test)
    n_initial = round(settings.initial_share * (len(rows) + len(test_labels)))
    candidates = np.flatnonzero(has_gold[rows])
    if len(test_labels) == 0 or n_initial > len(candidates) or n_initial == len(rows):
        raise InputError(
            f"{has_gold.sum()} tasks with gold for every label are too few for a test set, an "
            f"initial set of {n_initial} and a pool; see {option('initial_share')}."
        )
    is_initial = np.zeros(len(rows), dtype=bool)
    is_initial[candidates] = rng.permutation(len(candidates)) < n_initial

    kept = answers.take(~is_test[answers.task])
    answers = Answers.empty(len(rows), answers.workers, labels=answers.labels).with_rows(
        task=np.searchsorted(rows, kept.task),
        worker=kept.worker,
        label=kept.label,
        value=kept.value,
    )
    scaler = MinMaxScaler().fit(data.features[rows])
    return Trial(
        dataset=data.name,
        repeat=repeat,
        features=scaler.transform(data.features[rows]),
        answers=answers.take(is_initial[answers.task]),
        gold=np.where(is_initial[:, None], truth[rows], np.nan),
        crowd=RecordedCrowd(answers),
        truth=truth[rows],
        test_features=scaler.transform(test_features),
        test_labels=test_labels,
        rows=rows,
    )


def reference_scores(method: Method, trial: Trial, settings: Settings) -> pd.DataFrame:
    """The test scores of a constant guess, and of ``method``'s model once it has every answer.

    The guess is the one label set of best expected micro-F1, by the shares of yes in the answers.
    """
    assert isinstance(trial.crowd, RecordedCrowd)
    answers = trial.crowd.answers
    no, yes = answers.counts().sum(axis=0).T
    shares = yes / np.maximum(yes + no, 1)
    guess = np.broadcast_to(shares > f1_threshold(shares), trial.test_labels.shape)
    with threadpool_limits(1):
        model = method.model(settings).fit(trial.features, answers, trial.gold)
        predictions = {CONSTANT: guess, EVERY_ANSWER: model.predict(trial.test_features)}
    keys = {"dataset": trial.dataset, "method": method.name, "repeat": trial.repeat}
    return pd.DataFrame(
        keys | {"reference": name} | f1_scores(trial.test_labels, predicted)
        for name, predicted in predictions.items()
    )


def _as_labels(answers: Answers, truth: Ints) -> tuple[Answers, Ints]:
    """A worker who chose one class says yes to it, and no to the others."""
    if answers.multilabel:
        return answers, truth
    n_classes = answers.n_classes
    label = np.tile(np.arange(n_classes), len(answers))
    spread = Answers.empty(answers.tasks, answers.workers, labels=answers.classes).with_rows(
        task=answers.task.repeat(n_classes),
        worker=answers.worker.repeat(n_classes),
        label=label,
        value=answers.value.repeat(n_classes) == label,
    )
    return spread, np.where(truth == UNKNOWN, UNKNOWN, truth == np.arange(n_classes))
