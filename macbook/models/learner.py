"""One learner: a label prior and a worker model, each refitted on the other's output."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from macbook.aggregation import AutoAggregator
from macbook.aggregation.confusion import diagonals
from macbook.aggregation.settings import check_count
from macbook.aggregation.worker_model import WorkerModel
from macbook.answers import UNKNOWN
from macbook.arrays import Bools, Floats, Ints
from macbook.errors import InputError
from macbook.fitted import Fitted
from macbook.io.tables.cells import show_all
from macbook.models.cross_fitted import CrossFitted
from macbook.models.f1_rule import f1_threshold
from macbook.models.inputs import (
    in_models_codes,
    machine_predictions,
    new_features,
    score_predictions,
    training_data,
)
from macbook.models.kernel.classifier import KernelClassifier
from macbook.models.parts import LabelPrior, Link, share_logits
from macbook.models.prior_weight import PriorWeight, fit_weight
from macbook.models.prolific import ProlificWorkers, prolific_workers
from macbook.models.stacked import StackedPrior
from macbook.posterior import Posterior, short_of_certain
from macbook.wording import counted

_ROUNDS = 10
# Both parts are refitted whenever the answers bought have grown by this share, and this many.
_REFIT_GROWTH, _REFIT_LEAST = 0.15, 40


def _has_kernel(learner: "Learner") -> bool:
    return isinstance(learner._parts()[0], KernelClassifier)


def _has_reach(learner: "Learner") -> bool:
    # Beside a machine the classifier matters too little for its teaching to be worth paying for.
    return _has_kernel(learner) and not len(getattr(learner, "_predictions", ()))


def _is_plain_classifier(part: object) -> bool:
    # This library's own models have predict_proba too, but they learn from answers.
    return hasattr(part, "predict_proba") and not (
        isinstance(part, type) or hasattr(part, "expertise")
    )


def _takes_texts(prior: object) -> bool:
    if not isinstance(prior, CrossFitted):
        return False
    first = prior.classifier
    while isinstance(first, Pipeline):
        first = first[0]
    return isinstance(first, BaseEstimator) and get_tags(first).input_tags.string


class Learner(Fitted, BaseEstimator):
    """Learns a classifier from a crowd's answers, and merges the answers with its help.

    The classifier gives each task a prior from its features, and the worker model turns answers
    into evidence. This is Algorithm 9.1. It serves single-label and multi-label work.

    A worker who answers most of the questions may be a machine, whose mistakes the classifier would
    learn and then confirm. Such a worker counts only as far as they predict the other workers.

    Parameters
    ----------
    classifier
        A :class:`KernelClassifier`, which is the default, or any scikit-learn classifier with
        ``predict_proba``. That is cross-fitted in five folds, so that no task vouches for itself.
    workers
        Any aggregator, by default ``auto``, or :class:`CommunityWorkers`. It gets the classifier's
        view as its prior.
    weigh_features
        Learn from the answers how far to believe the classifier. Features that tell nothing then
        get no weight, and the merged labels are the worker model's own.
    tol, max_iter
        The kernel classifier stops when a sweep changes its probabilities by less than this share,
        or after this many sweeps. The two parts take turns until the posterior settles likewise,
        at most ten times.
    random_state
        Picks the folds, or the default classifier's landmarks.

    Attributes
    ----------
    answers_ : Answers
        Every answer seen. Its names give the order of the tasks, workers, classes and labels.
    posterior_ : array (n_tasks, n_classes), or (n_tasks, n_labels) in multi-label work
        The probability of each class, or of yes for each label, given features and answers.
    weight_
        With ``weigh_features``, the classifier's weight on ``answered`` and ``unanswered``
        questions, for each label.
    n_iter_ : int
        The classifier's sweeps so far.
    converged_ : bool

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> from macbook.models import Learner
    >>> size = np.linspace(0, 10, 40)
    >>> said = np.where(size > 5, "big", "small")
    >>> answers = pd.DataFrame({"task": range(40), "worker": "ann", "label": said})
    >>> learner = Learner(LogisticRegression()).fit(size[:, None], answers)
    >>> learner.predict([[1.0], [9.0]]).tolist()
    ['small', 'big']
    """

    weight_: PriorWeight | None
    _posterior: Floats | None
    _evidence: Floats
    _prolific: ProlificWorkers | None

    def __init__(
        self,
        classifier: Any = None,
        workers: Any = None,
        *,
        weigh_features: bool = True,
        tol: float = 0.01,
        max_iter: int = 100,
        random_state: int | None = 0,
    ) -> None:
        self.classifier = classifier
        self.workers = workers
        self.weigh_features = weigh_features
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(
        self, features: ArrayLike, answers: Any, gold: Any = None, predictions: Sequence[Any] = ()
    ) -> Self:
        """Learn from the features of all tasks, answered or not, and the answers so far.

        Parameters
        ----------
        features : DataFrame or array (n_tasks, n_features), or texts
            A DataFrame or Series is matched by its index, also through a ``Pipeline``, and may add
            tasks to those of the answers, which ``answers_.tasks`` then lists last. Row i of an
            array belongs to task i. Texts go to a classifier that takes them, or else through a
            :class:`macbook.datasets.TextFeatures` that is kept for new texts.
        answers
            Anything that :func:`macbook.io.read_answers` takes. There may be none. ``GridSearchCV``
            needs a row for each row of the features: a table of tasks by workers, or classes.
        gold
            True labels known for some tasks, as in :meth:`macbook.Answers.encode_gold`.
        predictions : list of DataFrames by task, or of arrays like ``posterior_``
            Machines' probabilities for the tasks, with NaN where there are none. They join the
            classifier by Equation (14.6), and count as far as they predict the answers.
        """
        check_count("max_iter", self.max_iter)
        self.classifier_, self.workers_ = self._parts()
        features, answers, gold = training_data(
            self, features, answers, gold, keep_texts=_takes_texts(self.classifier_)
        )
        self._predictions = machine_predictions(predictions, answers)
        self.classifier_ = self._label_prior()
        given = {"features": features} if has_fit_parameter(self.workers_, "features") else {}
        self.workers_.fit(answers, answers.decode_gold(gold), **given)
        self._link, self._n_initial, self.n_iter_ = Link(not answers.multilabel), len(answers), 0
        self._features, self._prolific, self.weight_ = features, None, None
        self._read_workers()
        self.classifier_.start(features, self._evidence.shape[1], self._link)
        self._find_prolific()
        self._alternate(_ROUNDS, self.max_iter)
        if not self.converged_:
            message = f"The classifier stopped after {self.max_iter} sweeps; raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def partial_fit(self, answers: Any) -> Self:
        """Add answers about the same tasks, and the same classes or labels. Workers may be new.

        The kernel classifier takes in every answer at once. Both parts are refitted whenever the
        answers added have grown by 15%. An exact repeat of an earlier answer counts once.
        """
        check_is_fitted(self)
        n_before = len(self.answers_)
        self.workers_.partial_fit(in_models_codes(self, answers))
        self._read_workers()
        new = self.answers_.take(slice(n_before, None))
        # Answers that a selector chose teach more than those that the fit began with.
        grown = max(self._n_refitted - self._n_initial, _REFIT_GROWTH * self._n_initial)
        overdue = (len(self.answers_) - self._n_refitted) / max(_REFIT_LEAST, _REFIT_GROWTH * grown)
        if overdue >= 1:
            # A worker whom a selector has come to favour, answer by answer, is no cause for doubt.
            if self._prolific is not None or 2 * len(new) > n_before:
                self._find_prolific()
            self._alternate(min(_ROUNDS, int(overdue)), min(self.max_iter, int(overdue**2)))
        else:
            column = new.value if self._link.exclusive else new.label
            self.classifier_.absorb(self._evidence, new.task, column)
            if self._prolific is not None:
                self._prolific.classifier.absorb(self._prolific.others_evidence, new.task, column)
        return self

    @property
    def posterior_(self) -> Floats:
        """Equation (9.2), shape (n_tasks, n_columns). Gold labels are certain."""
        if self._posterior is None:
            posterior = self._link.probability(self._prior() + self._evidence)
            if (prolific := self._prolific) and prolific.distrust:
                logits = prolific.prior(self.classifier_.logits()) + prolific.others_evidence
                posterior += prolific.distrust * (self._link.probability(logits) - posterior)
            is_open = self.gold_ == UNKNOWN
            self._posterior = np.where(is_open, short_of_certain(posterior), self._evidence > 0)
        return self._posterior

    @property
    def beliefs_(self) -> Posterior:  # type: ignore[override]
        """``posterior_``, in one form for every kind of work."""
        return Posterior.from_array(self.answers_, self.posterior_, self.gold_)

    @property
    def uses_features(self) -> bool:
        """Whether the labels of tasks that have no answer follow from their features."""
        return self.weight_ is None or bool(self.weight_.unanswered.any())

    @property
    def classes_(self) -> np.ndarray:
        """The class or label that each column of :meth:`predict_proba` stands for."""
        seen = self.answers_
        return (seen.classes if seen.labels is None else seen.labels).to_numpy()

    @property
    def distrusted_(self) -> pd.Index:
        """The prolific workers, if it is 90% sure that their mistakes follow the features."""
        if self._prolific is None or self._prolific.distrust < 0.9:
            return self.answers_.workers[:0]
        return self.answers_.workers[self._prolific.workers]

    @property
    def cardinality_(self) -> float:
        """The expected number of labels of a task in the pool."""
        return float(self.posterior_.sum(axis=1).mean())

    @property
    def threshold_(self) -> float:
        """Where :meth:`predict` says yes, by Equation (9.13) on the pool as if it were unseen."""
        return f1_threshold(self._from_features(lambda classifier: classifier.unaided()))

    def predict_proba(self, features: ArrayLike) -> Floats:
        """The probability of each class or label for new instances, shape (n, n_columns)."""
        check_is_fitted(self)
        rows = new_features(self, features)
        return self._from_features(lambda classifier: classifier.predict_logits(rows))

    def predict(self, features: ArrayLike) -> Any:
        """The likeliest classes (n,), or the 0/1 labels (n, n_labels) of best expected micro-F1."""
        probability = self.predict_proba(features)
        if self._link.exclusive:
            return self.classes_[probability.argmax(axis=1)]
        return (probability > self.threshold_).astype(np.intp)

    def score(self, features: ArrayLike, truth: Any) -> float:
        """The accuracy on new instances, or in multi-label work the micro-F1.

        In place of the ``truth``, held-out answers serve too, and each then counts as true.
        """
        return score_predictions(self, features, truth)

    def labels_table(self) -> pd.DataFrame:
        """The merged labels of the tasks, as in :meth:`.Aggregator.labels_table`."""
        check_is_fitted(self)
        return super().labels_table()

    def notes(self) -> list[str]:
        """Sentences for a summary, on the features and on any worker who may be a machine."""
        notes = self.workers_.notes()
        if self.weight_ is not None:
            used, n_labels = np.count_nonzero(self.weight_.answered), len(self.weight_.answered)
            some = "" if used == n_labels else f" on {used} of the {n_labels} labels"
            notes.append(
                f"The features predict the answers{some}, and were used."
                if used
                else "The features do not clearly predict the answers yet, so they overrule none."
            )
        if n := len(self._predictions):
            notes.append(
                f"The predictions of {counted(n, 'model')} count as far as the answers confirm."
            )
        if len(self.distrusted_):
            notes.append(
                f"{show_all(self.distrusted_, 3)} answered most questions, and may err where the "
                "features mislead, as a machine does. Those answers count only as far as they "
                "predict the other workers'."
            )
        return notes

    def workers_table(self) -> pd.DataFrame:
        """``worker, answers, accuracy``, and whatever else the worker model knows of each."""
        check_is_fitted(self)
        return self.workers_.workers_table()

    def confusion(self, task: int, label: int = 0) -> Floats:
        """How each worker would answer this question, shape (n_workers, true class, answer)."""
        return self.workers_.confusion(task, label)

    def expertise(self, task: int, label: int = 0) -> Floats:
        """Each worker's probability of answering this question rightly, shape (n_workers,)."""
        row = self.posterior_[task]
        belief = row if self._link.exclusive else np.array([1 - row[label], row[label]])
        return diagonals(self.confusion(task, label)) @ belief

    @available_if(_has_kernel)
    def leverage(self) -> Floats:
        """How much each question's truth bears on the kernel classifier: Equation (9.12)."""
        return self.classifier_.leverage()

    @available_if(_has_reach)
    def reach(self) -> Floats:
        """What each question's truth tells of the other tasks, shape (n_tasks, n_labels).

        This is Equation (14.4), as a multiple of what it tells of the question itself.
        """
        belief = self.posterior_
        reach = self.classifier_.reach(belief)
        # Before any answer the features get the benefit of the doubt, so a first batch covers them.
        if self.weight_ is not None and len(self.answers_):
            reach *= np.minimum(self.weight_.unanswered, 1) ** 2
        if not self._link.exclusive:
            return reach
        # Each class counts as far as it is in doubt.
        return np.average(reach, axis=1, weights=belief * (1 - belief) + 1e-300, keepdims=True)

    @available_if(_has_kernel)
    def overlap(self, label: int, task: int, others: Ints) -> Floats:
        """The share, from 0 to 1, of what ``others`` would teach that ``task`` teaches too."""
        column = int(self.posterior_[task].argmax()) if self._link.exclusive else label
        return self.classifier_.overlap(column, task, others)

    def check_parts(self) -> None:
        """Refuse a classifier or worker model that cannot serve, without fitting anything."""
        self._parts()

    def _parts(self) -> tuple[Any, WorkerModel]:
        """Fresh copies of the label prior and the worker model."""
        prior: LabelPrior
        if self.classifier is None:
            prior = KernelClassifier(random_state=self.random_state)
        elif isinstance(self.classifier, KernelClassifier):
            prior = clone(self.classifier)
        elif _is_plain_classifier(self.classifier):
            prior = CrossFitted(self.classifier, self.random_state)
        else:
            raise InputError(
                f"The classifier must be a scikit-learn classifier with predict_proba, not "
                f"{self.classifier!r}."
            )
        workers = AutoAggregator() if self.workers is None else clone(self.workers, safe=False)
        if not isinstance(workers, WorkerModel):
            raise InputError(
                f"workers must be an aggregator or CommunityWorkers(), not {self.workers!r}."
            )
        return prior, workers

    def _label_prior(self) -> Any:
        if len(self._predictions):
            return StackedPrior(lambda: self._parts()[0], self._predictions)
        return self._parts()[0]

    def _find_prolific(self) -> None:
        workers = np.flatnonzero(prolific_workers(self.answers_, self.gold_))
        if not len(workers):
            self._prolific = None
        elif self._prolific is None or not np.array_equal(workers, self._prolific.workers):
            classifier = self._label_prior()
            classifier.start(self._features, self._evidence.shape[1], self._link)
            self._prolific = ProlificWorkers(workers, classifier, self._link)
            self._read_workers()

    def _alternate(self, n_rounds: int, max_sweeps: int) -> None:
        """Algorithm 9.1: the classifier learns from the evidence, and the workers from its view."""
        self._n_refitted, prolific = len(self.answers_), self._prolific
        for turn in range(n_rounds):
            if prolific is None:
                self._learn_from_everyone(max_sweeps)
                prior = self._prior()
            else:
                # A worker must not be judged by a classifier that has learned mostly from them.
                classifier, evidence = prolific.classifier, prolific.others_evidence
                self._teach(classifier, evidence, max_sweeps)
                weight = self._weight_of(classifier, evidence)
                # Where they alone have answered, any classifier of the same features would agree
                # with a machine too well. So there the prior is just the class shares.
                is_shared = self._link.answered(evidence)
                prior = np.where(is_shared, weight(classifier.logits(), True), weight.shares)
            answered = self._evidence != 0
            before = self._link.probability(prior + self._evidence)[answered]
            self.workers_.refit(self._link.by_question(prior))
            self._read_workers()
            change = self._link.probability(prior + self._evidence)[answered] - before
            if (turn > 0 or not change.any()) and np.abs(change).sum() <= self.tol * before.sum():
                break
        if prolific is not None:
            self._learn_from_everyone(max_sweeps)
            prolific.fit_weights(self.workers_, self.classifier_.logits(), self._prior())
            # Features that predict nobody's answers cannot have misled anyone.
            if self.weight_ and not (self.weight_.unanswered.any() or weight.unanswered.any()):
                prolific.distrust = 0.0
        self.classifier_.absorb(self._evidence, *np.empty((2, 0), dtype=np.intp))

    def _teach(self, classifier: LabelPrior, evidence: Floats, max_sweeps: int) -> None:
        n_sweeps = classifier.learn(evidence, max_sweeps, self.tol)
        self.n_iter_, self.converged_ = self.n_iter_ + n_sweeps, n_sweeps < max_sweeps

    def _learn_from_everyone(self, max_sweeps: int) -> None:
        """Fit the classifier to all the evidence, and find how far it is to be believed."""
        self._teach(self.classifier_, self._evidence, max_sweeps)
        # Beside machines, the classifier has been weighed already.
        if self.weigh_features and not len(self._predictions):
            self.weight_ = self._weight_of(self.classifier_, self._evidence)

    def _weight_of(self, classifier: LabelPrior, evidence: Floats) -> PriorWeight:
        shares = share_logits(self.workers_, self._link)
        return fit_weight(classifier.logits(), evidence, shares, self._link, classifier.most_weight)

    def _read_workers(self) -> None:
        """Take the answers and their evidence from the worker model, which keeps them."""
        workers = self.workers_
        self.answers_, self.gold_, self.scores_ = workers.answers_, workers.gold_, workers.scores_
        evidence = self._link.of_questions(workers.log_likelihood(), self.answers_.n_labels)
        self._evidence, self._posterior = self._link.with_gold(evidence, self.gold_), None
        if self._prolific is not None:
            self._prolific.split(self.answers_, self.gold_, self.workers_)

    def _prior(self) -> Floats:
        is_answered = self._link.answered(self._evidence)
        return _weighed(self.classifier_.logits(), self.weight_, is_answered)

    def _from_features(self, logits_of: Callable[[LabelPrior], Floats]) -> Floats:
        """The probabilities that follow from a classifier's logits, with no answers."""
        logits = logits_of(self.classifier_)
        probability = self._link.probability(_weighed(logits, self.weight_, False))
        if (prolific := self._prolific) and prolific.distrust:
            logits = prolific.unanswered_prior(logits_of(prolific.classifier), logits)
            probability += prolific.distrust * (self._link.probability(logits) - probability)
        return probability


def _weighed(logits: Floats, weight: PriorWeight | None, is_answered: Bools | bool) -> Floats:
    return logits if weight is None else weight(logits, is_answered)
