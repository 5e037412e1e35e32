"""A search for one panel of raters who share a view, as language models given one prompt do.

Their errors are too weakly correlated for the test that finds copies. This search asks for less
evidence, and so it is confined to raters who answer together, and who could outvote the others.
"""

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from macbook.aggregation.dependence import standardised
from macbook.answers import Answers
from macbook.arrays import Bools, Floats, Ints

MOST_OVERLAP = 0.9
"""Two sets of workers see the tasks differently if Equation (12.11) gives less than this."""

_MOST_RATERS, _FEWEST_RATINGS, _FEWEST_PAIRS = 40, 50, 300
_LEAST_AGREEMENT, _LEAST_Z_SCORE = 0.1, 2.0


def alike_raters(answers: Answers, scores: Floats) -> Ints:
    """The cluster of busy raters, if any, whose agreement most surely exceeds Equation (12.6)."""
    given = np.bincount(answers.worker, minlength=answers.n_workers)
    busy = np.argsort(-given, kind="stable")[:_MOST_RATERS]
    busy, found = busy[given[busy] >= _FEWEST_RATINGS], busy[:0]
    if len(busy) < 6:
        return found
    cells = (answers.question, answers.worker)
    rated, ratings = (
        sparse.csc_array((values, cells))[:, busy]
        for values in (np.ones(len(answers)), standardised(scores[answers.value], answers.worker))
    )
    met, alike = (rated.T @ rated).toarray(), (ratings.T @ ratings).toarray()
    distance = np.maximum(1 - alike / np.maximum.outer(given[busy], given[busy]), 0)
    tree = hierarchy.linkage(squareform(distance, checks=False), "average")
    best = _LEAST_Z_SCORE
    for node in hierarchy.to_tree(tree, rd=True)[1]:
        is_member = np.isin(np.arange(len(busy)), node.pre_order())
        if 3 <= node.count <= len(busy) - 3 and (z := _z_score(met, alike, is_member)) > best:
            best, found = z, busy[is_member]
    return found


def _z_score(met: Floats, alike: Floats, is_member: Bools) -> float:
    """By how many standard errors the members' agreement exceeds Equation (12.6)."""
    together = met[is_member][:, is_member]
    if together.min() < together.max() / 2:
        return 0.0
    upper = np.triu_indices(len(met), 1)
    kind = 2 - is_member[upper[0]].astype(int) - is_member[upper[1]]
    pairs, products = (np.bincount(kind, table[upper], 3) for table in (met, alike))
    inside, across, outside = agreement = products / np.maximum(pairs, 1)
    if pairs.min() < _FEWEST_PAIRS or agreement.min() < _LEAST_AGREEMENT or inside < outside:
        return 0.0
    # The ends of the scale bend correlations a little, so a small excess proves nothing.
    if across > MOST_OVERLAP * np.sqrt(inside * outside):
        return 0.0
    # Pairs share ratings, so each kind counts for no more than the busiest rater's record.
    variance = (1 - np.minimum(agreement, 0.99) ** 2) ** 2 / np.minimum(pairs, met.max())
    return float(
        np.log(inside * outside / across**2) / np.sqrt(variance / agreement**2 @ [1, 4, 1])
    )
