"""From duplicates, near-copies and groups to the weight of each answer."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from macbook.aggregation.dependence.finding import alike_raters, near_copies, originals
from macbook.aggregation.dependence.likeness import (
    ALONE,
    Groups,
    group_codes,
    group_likeness,
    group_names,
)
from macbook.aggregation.dependence.pairs import close_pairs
from macbook.aggregation.questions import Questions
from macbook.answers import Answers
from macbook.arrays import Bools, Floats, Ints


class Dependence(NamedTuple):
    """Who errs alike.

    Attributes
    ----------
    duplicates, copies, groups
        Workers with the very same record, those who nearly always agree, and wider groups.
    suspects : int array (n_pairs, 2)
        Pairs of workers of whom one seems to copy the other.
    """

    duplicates: Groups
    copies: Groups
    groups: Groups
    suspects: Ints

    @property
    def is_copy(self) -> Bools:
        """Whether each worker is counted together with a duplicate or a near-copy."""
        return (self.duplicates.group != ALONE) | (self.copies.group != ALONE)

    def named_correlations(self, groups: Any, workers: pd.Index) -> pd.Series:
        """The correlation of errors within each of the ``groups`` that the user named."""
        names = group_names(groups, workers)
        return pd.Series(self.groups.correlation[: len(names)], names, dtype=float)

    def weights(self, answers: Answers) -> Floats:
        """How much each of these workers' answers counts, shape (n_answers,)."""
        weight: Floats = np.ones(len(answers))
        for layer in (self.duplicates, self.copies, self.groups):
            weight = layer.discount(answers, weight)
        return weight


def find_dependence(
    answers: Answers, groups: Any = None, scores: Floats | None = None
) -> Dependence:
    """Find the workers who copy each other, and measure how alike the ``groups`` named are.

    ``scores`` (n_classes,) says where each class lies, if they form a scale. A group is then also
    looked for, if none is named.
    """
    original, everyone = originals(answers), np.arange(answers.n_workers)
    repeated = np.flatnonzero(original != everyone)
    has_twin = np.isin(original, original[repeated])
    duplicates = Groups(np.where(has_twin, original, ALONE), np.ones(answers.n_workers))
    # Duplicates would distort all that follows, so it sees one of each.
    if len(repeated):
        answers = answers.take((original == everyone)[answers.worker])
    close = close_pairs(Questions(answers))
    copies = near_copies(answers, close)
    is_suspect = close.vary & (close.is_sure | (copies.group[close.pairs[:, 0]] != ALONE))
    suspects = np.vstack([np.column_stack([original[repeated], repeated]), close.pairs[is_suspect]])

    group = group_codes(groups, answers.workers)
    if scores is not None and (group == ALONE).all():
        group = alike_raters(answers, scores)
    correlation = np.zeros(group.max(initial=ALONE) + 1)
    if len(correlation) and len(answers):
        weight = copies.discount(answers, np.ones(len(answers)))
        correlation = group_likeness(answers, group, scores, weight).correlation
    copies = copies._replace(group=copies.group[original])
    return Dependence(duplicates, copies, Groups(group[original], correlation), suspects)
