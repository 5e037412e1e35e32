"""One label's answers as a sparse matrix, and the two products that every model needs."""

import numpy as np
from scipy import sparse

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints, totals


class Tally:
    """One label's answers, arranged so that a pass over them is one sparse product.

    Parameters
    ----------
    answers
        A crowd's answers.
    gold : int array (n_tasks, n_labels), optional
        Known true classes, ``UNKNOWN`` elsewhere.
    label
        Which label to keep, in multi-label work.

    Attributes
    ----------
    matrix : sparse array (n_tasks, n_workers * n_classes)
        Entry ``[i, j * n_classes + a]`` counts how often worker j gave task i the answer a.
    informed : bool array (n_tasks,)
        The tasks that have an answer or a gold label. The others say nothing about anything.
    """

    def __init__(self, answers: Answers, gold: Ints | None = None, label: int = 0) -> None:
        if answers.multilabel:
            answers = answers.for_label(label)
        self.answers, self.label = answers, label
        self.n_tasks, self.n_workers = answers.n_tasks, answers.n_workers
        self.n_classes, self.n_answers = answers.n_classes, len(answers)
        self.matrix = sparse.csr_array(
            (
                np.ones(len(answers)),
                (answers.task, answers.worker * self.n_classes + answers.value),
            ),
            shape=(self.n_tasks, self.n_workers * self.n_classes),
        )
        self.gold = np.full(self.n_tasks, UNKNOWN) if gold is None else gold[:, label]
        self.known = np.flatnonzero(self.gold != UNKNOWN)
        self.answers_per_task = np.bincount(answers.task, minlength=self.n_tasks)
        self.informed = (self.answers_per_task > 0) | (self.gold != UNKNOWN)

    def vote_shares(self) -> Floats:
        """Each class's share of a task's answers, shape (n_tasks, n_classes). Gold overrules."""
        votes = self.answers.counts()[:, 0].astype(float)
        votes[~self.informed] = 1.0
        votes[self.known] = 0.0
        votes[self.known, self.gold[self.known]] = 1.0
        return votes / votes.sum(axis=1, keepdims=True)

    def weighted_votes(self, weights: Floats) -> Floats:
        """Add each answer's weight to the class that it names, shape (n_tasks, n_classes)."""
        cells = self.answers.task * self.n_classes + self.answers.value
        return totals(cells, weights, self.n_tasks * self.n_classes).reshape(-1, self.n_classes)

    def class_counts(self, posterior: Floats) -> Floats:
        """The expected number of informed tasks in each class, shape (n_classes,)."""
        return self.informed @ posterior

    def confusion_counts(self, posterior: Floats) -> Floats:
        """How often each worker is expected to have met each class and given each answer.

        ``posterior`` has shape (n_tasks, n_classes); the result (n_workers, true class, answer).
        """
        counts = self.matrix.T @ posterior
        return counts.reshape(self.n_workers, self.n_classes, self.n_classes).transpose(0, 2, 1)

    def infer_classes(self, log_prior: Floats, log_confusion: Floats) -> tuple[Floats, float]:
        """Bayes' rule for every task: the E-step.

        Parameters
        ----------
        log_prior : array (n_classes,)
        log_confusion : array (n_workers, true class, answer)

        Returns
        -------
        posterior : array (n_tasks, n_classes)
            Tasks with a gold label are clamped to it.
        log_normaliser : float
            The log probability of all answers and gold labels under these parameters.
        """
        weights = log_confusion.transpose(0, 2, 1).reshape(-1, self.n_classes)
        return bayes_rule(self.matrix @ weights + log_prior, self.gold, self.informed)


def bayes_rule(log_joint: Floats, gold: Ints, informed: Bools) -> tuple[Floats, float]:
    """From log probabilities (n_tasks, n_classes) of class and answers together to the posterior.

    Tasks with ``gold`` are clamped to it. Also returns the log probability of the answers and gold
    labels of the ``informed`` tasks.
    """
    # Classes go first, because NumPy is slow to reduce over a short last axis.
    joint, known = np.array(log_joint.T, order="C"), np.flatnonzero(gold != UNKNOWN)
    at_gold = joint[gold[known], known]
    joint[:, known] = -np.inf
    joint[gold[known], known] = at_gold
    peak = joint.max(axis=0)
    joint -= peak
    np.exp(joint, out=joint)
    total = joint.sum(axis=0)
    joint /= total
    return np.ascontiguousarray(joint.T), float((peak + np.log(total)) @ informed)
