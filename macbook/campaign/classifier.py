"""A campaign's model as a scikit-learn estimator that takes features as the user gave them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from macbook.alignment import locate
from macbook.datasets import TextFeatures
from macbook.io.features import read_feature_table
from macbook.io.reading import Reading, is_path
from macbook.io.tables.headers import NAMES, header_key

_ARRAYS = (".npy", ".npz")
_OPTIONS = ("id_column", "text_column", "task_column", "ignore_columns", "decimal", "exact_ids")


@dataclass(frozen=True, eq=False)
class FeatureSource:
    """How a campaign's features were made, so that new ones can be made alike.

    Attributes
    ----------
    columns
        The headers of the columns that were used, or None if the features came as an array.
    texts
        The fitted transform, if the one column holds texts.
    options
        The options with which the file was read.
    """

    columns: pd.Index | None
    texts: TextFeatures | None
    options: dict[str, Any]

    @classmethod
    def of(
        cls, source: Any, columns: pd.Index, texts: TextFeatures | None, reading: Reading
    ) -> Self:
        """The record of a ``source`` that was just read."""
        is_array = Path(source).suffix.lower() in _ARRAYS if is_path(source) else False
        is_table = isinstance(source, pd.DataFrame) or (is_path(source) and not is_array)
        options = {name: getattr(reading, name) for name in _OPTIONS}
        return cls(columns if is_table else None, texts, options)

    def pipeline(self, learner: Any) -> Pipeline:
        """The fitted ``learner`` behind the steps that turn a user's table into its features."""
        steps = [("columns", FunctionTransformer(pick_columns, kw_args={"names": self.columns}))]
        if self.texts is not None:
            steps.append(("texts", self.texts))
        return Pipeline([*steps, ("learner", learner)])

    def read(self, source: Any) -> tuple[Any, pd.Index | None]:
        """New features, from a file if need be, and the tasks that name their rows if any do."""
        if is_path(source):
            table = read_feature_table(source, Reading(**self.options))
            return table.to_numpy() if self.columns is None else table, table.index
        if isinstance(source, pd.DataFrame):
            named = self.options["id_column"]
            keys = {header_key(named)} if named else set().union(*NAMES["task"])
            for header in (header for header in source if header_key(header) in keys):
                if self.columns is None or header not in self.columns:
                    return source.set_index(header), pd.Index(source[header])
        return source, source.index if isinstance(source, pd.DataFrame | pd.Series) else None


def pick_columns(features: Any, names: pd.Index | None) -> Any:
    """A DataFrame's columns so named, as an array. Anything else passes through."""
    if names is None or not isinstance(features, pd.DataFrame):
        return features
    return features.iloc[:, locate(features.columns, names, "the features", "column")].to_numpy()
