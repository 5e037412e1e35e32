"""Data to learn from: built-in sets, public sets by name, and your own files."""

from macbook.datasets.containers import CrowdData, MultiLabelData
from macbook.datasets.crowds import MULTI_LABEL_CROWDS, QUIZZES, SINGLE_LABEL_CROWDS, load_crowd
from macbook.datasets.multilabel import DATASETS, load_dataset
from macbook.datasets.ratings import RATED_CROWDS, load_ratings
from macbook.datasets.synthetic import make_multilabel
from macbook.datasets.texts import TextFeatures, text_features

__all__ = [
    "DATASETS",
    "MULTI_LABEL_CROWDS",
    "QUIZZES",
    "RATED_CROWDS",
    "SINGLE_LABEL_CROWDS",
    "CrowdData",
    "MultiLabelData",
    "TextFeatures",
    "load_crowd",
    "load_dataset",
    "load_ratings",
    "make_multilabel",
    "text_features",
]
