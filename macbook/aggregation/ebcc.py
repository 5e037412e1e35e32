"""Enhanced BCC: each class has subtypes, and a worker has a confusion row for each of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from macbook.aggregation import dirichlet, settings
from macbook.aggregation.confusion import MAX_CONFUSION_CELLS, normalised
from macbook.aggregation.iteration import IterativeAggregator
from macbook.aggregation.questions import Questions
from macbook.aggregation.worker_model import WorkerFit
from macbook.answers import Answers
from macbook.arrays import Floats

MAX_SUBTYPE_CELLS = 100_000_000
# The authors' pseudo-counts: for all subtypes of a class together, and on and off a row's diagonal.
SUBTYPE_PRIOR, RIGHT_PRIOR, WRONG_PRIOR = 0.1, 4.0, 1.0


class State(NamedTuple):
    """The posterior of the true classes, and the parameters of three Dirichlet posteriors."""

    posterior: Floats  # (n_tasks, n_classes)
    classes: Floats  # (n_classes,)
    subtypes: Floats  # (n_classes, n_subtypes)
    rows: Floats  # (n_workers, true class, n_subtypes, answer)


@dataclass(kw_only=True)
class EBCCFit(WorkerFit):
    """A label's fit. :class:`EBCC` describes the fields."""

    subtype_shares: Floats
    subtype_confusion: Floats


class EBCC(IterativeAggregator):
    """Li, Rubinstein and Cohn's enhanced Bayesian classifier combination.

    By Equation (11.6), answers are independent given a task's class and its subtype. Workers who
    fail on the same subtype therefore err together. The objective is the mean-field lower bound on
    the log evidence. As in the paper, the prior on the class shares is the sum of the vote shares.

    Parameters
    ----------
    n_subtypes
        How many subtypes each class has. With one, this is mean-field BCC.
    n_init
        How many starts are run. The one with the highest bound is kept.
    max_iter, tol
        The updates stop once two in a row gain less than ``tol`` per answer.
    random_state
        Seeds the starts.

    Attributes
    ----------
    subtype_shares_ : array (n_classes, n_subtypes)
    subtype_confusion_ : array (n_workers, true class, n_subtypes, answer)
        ``confusion_`` is its mean over the subtypes.

    Examples
    --------
    >>> import pandas as pd
    >>> from macbook.aggregation import EBCC
    >>> table = pd.DataFrame({"task": [1, 1, 2], "worker": [*"uvu"], "label": [*"xxy"]})
    >>> EBCC().fit_predict(table).tolist()
    ['x', 'y']
    """

    def __init__(
        self,
        n_subtypes: int = 10,
        *,
        n_init: int = 3,
        max_iter: int = 1000,
        tol: float = 1e-4,
        random_state: Any = 0,
    ) -> None:
        self.n_subtypes = n_subtypes
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    subtype_shares_ = property(lambda self: self._per_label("subtype_shares"))
    subtype_confusion_ = property(lambda self: self._per_label("subtype_confusion"))

    def _check(self, answers: Answers) -> None:
        super()._check(answers)
        settings.check_count("n_subtypes", self.n_subtypes)
        settings.check_count("n_init", self.n_init)
        width, what = answers.n_classes * self.n_subtypes, f"EBCC's subtypes for {answers}"
        settings.check_size(answers.n_tasks * width, MAX_SUBTYPE_CELLS, what)
        rows = answers.n_labels * answers.n_workers * width
        settings.check_size(rows * answers.n_classes, MAX_CONFUSION_CELLS, what)

    def fit_questions(self, questions: Questions, previous: Any) -> EBCCFit:
        rng = np.random.default_rng(settings.seed(self.random_state))
        runs = (
            self._climb(
                _sweeps(questions, _start(questions, self.n_subtypes, rng)), questions.n_answers
            )
            for _ in range(self.n_init)
        )
        # A gain within rounding error must not decide, or names and row order would.
        state, bounds, converged = max(runs, key=lambda run: round(run[1][-1], 6))
        shares, rows = normalised(state.subtypes), normalised(state.rows)
        confusion = np.einsum("cm,jcma->jca", shares, rows)
        state.posterior[~questions.informed] = normalised(state.classes)
        return EBCCFit(
            posterior=normalised(state.posterior),  # So that gold is exactly 1, after the sum.
            class_shares=normalised(state.classes),
            confusion=confusion,
            newcomer=normalised(_row_prior(questions.n_classes))[:, 0],
            subtype_shares=shares,
            subtype_confusion=rows,
            bounds=bounds,
            converged=converged,
        )

    def _judge(self, questions: Questions, fit: Any) -> Floats:
        known = fit.subtype_confusion
        new = np.broadcast_to(
            fit.newcomer[:, None], (questions.n_workers - len(known), *known.shape[1:])
        )
        log_prior = np.log(fit.class_shares[:, None] * fit.subtype_shares)
        scores = _log_likelihood(questions, np.log(np.concatenate([known, new]))) + log_prior
        return softmax(logsumexp(scores, axis=2), axis=1)


