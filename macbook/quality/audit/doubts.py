"""Signs that an audit's checks are not the fair sample that its intervals assume."""

import numpy as np

from macbook.answers import UNKNOWN
from macbook.quality.audit.checks import Checks


def audit_doubts(drawn: Checks, n_open: int, n_labels: int) -> list[str]:
    """A sentence for each sign, given all the rows ``drawn`` from ``n_open`` questions."""
    doubts = []
    if any(_is_selective(drawn.take(drawn.round == number)) for number in np.unique(drawn.round)):
        doubts.append(
            "Some checks are blank, and rows were skipped or sorted, so those filled in may be the "
            "easy ones. The intervals assume otherwise: fill in the rest, or go from the top of "
            "the file as it was written."
        )
    first = drawn.take(drawn.round == drawn.round.min())
    if first.round[0] > 1:
        doubts.append(
            f"The checks begin with round {first.round[0]}, which could not draw the rows of "
            "earlier rounds: pass those too."
        )
    by_task = np.bincount(np.unique(first.question // n_labels, True, True)[2], 1 / first.chance)
    # The inverse chances add up to the number drawn from, give or take their spread. A small sample
    # may miss the rare large ones, so a share of that number is allowed for as well.
    root = np.sqrt(len(by_task))
    if n_open - by_task.sum() > max(4 * by_task.std() * root, n_open * max(2 / root, 0.2)):
        doubts.append(
            f"The checks stand for about {by_task.sum():,.0f} of the {n_open:,} questions. If rows "
            "were deleted, no harm is done; if tasks were added since the draw, the intervals say "
            "nothing about those, so draw a new audit."
        )
    return doubts


def _is_selective(rows: Checks) -> bool:
    """Only the top of a file that is still in its random order is a fair sample."""
    filled = np.flatnonzero(rows.truth != UNKNOWN)
    if not 0 < len(filled) <= 0.9 * len(rows.truth):
        return False
    steps = [np.sign(np.diff(column)) for column in (rows.question, rows.chance)]
    # In a random order, ten steps that all go one way are rarer than one in a million.
    is_sorted = any(abs(step.sum()) == np.count_nonzero(step) >= 10 for step in steps)
    return is_sorted or len(filled) <= 0.9 * (filled[-1] + 1)
