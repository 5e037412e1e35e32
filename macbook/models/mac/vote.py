"""The paper's baseline: logistic regression on the majority vote."""

import numpy as np

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats
from macbook.models.mac.linear import LinearLearner


class VoteClassifier(LinearLearner):
    """Logistic regression on gold labels and majority votes. A tied vote gives no training label.

    The parameters and attributes are those of :class:`CrowdClassifier`, except that
    ``posterior_`` holds the share of yes votes where there are any, and the classifier's
    probability elsewhere.

    Examples
    --------
    >>> from macbook import Answers
    >>> from macbook.models import VoteClassifier
    >>> nobody = Answers.empty(tasks=2, workers=1, labels=1)
    >>> answers = nobody.with_rows(task=[0, 1], worker=[0, 0], label=[0, 0], value=[0, 1])
    >>> model = VoteClassifier(alpha=0.1, n_neighbors=0).fit([[0.0], [1.0]], answers)
    >>> model.predict([[0.1], [0.9]]).ravel()
    array([0, 1])
    """

    def expertise(self, task: int, label: int) -> Floats:
        """The same value for every worker, since a vote cannot tell them apart."""
        return np.full(self.answers_.n_workers, 0.5)

    def _observe(self, label: int, new: Answers) -> None:
        # A tie releases the label. With no annotator terms, a hidden label adds nothing to the fit.
        tasks = np.unique(new.task[self.gold_[new.task, label] == UNKNOWN])
        self._solvers[label].set_known(tasks, self._vote(label, tasks))

    def _infer(self, label: int, posterior: Floats) -> None:
        yes, total = self._tallies[:, label]
        np.divide(yes, total, out=posterior, where=total > 0)
