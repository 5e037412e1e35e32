"""CMAC's classifier: all that it knows of the labels, given how much each answer is worth."""

from collections.abc import Callable, Collection

import numpy as np
from scipy.special import expit

from macbook.arrays import Floats, Ints
from macbook.models.f1_rule import f1_threshold
from macbook.models.inferred_code import InferredLabelCode
from macbook.models.kernel_features import KernelFeatures
from macbook.models.label_count import count_message, coupled_probability, fit_preference
from macbook.models.probit import ProbitClassifier, score_gap


class KernelClassifier:
    """Probit classifiers on kernel features, coupled by the number of labels that a task has.

    It knows nothing of workers. Whoever owns it writes their answers' worth into ``evidence``,
    and then calls :meth:`absorb` or :meth:`refit`.

    Parameters
    ----------
    features : array (n_tasks, n_features)
    n_labels
    n_components, without, random_state
        As in :class:`CommunityMAC`.

    Attributes
    ----------
    evidence : array (n_tasks, n_labels)
        ``log P(answers | yes) / P(answers | no)``: 0 with no answers, ±∞ for a known label.
    prior : array (n_tasks, n_labels)
        The log odds of yes from the features, leaving the question's own evidence out.
    preference : array (3,)
        The factors that favour or disfavour none, one and several labels.
    """

    def __init__(
        self,
        features: Floats,
        n_labels: int,
        n_components: int = 200,
        without: Collection[str] = (),
        random_state: int | None = 0,
    ) -> None:
        self.without = without
        self.feature_map = KernelFeatures(
            n_components, linear="kernel" in without, random_state=random_state
        )
        self.probit = ProbitClassifier(
            self.feature_map.fit_transform(features),
            n_labels,
            adapt="adaptive prior" not in without,
        )
        self.points = self.feature_map.scale(features).astype(np.float32)
        self.prior = self.probit.log_odds()
        self.evidence: Floats = np.zeros_like(self.prior)
        self.preference: Floats = np.ones(3)

    def refit(
        self,
        tasks: Ints,
        max_sweeps: int = 100,
        tol: float = 0.01,
        after_sweep: Callable[[], None] | None = None,
    ) -> int:
        """Sweep over ``tasks``, which must include all with evidence, and count the sweeps.

        It stops when the probabilities change by less than ``tol`` of their sum. Measured so, rare
        labels do not pass for settled just because their probabilities are small.
        """
        n_sweeps, n_labels = 0, self.prior.shape[1]
        while len(tasks) and n_sweeps < max_sweeps:
            n_sweeps += 1
            before = expit(self.prior[tasks])
            self.probit.sweep(tasks, *self._lesson(tasks))
            self.prior[tasks] = self.probit.log_odds(tasks)
            if "label count" not in self.without and n_labels > 1:
                self.preference = fit_preference(self.prior[tasks], self.evidence[tasks])
            if after_sweep:
                after_sweep()
            # The evidence itself may change in the first sweeps.
            if (
                n_sweeps > 2
                and np.abs(expit(self.prior[tasks]) - before).sum() < tol * before.sum()
            ):
                break
        others = np.setdiff1d(np.arange(len(self.prior)), tasks)
        self.probit.score(others)
        self.prior[others] = self.probit.log_odds(others)
        return n_sweeps

    def absorb(self, label: int, tasks: Ints) -> None:
        """Take in a change of evidence on ``label`` of a few distinct ``tasks``."""
        evidence, tilt = self._lesson(tasks)
        self.probit.update(label, tasks, evidence[:, label], tilt[:, label])
        self.prior[:, label] = self.probit.log_odds((slice(None), label))

    def posterior_log_odds(self, tasks: Ints | slice = slice(None)) -> Floats:
        """The log odds of yes given the features and all the evidence, (n_tasks, n_labels)."""
        total = self.prior[tasks] + self.evidence[tasks]
        return total + count_message(total, self.preference)

    def leverage(self) -> Floats:
        """How much each question's truth bears on the weights, shape (n_tasks, n_labels).

        An answer that moves the label's probability by d settles the share ``leverage * d²`` of
        the variance of that task's score.
        """
        mean, variance = self.probit.cavity()
        return (score_gap(mean, variance) * variance) ** 2 / self.probit.variance

    def threshold(self) -> float:
        """The cut with the best expected micro-F1, judged on the pool as if it were unseen."""
        if "F1 threshold" in self.without:
            return 0.5
        return f1_threshold(coupled_probability(self.prior, self.preference))

    def predict_proba(self, features: Floats) -> Floats:
        """Each label's probability for new instances, shape (n, n_labels)."""
        prior = self.probit.predict_log_odds(self.feature_map.transform(features))
        if "label code" not in self.without:
            tasks = self.evidence.any(axis=1)
            code = InferredLabelCode(
                self.points[tasks], self.prior[tasks], self.evidence[tasks], self.preference
            )
            prior = code.corrected(self.feature_map.scale(features).astype(np.float32), prior)
        return coupled_probability(prior, self.preference)

    def _lesson(self, tasks: Ints) -> tuple[Floats, Floats]:
        """Each label's evidence, with what the other labels' answers imply, and its tilt."""
        prior, evidence = self.prior[tasks], self.evidence[tasks]
        tilt = count_message(prior, self.preference)
        return evidence + count_message(prior + evidence, self.preference) - tilt, tilt
