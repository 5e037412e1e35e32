"""The default aggregator's view of the questions: from answers' likelihoods to the truth."""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from macbook.aggregation.auto_design import Design
from macbook.aggregation.confusion import normalised
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats, Ints


class AnswerKinds:
    """Answers grouped by (label, worker, value): all of one kind are the same evidence.

    Question ``label * n_tasks + task`` is one label of one task.

    Attributes
    ----------
    label, worker, value, size : int arrays (n_kinds,)
    is_right : bool array (n_kinds, n_classes)
        Whether the kind's answer is right if that class is the truth.
    matrix : sparse array (n_questions, n_kinds)
        How many answers of each kind each question has.
    n_answers : array (n_questions,)
    """

    def __init__(self, answers: Answers) -> None:
        self.shape = (answers.n_labels, answers.n_workers, answers.n_classes)
        keys = np.ravel_multi_index((answers.label, answers.worker, answers.value), self.shape)
        sizes = np.bincount(keys)
        used = np.flatnonzero(sizes)
        self.size = sizes[used]
        self.label, self.worker, self.value = np.unravel_index(used, self.shape)
        self.is_right = self.value[:, None] == np.arange(answers.n_classes)
        question = answers.label * answers.n_tasks + answers.task
        self.matrix = sparse.csr_array(
            (np.ones(len(keys)), (question, np.cumsum(sizes > 0)[keys] - 1)),
            shape=(answers.n_labels * answers.n_tasks, len(used)),
        )
        self.n_answers = self.matrix.sum(axis=1)


class Questions:
    """Beliefs about every question. Each posterior has shape (n_questions, n_classes).

    Parameters
    ----------
    answers
        A crowd's answers.
    gold : int array (n_tasks, n_labels)
    prior : array (n_labels, n_tasks, n_classes) or None
        Takes the place of the class shares, except where it is NaN.

    Attributes
    ----------
    checked : bool array (n_questions,)
        Whether an answer to the question can be compared with gold or with another answer.
    class_shares : array (n_labels, n_classes)
    """

    def __init__(self, answers: Answers, gold: Ints, prior: Floats | None, design: Design) -> None:
        self.kinds = kinds = AnswerKinds(answers)
        self._design, self._prior = design, prior
        self._shape = (answers.n_labels, answers.n_tasks, answers.n_classes)
        truth = gold.T.ravel()
        self._known = truth != UNKNOWN
        self._gold = truth[self._known, None] == np.arange(answers.n_classes)
        self.checked = self._known | (kinds.n_answers > 1)
        self._informed = (self._known | (kinds.n_answers > 0)).astype(float)
        given = np.ones((answers.n_labels, answers.n_classes))
        np.add.at(given, (kinds.label, kinds.value), kinds.size)
        self.class_shares = self._answer_shares = normalised(given)

    def first_guess(self) -> Floats:
        """The posterior if each worker either knows the truth or guesses as the crowd answers."""
        kinds, knows = self.kinds, self._design.belief
        guess = self._answer_shares[kinds.label, kinds.value]
        return self.infer(knows * kinds.is_right + (1 - knows) * guess[:, None])

    def count(self, posterior: Floats) -> None:
        """Update the class shares from the questions that have an answer or gold."""
        informed = self._informed.reshape(self._shape[0], 1, self._shape[1])
        counts = (informed @ posterior.reshape(self._shape))[:, 0]
        pull = self._design.shares_strength * self._answer_shares
        self.class_shares = normalised(counts + 1 + pull)

    def prior(self) -> Floats:
        """What is believed before any answer, shape (n_labels, n_tasks or 1, n_classes)."""
        shares = self.class_shares[:, None]
        return (
            shares if self._prior is None else np.where(np.isnan(self._prior), shares, self._prior)
        )

    def infer(self, likelihood: Floats) -> Floats:
        """Bayes' rule, given each kind of answer's ``likelihood`` (n_kinds, n_classes)."""
        scores = (self.kinds.matrix @ np.log(likelihood)).reshape(self._shape)
        scores += np.log(self.prior())
        # Classes go first, because NumPy is slow to reduce over a short last axis.
        by_class = np.ascontiguousarray(scores.reshape(-1, self._shape[2]).T)
        posterior = np.ascontiguousarray(softmax(by_class, axis=0).T)
        posterior[self._known] = self._gold
        return posterior

    def sharpness(self, posterior: Floats) -> float:
        """The chance that two draws from the posterior agree, averaged over the answers."""
        n_answers = self.kinds.n_answers
        agreement = np.einsum("qc,qc->q", posterior, posterior)
        return float(n_answers @ agreement / max(n_answers.sum(), 1))

    def distance(self, first: Floats, second: Floats) -> float:
        """The mean total-variation distance over the questions that have an answer or gold."""
        moved = (self._informed @ np.abs(first - second)).sum() / 2
        return float(moved / max(self._informed.sum(), 1))
