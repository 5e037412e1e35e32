"""The one way in for every model's features, answers and gold."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from macbook import alignment
from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.datasets.texts import TextFeatures, collection_marks
from macbook.errors import InputError, warn
from macbook.io import read_answers
from macbook.io.names import match_ids
from macbook.metrics import micro_f1
from macbook.models.row_names import answers_beside, with_pipelines_index


def training_data(
    model: Any,
    features: Any,
    answers: Any,
    gold: Any,
    *,
    keep_texts: bool = False,
    labels_only: bool = False,
) -> tuple[Floats, Answers, Ints]:
    """What a model's ``fit`` was given, lined up by task.

    Returns
    -------
    features : array (n_tasks, n_features)
        With ``keep_texts``, texts stay texts, of shape (n_tasks,).
    answers : Answers
        Tasks that only the features name follow the others.
    gold : int array (n_tasks, n_labels)
        Class codes, or ``UNKNOWN``.
    """
    features = with_pipelines_index(model, alignment.indexed_by_task(features))
    answers = answers_beside(features, answers)
    if labels_only:
        check_kind(model, answers, multilabel=True)
    if answers.graded:
        raise InputError("Features cannot be used with a rating for each label; leave them out.")
    ids = alignment.row_names(features, answers.tasks)
    if ids is not None:
        alignment.locate(ids, answers.tasks, "the features", "task")
        unanswered = match_ids(
            ids[alignment.positions(answers.tasks, ids) < 0], answers.tasks, exact=True
        )
        answers = answers.extend(Answers.empty(unanswered, 0, **_choices(answers)))
        gold = _beside_features(gold, ids, answers)
    features = answers.by_task(features, "the features")
    texts = _texts(features)
    model._takes_texts, model.text_features_ = texts is not None, None
    if texts is not None and keep_texts:
        if len(texts) != answers.n_tasks:
            raise InputError(f"There are {len(texts)} texts for {answers.n_tasks} tasks.")
        return texts, answers, answers.encode_gold(gold)
    if texts is not None:
        model.text_features_ = TextFeatures()
        features = model.text_features_.fit_transform(texts)
    matrix = fit_features(model, features, n_rows=answers.n_tasks)
    return matrix, answers, answers.encode_gold(gold)


def machine_predictions(predictions: Any, answers: Answers) -> Floats:
    """Each machine's probabilities, lined up by task; shape (n_machines, n_tasks, n_columns)."""
    if isinstance(predictions, pd.DataFrame | np.ndarray) and predictions.ndim == 2:
        predictions = [predictions]
    tables = [
        np.asarray(answers.by_task_and_choice(own, "the predictions"), dtype=float)
        for own in predictions
    ]
    if any(own.shape != answers.posterior_shape or (abs(own - 0.5) > 0.5).any() for own in tables):
        raise InputError(
            f"Predictions must be probabilities in a table of shape {answers.posterior_shape}."
        )
    return np.reshape(tables, (len(tables), *answers.posterior_shape))


def in_models_codes(model: Any, answers: Any) -> Answers:
    """Further ``answers``, coded by a fitted model's own tasks, and its classes or labels."""
    seen = model.answers_
    if not isinstance(answers, Answers):
        # A set of labels says no to all the others, even those that this batch never mentions.
        answers = read_answers(answers, **{k: v.tolist() for k, v in _choices(seen).items()})
    check_kind(model, answers, seen.multilabel)
    for kind in ("tasks", "workers", *_choices(seen)):
        names, known = getattr(answers, kind), getattr(seen, kind)
        if names is not known and len(names):
            respelled: dict[str, Any] = {kind: match_ids(names, known, exact=True)}
            answers = replace(answers, **respelled)
    return answers.reindex(tasks=seen.tasks, **_choices(seen))


def fit_features(model: Any, features: Any, n_rows: int | None = None) -> Floats:
    """``features`` as a matrix. The model notes their number and names, as in scikit-learn."""
    features = alignment.indexed_by_task(features)
    matrix = alignment.check_features(features, n_rows=n_rows)
    model.n_features_in_, model._marks = matrix.shape[1], collection_marks(matrix)
    vars(model).pop("feature_names_in_", None)
    if isinstance(features, pd.DataFrame):
        model.feature_names_in_ = features.columns.to_numpy(dtype=object)
    return matrix


