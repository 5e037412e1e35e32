"""A real crowd's answers, replayed on request."""

import numpy as np
import pandas as pd
from scipy import sparse

from macbook.answers import Answers
from macbook.arrays import Ints
from macbook.errors import InputError


class RecordedCrowd:
    """Answers a query by looking it up. Of two answers by one worker, the first is replayed.

    Attributes
    ----------
    answers : Answers
    answered : sparse bool array (n_tasks × n_labels, n_workers)
        Who answered which question. The loop asks nothing else.
    available : sparse bool array (n_tasks, n_workers)
        Who answered every label of a task.
    """

    def __init__(self, answers: Answers) -> None:
        self.answers, self.n_workers = answers, answers.n_workers
        self._shape = (answers.n_tasks, answers.n_labels, answers.n_workers)
        keys = np.ravel_multi_index((answers.task, answers.label, answers.worker), self._shape)
        unique_keys, first = np.unique(keys, return_index=True)
        self._keys, self._values = pd.Index(unique_keys), answers.value[first]
        labels_answered = sparse.csr_array(
            (np.ones(len(first), dtype=int), (answers.task[first], answers.worker[first])),
            shape=(answers.n_tasks, answers.n_workers),
        )
        self.answered = sparse.csr_array(
            (np.ones(len(first), dtype=bool), np.divmod(unique_keys, max(answers.n_workers, 1))),
            shape=(answers.n_tasks * answers.n_labels, answers.n_workers),
        )
        self.available = labels_answered == answers.n_labels

    def answer(self, task: Ints, label: Ints, worker: Ints) -> Ints:
        """The recorded class code for each query; all shapes (n_queries,)."""
        rows = self._keys.get_indexer(np.ravel_multi_index((task, label, worker), self._shape))
        if (rows < 0).any():
            raise InputError("The recorded crowd was asked a question that it never answered.")
        return self._values[rows]
