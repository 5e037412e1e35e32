"""A real crowd's recorded answers as a learning problem, and the scores that frame its curves."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.preprocessing import MinMaxScaler

from macbook.answers import UNKNOWN, Answers
from macbook.crowds import RecordedCrowd
from macbook.datasets import CrowdData, text_features
from macbook.errors import InputError, option
from macbook.experiments.methods import Method
from macbook.experiments.run import scores_after
from macbook.experiments.settings import Settings
from macbook.experiments.trial import Trial
from macbook.metrics import label_scores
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
    comes with its recorded answers. Whatever a worker declined can be asked, and is declined again.
    """
    data = with_features(data)
    assert data.features is not None
    answers, truth = data.answers, data.answers.encode_gold(data.gold)
    if answers.graded:
        raise InputError("A crowd that rates each label cannot be replayed.")
    rng = np.random.default_rng([settings.seed, repeat])
    has_gold, is_test = (truth != UNKNOWN).all(axis=1), np.zeros(len(truth), dtype=bool)
    if data.test_features is None or data.test_gold is None:
        n_test = round(settings.test_share * has_gold.sum())
        is_test[rng.permutation(np.flatnonzero(has_gold))[:n_test]] = True
        test_features, test_labels = data.features[is_test], truth[is_test]
        rows = np.flatnonzero(~is_test)
    else:
        test_features = data.test_features
        test_labels = answers.classes.get_indexer(data.test_gold)[:, None]
        # With a fixed test set, only the order of the tasks makes one repeat differ from the next.
        rows = rng.permutation(answers.n_tasks)
    n_initial = round(settings.initial_share * (len(rows) + len(test_labels)))
    candidates = np.flatnonzero(has_gold[rows])
    if len(test_labels) == 0 or n_initial > len(candidates) or n_initial == len(rows):
        raise InputError(
            f"{has_gold.sum()} tasks with gold for every label are too few for a test set, an "
            f"initial set of {n_initial} and a pool; see {option('initial_share')}."
        )
    is_initial = np.zeros(len(rows), dtype=bool)
    is_initial[candidates] = rng.permutation(len(candidates)) < n_initial

    position = np.full(answers.n_tasks, UNKNOWN)
    position[rows] = np.arange(len(rows))
    declined = None
    if data.declined is not None:
        declined = answers.query_codes(data.declined)
        declined[0] = position[declined[0]]
        declined = declined[:, declined[0] != UNKNOWN]
    kept = answers.take(~is_test[answers.task])
    names = Answers.empty(len(rows), kept.workers, labels=kept.labels, classes=kept.classes)
    answers = names.with_rows(
        task=position[kept.task], worker=kept.worker, label=kept.label, value=kept.value
    )
    gold = answers.decode_gold(np.where(is_initial[:, None], truth[rows], UNKNOWN))
    scaler = MinMaxScaler().fit(data.features[rows])
    return Trial(
        dataset=data.name,
        repeat=repeat,
        features=scaler.transform(data.features[rows]),
        answers=answers.take(is_initial[answers.task]),
        gold=gold.to_numpy() if answers.multilabel else gold,
        crowd=RecordedCrowd(answers, declined),
        truth=truth[rows],
        test_features=scaler.transform(test_features),
        test_labels=test_labels,
        rows=rows,
        unscaled=(data.features[rows], test_features),
    )


def reference_scores(method: Method, trial: Trial, settings: Settings) -> pd.DataFrame:
    """The test scores of a constant guess, and of ``method``'s model once it has every answer.

    The guess is the commonest answer, or the one label set of best expected micro-F1.
    """
    assert isinstance(trial.crowd, RecordedCrowd)
    answers = trial.crowd.answers
    counts = answers.counts().sum(axis=0)
    shares = counts[:, -1] / np.maximum(counts.sum(axis=1), 1)
    guess = shares > f1_threshold(shares) if answers.multilabel else counts.argmax(axis=1)
    guesses = np.broadcast_to(guess, trial.test_labels.shape)
    scores = {
        CONSTANT: label_scores(trial.test_labels, guesses, answers),
        EVERY_ANSWER: scores_after(method, answers, trial, settings),
    }
    keys = {"dataset": trial.dataset, "method": method.name, "repeat": trial.repeat}
    return pd.DataFrame(
        keys | {"reference": name, "micro_f1": own["micro_f1"], "macro_f1": own["macro_f1"]}
        for name, own in scores.items()
    )
