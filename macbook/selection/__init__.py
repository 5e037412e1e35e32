"""From a fitted model to the next (task, label, worker) queries."""

from macbook.selection.cardinality import InconsistentQuestions, cardinality_inconsistency
from macbook.selection.pool import Pool, Query
from macbook.selection.protocols import Model, Selector
from macbook.selection.staged import (
    StagedSelector,
    most_expert_worker,
    random_questions,
    random_worker,
)

__all__ = [
    "InconsistentQuestions",
    "Model",
    "Pool",
    "Query",
    "Selector",
    "StagedSelector",
    "cardinality_inconsistency",
    "most_expert_worker",
    "random_questions",
    "random_worker",
]
