"""From a fitted model to the next (task, label, worker) queries."""

from macbook.selection.entropy import uncertain_questions
from macbook.selection.informative.information import expected_information
from macbook.selection.informative.selector import InformativeSelector
from macbook.selection.mac import InconsistentQuestions, cardinality_inconsistency
from macbook.selection.pool import Pool, Query
from macbook.selection.protocols import (
    Beliefs,
    CountsLabels,
    KnowsConfusion,
    Model,
    Selector,
    Teachable,
)
from macbook.selection.staged import (
    StagedSelector,
    most_expert_worker,
    random_questions,
    random_worker,
)
from macbook.selection.teaching import TeachingSelector

__all__ = [
    "Beliefs",
    "CountsLabels",
    "InconsistentQuestions",
    "InformativeSelector",
    "KnowsConfusion",
    "Model",
    "Pool",
    "Query",
    "Selector",
    "StagedSelector",
    "Teachable",
    "TeachingSelector",
    "cardinality_inconsistency",
    "expected_information",
    "most_expert_worker",
    "random_questions",
    "random_worker",
    "uncertain_questions",
]