def new_features(model: Any, features: Any) -> Floats:
    """``features`` as a matrix, with the columns in the order that the model was fitted to."""
    features = alignment.indexed_by_task(features)
    if getattr(model, "_takes_texts", False):
        if (texts := _texts(features)) is None:
            raise InputError("The model was fitted to texts, so give it a list of texts.")
        return texts if model.text_features_ is None else model.text_features_.transform(texts)
    # A model that was fitted to an array knows its columns by number.
    names = pd.Index(getattr(model, "feature_names_in_", range(model.n_features_in_)))
    if isinstance(features, pd.DataFrame):
        is_renamed = alignment.are_positions(names) and not names.isin(features.columns).any()
        if not is_renamed:
            features = alignment.columns_in_order(features, names, "the features", "column")
    matrix = alignment.check_features(features, n_columns=model.n_features_in_)
    is_marked = ~np.isnan(model._marks)
    # Saving the features may have rounded a mark, perhaps to zero.
    marks = matrix[:, is_marked]
    if (marks * ~np.isclose(marks, model._marks[is_marked], rtol=1e-5, atol=0)).any():
        raise InputError(
            "These features were made from another collection of texts than the model's own, so "
            "their columns mean other things: fit the model to the texts themselves, and give it "
            "the new texts."
        )
    return matrix


def score_predictions(model: Any, features: Any, truth: Any) -> float:
    """The accuracy of a model's ``predict``, or its micro-F1. Tables are matched by name."""
    predicted, labels = model.predict(features), model.answers_.labels
    features = with_pipelines_index(model, alignment.indexed_by_task(features))
    if _are_answers(truth, labels is not None):
        return _agreement(predicted, features, answers_beside(features, truth), labels)
    if isinstance(features, pd.DataFrame | pd.Series):
        truth = alignment.in_order(alignment.indexed_by_task(truth), features.index, "the truth")
    if labels is not None:
        return micro_f1(predicted, alignment.columns_in_order(truth, labels, "the truth", "label"))
    if np.shape(truth) != predicted.shape:
        raise InputError(f"The truth needs one class for each of the {len(predicted)} instances.")
    return float(np.mean(predicted == np.asarray(truth)))


def check_kind(model: Any, answers: Answers, multilabel: bool) -> None:
    """Refuse answers of the other kind of work."""
    if answers.multilabel != multilabel:
        kind, last = ("multi", " and a yes-or-no answer") if multilabel else ("single", "")
        raise InputError(
            f"{type(model).__name__} needs {kind}-label answers, such as a table of task, worker, "
            f"label{last}."
        )


def _texts(features: Any) -> np.ndarray | None:
    """The features as texts (n_rows,), if they are one column of them."""
    if isinstance(features, list | tuple):
        features = np.array(features, dtype=object)
    if not isinstance(features, np.ndarray | pd.Series | pd.DataFrame):
        return None
    if features.shape[1:] not in ((), (1,)):
        return None
    column = np.asarray(features, dtype=object).ravel()
    if pd.api.types.infer_dtype(column) != "string":
        return None
    if pd.isna(column).any():
        raise InputError(f"The text in row {pd.isna(column).argmax()} is missing.")
    # Numbers that were read as text are still numbers.
    return column if np.isnan(pd.to_numeric(column, errors="coerce")).any() else None


def _are_answers(truth: Any, multilabel: bool) -> bool:
    if isinstance(truth, Answers) or "worker" in getattr(truth, "columns", ()):
        return True
    return np.ndim(truth) == 2 + multilabel and np.shape(truth)[-1] > 1


def _agreement(predicted: Any, features: Any, answers: Answers, labels: pd.Index | None) -> float:
    """The accuracy or micro-F1 of the predictions, taking each of the answers to be true."""
    names = alignment.row_names(features, answers.tasks)
    task = answers.task
    if names is not None:
        task = alignment.locate(names, answers.tasks, "the features", "task")[task]
    elif len(predicted) != answers.n_tasks:
        raise InputError(
            f"There are {len(predicted)} rows of features for {answers.n_tasks} tasks."
        )
    if labels is None:
        guessed = alignment.positions(answers.classes, pd.Index(predicted))
        return float(np.mean(guessed[task] == answers.value))
    label = alignment.locate(labels, answers.labels, "the model", "label")[answers.label]
    return micro_f1(predicted[task, label, None], answers.value[:, None])


def _choices(answers: Answers) -> dict[str, Any]:
    return {"labels": answers.labels} if answers.multilabel else {"classes": answers.classes}


def _beside_features(gold: Any, ids: pd.Index, answers: Answers) -> Any:
    """Gold without names follows the rows of the features, as y follows X in scikit-learn."""
    shape = (len(ids), answers.n_labels) if answers.multilabel else (len(ids),)
    if isinstance(gold, pd.Series | pd.DataFrame) or np.shape(gold) != shape:
        return gold
    if not np.array_equal(alignment.positions(answers.tasks, ids), np.arange(len(ids))):
        warn(
            "The rows of the gold labels have no names, so they were taken in the order of the "
            "features, which is not that of the answers' tasks; name them in a DataFrame."
        )
    if not answers.multilabel:
        return pd.Series(gold, index=ids)
    answers.warn_of_order("the gold labels", "labels")
    return pd.DataFrame(gold, index=ids, columns=answers.labels)
