"""From a fitted model to the next (task, label, worker) queries."""

from macbook.selection.cardinality import InconsistentQuestions, cardinality_inconsistency
from macbook.selection.entropy import uncertain_questions
from macbook.selection.information import expected_information
from macbook.selection.informative import InformativeSelector
from macbook.selection.pool import Pool, Query
from macbook.selection.protocols import Model, Selector
from macbook.selection.staged import (
    StagedSelector,
    most_expert_worker,
    random_questions,
    random_worker,
)
from macbook.selection.teaching import TeachingSelector

__all__ = [
    "InconsistentQuestions",
    "InformativeSelector",
    "Model",
    "Pool",
    "Query",
    "Selector",
    "StagedSelector",
    "TeachingSelector",
    "cardinality_inconsistency",
    "expected_information",
    "most_expert_worker",
    "random_questions",
    "random_worker",
    "uncertain_questions",
]
