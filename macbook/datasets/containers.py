"""What the loaders return."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.errors import InputError


@dataclass(frozen=True, eq=False)
class MultiLabelData:
    """Instances with their true labels, for a simulated crowd to answer about.

    Attributes
    ----------
    name : str
    features : array of shape (n_instances, n_features)
        Finite, and on the scale on which the source gives them.
    labels : array of shape (n_instances, n_labels)
        1 where the label applies and 0 where it does not.
    label_names : tuple of str
    images : array of shape (n_instances, height, width), or None
        A picture of each instance, from 0 (paper) to 1 (ink), if the set has any.
    """

    name: str
    features: Floats
    labels: Ints
    label_names: tuple[str, ...]
    images: Floats | None = None

    def __post_init__(self) -> None:
        features, labels = np.asarray(self.features, dtype=float), np.asarray(self.labels)
        if features.ndim != 2 or labels.ndim != 2 or len(features) != len(labels):
            raise InputError(
                f"{self.name}: features of shape {features.shape} and labels of shape "
                f"{labels.shape} are not two tables with a row for each instance."
            )
        if not features.size or not labels.size:
            raise InputError(f"{self.name} needs at least one instance, feature and label.")
        if len(self.label_names) != labels.shape[1]:
            raise InputError(
                f"{self.name} has {labels.shape[1]} labels and {len(self.label_names)} label names."
            )
        if not np.isfinite(features).all():
            row, column = np.argwhere(~np.isfinite(features))[0] + 1
            raise InputError(
                f"{self.name}: feature {column} of instance {row} is missing, NaN or infinite."
            )
        if not np.isin(labels, (0, 1)).all():
            row, column = np.argwhere(~np.isin(labels, (0, 1)))[0]
            raise InputError(
                f"{self.name}: label {self.label_names[column]!r} of instance {row + 1} "
                f"is {labels[row, column]}, not 0 or 1."
            )
        object.__setattr__(self, "features", np.ascontiguousarray(features))
        object.__setattr__(self, "labels", np.ascontiguousarray(labels, dtype=np.intp))
        object.__setattr__(self, "label_names", tuple(map(str, self.label_names)))

    @property
    def cardinality(self) -> float:
        """The mean number of labels that apply to an instance."""
        return float(self.labels.sum(axis=1).mean())

    def __repr__(self) -> str:
        instances, features = self.features.shape
        sizes = f"{instances} instances, {features} features, {len(self.label_names)} labels"
        return f"MultiLabelData({self.name!r}, {sizes})"


@dataclass(frozen=True, eq=False)
class CrowdData:
    """The recorded answers of a real crowd, with the truth to score them against.

    Attributes
    ----------
    name : str
    answers : Answers
    gold : Series or DataFrame
        By task name: a class each in single-label work, a 0/1 column for each label in multi-label
        work. It may cover only some of the tasks.
    features : array of shape (n_tasks, n_features), or None
        Row ``i`` describes ``answers.tasks[i]``.
    test_features : array of shape (n_test, n_features), or None
        Further instances, which no worker saw.
    test_gold : Series of length n_test, or None
        Their true classes.
    texts : Series or None
        What the workers read, by task name.
    family : str or None
        The name of a crowd with which this one shares tasks or workers.
    groups : Series or None
        The group of each worker who is in one, by name.
    declined : DataFrame or None
        ``task, worker``, and in multi-label work ``label``, of the questions that were put to a
        worker and got no answer.
    """

    name: str
    answers: Answers
    gold: pd.Series | pd.DataFrame
    features: Floats | None = None
    test_features: Floats | None = None
    test_gold: pd.Series | None = None
    texts: pd.Series | None = None
    family: str | None = None
    groups: pd.Series | None = None
    declined: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return f"CrowdData({self.name!r}, {self.answers!r}, gold for {len(self.gold)} tasks)"
