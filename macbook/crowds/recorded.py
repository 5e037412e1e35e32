"""A real crowd's answers, replayed on request."""

import numpy as np
import pandas as pd
from scipy import sparse

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Ints
from macbook.errors import InputError


class RecordedCrowd:
    """Answers a query by looking it up. Of two answers by one worker, the first is replayed.

    Parameters
    ----------
    answers
    declined : int array (3, n_declined), optional
        The task, label and worker of each question that was put and got no answer.

    Attributes
    ----------
    answers : Answers
    answered : sparse bool array (n_tasks × n_labels, n_workers)
        Who answered or declined which question. The loop asks nothing else.
    available : sparse bool array (n_tasks, n_workers)
        Who did so for every label of a task.
    """

    def __init__(self, answers: Answers, declined: Ints | None = None) -> None:
        self.answers, self.n_workers = answers, answers.n_workers
        self._shape = (answers.n_tasks, answers.n_labels, answers.n_workers)
        declined = np.empty((3, 0), dtype=np.intp) if declined is None else declined
        task, label, worker = np.hstack([[answers.task, answers.label, answers.worker], declined])
        keys = np.ravel_multi_index((task, label, worker), self._shape)
        unique_keys, first = np.unique(keys, return_index=True)
        values = np.append(answers.value, np.full(declined.shape[1], UNKNOWN))
        self._keys, self._values = pd.Index(unique_keys), values[first]
        labels_answered = sparse.csr_array(
            (np.ones(len(first), dtype=int), (task[first], worker[first])),
            shape=(answers.n_tasks, answers.n_workers),
        )
        self.answered = sparse.csr_array(
            (np.ones(len(first), dtype=bool), np.divmod(unique_keys, max(answers.n_workers, 1))),
            shape=(answers.n_tasks * answers.n_labels, answers.n_workers),
        )
        self.available = labels_answered == answers.n_labels

    def answer(self, task: Ints, label: Ints, worker: Ints) -> Ints:
        """The recorded class code for each query, or -1 if declined; all shapes (n_queries,)."""
        rows = self._keys.get_indexer(np.ravel_multi_index((task, label, worker), self._shape))
        if (rows < 0).any():
            raise InputError("The recorded crowd was asked a question that it never answered.")
        return self._values[rows]
