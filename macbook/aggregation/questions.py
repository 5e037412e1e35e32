"""The questions of all labels in one list, for models that judge a worker on all labels at once."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from macbook.aggregation.confusion import normalised
from macbook.aggregation.tally import bayes_rule
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats, Ints, totals

_AS_GOOD_AS_INFINITE = 1e8


class Questions:
    """A crowd's answers in order of question. Question ``label * n_tasks + task`` is one of those.

    Parameters
    ----------
    answers
    gold : int array (n_tasks, n_labels), optional
    prior : array (n_questions, n_classes), optional
        Takes the place of the class shares, except where it is NaN.
    weight : array (n_answers,), optional
        How much each answer counts as evidence about its question; by default 1.
    further_evidence : array (n_questions, n_classes), optional
        A log likelihood from outside the confusion matrices, by which every prior is weighed.

    Attributes
    ----------
    question, worker, value : int arrays (n_answers,)
    pairs : int array (n_pairs,)
        Each ``worker * n_classes + value`` that occurs, in order. All answers of one such pair are
        the same evidence.
    pair : int array (n_answers,)
        Each answer's position among the pairs.
    answers_per_question : int array (n_questions,)
    voices : array (n_questions,)
        Those answers' total weight.
    has_several : bool array (n_questions,)
        Where that weight is more than one answer's.
    informed : bool array (n_questions,)
        The questions that have an answer or gold. The others say nothing about anything.
    answer_shares : array (n_labels, n_classes)
        How often each answer is given.
    given : array (n_workers, n_classes)
        How many times each worker has given it.
    """

    def __init__(
        self,
        answers: Answers,
        gold: Ints | None = None,
        prior: Floats | None = None,
        weight: Floats | None = None,
        further_evidence: Floats | None = None,
    ) -> None:
        self.n_labels, self.n_tasks = answers.n_labels, answers.n_tasks
        self.n_workers, self.n_classes = answers.n_workers, answers.n_classes
        question = answers.label * self.n_tasks + answers.task
        order = np.argsort(question, kind="stable")
        self.question, self.worker = question[order], answers.worker[order]
        self.value = answers.value[order]
        self.answers_per_question = np.bincount(question, minlength=self.n_labels * self.n_tasks)
        self.weight = np.ones(len(order)) if weight is None else weight[order]
        self.voices = totals(self.question, self.weight, len(self.answers_per_question))
        self.has_several = self.voices > 1 + 1e-6
        self.starts = np.append(0, np.cumsum(self.answers_per_question))
        self.gold = (
            np.full(len(self.answers_per_question), UNKNOWN) if gold is None else gold.T.ravel()
        )
        self.known = np.flatnonzero(self.gold != UNKNOWN)
        self.informed = (self.answers_per_question > 0) | (self.gold != UNKNOWN)
        self._prior, self._further_evidence = prior, further_evidence
        self.answer_shares = normalised(
            self._count(answers.label, answers.value, self.n_labels, weight) + 1
        )
        self.given = self._count(self.worker, self.value, self.n_workers)
        self.pairs = np.flatnonzero(self.given)
        self.pair = (np.cumsum(self.given > 0) - 1)[self.worker * self.n_classes + self.value]
        is_lone = (~self.has_several & (self.gold == UNKNOWN))[self.question] & (self.weight > 0)
        self._lone = self.question[is_lone], self.value[is_lone]
        self._cell = self.question * self.n_classes + self.value

    def _count(
        self, group: Ints, value: Ints, n_groups: int, weight: Floats | None = None
    ) -> Floats:
        """How often each group has each value, shape (n_groups, n_classes)."""
        counts = totals(group * self.n_classes + value, weight, n_groups * self.n_classes)
        return counts.reshape(n_groups, self.n_classes)

    def matrix(self, column: Ints, width: int, *, weighted: bool = False) -> sparse.csr_array:
        """Counts each question's answers by their ``column``, shape (n_questions, width).

        Evidence about a question is ``weighted``. Evidence about a worker is not.
        """
        # Indices of four bytes, where they suffice, make every product faster.
        narrow = sparse.get_index_dtype(maxval=max(len(column), width))
        counts = self.weight if weighted else np.ones(len(column))
        entries = (counts, column.astype(narrow), self.starts.astype(narrow))
        return sparse.csr_array(entries, shape=(len(self.answers_per_question), width))

    @property
    def guesses(self) -> Floats:
        """How a worker who guesses is expected to answer, shape (n_classes,).

        Guesses are the same for all labels, so an answer cannot be guessed more often than it is
        given for the label where it is rarest.
        """
        return normalised(self.answer_shares.min(axis=0))

    @cached_property
    def mean_weight(self) -> Floats:
        """Each worker's weight in what is learned about the crowd, shape (n_workers,)."""
        weights = totals(self.worker, self.weight, self.n_workers)
        return weights / np.maximum(self.given.sum(axis=1), 1)

    def votes(self, weights: Floats | float = 1.0) -> Floats:
        """Add each answer's weight to the class that it names, shape (n_questions, n_classes)."""
        n_cells = len(self.gold) * self.n_classes
        return totals(self._cell, self.weight * weights, n_cells).reshape(-1, self.n_classes)

    def right(self, posterior: Floats) -> Floats:
        """The probability that each answer is right, shape (n_answers,)."""
        return posterior.take(self._cell)

    def priors(self, posterior: Floats) -> tuple[Floats, Floats]:
        """The class shares (n_labels, n_classes), and each question's prior (n_questions, ...).

        By Equation (11.12), the prior is the mean of the mixes of classes that the question's
        workers meet elsewhere. Each mix is shrunk towards the shares, and all the way if the
        workers' mixes differ no more than by chance.
        """
        counted = posterior * self.informed[:, None]
        # A lone answer counts as it was given. Nothing tells a common class from a worker's bias
        # there, and left free the shares would drift.
        counted[self._lone[0]] = 0
        counted[self._lone] = 1
        by_label = counted.reshape(self.n_labels, self.n_tasks, self.n_classes)
        shares = normalised(np.ones(self.n_tasks) @ by_label + 1)

        label, asked, weighted, n_asked, mean_weight = self._assignments
        met = asked.T @ counted
        squares = asked.T @ np.vecdot(counted, counted)
        strength = _mix_strength(met, squares, n_asked, shares[label], mean_weight)
        if strength > _AS_GOOD_AS_INFINITE:
            return shares, self.prior(shares)
        size = 1 / (n_asked - 1 + strength)
        mixes = (met + strength * shares[label]) * size[:, None]
        prior = weighted @ mixes - (weighted @ size)[:, None] * counted
        prior /= np.maximum(self.voices, 1e-9)[:, None]
        unanswered = np.flatnonzero(self.voices == 0)
        prior[unanswered] = shares[unanswered // self.n_tasks]
        return shares, self._overruled(prior)

    def prior(self, class_shares: Floats) -> Floats:
        """A prior (n_questions, n_classes) that knows only the shares (n_labels, n_classes)."""
        return self._overruled(np.repeat(class_shares, self.n_tasks, axis=0))

    def _overruled(self, prior: Floats) -> Floats:
        if self._prior is not None:
            prior = np.where(np.isnan(self._prior), prior, self._prior)
        if self._further_evidence is None:
            return prior
        return np.maximum(softmax(np.log(prior) + self._further_evidence, axis=1), 1e-12)

    @cached_property
    def _assignments(self) -> tuple[Ints, sparse.csr_array, sparse.csr_array, Ints, Floats]:
        """Per (label, worker): the label, the questions (also weighted), count and mean weight."""
        keys = self.question // max(self.n_tasks, 1) * self.n_workers + self.worker
        column, keys = pd.factorize(keys)
        asked, weighted = (self.matrix(column, len(keys), weighted=each) for each in (False, True))
        label, n_asked = keys // max(self.n_workers, 1), np.bincount(column)
        return label, asked, weighted, n_asked, weighted.sum(axis=0) / n_asked

    def clamp(self, posterior: Floats) -> Floats:
        """``posterior``, changed in place so that the questions with gold are certain."""
        posterior[self.known] = 0
        posterior[self.known, self.gold[self.known]] = 1
        return posterior

    def infer(self, log_likelihood: Floats, prior: Floats) -> tuple[Floats, float]:
        """Bayes' rule: the posterior (n_questions, n_classes), and the answers' log probability."""
        return bayes_rule(log_likelihood + np.log(prior), self.gold, self.informed)


def _mix_strength(
    met: Floats, squares: Floats, n_asked: Ints, shares: Floats, weight: Floats
) -> float:
    """How many questions the shares are worth, by the method of moments.

    If mixes are Dirichlet with strength s, a worker's questions have correlation 1 / (s + 1).
    Each row is a worker: ``met`` sums their questions' posteriors, and ``squares`` the squares.
    ``weight`` is the mean weight of their answers.
    """
    n, by_chance = n_asked, np.vecdot(shares, shares)
    products = np.vecdot(met, met) - squares - 2 * (n - 1) * np.vecdot(met, shares)
    covariance = weight @ (products / n + (n - 1) * by_chance)
    correlation = covariance / max((weight * (n - 1)) @ (1 - by_chance), 1e-12)
    return float(1 / np.clip(correlation, 1e-9, 0.5) - 1)
