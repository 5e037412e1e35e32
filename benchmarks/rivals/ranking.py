"""What turns another library's scores into a batch."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.selection import Pool


def answer_matrix(answers: Answers) -> Floats:
    """One label's answers as both libraries take them: tasks by workers, with NaN for none."""
    matrix = np.full((answers.n_tasks, answers.n_workers), np.nan)
    matrix[answers.task, answers.worker] = answers.value
    return matrix


def by_utility(model: Any, pool: Pool, rng: np.random.Generator) -> Iterator[tuple[int, int]]:
    """Each open question once, best first by ``model.utility(label)``, and ties at random."""
    utility = np.column_stack([model.utility(label) for label in range(pool.n_labels)]).ravel()
    questions = rng.permutation(np.flatnonzero(pool.remaining))
    for at in np.argsort(-utility[questions], kind="stable"):
        if pool.remaining[question := divmod(int(questions[at]), pool.n_labels)]:
            yield question
