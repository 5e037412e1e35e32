"""Two methods from scikit-activeml (Kottke et al., 2021).

The first is Raykar et al.'s model of workers and classifier, with margin sampling and the worker
whom the model rates highest. The second is IEThresh (Donmez, Carbonell and Schneider, 2009), which
puts the least sure task to every worker whose accuracy could be near the best.
"""

import warnings
from typing import Any, Self

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.classifier.multiannotator import AnnotatorLogisticRegression
from skactiveml.pool import uncertainty_scores
from skactiveml.pool.multiannotator import IntervalEstimationThreshold
from sklearn.linear_model import LogisticRegression

from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.experiments import Method
from macbook.experiments.methods import ROUND
from macbook.experiments.plans import VoteThenLogistic
from macbook.experiments.tuned import Predictor, TunedModel, majority
from macbook.selection import Pool, Query, StagedSelector, most_expert_worker

from .ranking import answer_matrix, by_utility


class Raykar(TunedModel):
    """``AnnotatorLogisticRegression``, whose ``weights_prior`` is 1 / C.

    By default its confusion matrices have no prior, and one answer then makes a worker flawless.
    Here each row starts from imagined answers: ``right`` right ones, and one spread over all.
    """

    def __init__(self, tune: bool = True, right: float = 2.0) -> None:
        super().__init__(tune)
        self.right = right

    def fit(self, *data: object) -> Self:
        self._fitted: dict[int, AnnotatorLogisticRegression] = {}
        return super().fit(*data)

    def fit_label(self, label: int, answers: Answers, gold: Ints) -> tuple[Floats, Predictor]:
        model = self._fitted[label] = AnnotatorLogisticRegression(
            classes=np.arange(answers.n_classes),
            annot_prior_full=1 + 1 / answers.n_classes,
            annot_prior_diag=self.right,
            weights_prior=1 / self.strength_,
            tol=0.01,
            random_state=0,
        ).fit(self.rows_, answer_matrix(answers))
        # The library does not keep its last E-step, so that is done again.
        posterior = model.predict_proba(self.rows_)
        np.multiply.at(posterior, answers.task, model.Alpha_[answers.worker, :, answers.value])
        return posterior / posterior.sum(axis=1, keepdims=True), model.predict_proba

    def utility(self, label: int) -> Floats:
        """One minus each task's margin."""
        return uncertainty_scores(self.predicted_[:, label], method="margin_sampling")

    def expertise(self, task: int, label: int) -> Floats:
        """Each worker's probability of a right answer."""
        return self._fitted[label].predict_proba(self.rows_[[task]], "annotator_perf")[1][0]


class IEThresh:
    """Goes down the unasked questions, and puts each to the workers whom IEThresh trusts.

    If none of those can be asked about it, it goes to the best worker who can.
    """

    reads_model = True

    def select(self, model: Any, pool: Pool, n: int, rng: np.random.Generator) -> list[Query]:
        labels = [self._ratings(model, own, rng) for own in model.answers_.by_label()]
        trusted, utility = (np.stack(part, axis=-2) for part in zip(*labels, strict=True))
        order = np.lexsort((-utility.max(axis=2).ravel(), pool.asked.ravel()))
        queries: list[Query] = []
        for task, label in zip(*np.divmod(order, pool.n_labels), strict=True):
            workers = rng.permutation(pool.open_workers(task, label))
            workers = workers[np.argsort(-utility[task, label, workers], kind="stable")]
            for worker in workers[: max(trusted[label, workers].sum(), 1)].tolist():
                if len(queries) == n:
                    return queries
                if pool.is_open(task, label)[worker]:
                    queries.append(Query(int(task), int(label), worker))
                    pool.take(queries[-1])
        return queries

    def _ratings(self, model: Any, answers: Answers, rng: np.random.Generator) -> tuple[Any, Any]:
        """Whom it trusts (n_workers,), and its utilities (n_tasks, n_workers), for one label."""
        tasks, classes = majority(answers, np.full(answers.n_tasks, -1))
        votes, seed = np.full(answers.n_tasks, np.nan), int(rng.integers(2**31))
        votes[tasks] = classes
        classifier = SklearnClassifier(
            LogisticRegression(C=model.strength_), classes=np.arange(answers.n_classes)
        )
        with warnings.catch_warnings(action="ignore"):
            chosen, utilities = IntervalEstimationThreshold(random_state=seed).query(
                model.rows_,
                answer_matrix(answers),
                classifier.fit(model.rows_, votes),
                fit_clf=False,
                candidates=model.rows_,
                batch_size="adaptive",
                return_utilities=True,
            )
        return np.isin(np.arange(answers.n_workers), chosen[:, 1]), utilities[0]


_BEST_WORKER = StagedSelector(by_utility, most_expert_worker)
MARGIN = Method("scikit-activeml", Raykar(), _BEST_WORKER, batch_size=ROUND, scaled=False)
IETHRESH = Method("IEThresh", VoteThenLogistic(), IEThresh(), batch_size=ROUND, scaled=False)
