"""Pairs of workers who agree too well to be independent."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from macbook.aggregation.confusion import normalised
from macbook.aggregation.questions import Questions
from macbook.arrays import Bools, Floats, Ints, totals

FALSE_ALARM = 0.01
FEWEST_ANSWERS = 20
MAX_PAIRS = 2_000_000


class ClosePairs(NamedTuple):
    """Pairs of workers (n_pairs, 2), out of the ``n_met`` pairs that share any question.

    ``is_sure`` marks those that are beyond chance, and ``vary`` those that are not merely two
    workers who always give one answer.
    """

    pairs: Ints
    is_sure: Bools
    vary: Bools
    n_met: int


def close_pairs(questions: Questions) -> ClosePairs:
    """The pairs of workers who differ far less than independent ones would.

    They differ at most 0.3 times as often as their agreement with others predicts, or a tenth as
    often as the crowd's answers do.
    """
    is_busy = questions.given.sum(axis=1) >= FEWEST_ANSWERS
    # A large job is sampled, as the work grows with the square of the answers per question.
    step = 1 + int(np.square(questions.answers_per_question).sum() // MAX_PAIRS)
    kept = is_busy[questions.worker] & (questions.question % step == 0)
    question, worker = questions.question[kept], questions.worker[kept]

    def coincidences(row: Ints) -> sparse.csr_array:
        rows = np.unique(row, return_inverse=True)[1]
        shape = (len(rows), questions.n_workers)
        answered = sparse.csr_array((np.ones(len(rows)), (rows, worker)), shape)
        return sparse.triu(answered.T @ answered, 1, "csr")

    met = coincidences(question).tocoo()
    if met.nnz == 0:
        none = np.empty(0, dtype=bool)
        return ClosePairs(np.empty((0, 2), dtype=np.intp), none, none, 0)
    alike = coincidences(question * questions.n_classes + questions.value[kept])
    differed = met.data - alike[met.row, met.col]
    usual = differed.sum() / met.data.sum()
    shares = normalised(questions.given.sum(axis=0))
    predicted = _predicted_difference(met, differed, by_chance=float(1 - shares @ shares))
    is_close = differed <= np.maximum(0.3 * predicted, usual / 10) * met.data
    close = np.flatnonzero(is_close & (met.data >= FEWEST_ANSWERS))
    least = np.maximum(predicted[close] / 2, usual / 3)
    is_sure = stats.binom.cdf(differed[close], met.data[close], least) < FALSE_ALARM / met.nnz
    pairs = np.column_stack([met.row[close], met.col[close]])
    first, second = (normalised(questions.given[who]) for who in pairs.T)
    vary = 1 - np.vecdot(first, second) > usual / 2
    return ClosePairs(pairs, is_sure, vary, met.nnz)


def _predicted_difference(met: sparse.coo_array, differed: Floats, by_chance: float) -> Floats:
    """How often each pair of workers that ``met`` would differ if independent; 0 if unknown.

    Then κ between two workers is the product of their reliabilities. So it is the product of their
    κs with third workers, over κ among those.
    """

    def with_others(by_pair: Floats) -> Floats:
        own = totals(met.row, by_pair, met.shape[0]) + totals(met.col, by_pair, met.shape[0])
        first, second = own[met.row] - by_pair, own[met.col] - by_pair
        return np.array([first, second, by_pair.sum() - by_pair - first - second])

    meetings = with_others(met.data)
    first, second, others = 1 - with_others(differed) / np.maximum(meetings * by_chance, 1e-12)
    is_known = (meetings >= FEWEST_ANSWERS).all(axis=0) & (others > 0.1)
    return is_known * by_chance * (1 - np.clip(first * second / np.maximum(others, 0.1), 0, 1))
