"""CMAC: one probabilistic model of features, labels and workers."""

import warnings
from collections.abc import Collection
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats, Ints
from macbook.errors import InputError
from macbook.models.inputs import new_features, training_data, with_more_answers
from macbook.models.kernel_classifier import KernelClassifier
from macbook.models.worker_hierarchy import COMMUNITIES, WorkerHierarchy

PARTS = (
    "kernel",
    "adaptive prior",
    "label count",
    "label code",
    "F1 threshold",
    "communities",
    "local expertise",
    "worker differences",
)
"""The parts of the model that ``without`` can switch off."""

_N_REGIONS = 6  # How many kernel components a worker's ability may vary along.
_MIN_GOLD = 20
_REFRESH_GROWTH = 0.15
_MIN_REFRESH = 40
_WORKER_STEPS = 2


class CommunityMAC(BaseEstimator):
    """Community MAC: a kernel classifier for each label, learned together with the crowd.

    A label's prior comes from a Bayesian probit classifier on kernel features, and from how many
    labels a task usually has. A worker may err differently on positives and negatives, and be
    better on some instances than others, which is learned only if 20 tasks or more have gold.
    Workers share strength through communities and across labels. The regularisation is learned
    from the answers, so there is nothing to tune, and neither gold nor answers are needed to start.

    :meth:`partial_fit` updates the classifier after every answer. It revises the workers and the
    priors whenever the answers bought have grown by 15%.

    Parameters
    ----------
    n_components
        The most kernel components. An answer costs time in proportion, a revision its square.
    without
        Parts to switch off, in order to see what they are worth: ``"kernel"``, ``"adaptive
        prior"``, ``"label count"``, ``"label code"``, ``"F1 threshold"``, ``"communities"``,
        ``"local expertise"`` and ``"worker differences"``.
    tol
        Fitting stops when a sweep changes the classifier's probabilities by less than this share.
    max_iter
        The most sweeps in :meth:`fit`.
    random_state
        Picks the kernel's landmarks in a pool of more than 1200 tasks.

    Attributes
    ----------
    posterior_ : array (n_tasks, n_labels)
        The probability of each true label, given the features and all the answers.
    answers_ : Answers
        All the answers seen.
    n_iter_ : int
        The sweeps so far.

    Examples
    --------
    >>> features = np.linspace(0, 100, 21)[:, None]
    >>> asked = np.arange(0, 21, 2)
    >>> answers = Answers.empty(tasks=21, workers=1, labels=1).with_rows(
    ...     task=asked, worker=0 * asked, label=0 * asked, value=asked > 10
    ... )
    >>> CommunityMAC().fit(features, answers).predict([[7.0], [93.0]]).ravel()
    array([0, 1])
    """

    def __init__(
        self,
        n_components: int = 200,
        *,
        without: Collection[str] = (),
        tol: float = 0.01,
        max_iter: int = 100,
        random_state: int | None = 0,
    ) -> None:
        self.n_components = n_components
        self.without = without
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, features: ArrayLike, answers: Any, gold: Any = None) -> Self:
        """Learn from the features of all tasks, answered or not, and the answers so far.

        Parameters
        ----------
        features : DataFrame or array (n_tasks, n_features)
            A DataFrame is matched by its index, and may add tasks to those of the answers, which
            ``answers_.tasks`` then lists last. Row i of an array belongs to task i.
            The columns may be on any scales.
        answers
            Multi-label answers, in any form that :func:`macbook.io.read_answers` takes.
            There may be none.
        gold : 0/1 array or DataFrame (n_tasks, n_labels), optional
            Known true labels, NaN elsewhere. A DataFrame needs only the tasks that have some.
        """
        if strangers := sorted(set(self.without) - set(PARTS)):
            raise InputError(f"CMAC has no part {strangers[0]!r}; choose from {', '.join(PARTS)}.")
        if self.max_iter < 1:
            raise InputError(f"max_iter must be 1 or more, not {self.max_iter}.")
        features, answers, self.gold_ = training_data(self, features, answers, gold)
        self.answers_: Answers = answers
        self.classifier_ = KernelClassifier(
            features, answers.n_labels, self.n_components, self.without, self.random_state
        )
        smoothest = self.classifier_.probit.basis[:, 1 : 1 + _N_REGIONS]
        self._regions = smoothest / smoothest.std(axis=0)
        kinds = np.repeat([0, 1], [2, smoothest.shape[1]])
        alike = "worker differences" in self.without
        # Only gold can tell an ability that varies with the features from a truth that does.
        is_anchored = (self.gold_ != UNKNOWN).any(axis=1).sum() >= _MIN_GOLD
        is_local = is_anchored and not alike and "local expertise" not in self.without
        self.workers_ = WorkerHierarchy(
            answers.n_workers,
            answers.n_labels,
            kinds if is_local else kinds[:0],
            COMMUNITIES[: 1 if alike or "communities" in self.without else None],
            individual=not alike,
        )
        self._posterior: Floats | None = None
        self.n_iter_, self._n_initial = 0, len(answers)
        self._refresh(self.max_iter)
        if self.n_iter_ == self.max_iter:
            message = f"CMAC stopped after {self.max_iter} sweeps; raise max_iter to go on."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def partial_fit(self, answers: Any) -> Self:
        """Add answers about the same tasks and labels. They may come from new workers.

        An exact repeat of an answer that was seen before counts once.
        """
        check_is_fitted(self)
        n_before = len(self.answers_)
        self.answers_ = with_more_answers(self, answers)
        if self.answers_.n_workers > len(self.workers_.theta):
            self.workers_.grow(self.answers_.n_workers)
        # Answers chosen by a selector teach more than those that the fit began with.
        n_bought = self._n_refreshed - self._n_initial
        due = max(_MIN_REFRESH, _REFRESH_GROWTH * n_bought, _REFRESH_GROWTH**2 * self._n_initial)
        if (overdue := (len(self.answers_) - self._n_refreshed) / due) >= 1:
            self._refresh(min(self.max_iter, int(overdue**2)))
        else:
            self._absorb(self.answers_.take(slice(n_before, None)))
        return self

    @property
    def posterior_(self) -> Floats:
        """The probability of each true label, shape (n_tasks, n_labels)."""
        if self._posterior is None:
            self._posterior = expit(self.classifier_.posterior_log_odds())
        return self._posterior

    @property
    def cardinality_(self) -> float:
        """The expected number of labels of a task in the pool."""
        return float(self.posterior_.sum(axis=1).mean())

    @property
    def threshold_(self) -> float:
        """The probability above which :meth:`predict` says yes."""
        return self.classifier_.threshold()

    def predict_proba(self, features: ArrayLike) -> Floats:
        """Each label's probability for new instances, shape (n, n_labels)."""
        check_is_fitted(self)
        return self.classifier_.predict_proba(new_features(self, features))

    def predict(self, features: ArrayLike) -> Ints:
        """The 0/1 labels with the best expected micro-F1, shape (n, n_labels)."""
        return (self.predict_proba(features) > self.threshold_).astype(np.intp)

    def confusion(self, task: Any, label: Any) -> Floats:
        """Each worker's chance of each answer (columns) given the truth (rows), (n_workers, 2, 2).

        Arrays of tasks and labels add a leading axis, with one entry for each question.
        """
        task, label = np.asarray(task)[..., None], np.asarray(label)[..., None]
        everyone = np.arange(self.answers_.n_workers)
        on_yes, on_no = self.workers_.rates(everyone, label, self._context(task, label))
        return np.stack([on_no, 1 - on_no, 1 - on_yes, on_yes], -1).reshape(*on_no.shape, 2, 2)

    def expertise(self, task: int, label: int) -> Floats:
        """Each worker's probability of answering this question rightly, shape (n_workers,)."""
        belief = self.posterior_[task, label]
        return self.confusion(task, label).diagonal(axis1=1, axis2=2) @ [1 - belief, belief]

    def worker_summary(self) -> pd.DataFrame:
        """Each worker's ``answers``, ``accuracy``, ``sensitivity``, ``specificity``, ``community``.

        The rates are those expected on a question drawn at random from the pool, so that workers
        who were given hard questions are not marked down for it.
        """
        check_is_fitted(self)
        n_questions = self.gold_.size
        sample = np.random.default_rng(0).choice(n_questions, min(n_questions, 2000), replace=False)
        task, label = np.divmod(sample, self.answers_.n_labels)
        yes, context = self.posterior_[task, label].clip(1e-9, 1 - 1e-9), self._context(task, label)
        rates = (self.workers_.rates(j, label, context) for j in range(self.answers_.n_workers))
        hits = np.array([(on_yes @ yes, on_no @ (1 - yes)) for on_yes, on_no in rates])
        names = np.array([community.name for community in COMMUNITIES])
        columns = {
            "answers": np.bincount(self.answers_.worker, minlength=len(hits)),
            "accuracy": hits.sum(axis=1) / len(sample),
            "sensitivity": hits[:, 0] / yes.sum(),
            "specificity": hits[:, 1] / (1 - yes).sum(),
            "community": names[self.workers_.membership.argmax(axis=1)],
        }
        return pd.DataFrame(columns, index=self.answers_.workers.rename("worker"))

    def _context(self, task: Any, label: Any) -> Floats:
        """What ability may depend on: the classifier's view of the question, and its region."""
        lean = np.tanh(self.classifier_.prior[task, label] / 2)[..., None]
        context = np.concatenate([lean, 0.5 - lean**2, self._regions[task]], axis=-1)
        return context[..., : len(self.workers_.kind) - 2]

    def _absorb(self, new: Answers) -> None:
        """Update the classifier on a few answers, taking the workers as they are."""
        heard = self.workers_.evidence(new, self._context(new.task, new.label))
        np.add.at(self.classifier_.evidence, (new.task, new.label), heard)
        for label in np.unique(new.label).tolist():
            self.classifier_.absorb(label, np.unique(new.task[new.label == label]))
        self._posterior = None

    def _refresh(self, max_sweeps: int) -> None:
        """Revise the classifier and the workers in turn, on all the answers."""
        answers, classifier = self.answers_, self.classifier_
        tasks = np.union1d(answers.task, np.flatnonzero((self.gold_ != UNKNOWN).any(axis=1)))
        row = np.searchsorted(tasks, answers.task)

        def revise_workers() -> None:
            context = self._context(answers.task, answers.label)
            heard = self._weigh_answers(context)
            for _ in range(_WORKER_STEPS if len(answers) else 0):
                all_but_own = classifier.posterior_log_odds(tasks)[row, answers.label] - heard
                self.workers_.step(answers, context, expit(all_but_own))
                heard = self._weigh_answers(context)

        self._weigh_answers(self._context(answers.task, answers.label))
        self.n_iter_ += classifier.refit(tasks, max_sweeps, self.tol, revise_workers)
        self._n_refreshed, self._posterior = len(answers), None

    def _weigh_answers(self, context: Floats) -> Floats:
        """Give the classifier the total evidence on each question, and return each answer's."""
        heard = self.workers_.evidence(self.answers_, context)
        evidence = self.classifier_.evidence
        evidence[:] = np.select([self.gold_ == 1, self.gold_ == 0], [np.inf, -np.inf])
        np.add.at(evidence, (self.answers_.task, self.answers_.label), heard)
        return heard
