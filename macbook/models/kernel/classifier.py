"""CMAC's classifier: all that it knows of the labels, given the evidence of the answers."""

import numpy as np
from scipy.special import expit, log_softmax
from sklearn.base import BaseEstimator

from macbook.arrays import Floats, Ints
from macbook.models.kernel.features import KernelFeatures
from macbook.models.kernel.inferred_code import InferredLabelCode
from macbook.models.kernel.label_count import count_message, exclusion_message, fit_preference
from macbook.models.kernel.probit import ProbitClassifier, score_gap
from macbook.models.parts import Link

_SWEEPS_FROM_START = 10


class KernelClassifier(BaseEstimator):
    """A label prior for :class:`Learner`: Bayesian probit classifiers on :class:`KernelFeatures`.

    There is one for each label or class. Their posterior is Gaussian, so an answer costs one cheap
    update, and a task's own answers can be divided out again with no refit.

    Parameters
    ----------
    n_components, linear, random_state
        As in :class:`KernelFeatures`.
    adapt_prior
        Learn the weights' prior variances, by Equation (9.7).
    count_labels
        In multi-label work, learn whether tasks tend to have no label, one or several, by
        Equation (9.8). In single-label work a task has exactly one.
    label_code
        In multi-label work, correct a new instance's prior by its nearest answered tasks, by
        Equation (9.9).
    """

    # Its probabilities already allow for the noise in the answers. A weight above 1 would allow for
    # it twice, and let the features overrule workers who agree.
    most_weight = 1.0

    def __init__(
        self,
        n_components: int = 200,
        *,
        linear: bool = False,
        adapt_prior: bool = True,
        count_labels: bool = True,
        label_code: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.n_components = n_components
        self.linear = linear
        self.adapt_prior = adapt_prior
        self.count_labels = count_labels
        self.label_code = label_code
        self.random_state = random_state

    def start(self, features: Floats, n_columns: int, link: Link) -> None:
        """Take note of the features. Their scale is left to the first call of :meth:`learn`."""
        self._features, self._link, self._exclusive = features, link, link.exclusive
        self._n_at_scaling = -1

    def _set_up(self, n_columns: int, targets: Floats) -> None:
        """Find the kernel's components, and set every weight to its prior."""
        features = self._features
        self.feature_map_ = KernelFeatures(
            self.n_components, linear=self.linear, random_state=self.random_state
        )
        components = self.feature_map_.fit_transform(features, targets)
        self._points = self.feature_map_.scale(features).astype(np.float32)
        self.probit_ = ProbitClassifier(components, n_columns, adapt=self.adapt_prior)
        self.preference_: Floats = np.ones(3)
        # Each column's own leave-one-out log odds, before the other columns are answered.
        self._odds = self.probit_.log_odds()
        self._evidence: Floats = np.zeros_like(self._odds)

    def learn(self, evidence: Floats, max_sweeps: int, tol: float) -> int:
        """Sweep until the probabilities change by under ``tol`` of their sum, and count the sweeps.

        Measured so, rare labels do not pass for settled just because their probabilities are small.
        """
        if self._rescaled(evidence):
            # A fresh start needs several sweeps, however few the caller had in mind.
            max_sweeps = max(max_sweeps, _SWEEPS_FROM_START)
        self._evidence, is_answered = evidence, evidence.any(axis=1)
        tasks, n_sweeps = np.flatnonzero(is_answered), 0
        while len(tasks) and n_sweeps < max_sweeps:
            n_sweeps, before = n_sweeps + 1, expit(self._odds[tasks])
            self.probit_.sweep(tasks, *self._column_evidence(tasks))
            self._odds[tasks] = self.probit_.log_odds(tasks)
            if self.count_labels and not self._exclusive and evidence.shape[1] > 1:
                self.preference_ = fit_preference(self._odds[tasks], evidence[tasks])
            if (
                n_sweeps > 1
                and np.abs(expit(self._odds[tasks]) - before).sum() < tol * before.sum()
            ):
                break
        others = np.flatnonzero(~is_answered)
        self.probit_.score(others)
        self._odds[others] = self.probit_.log_odds(others)
        return n_sweeps

    def absorb(self, evidence: Floats, task: Ints, column: Ints) -> None:
        """Take in new evidence at a few places, by one update of rank one for each."""
        self._evidence = evidence
        for own in np.unique(column).tolist():
            tasks = np.unique(task[column == own])
            evidence, tilt = self._column_evidence(tasks)
            self.probit_.update(own, tasks, evidence[:, own], tilt[:, own])
            self._odds[:, own] = self.probit_.log_odds((slice(None), own))

    def logits(self) -> Floats:
        """Each question's prior, from the features and from the answers on the other labels."""
        if self._exclusive:
            return self.unaided()
        return self._odds + self._message(self._odds + self._evidence)

    def unaided(self) -> Floats:
        """The pool's logits from the features alone, as if it were unseen."""
        return self._coupled(self._odds)

    def predict_logits(self, features: Floats) -> Floats:
        """The logits of new instances, shape (n, n_columns)."""
        odds = self.probit_.predict_log_odds(self.feature_map_.transform(features))
        if self.label_code and not self._exclusive:
            tasks = self._evidence.any(axis=1)
            code = InferredLabelCode(
                self._points[tasks], self._odds[tasks], self._evidence[tasks], self.preference_
            )
            odds = code.corrected(self.feature_map_.scale(features).astype(np.float32), odds)
        return self._coupled(odds)

    def leverage(self) -> Floats:
        """The factor γ² / v of Equation (9.12), shape (n_tasks, n_columns)."""
        mean, variance = self.probit_.cavity()
        return (score_gap(mean, variance) * variance) ** 2 / self.probit_.variance

    def reach(self, belief: Floats) -> Floats:
        """Equation (14.4) for each column, shape (n_tasks, n_columns)."""
        return self.probit_.reach(belief)

    def overlap(self, label: int, task: int, others: Ints) -> Floats:
        """The squared correlation between ``task``'s score and that of each of ``others``."""
        return self.probit_.overlap(label, task, others)

    def _rescaled(self, evidence: Floats) -> bool:
        """Start afresh if the answers now prefer the other scaling of the columns, and say so.

        The choice is reconsidered whenever the number of answered tasks has doubled.
        """
        n_answered = int(np.count_nonzero(evidence.any(axis=1)))
        if n_answered <= 2 * self._n_at_scaling:
            return False
        is_first, self._n_at_scaling, link = self._n_at_scaling < 0, n_answered, self._link
        targets = np.where(link.answered(evidence), link.probability(evidence), np.nan)
        if not is_first:
            preferred = self.feature_map_.prefers_one_scale(self._features, targets)
            if preferred == self.feature_map_.one_scale_:
                return False
        self._set_up(evidence.shape[1], targets)
        return not is_first

    def _message(self, odds: Floats) -> Floats:
        """What the other columns add to each one's log odds."""
        return exclusion_message(odds) if self._exclusive else count_message(odds, self.preference_)

    def _coupled(self, odds: Floats) -> Floats:
        return log_softmax(odds, axis=1) if self._exclusive else odds + self._message(odds)

    def _column_evidence(self, tasks: Ints) -> tuple[Floats, Floats]:
        """Each column's evidence, with what the others' answers imply, and the message without."""
        odds, evidence = self._odds[tasks], self._evidence[tasks]
        tilt = self._message(odds)
        # Under exclusion only the columns' differences would count, and their level would drift.
        return evidence + self._message(odds + evidence) - tilt, tilt * (not self._exclusive)
