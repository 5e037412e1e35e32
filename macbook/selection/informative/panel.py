"""The few workers of a large crowd who are worth scoring against every question."""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr
from sklearn.utils import gen_batches

from macbook.arrays import Floats, Ints
from macbook.selection.informative.information import information_given_noise
from macbook.selection.protocols import KnowsConfusion

# Scoring a question costs a logarithm for each worker and class, so a panel holds this many pairs.
_PANEL_CELLS = 256
_MIN_PANEL = 16


def panel_size(n_classes: int) -> int:
    """How many workers a panel holds: 128 for yes-or-no questions, and fewer for more classes."""
    return max(_PANEL_CELLS // n_classes, _MIN_PANEL)


class Panel:
    """Some workers, and the information that each one's answer is hoped to give.

    Parameters
    ----------
    workers : int array (n_members,)
    credit : array (n_workers,)
        The share of their errors that each worker in the crowd is credited with avoiding.
    """

    def __init__(self, workers: Ints, credit: Floats) -> None:
        self.workers, self._credit = workers, credit[workers, None, None]
        self._by_label: dict[int, tuple[Floats, Floats, Floats]] = {}

    def information(self, beliefs: Floats, confusion: Floats, label: int) -> Floats:
        """Each member's expected information under each belief, shape (n_beliefs, n_members).

        ``beliefs`` has shape (n_beliefs, n_classes), and ``confusion`` is the whole crowd's.
        """
        # Most models give the very same matrices for all of a label's tasks.
        if label not in self._by_label or self._by_label[label][0] is not confusion:
            perfect = np.eye(beliefs.shape[1])
            hoped: Floats = (1 - self._credit) * confusion[self.workers] + self._credit * perfect
            self._by_label[label] = confusion, hoped, entr(hoped).sum(axis=-1)
        _, hoped, noise = self._by_label[label]
        return information_given_noise(beliefs[:, None], hoped, noise)


def information_of_all(
    model: KnowsConfusion, questions: Sequence[tuple[int, int, Floats]], credit: Floats, size: int
) -> Floats:
    """Every worker's information on a few (task, label, belief), shape (n_questions, n_workers).

    The crowd is scored ``size`` workers at a time, so that its matrices are never copied whole.
    """
    information = np.empty((len(questions), len(credit)))
    for some in gen_batches(len(credit), size):
        panel = Panel(np.arange(len(credit))[some], credit)
        for row, (task, label, belief) in enumerate(questions):
            confusion = model.confusion(task, label)
            information[row, some] = panel.information(belief[None], confusion, label)[0]
    return information
