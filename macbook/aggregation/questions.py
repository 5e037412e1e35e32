"""A crowd's answers, arranged so that each step of a worker model is one sparse product."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import softmax

from macbook.aggregation.confusion import normalised
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints, totals
from macbook.posterior import clamp


class Questions:
    """What a worker model is fitted to: answers in order of question, gold, and a prior.

    Questions are numbered as in :class:`macbook.Posterior`.

    Parameters
    ----------
    answers
    gold : int array (n_questions,), optional
        The true class where it is known, and -1 elsewhere.
    prior : array (n_questions, n_classes), optional
        What is believed of each question before its answers are known. It takes the place of the
        class shares, except in rows of NaN.
    weight : array (n_answers,), optional
        How much each answer counts as evidence about its question; by default 1.
    further_evidence : array (n_questions, n_classes), optional
        A log likelihood from outside the confusion matrices, by which every prior is weighed.

    Attributes
    ----------
    n_questions, n_labels, n_workers, n_classes, n_answers : int
    question, worker, value : int arrays (n_answers,)
        Who gave which class for which question.
    rows : int array (n_answers,)
        Where each of those stands in ``answers``.
    answers_per_question : int array (n_questions,)
    informed : bool array (n_questions,)
        The questions that have an answer or gold. The others say nothing about the workers.
    label : int
        Which label these questions ask about, if they came from :meth:`by_label`.
    """

    def __init__(
        self,
        answers: Answers,
        gold: Ints | None = None,
        prior: Floats | None = None,
        weight: Floats | None = None,
        further_evidence: Floats | None = None,
    ) -> None:
        self.answers, self.given_prior, self._further_evidence = answers, prior, further_evidence
        self.n_questions, self.n_labels, self.label = answers.n_questions, answers.n_labels, 0
        self.n_workers, self.n_classes = answers.n_workers, answers.n_classes
        self.n_answers, question = len(answers), answers.question
        self.rows = np.argsort(question, kind="stable")
        self.question, self.worker = question[self.rows], answers.worker[self.rows]
        self.value = answers.value[self.rows]
        self.weight = np.ones(self.n_answers) if weight is None else weight[self.rows]
        self.answers_per_question = np.bincount(question, minlength=self.n_questions)
        self.gold = np.full(self.n_questions, UNKNOWN) if gold is None else gold.ravel()
        self.known = np.flatnonzero(self.gold != UNKNOWN)
        self.informed = (self.answers_per_question > 0) | (self.gold != UNKNOWN)

    @classmethod
    def by_label(
        cls, answers: Answers, gold: Ints | None = None, prior: Floats | None = None
    ) -> Iterator[Questions]:
        """Each label's questions in turn, as if they were single-label work."""
        for label, own in enumerate(answers.by_label()):
            given = (a if a is None else a[label :: answers.n_labels] for a in (gold, prior))
            questions = cls(own, *given)  # type: ignore[arg-type]
            questions.label = label
            yield questions

    def votes(self, weights: Floats | float = 1.0) -> Floats:
        """Add each answer's weight to the class that it names, shape (n_questions, n_classes)."""
        sums = totals(self._cell, self.weight * weights, self.n_questions * self.n_classes)
        return sums.reshape(self.n_questions, self.n_classes)

    def vote_shares(self) -> Floats:
        """Each class's share of the answers, shape (n_questions, n_classes). Gold overrules."""
        votes = self.votes()
        votes[~self.informed] = 1.0
        return normalised(clamp(votes, self.gold))

    def class_counts(self, posterior: Floats) -> Floats:
        """The expected number of informed questions in each class, shape (n_classes,)."""
        return self.informed @ posterior

    def confusion_counts(self, posterior: Floats) -> Floats:
        """How often each worker is expected to have met each class and given each answer.

        ``posterior`` is (n_questions, n_classes), and the result (n_workers, true class, answer).
        """
        counts = self.said.T @ posterior
        return counts.reshape(self.n_workers, self.n_classes, self.n_classes).transpose(0, 2, 1)

    def log_likelihood(self, log_confusion: Floats) -> Floats:
        """The log probability of each question's answers, shape (n_questions, true class).

        ``log_confusion`` has shape (n_workers, true class, answer).
        """
        return self.said @ log_confusion.transpose(0, 2, 1).reshape(-1, self.n_classes)

    def prior(self, shares: Floats) -> Floats:
        """Each question's prior: the one that was given, or else the class ``shares``.

        Those are one row (n_classes,), or a row for each label, or one for each question. The
        result broadcasts to (n_questions, n_classes).
        """
        if shares.shape[:-1] == (self.n_labels,):
            shares = np.tile(shares, (self.answers.n_tasks, 1))
        if self.given_prior is not None:
            shares = np.where(self.has_prior[:, None], self.given_prior, shares)
        if self._further_evidence is None:
            return shares
        return np.maximum(softmax(np.log(shares) + self._further_evidence, axis=1), 1e-12)

    def infer(self, log_likelihood: Floats, shares: Floats) -> tuple[Floats, float]:
        """Bayes' rule with the :meth:`prior`, which is the E-step.

        Returns
        -------
        posterior : array (n_questions, n_classes)
            Questions with gold are certain.
        log_probability : float
            Of all the answers and gold labels.
        """
        joint = log_likelihood + np.log(self.prior(shares) + 1e-300)
        # Classes go first, because NumPy is slow to reduce over a short last axis.
        joint, truth = np.array(joint.T, order="C"), self.gold[self.known]
        at_gold = joint[truth, self.known]
        joint[:, self.known] = -np.inf
        joint[truth, self.known] = at_gold
        peak = joint.max(axis=0)
        joint -= peak
        np.exp(joint, out=joint)
        total = joint.sum(axis=0)
        joint /= total
        return np.ascontiguousarray(joint.T), float((peak + np.log(total)) @ self.informed)

    def right(self, posterior: Floats) -> Floats:
        """The probability that each answer is right, shape (n_answers,)."""
        return posterior.take(self._cell)

    def matrix(self, column: Ints, width: int, *, weighted: bool = False) -> sparse.csr_array:
        """Counts each question's answers by their ``column``, shape (n_questions, width).

        Evidence about a question is ``weighted``. Evidence about a worker is not.
        """
        # Indices of four bytes, where they suffice, make every product faster.
        narrow = sparse.get_index_dtype(maxval=max(len(column), width))
        starts = np.append(0, np.cumsum(self.answers_per_question))
        counts = self.weight if weighted else np.ones(len(column))
        entries = (counts, column.astype(narrow), starts.astype(narrow))
        return sparse.csr_array(entries, shape=(self.n_questions, width))

    @cached_property
    def said(self) -> sparse.csr_array:
        """Entry ``[i, j * n_classes + a]`` counts how often worker j answered a to question i."""
        column = self.worker * self.n_classes + self.value
        return self.matrix(column, self.n_workers * self.n_classes)

    @cached_property
    def given(self) -> Floats:
        """How many times each worker has given each answer, shape (n_workers, n_classes)."""
        shape = (self.n_workers, self.n_classes)
        counts = totals(self.worker * self.n_classes + self.value, None, shape[0] * shape[1])
        return counts.reshape(shape)

    @cached_property
    def has_prior(self) -> Bools:
        """The questions for which a prior was given, shape (n_questions,)."""
        prior = self.given_prior
        return np.zeros(self.n_questions, dtype=bool) if prior is None else ~np.isnan(prior[:, 0])

    @cached_property
    def _cell(self) -> Ints:
        return self.question * self.n_classes + self.value
