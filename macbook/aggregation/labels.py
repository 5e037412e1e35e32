"""From a posterior to merged labels. ``names`` is any answers that name its rows and columns."""

from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Bools, Floats
from macbook.metrics import SMALLEST_PROBABILITY, TIE_TOLERANCE


def short_of_certain(posterior: Floats) -> Floats:
    """Many answers that agree leave a doubt too small for a float, but only gold is certain."""
    return posterior.clip(SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)


def likeliest(probabilities: pd.DataFrame, multilabel: bool) -> pd.Series | pd.DataFrame:
    """The likeliest class of each task, the first if there is a tie, or a table by label."""
    if isinstance(columns := probabilities.columns, pd.MultiIndex):
        labels, grades = columns.unique(0), columns.unique(1)
        first = _best(probabilities.to_numpy().reshape(-1, len(labels), len(grades))).argmax(axis=2)
        return pd.DataFrame(grades.to_numpy()[first], probabilities.index, labels)
    if multilabel:
        return (probabilities - (1 - probabilities) > TIE_TOLERANCE).astype(int)
    first = _best(probabilities.to_numpy()).argmax(axis=1)
    return pd.Series(probabilities.columns[first], index=probabilities.index, name="label")


def ties(names: Answers, posterior: Floats) -> Bools:
    """Where the best classes are equally likely: (n_tasks,), or (n_tasks, n_labels)."""
    if names.yes_no:
        return np.abs(posterior - (1 - posterior)) <= TIE_TOLERANCE
    return _best(posterior).sum(axis=-1) > 1


def labels_table(names: Answers, posterior: Floats) -> pd.DataFrame:
    """The table that :meth:`Aggregator.labels_table` describes."""
    predicted = likeliest(names.choices_frame(posterior), names.multilabel).to_numpy()
    columns: dict[str, Any] = {"task": names.tasks, "label": predicted}
    if names.labels is not None:
        task, label = np.indices(predicted.shape).reshape(2, -1)
        columns = {"task": names.tasks[task], "label": names.labels[label]}
        columns["answer"] = predicted.ravel()
    if names.yes_no:
        columns["probability"] = posterior.ravel()
    else:
        beliefs = posterior.reshape(-1, names.n_classes)
        columns["confidence"] = beliefs.max(axis=1)
        columns |= {f"p_{name}": beliefs[:, c] for c, name in enumerate(names.classes)}
    return pd.DataFrame({**columns, "tie": ties(names, posterior).ravel()})


def _best(posterior: Floats) -> Bools:
    return posterior >= posterior.max(axis=-1, keepdims=True) - TIE_TOLERANCE
