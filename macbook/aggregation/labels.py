"""From a posterior to merged labels. ``names`` is any answers that name its rows and columns."""

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Bools, Floats
from macbook.metrics import TIE_TOLERANCE


def likeliest(probabilities: pd.DataFrame, multilabel: bool) -> pd.Series | pd.DataFrame:
    """The likeliest class of each task, the first if there is a tie, or a 0/1 table of labels."""
    if multilabel:
        return (probabilities - (1 - probabilities) > TIE_TOLERANCE).astype(int)
    first = _best(probabilities.to_numpy()).argmax(axis=1)
    return pd.Series(probabilities.columns[first], index=probabilities.index, name="label")


def ties(names: Answers, posterior: Floats) -> Bools:
    """Where the best classes are equally likely: (n_tasks,), or (n_tasks, n_labels)."""
    if names.multilabel:
        return np.abs(posterior - (1 - posterior)) <= TIE_TOLERANCE
    return _best(posterior).sum(axis=1) > 1


def labels_table(names: Answers, posterior: Floats) -> pd.DataFrame:
    """The table that :meth:`Aggregator.labels_table` describes."""
    predicted = likeliest(names.choices_frame(posterior), names.multilabel).to_numpy()
    if names.labels is None:
        columns = {"task": names.tasks, "label": predicted, "confidence": posterior.max(axis=1)}
        columns |= {f"p_{name}": posterior[:, c] for c, name in enumerate(names.classes)}
    else:
        task, label = np.indices(predicted.shape).reshape(2, -1)
        columns = {"task": names.tasks[task], "label": names.labels[label]}
        columns |= {"answer": predicted.ravel(), "probability": posterior.ravel()}
    return pd.DataFrame({**columns, "tie": ties(names, posterior).ravel()})


def _best(posterior: Floats) -> Bools:
    return posterior >= posterior.max(axis=1, keepdims=True) - TIE_TOLERANCE
