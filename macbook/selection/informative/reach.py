"""What an answer would reveal about other tasks, beyond what the batch so far reveals of them."""

from typing import Any

import numpy as np

from macbook.arrays import Floats, Ints
from macbook.selection.pool import Pool


class Reach:
    """Each question's reach, Equation (14.4), which falls as similar questions join the batch.

    Parameters
    ----------
    model
        If it has no ``reach`` and ``overlap``, an answer tells of its own question alone.
    awaited
        The questions that are out already, whose reach is spoken for.

    Attributes
    ----------
    left : array (n_questions,)
    """

    def __init__(self, model: Any, pool: Pool, awaited: list[int]) -> None:
        self._model, self._n_labels = model, pool.n_labels
        self.left: Floats = np.broadcast_to(0.0, pool.asked.size)
        if hasattr(model, "reach"):
            self.left = model.reach().ravel()
            self.left[awaited] = 0

    def use(self, question: int, rivals: Ints) -> None:
        """Take from each of ``rivals`` the share of its reach that ``question`` now covers."""
        if self.left[question] > 0:
            task, label = divmod(question, self._n_labels)
            same = rivals[rivals % self._n_labels == label]
            self.left[same] *= 1 - self._model.overlap(label, task, same // self._n_labels)
