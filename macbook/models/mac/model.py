"""The paper's crowd model: a classifier learned together with each annotator's expertise."""

from typing import Any

import numpy as np
from scipy.special import expit

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats
from macbook.models.mac.em import LabelData, Weights
from macbook.models.mac.linear import LinearLearner, with_intercept
from macbook.models.mac.solver import CLASSIFIER


class CrowdClassifier(LinearLearner):
    """MAC's model (Eqs. 1 to 14): a hidden true label, a classifier, and annotators' expertise.

    Parameters
    ----------
    alpha
        The precision λ of the Gaussian prior on all weights (Eq. 5). The paper uses 0.001.
    n_neighbors
        The k of the label code (Eq. 14). With 0, or with no gold, there is no code, and labels
        are independent.
    annotators_see_code
        Give the code to the annotators' models too, which the paper advises against.
    feature_map
        A scikit-learn transformer whose output the classifier sees in place of the features.
    tol
        An update ends when another step promises to raise the log posterior by less than this.
    max_iter
        The most steps in one update.

    Attributes
    ----------
    posterior_ : array (n_tasks, n_labels)
        Eq. 6: the probability of each true label, given the features and the answers.
    cardinality_ : float
        The mean number of labels in the initial set.
    answers_ : Answers
        All the answers seen.
    n_iter_ : int
        The solver's steps, summed over all updates.

    Examples
    --------
    >>> import numpy as np
    >>> from macbook import Answers
    >>> from macbook.models import CrowdClassifier
    >>> nobody = Answers.empty(tasks=3, workers=1, labels=1)
    >>> answers = nobody.with_rows(task=[0, 1, 2], worker=[0] * 3, label=[0] * 3, value=[0, 1, 1])
    >>> features, gold = [[0.0], [1.0], [0.9]], [[0], [1], [np.nan]]
    >>> model = CrowdClassifier(alpha=0.1, n_neighbors=0).fit(features, answers, gold)
    >>> model.predict([[0.0], [0.8]]).ravel()
    array([0, 1])
    """

    def __init__(
        self,
        alpha: float = 1.0,
        n_neighbors: int = 10,
        *,
        annotators_see_code: bool = False,
        feature_map: Any = None,
        tol: float = 1e-4,
        max_iter: int = 5000,
    ) -> None:
        super().__init__(
            alpha,
            n_neighbors,
            feature_map=feature_map,
            tol=tol,
            max_iter=max_iter,
        )
        self.annotators_see_code = annotators_see_code

    def expertise(self, task: int, label: int) -> Floats:
        """Eq. 2: each worker's probability of answering rightly, shape (n_workers,)."""
        features = self._solvers[label].annotator_features[task]
        return expit(self.label_weights(label).annotators @ features)

    def label_weights(self, label: int) -> Weights:
        """One label's weights, in the form that :func:`plain_em` takes and gives."""
        solver = self._solvers[label]
        annotators = [solver.weights(worker) for worker in range(self.answers_.n_workers)]
        return Weights(solver.weights(CLASSIFIER), np.array(annotators))

    def label_data(self, label: int) -> LabelData:
        """What the model has seen of one label, in the form that :func:`plain_em` takes."""
        solver, given = self._solvers[label], self.answers_.for_label(label)
        signs = np.zeros((given.n_tasks, given.n_workers), dtype=np.intp)
        signs[given.task, given.worker] = 2 * given.value - 1
        known = np.where(self.gold_[:, label] == UNKNOWN, 0, 2 * self.gold_[:, label] - 1)
        return LabelData(solver.classifier_features, solver.annotator_features, signs, known)

    def _annotator_features(self, features: Floats, code: Floats | None) -> Floats:
        return with_intercept(features, code if self.annotators_see_code else None)

    def _observe(self, label: int, new: Answers) -> None:
        solver = self._solvers[label]
        is_untrained = not any(part.coefficients.any() for part in solver.regressions.values())
        solver.add_answers(new.task, new.worker, 2 * new.value - 1)
        if is_untrained:
            # Zero weights are a saddle point. Trust the majority for one fit in order to leave it.
            tasks = np.unique(new.task[self.gold_[new.task, label] == UNKNOWN])
            solver.set_known(tasks, self._vote(label, tasks))
            self.n_iter_ += solver.solve(self.tol, self.max_iter)
            solver.set_known(tasks, np.zeros_like(tasks))

    def _infer(self, label: int, posterior: Floats) -> None:
        solver = self._solvers[label]
        posterior[solver.tasks] = expit(solver.log_odds)
