"""The interface that every aggregator shares."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from macbook.aggregation import labels
from macbook.aggregation.settings import check_size
from macbook.aggregation.tally import Tally
from macbook.answers import UNKNOWN, Answers, without_repeats
from macbook.arrays import Bools, Floats, Ints
from macbook.errors import InputError
from macbook.io import read_answers

MAX_POSTERIOR_CELLS = 200_000_000


@dataclass(kw_only=True)
class LabelFit:
    """What a model has learned about one label. Single-label work has just one.

    Attributes
    ----------
    posterior : array (n_tasks, n_classes)
    class_shares : array (n_classes,)
        How common each class is.
    recall : array (n_workers, n_classes)
        Each worker's probability of answering rightly, given the true class.
    bounds
        The objective after each iteration. Empty for a model that does not iterate.
    """

    posterior: Floats
    class_shares: Floats
    recall: Floats
    bounds: list[float] = field(default_factory=list)
    converged: bool = True


class Aggregator(BaseEstimator):
    """Turns a crowd's answers into beliefs about the true labels.

    A subclass supplies ``_fit_label``, and multi-label answers then go through it label by label.
    A model that shares what it learns across labels overrides ``_fit_labels`` instead.

    Attributes
    ----------
    answers_ : Answers
        Every answer seen. Its names give the order of the tasks, workers and classes below.
    posterior_ : array (n_tasks, n_classes), or (n_tasks, n_labels) in multi-label work
        The probability of each class, or of yes for each label. With a rating for each label, the
        shape is (n_tasks, n_labels, n_classes).
    ties_ : bool array (n_tasks,), or (n_tasks, n_labels) in multi-label work
        Where the best classes are equally likely, so that ``predict`` merely took the first.
    class_shares_ : array (n_classes,)
        How common each class is. In multi-label work this, like every other attribute that
        describes the crowd, is a list with an entry for each label.
    converged_ : bool
    """

    _may_be_certain = False

    def fit(self, answers: Any, gold: Any = None) -> Self:
        """Learn from ``answers``, forgetting any seen before.

        Parameters
        ----------
        answers
            Anything that :func:`macbook.io.read_answers` takes.
        gold
            True labels known for some tasks, as in :meth:`macbook.Answers.encode_gold`.
        """
        answers = self._prepare(self._read(answers))
        return self._learn(answers, answers.encode_gold(gold), [None] * answers.n_labels)

    def partial_fit(self, answers: Any, gold: Any = None) -> Self:
        """Add answers and gold labels to those seen so far, and go on from the last solution.

        They may bring new tasks, workers, labels and classes. An exact repeat of an answer that
        was seen before counts once.
        """
        if not hasattr(self, "fits_"):
            return self.fit(answers, gold)
        old = self.answers_
        merged = without_repeats(joined(old, self._read(answers)), n_old=len(old))
        codes = merged.encode_gold(gold)
        earlier = codes[: old.n_tasks, : old.n_labels]
        np.copyto(earlier, self.gold_, where=earlier == UNKNOWN)
        previous: list[Any] = list(self.fits_) if merged.n_classes == old.n_classes else []
        previous += [None] * (merged.n_labels - len(previous))
        return self._learn(merged, codes, previous)

    def fit_predict(self, answers: Any, gold: Any = None) -> pd.Series | pd.DataFrame:
        """:meth:`fit`, then :meth:`predict`."""
        return self.fit(answers, gold).predict()

    def predict(self, answers: Any = None) -> pd.Series | pd.DataFrame:
        """The likeliest class of each task, or in multi-label work a 0/1 table of tasks by labels.

        ``answers`` is as in :meth:`predict_proba`.
        """
        return labels.likeliest(self.predict_proba(answers), self.answers_.multilabel)

    def predict_proba(self, answers: Any = None) -> pd.DataFrame:
        """``posterior_`` as a table, with a row for each task.

        Given other ``answers``, it judges their tasks from those answers alone, by what it has
        learned about the workers, and learns nothing more. The workers may be new.
        """
        check_is_fitted(self)
        seen = self.answers_
        if answers is None:
            return seen.choices_frame(self.posterior_)
        new = joined(seen.take(slice(0)).reindex(tasks=[]), self._read(answers))
        if (new.n_classes, new.n_labels) != (seen.n_classes, seen.n_labels):
            raise InputError("These answers use a class or label that the model never saw.")
        judged = [self._judge(Tally(new, label=at), fit) for at, fit in enumerate(self.fits_)]
        return new.choices_frame(self._join(judged))

    def expertise(self, task: int, label: int = 0) -> Floats:
        """Each worker's probability of answering this question rightly, shape (n_workers,).

        ``task`` and ``label`` are positions among the names in ``answers_``.
        """
        fit = self.fits_[label]
        return fit.recall @ fit.posterior[task]

    def confusion(self, task: int, label: int = 0) -> Floats:
        """How each worker would answer this question, shape (n_workers, true class, answer).

        A model without confusion matrices spreads each worker's errors evenly.
        """
        return _even_errors(self.fits_[label].recall)

    def labels_table(self) -> pd.DataFrame:
        """The merged labels, with ties flagged in the column ``tie``.

        The other columns are ``task, label, confidence`` and ``p_CLASS`` for each class, or in
        multi-label work ``task, label, answer, probability``. With a rating for each label they
        are ``task, label, answer, confidence`` and ``p_GRADE``.
        """
        check_is_fitted(self)
        return labels.labels_table(self.answers_, self.posterior_)

    def workers_table(self) -> pd.DataFrame:
        """``worker, answers, accuracy``: the estimated share of right answers on a random task."""
        check_is_fitted(self)
        seen = self.answers_
        given = self._answers_given()
        accuracy = np.array([fit.recall @ fit.class_shares for fit in self.fits_])
        # Labels weigh by how often the worker answered them, or alike for a silent worker.
        accuracy = np.average(accuracy, axis=0, weights=given + ~given.any(axis=0))
        return pd.DataFrame(
            {"worker": seen.workers, "answers": given.sum(axis=0), "accuracy": accuracy}
        )

    @property
    def ties_(self) -> Bools:
        """Where the best classes are equally likely."""
        return labels.ties(self.answers_, self.posterior_)

    @property
    def class_shares_(self) -> Any:
        """How common each class is."""
        return self._per_label("class_shares")

    def _read(self, answers: Any) -> Answers:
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

    def _fit_label(self, tally: Tally, previous: Any) -> LabelFit:
        """Fit one label. ``previous`` is None, or its last fit, on fewer tasks and workers."""
        raise NotImplementedError

    def _fit_labels(self, answers: Answers, gold: Ints, previous: list[Any]) -> list[Any]:
        """A fit for each label, given gold codes (n_tasks, n_labels) and each label's last fit."""
        return [
            last
            if last is not None and self._unchanged(answers, gold, label)
            else self._fit_label(Tally(answers, gold, label), last)
            for label, last in enumerate(previous)
        ]

    def _judge(self, tally: Tally, fit: Any) -> Floats:
        """The posterior of other tasks. Workers beyond those that ``fit`` knows are new."""
        newcomers = np.tile(fit.recall.mean(axis=0), (tally.n_workers - len(fit.recall), 1))
        confusion = _even_errors(np.concatenate([fit.recall, newcomers]))
        logs = (np.log(labels.short_of_certain(each)) for each in (fit.class_shares, confusion))
        return tally.infer_classes(*logs)[0]

    def _learn(self, answers: Answers, gold: Ints, previous: list[Any]) -> Self:
        self._check(answers)
        self.fits_: list[Any] = self._fit_labels(answers, gold, previous)
        self.answers_: Answers = answers
        self.gold_: Ints = gold
        self.posterior_ = self._join([fit.posterior for fit in self.fits_], gold)
        self.converged_ = all(fit.converged for fit in self.fits_)
        if not self.converged_:
            message = f"{type(self).__name__} stopped before converging; raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _unchanged(self, answers: Answers, gold: Ints, label: int) -> bool:
        old = self.answers_
        return (
            self.fits_[label].converged
            and answers.n_workers == old.n_workers
            and label not in answers.label[len(old) :]
            and np.array_equal(gold[:, label], self.gold_[:, label])
        )

    def _join(self, posteriors: list[Floats], gold: Ints | None = None) -> Floats:
        if not self._may_be_certain:
            is_open = [True] * len(posteriors) if gold is None else gold.T[:, :, None] == UNKNOWN
            posteriors = [
                np.where(where, labels.short_of_certain(posterior), posterior)
                for where, posterior in zip(is_open, posteriors, strict=True)
            ]
        if self.answers_.graded:
            return np.stack(posteriors, axis=1)
        if self.answers_.multilabel:
            return np.stack([posterior[:, 1] for posterior in posteriors], axis=1)
        return posteriors[0]

    def _per_label(self, name: str) -> Any:
        check_is_fitted(self)
        values = [getattr(fit, name) for fit in self.fits_]
        return values if self.answers_.multilabel else values[0]

    def _answers_given(self) -> Ints:
        """Shape (n_labels, n_workers)."""
        seen = self.answers_
        cells = seen.label * seen.n_workers + seen.worker
        given = np.bincount(cells, minlength=seen.n_labels * seen.n_workers)
        return given.reshape(seen.n_labels, seen.n_workers)


def _even_errors(recall: Floats) -> Floats:
    """Confusion matrices (n_workers, true class, answer) with the errors spread evenly."""
    right, n_classes = recall[:, :, None], recall.shape[1]
    return np.where(np.eye(n_classes), right, (1 - right) / max(n_classes - 1, 1))


def joined(old: Answers, new: Answers) -> Answers:
    """``old.extend(new)``, unless a name that seems new is an old one written differently."""
    merged = old.extend(new)
    for kind in ("tasks", "workers", "classes", "labels"):
        known, names = getattr(old, kind), getattr(merged, kind)
        is_id = kind in ("tasks", "workers")
        if names is None or len(names) == len(known):
            continue
        if is_id and names.inferred_type == known.inferred_type:
            continue
        keys = names.astype(str) if is_id else names.astype(str).str.strip().str.casefold()
        twins = names[len(known) :][keys[len(known) :].isin(keys[: len(known)])]
        if len(twins):
            raise InputError(
                f"Among the {kind}, {twins.tolist()[0]!r} differs from an earlier name only in "
                "type, case or spaces; write it the same way each time."
            )
    return merged
