"""Which task each row belongs to, when scikit-learn's tools stand between the user and a model.

A ``Pipeline`` drops the index of the features, and ``GridSearchCV`` splits X and y by position.
"""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from macbook import alignment
from macbook.answers import Answers
from macbook.errors import warn
from macbook.io import read_answers


def with_pipelines_index(model: Any, features: Any) -> Any:
    """``features``, with the index that they had on entering a ``Pipeline`` that ends in ``model``.

    A pipeline passes its last step nothing but the transformed array. Taking those rows in order
    would silently pair them with the wrong tasks, so we look up the call for the pipeline's ``X``.
    """
    if isinstance(features, pd.DataFrame | pd.Series):
        return features
    frame = inspect.currentframe()
    while frame and (frame := frame.f_back):
        if frame.f_globals.get("__name__") != Pipeline.__module__:
            continue
        pipeline, given = frame.f_locals.get("self"), frame.f_locals.get("X")
        if isinstance(pipeline, Pipeline) and pipeline.steps[-1][1] is model:
            if isinstance(given, pd.DataFrame | pd.Series) and len(given) == np.shape(features)[0]:
                dense = features.toarray() if sparse.issparse(features) else features
                return pd.DataFrame(dense, alignment.indexed_by_task(given).index, copy=False)
            # This pipeline may itself be the last step of another.
            model = pipeline
    return features


def answers_beside(features: Any, answers: Any) -> Answers:
    """Read the answers. If they have a row for each row of the features, the two go together.

    That is how y follows X in scikit-learn. Where both have names, the names decide.
    """
    is_table = isinstance(answers, pd.DataFrame | pd.Series | np.ndarray)
    if not is_table or answers.shape[:1] != np.shape(features)[:1]:
        return read_answers(answers)
    if isinstance(answers, pd.Series):
        read = read_answers(answers.rename_axis("task").to_frame("0"), layout="wide")
    else:
        read = read_answers(answers[:, None] if answers.ndim == 1 else answers)
    is_named = isinstance(features, pd.DataFrame | pd.Series)
    if isinstance(answers, np.ndarray):
        return _renamed(read, features.index) if is_named else read
    # In a long table the index counts the answers, and says nothing about the tasks.
    if is_named or "task" in getattr(answers, "columns", ()) or read.n_tasks != len(answers):
        return read
    return read.reindex(tasks=answers.index) if read.tasks.isin(answers.index).all() else read


def _renamed(answers: Answers, names: pd.Index) -> Answers:
    """An array's answers, with row i given to the task that row i of the features names."""
    if names.has_duplicates or alignment.are_positions(names):
        return answers
    if (alignment.positions(names, answers.tasks) >= 0).all():
        warn(
            "The rows of the answers have no names, so they were taken in the order of the "
            "features, and not as the tasks 0, 1, 2, ...; name them in a DataFrame."
        )
    return replace(answers, tasks=names)
