"""From users' answers to a worker model's questions, and from its fit to users' tables."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from macbook.aggregation.confusion import check_confusion_size, normalised, with_even_errors
from macbook.aggregation.questions import Questions
from macbook.aggregation.settings import check_size
from macbook.aggregation.worker_model import WorkerFit, WorkerModel
from macbook.answers import UNKNOWN, Answers, joined, with_new_rows
from macbook.arrays import Floats, Ints
from macbook.errors import InputError
from macbook.io import read_answers
from macbook.metrics import SMALLEST_PROBABILITY
from macbook.posterior import Posterior, clamp, short_of_certain

MAX_POSTERIOR_CELLS = 200_000_000


class Aggregator(WorkerModel):
    """Turns a crowd's answers into beliefs about the true labels.

    A subclass supplies :meth:`fit_questions`, and nothing else is needed. Multi-label answers go
    through it label by label, or all at once if the class sets ``pools_labels``.

    Attributes
    ----------
    answers_ : Answers
        Every answer seen. Its names give the order of the tasks, workers and classes below.
    posterior_ : array (n_tasks, n_classes), or (n_tasks, n_labels) in multi-label work
        The probability of each class, or of yes for each label. With a rating for each label, the
        shape is (n_tasks, n_labels, n_classes).
    beliefs_ : Posterior
        The same, in one form for every kind of work.
    ties_ : bool array (n_tasks,), or (n_tasks, n_labels) in multi-label work
        Where the best classes are equally likely, so that ``predict`` merely took the first.
    class_shares_ : array (n_classes,)
        How common each class is. In multi-label work this, like every other attribute that
        describes the crowd, is a list with an entry for each label.
    confusion_ : array (n_workers, n_classes, n_classes)
        Entry ``[j, c, a]`` is the probability that worker j answers a when the truth is c.
    converged_ : bool
    """

    pools_labels = False
    assumes_independence = True

    def fit_questions(self, questions: Questions, previous: Any) -> WorkerFit:
        """The model itself. ``previous`` is None, or its last fit, which had fewer answers."""
        raise NotImplementedError

    def fit(self, answers: Any, gold: Any = None, prior: Any = None) -> Self:
        """Learn from ``answers``, forgetting any seen before.

        Parameters
        ----------
        answers
            Anything that :func:`macbook.io.read_answers` takes.
        gold
            True labels known for some tasks, as in :meth:`macbook.Answers.encode_gold`.
        prior : DataFrame like :meth:`predict_proba`'s, or array like ``posterior_``, optional
            What is believed of each task before its answers are known, as from its features. It
            takes the place of the class shares, except for tasks that ``partial_fit`` adds.
        """
        answers = self._prepare(self._read(answers))
        prior = None if prior is None else _read_prior(prior, answers)
        return self._learn(answers, answers.encode_gold(gold), prior, [])

    def partial_fit(self, answers: Any, gold: Any = None) -> Self:
        """Add answers and gold labels to those seen so far, and go on from the last solution.

        They may bring new tasks, workers, labels and classes. An exact repeat of an answer that
        was seen before counts once.
        """
        if not hasattr(self, "fits_"):
            return self.fit(answers, gold)
        old = self.answers_
        merged = with_new_rows(old, self._read(answers))
        codes = merged.encode_gold(gold)
        earlier = codes[: old.n_tasks, : old.n_labels]
        np.copyto(earlier, self.gold_, where=earlier == UNKNOWN)
        if merged.n_classes != old.n_classes:
            return self._learn(merged, codes, None, [])
        prior = None
        if self._prior is not None:
            shape = (old.n_tasks, old.n_labels, old.n_classes)
            prior = np.full((*codes.shape, old.n_classes), np.nan)
            prior[: old.n_tasks, : old.n_labels] = self._prior.reshape(shape)
            prior = prior.reshape(-1, old.n_classes)
        return self._learn(merged, codes, prior, self.fits_, skip_unchanged=True)

    def refit(self, prior: Floats) -> Self:
        """Judge the workers anew, against a ``prior`` of shape (n_questions, n_classes)."""
        if np.ptp(prior.reshape(self.answers_.n_tasks, -1), axis=0).any():
            return self._learn(self.answers_, self.gold_, _positive(prior), self.fits_)
        # A prior that is the same for all tasks adds nothing to the model's own class shares.
        return self if self._prior is None else self._learn(self.answers_, self.gold_, None, [])

    def fit_predict(self, answers: Any, gold: Any = None) -> pd.Series | pd.DataFrame:
        """:meth:`fit`, then :meth:`predict`."""
        return self.fit(answers, gold).predict()

    def predict(self, answers: Any = None) -> pd.Series | pd.DataFrame:
        """The likeliest class of each task, or in multi-label work a 0/1 table of tasks by labels.

        ``answers`` is as in :meth:`predict_proba`.
        """
        return self._beliefs(answers).labels()

    def predict_proba(self, answers: Any = None) -> pd.DataFrame:
        """``posterior_`` as a table, with a row for each task.

        Given other ``answers``, it judges their tasks from those answers alone, by what it has
        learned about the workers, and learns nothing more. The workers may be new.
        """
        return self._beliefs(answers).frame()

    def log_likelihood(self, answers: Answers | None = None) -> Floats:
        """The log of the posterior over the class shares, shape (n_questions, true class)."""
        # Some models, such as `auto`, soften the whole posterior, and then the prior that they were
        # given cannot be divided out. So the answers are judged again without that prior.
        is_at_hand = answers is None and self._prior is None
        answers = self.answers_ if answers is None else answers
        beliefs = self.beliefs_ if is_at_hand else self.judge(answers)
        shares = np.tile(self.shares(), (answers.n_tasks, 1))
        logs = np.log(short_of_certain(beliefs.probabilities) / short_of_certain(shares))
        return logs * (answers.answers_per_question > 0)[:, None]

    def judge(self, answers: Answers) -> Posterior:
        """:meth:`predict_proba`, for answers whose codes mean what those of ``answers_`` mean."""
        parts = zip(self._split(answers), self.fits_, strict=True)
        return self._joined(answers, [self._judge(questions, fit) for questions, fit in parts])

    def expertise(self, task: int, label: int = 0) -> Floats:
        """Each worker's probability of answering this question rightly, shape (n_workers,).

        ``task`` and ``label`` are positions among the names in ``answers_``.
        """
        return self._fit_of(label).recall @ self.beliefs_.of_label(label)[task]

    def confusion(self, task: int, label: int = 0) -> Floats:
        """How each worker would answer this question, shape (n_workers, true class, answer).

        A model without confusion matrices spreads each worker's errors evenly.
        """
        return self._with_matrices(self._fit_of(label)).confusion

    def worker_confusion(self, worker: Any, label: Any = None) -> pd.DataFrame:
        """The confusion matrix of the worker so named, who need not have been seen.

        In multi-label work, name the ``label`` too.
        """
        fit, seen = self.label_fit(label), self.answers_
        known = worker in seen.workers
        matrix = fit.confusion[seen.workers.get_loc(worker)] if known else fit.newcomer
        return pd.DataFrame(
            matrix, seen.classes.rename("truth"), seen.classes.rename("answer"), copy=True
        )

    def label_fit(self, label: Any = None) -> Any:
        """The :class:`WorkerFit` that covers the label so named. Single-label work needs none."""
        check_is_fitted(self)
        labels = self.answers_.labels
        if labels is not None and label not in labels:
            raise InputError(f"Name one of the labels, such as {labels.tolist()[0]!r}.")
        return self._with_matrices(self._fit_of(0 if labels is None else labels.get_loc(label)))

    def labels_table(self) -> pd.DataFrame:
        check_is_fitted(self)
        return super().labels_table()

    def workers_table(self) -> pd.DataFrame:
        """``worker, answers, accuracy``: the estimated share of right answers on a random task."""
        check_is_fitted(self)
        seen = self.answers_
        cells = seen.label * seen.n_workers + seen.worker
        given = np.bincount(cells, minlength=seen.n_labels * seen.n_workers)
        given = given.reshape(seen.n_labels, seen.n_workers)
        by_label = [self._fit_of(label).recall @ own for label, own in enumerate(self.shares())]
        # Labels weigh by how often the worker answered them, or alike for a silent worker.
        accuracy = np.average(by_label, axis=0, weights=given + ~given.any(axis=0))
        return pd.DataFrame(
            {"worker": seen.workers, "answers": given.sum(axis=0), "accuracy": accuracy}
        )

    def shares(self) -> Floats:
        """How common each class is, shape (n_labels, n_classes)."""
        return np.vstack([fit.class_shares for fit in self.fits_])

    def on_its_own(self) -> Self:
        """An aggregator needs no classifier."""
        return self

    @property
    def class_shares_(self) -> Any:
        """How common each class is."""
        check_is_fitted(self)
        return self._as_users_see(list(self.shares()))

    @property
    def confusion_(self) -> Any:
        """Each worker's confusion matrix."""
        check_is_fitted(self)
        fits = map(self._fit_of, range(self.answers_.n_labels))
        return self._as_users_see([self._with_matrices(fit).confusion for fit in fits])

    def _read(self, answers: Any) -> Answers:
        if self.takes_ratings and not isinstance(answers, Answers):
            return read_answers(answers, ratings=True)
        return read_answers(answers)

    def _prepare(self, answers: Answers) -> Answers:
        """A chance to add names to the answers before a fresh fit."""
        return answers

    def _check(self, answers: Answers) -> None:
        """Refuse bad settings and oversized problems before any work is done."""
        if 0 in (answers.n_classes, answers.n_labels):
            raise InputError("There are no answers to aggregate.")
        cells = max(answers.n_tasks, answers.n_workers) * answers.n_labels * answers.n_classes
        check_size(cells, MAX_POSTERIOR_CELLS, f"A posterior for {answers}")

    def _judge(self, questions: Questions, fit: Any) -> Floats:
        """The posterior of other questions. Workers beyond those that ``fit`` knows are new."""
        fit = self._with_matrices(fit)
        newcomers = np.tile(fit.newcomer, (questions.n_workers - len(fit.confusion), 1, 1))
        log_confusion = np.log(np.concatenate([fit.confusion, newcomers]) + 1e-300)
        return questions.infer(questions.log_likelihood(log_confusion), fit.class_shares)[0]

    def _matrices(self, fit: Any) -> Floats:
        """The matrices of a fit that left them out, with a newcomer's last."""
        return with_even_errors(np.vstack([fit.recall, fit.recall.mean(axis=0)]))

    def _with_matrices(self, fit: WorkerFit) -> WorkerFit:
        if fit.confusion is None:
            check_confusion_size(self.answers_)
            matrices = self._matrices(fit)
            fit.confusion, fit.newcomer = matrices[:-1], matrices[-1]
        return fit

    def _split(self, answers: Answers, *given: Any) -> Iterable[Questions]:
        if self.pools_labels:
            return [Questions(answers, *given)]
        return Questions.by_label(answers, *given)

    def _learn(
        self,
        answers: Answers,
        gold: Ints,
        prior: Floats | None,
        previous: list[Any],
        skip_unchanged: bool = False,
    ) -> Self:
        self._check(answers)
        fits = []
        for questions in self._split(answers, gold.ravel(), prior):
            last = previous[questions.label] if questions.label < len(previous) else None
            if last is None or not (skip_unchanged and self._is_unchanged(questions, last)):
                last = self.fit_questions(questions, last)
                guessed = questions.has_prior & ~questions.informed
                if prior is not None:
                    last.posterior[guessed] = questions.given_prior[guessed]  # type: ignore[index]
            fits.append(last)
        self.beliefs_ = self._joined(answers, [fit.posterior for fit in fits], gold)
        self.fits_: list[Any] = fits
        self.answers_, self.gold_ = answers, gold
        self._prior: Floats | None = prior
        self.converged_ = all(fit.converged for fit in fits)
        if not self.converged_:
            message = f"{type(self).__name__} stopped before converging; raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _is_unchanged(self, questions: Questions, last: WorkerFit) -> bool:
        old, label = self.answers_, questions.label
        return (
            not self.pools_labels
            and last.converged
            and questions.n_workers == old.n_workers
            and questions.n_answers == np.count_nonzero(old.label == label)
            and np.array_equal(questions.gold, self.gold_[:, label])
        )

    def _joined(self, answers: Answers, parts: list[Floats], gold: Ints | None = None) -> Posterior:
        """One posterior from that of each label, or from the one part of a model that pools."""
        probabilities = np.stack(parts, axis=1).reshape(answers.n_questions, answers.n_classes)
        codes = (answers.encode_gold(None) if gold is None else gold).ravel()
        if not self.is_vote:
            probabilities = short_of_certain(probabilities)
        return Posterior(answers, clamp(probabilities, codes), codes)

    def _beliefs(self, answers: Any) -> Posterior:
        check_is_fitted(self)
        if answers is None:
            return self.beliefs_
        seen = self.answers_
        new = joined(seen.take(slice(0)).reindex(tasks=[]), self._read(answers))
        if (new.n_classes, new.n_labels) != (seen.n_classes, seen.n_labels):
            raise InputError("These answers use a class or label that the model never saw.")
        return self.judge(new)

    def _fit_of(self, label: int) -> Any:
        return self.fits_[0 if self.pools_labels else label]

    def _per_label(self, name: str) -> Any:
        check_is_fitted(self)
        labels = range(self.answers_.n_labels)
        return self._as_users_see([getattr(self._fit_of(label), name) for label in labels])

    def _as_users_see(self, by_label: list[Any]) -> Any:
        return by_label if self.answers_.multilabel else by_label[0]


def _read_prior(prior: Any, answers: Answers) -> Floats:
    """A user's prior in the shape (n_questions, n_classes)."""
    shape = answers.posterior_shape
    prior = np.array(answers.by_task_and_choice(prior, "the prior"), dtype=float)
    if prior.shape != shape or not ((prior >= 0) & (prior <= 1)).all():
        raise InputError(f"The prior must hold probabilities, in an array of shape {shape}.")
    return _positive(Posterior.from_array(answers, prior).probabilities)


def _positive(prior: Floats) -> Floats:
    """A prior that rules out no class, so that enough answers can always overturn it."""
    return normalised(np.maximum(prior, SMALLEST_PROBABILITY))
