"""What message passing needs in both BCC and Community BCC.

Mean-field updates judge an answer by a worker model that was fitted to that very answer. With few
answers per worker this feeds on itself, until the classes collapse into one. Message passing, like
the expectation propagation of the authors' program, leaves a task's own share out of whatever is
used to judge it. That takes a number for each answer and class, so the answers go in blocks.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from macbook.aggregation import dirichlet
from macbook.aggregation.questions import Questions
from macbook.answers import UNKNOWN
from macbook.arrays import Floats, Ints

BLOCK_CELLS = 2**16


class Block(NamedTuple):
    """All the answers to some tasks, in order of task."""

    tasks: Ints  # (n_block_tasks,)
    sizes: Ints  # how many answers each has
    gold: Ints
    rows: Ints  # positions among the answers: (n_block_answers,)
    worker: Ints
    cell: Ints  # answer * n_workers + worker

    def to_answers(self, by_task: Floats) -> Floats:
        """Repeat each task's column for each of its answers."""
        return np.repeat(by_task, self.sizes, axis=-1)

    def combine(self, log_prior: Floats, messages: Floats) -> tuple[Floats, float]:
        """Bayes' rule, from a prior (n_classes, n_tasks) and messages (n_classes, n_block_answers).

        Returns the posterior (n_classes, n_block_tasks), and the log normaliser less the expected
        log prior, since the classes' share of the evidence is counted apart.
        """
        log_prior = log_prior[:, self.tasks]
        starts = np.cumsum(self.sizes) - self.sizes
        joint = log_prior + np.add.reduceat(np.log(messages), starts, axis=1)
        ruled_out = (self.gold != UNKNOWN) & (self.gold != np.arange(len(joint))[:, None])
        joint[ruled_out] = -np.inf
        posterior = softmax(joint, axis=0)
        log_normaliser = joint.max(axis=0) - np.log(posterior.max(axis=0))
        return posterior, float(log_normaliser.sum() - np.vdot(posterior, log_prior))


def blocks(questions: Questions, width: int) -> list[Block]:
    """Split the answers so that an array of ``width`` numbers for each fits the cache."""
    sizes = questions.answers_per_question
    tasks = np.flatnonzero(sizes)
    # Every block adds to the workers' whole table, so a block smaller than that would waste time.
    length = max(BLOCK_CELLS // width, questions.n_workers * questions.n_classes)
    before = np.cumsum(sizes[tasks]) - sizes[tasks]
    cuts = np.flatnonzero(np.diff(before // length)) + 1
    cell = questions.value * questions.n_workers + questions.worker
    columns = (np.split(each, before[cuts]) for each in (questions.rows, questions.worker, cell))
    found = [
        Block(some, sizes[some], questions.gold[some], *own)
        for some, *own in zip(np.split(tasks, cuts), *columns, strict=True)
    ]
    return found if len(tasks) else []


class ClassMessages:
    """What the other tasks say about each task's class, given Dirichlet pseudo-counts ``prior``.

    A task with a single answer and no gold counts towards the class shares as it was answered.
    Nothing else tells common classes from workers' biases there, and left free the shares drift.
    A task that was given a prior of its own keeps it.
    """

    def __init__(self, questions: Questions, prior: Floats) -> None:
        self.questions, self.prior = questions, prior
        self.votes = questions.vote_shares()
        is_free = ~questions.has_prior & (questions.gold == UNKNOWN)
        self.lone = np.flatnonzero((questions.answers_per_question == 1) & is_free)
        self._uses_shares = questions.informed & ~questions.has_prior
        self._log_given = np.log(questions.prior(np.ones(questions.n_classes)))

    def concentration(self, posterior: Floats) -> Floats:
        """The Dirichlet posterior of the class shares, shape (n_classes,)."""
        return self.prior + self.questions.class_counts(self._counted(posterior))

    def log_prior(self, posterior: Floats) -> Floats:
        """Each task's log prior up to a constant, shape (n_classes, n_tasks)."""
        has_prior = self.questions.has_prior
        if has_prior.any() and has_prior.all():
            return self._log_given.T
        own = self._counted(posterior)
        others = np.subtract(self.questions.class_counts(own)[:, None], own.T, order="C")
        logs = np.log(self.prior[:, None] + np.maximum(others, 0))
        return np.where(has_prior, self._log_given.T, logs) if has_prior.any() else logs

    def log_marginal(self, posterior: Floats) -> float:
        """The log probability of the true classes, at their expected counts."""
        of_shares = dirichlet.log_marginal(self.prior, self._uses_shares @ posterior)
        if self.questions.given_prior is None:
            return of_shares
        return of_shares + float(np.vecdot(posterior, self._log_given) @ self.questions.informed)

    def log_evidence(self, posterior: Floats) -> float:
        """The expected log probability of the true classes, to second order."""
        mean = self._uses_shares @ posterior
        variance = mean - self._uses_shares @ posterior**2
        return self.log_marginal(posterior) + dirichlet.jensen_gap(self.prior + mean, variance)

    def _counted(self, posterior: Floats) -> Floats:
        if len(self.lone):
            posterior = posterior.copy()
            posterior[self.lone] = self.votes[self.lone]
        return posterior
