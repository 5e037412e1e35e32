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
    shares : array (n_labels, n_classes)
        How often each value is given.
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
        given = np.ones((answers.n_labels, answers.n_classes))
        np.add.at(given, (self.label, self.value), self.size)
        self.shares = normalised(given)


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
        Whether an answer to the question can be compared with gold, a prior or another answer.
    class_shares : array (n_labels, n_classes)
    first_guess : array (n_questions, n_classes)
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
        if prior is not None:
            self.checked |= ~np.isnan(prior[..., 0]).ravel()
        self.class_shares = kinds.shares
        self._votes = kinds.matrix @ kinds.is_right / np.maximum(kinds.n_answers, 1)[:, None]
        # Each worker either knows the truth or guesses as the crowd answers.
        guess = kinds.shares[kinds.label, kinds.value][:, None]
        self.first_guess = self.infer(design.knows * kinds.is_right + (1 - design.knows) * guess)

    def steadied(self, posterior: Floats) -> Floats:
        """``posterior``, with lone answers drawn back to the first guess if most answers are lone.

        Lone answers cannot tell a worker who ticks freely from one who is right to, so without
        checked answers to go by, what they seem to show of the workers would drift without end.
        """
        n_answers, lone = self.kinds.n_answers, ~self.checked
        weight = (n_answers @ lone / max(n_answers.sum(), 1)) ** 2
        steadied = posterior.copy()
        steadied[lone] += weight * (self.first_guess[lone] - posterior[lone])
        return steadied

    def count(self, posterior: Floats, wary: bool) -> None:
        """Update the class shares from the questions that have an answer or gold.

        A few answers a task can also be explained by nearly all tasks being of one class, and most
        workers poor. To keep clear of that, a question with n answers counts as its plain vote with
        weight 1 / n. The weight falls faster if the model need not be ``wary``. From the third
        answer on, so it does where several labels hold each other in place by shared habits.
        """
        n_answers = self.kinds.n_answers
        n = np.maximum(n_answers, 1)
        as_vote = n ** -(1 if wary else 3) * np.maximum(n - 1, 1) ** (1 - self._shape[0])
        as_vote *= (n_answers > 0) & ~self._known
        as_vote *= self._design.anchor_shares

        def total(weights: Floats, beliefs: Floats) -> Floats:
            return (weights.reshape(self._shape[0], 1, -1) @ beliefs.reshape(self._shape))[:, 0]

        counts = total(self._informed - as_vote, posterior) + total(as_vote, self._votes)
        self.class_shares = normalised(counts + 1)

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