def _row_prior(n_classes: int) -> Floats:
    """Shape (true class, 1, answer)."""
    return np.where(np.eye(n_classes), RIGHT_PRIOR, WRONG_PRIOR)[:, None]


def _log_likelihood(questions: Questions, log_rows: Floats) -> Floats:
    """The log probability of each task's answers, shape (n_tasks, n_classes, n_subtypes)."""
    by_answer = np.moveaxis(log_rows, 3, 1).reshape(-1, questions.n_classes * log_rows.shape[2])
    return (questions.said @ by_answer).reshape(questions.n_questions, *log_rows.shape[1:3])


def _start(questions: Questions, n_subtypes: int, rng: np.random.Generator) -> Floats:
    """The vote, split among subtypes that each favour the answers of a random set of workers.

    A worker's draw comes from their record, not their position, so that names do not matter.
    """
    votes = questions.vote_shares()
    record = np.bincount(questions.worker, 1 + questions.right(votes), questions.n_workers)
    draws = np.sin(np.outer(rng.uniform(10, 100, n_subtypes), record))
    scores = np.stack([questions.votes(draw[questions.worker]) for draw in draws], axis=2)
    spread = np.sqrt(np.maximum(questions.answers_per_question, 1))[:, None, None]
    return votes[..., None] * softmax(scores / spread, axis=2)


def _sweeps(questions: Questions, joint: Floats) -> Iterator[tuple[float, State]]:
    """Update the Dirichlets, then each task's ``joint`` posterior of class and subtype."""
    n_tasks, n_classes, n_subtypes = joint.shape
    class_prior = questions.class_counts(questions.vote_shares()) + 1
    subtype_prior, row_prior = (
        np.full(n_subtypes, SUBTYPE_PRIOR / n_subtypes),
        _row_prior(n_classes),
    )
    ruled_out = np.arange(n_classes) != questions.gold[questions.known, None]
    while True:
        flat = joint.reshape(n_tasks, n_classes * n_subtypes)
        sizes = questions.class_counts(flat).reshape(n_classes, n_subtypes)
        counts = (questions.said.T @ flat).reshape(
            questions.n_workers, n_classes, n_classes, n_subtypes
        )
        counts = np.moveaxis(counts, 1, 3)
        log_classes, class_cost = dirichlet.update(class_prior, sizes.sum(axis=1))
        log_subtypes, subtype_cost = dirichlet.update(subtype_prior, sizes)
        log_rows, row_cost = dirichlet.update(row_prior, counts)

        joint = _log_likelihood(questions, log_rows)
        joint += np.log(questions.prior(np.exp(log_classes)))[..., None] + log_subtypes
        joint[questions.known] = np.where(ruled_out[..., None], -np.inf, joint[questions.known])
        peak = joint.max(axis=(1, 2), keepdims=True)
        np.exp(np.subtract(joint, peak, out=joint), out=joint)
        total = joint.sum(axis=(1, 2), keepdims=True)
        joint /= total
        log_normaliser = questions.informed @ (peak + np.log(total)).ravel()
        bound = float(log_normaliser) - class_cost - subtype_cost - row_cost
        dirichlets = class_prior + sizes.sum(axis=1), subtype_prior + sizes, row_prior + counts
        yield bound, State(joint.sum(axis=2), *dirichlets)
