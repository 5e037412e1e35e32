"""The default aggregator: two models, averaged as far as the workers seem to err together."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from macbook.aggregation.auto import doubts
from macbook.aggregation.auto.abstention import Abstention, fit_abstention, is_constant
from macbook.aggregation.auto.dependence import belief_in_dependence, discounted, shared_error_score
from macbook.aggregation.auto.pooled import Estimate, PooledModel, own_confusion, own_recall
from macbook.aggregation.confusion import normalised
from macbook.aggregation.dependence import find_dependence
from macbook.aggregation.mixed_membership.inference import Perception
from macbook.aggregation.questions import Questions
from macbook.aggregation.shared import Matrices, SharedAggregator
from macbook.aggregation.tally import Tally
from macbook.answers import Answers
from macbook.arrays import Floats, Ints, totals
from macbook.errors import InputError, warn
from macbook.io import read_answers


@dataclass(frozen=True)
class Constants:
    """The six constants, the same for all data. Chapter 11 shows how they were chosen.

    Attributes
    ----------
    competence
        The prior probability that a worker knows the class, and does not guess.
    worker_strength, crowd_strength
        How many answers the prior is worth: on a worker, and on a row of the crowd's matrix.
    concentration
        How much workers differ in the class that they perceive; see :class:`MixedMembership`.
    correlation
        How alike two answers to a question are, given its class, if workers err together.
    caution
        The prior odds that they do, as a multiple of the pooled model's estimated error.
    """

    competence: float = 0.7
    worker_strength: float = 3.0
    crowd_strength: float = 100.0
    concentration: float = 0.5
    correlation: float = 0.5
    caution: float = 3.0


class AutoAggregator(SharedAggregator):
    """The aggregator to use when in doubt. It has nothing to tune and draws no random numbers.

    It first fits the *pooled model*: one confusion matrix for the crowd, with a skill, biases and a
    mix of classes for each worker. Real workers tend to be wrong on the same tasks, which makes
    such a model too sure. As far as the answers suggest this, the result moves to the mean of two
    posteriors: the pooled one with its answers discounted, and that of :class:`MixedMembership`.
    That is Equation (11.15). In multi-label work a worker has one matrix for all labels.

    A worker who gives one answer or none, such as a keyword rule, counts as far as the other
    workers confirm that they pick questions of that class.

    Parameters
    ----------
    groups : mapping or Series from worker to group, optional
        Workers who may err alike, such as language models. As far as they do, their answers count
        for less, by Equation (12.8). Workers who copy each other are found without being named.
    max_iter, tol
        Each model stops once two iterations move its objective by under ``tol`` per answer.

    Attributes
    ----------
    group_correlation_ : Series
        For each group named, the correlation of two members' errors: Equation (12.7).
    dependence_ : float
        How far the model believes, from 0 to 1, that workers tend to be wrong on the same tasks.
    warnings_ : list of str
        Reasons to doubt the labels: copiers, teams or routing, models that disagree, or gold that
        refutes the estimated error. Each is also issued as an :class:`macbook.InputWarning`.
    n_iter_ : int
        How many iterations the two models took. ``bounds_`` follows the pooled one: it is the log
        probability of the answers, each judged by factors that leave it out.
    wary_, strengths_
        Deprecated. Use ``dependence_``; the priors' strengths are now fixed.

    Examples
    --------
    >>> import pandas as pd
    >>> from macbook.aggregation import AutoAggregator
    >>> said = {"ann": "xxxxyyyy", "bob": "xxxxyyyy", "cat": "xxxxyyyy", "eve": "yyyyxxxx"}
    >>> rows = [(task, who, said[who][task]) for who in said for task in range(8)]
    >>> model = AutoAggregator().fit(pd.DataFrame(rows, columns=["task", "worker", "label"]))
    >>> "".join(model.predict())
    'xxxxyyyy'
    >>> model.workers_table().set_index("worker")["accuracy"].idxmin()
    'eve'
    """

    _constants = Constants()

    def __init__(self, *, groups: Any = None, max_iter: int = 1000, tol: float = 1e-4) -> None:
        self.groups = groups
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, answers: Any, gold: Any = None, prior: Any = None) -> Self:
        """Learn from ``answers``, forgetting any seen before.

        Parameters
        ----------
        answers, gold
            As for any :class:`Aggregator`.
        prior : DataFrame like :meth:`predict_proba`'s, or array like ``posterior_``, optional
            What is believed of each task before its answers are known, as from its features. It
            takes the place of the class shares, except for tasks that ``partial_fit`` adds.
        """
        answers, self._prior = read_answers(answers), None
        self.warnings_: list[str] = []
        if prior is not None:
            prior = np.array(answers.by_task_and_choice(prior, "the prior"), dtype=float)
            shape = (answers.n_tasks, answers.n_labels if answers.multilabel else answers.n_classes)
            if prior.shape != shape or not ((prior >= 0) & (prior <= 1)).all():
                raise InputError(
                    f"The prior must hold probabilities, in an array of shape {shape}."
                )
            self._prior = prior
        return super().fit(answers, gold)

    @property
    def wary_(self) -> bool:
        """Deprecated: whether ``dependence_`` is above a half."""
        is_wary = self.dependence_ > 0.5
        warnings.warn("wary_ is deprecated; use dependence_.", DeprecationWarning, stacklevel=2)
        return is_wary

    @property
    def strengths_(self) -> dict[str, float]:
        """Deprecated: how many answers each prior is worth, which is no longer learned."""
        of_workers = dict.fromkeys(["skill", "favourites"], self._constants.worker_strength)
        of_rows = self._constants.worker_strength * self.answers_.n_classes
        warnings.warn("strengths_ is deprecated; they are fixed.", DeprecationWarning, stacklevel=2)
        return (
            of_workers
            | dict.fromkeys(["class", "label", "worker_mistakes"], of_rows)
            | dict.fromkeys(["crowd_label", "crowd_mistakes"], self._constants.crowd_strength)
        )

    def _fit_labels(self, answers: Answers, gold: Ints, previous: list[Any]) -> list[Any]:
        # Always from the start: a fit is quick, and then the order of the rounds cannot matter.
        self._dependence = find_dependence(answers, self.groups)
        self.group_correlation_ = self._dependence.named_correlations(self.groups, answers.workers)
        prior = self._question_prior(answers)
        questions = self._questions(answers, gold, prior)
        size = round(questions.weight.sum())
        pooled, bounds, converged = self._climb(self._pooled(questions).sweeps(), size)
        self._abstention: Abstention | None = None
        if is_constant(questions.given).any():
            self._abstention = self._fit_abstention(questions, pooled)
            questions = self._questions(answers, gold, prior, self._abstention)
            pooled, bounds, converged = self._climb(self._pooled(questions).sweeps(), size)
        sweeps = self._perception(questions).sweeps(pooled.posterior)
        mixed, mixed_bounds, mixed_converged = self._climb(sweeps, size)
        self._factors, self._rows = pooled.factors, mixed.rows
        self.n_iter_ = len(bounds) + len(mixed_bounds)

        answered = pooled.posterior[questions.answers_per_question > 0]
        # By the rule of succession, a crowd that has never been seen to err may still do so.
        error = (np.sum(1 - answered.max(axis=1)) + 1) / (len(answered) + 2)
        score = shared_error_score(questions, pooled.factors.recall, pooled.posterior)
        self.dependence_ = belief_in_dependence(score, self._constants.caution * error)
        posterior = self._average(questions, pooled.posterior, mixed.posterior)

        said = self.warnings_
        self.warnings_ = list(
            filter(None, self._doubts(answers, questions, pooled, mixed.posterior))
        )
        for doubt in self.warnings_:
            # Between two calls of partial_fit only the figures in a sentence are likely to change.
            if not any(doubt[:20] == earlier[:20] for earlier in said):
                warn(doubt)
        workers = (questions, pooled, self._constants.worker_strength * answers.n_classes)
        return self._label_fits(
            questions.clamp(posterior),
            pooled.class_shares,
            recall=own_recall(*workers),
            matrices=Matrices(
                partial(own_confusion, *workers), answers.n_workers, answers.n_classes
            ),
            bounds=bounds,
            converged=converged and mixed_converged,
        )

    def workers_table(self) -> pd.DataFrame:
        """``worker, answers, accuracy``: the estimated share of right answers on a random task.

        A worker who gives one answer or none is judged on the questions that they answered.
        """
        table, seen = super().workers_table(), self.answers_
        if self._abstention is not None:
            beliefs = np.array([fit.posterior for fit in self.fits_])
            hits = totals(seen.worker, beliefs[seen.label, seen.task, seen.value], len(table))
            theirs = np.unique(self._abstention.worker)
            table.loc[theirs, "accuracy"] = hits[theirs] / table["answers"][theirs]
        return table

    def _questions(
        self,
        answers: Answers,
        gold: Ints | None = None,
        prior: Floats | None = None,
        abstention: Abstention | None = None,
    ) -> Questions:
        weight = self._dependence.weights(answers)
        questions = Questions(answers, gold, prior, weight)
        if abstention is None:
            return questions
        # These workers now have a model of their own, and must not be counted twice.
        weight = np.where(np.isin(answers.worker, abstention.worker), 0, weight)
        return Questions(answers, gold, prior, weight, abstention.log_likelihood(questions))

    def _pooled(self, questions: Questions) -> PooledModel:
        c = self._constants
        return PooledModel(questions, c.competence, c.worker_strength, c.crowd_strength)

    def _fit_abstention(self, questions: Questions, pooled: Estimate) -> Abstention:
        c, logs = self._constants, self._pooled(questions).log_likelihood(pooled.factors)
        return fit_abstention(questions, logs, pooled.class_shares, c.competence, c.worker_strength)

    def _perception(self, questions: Questions) -> Perception:
        c = self._constants
        return Perception(questions, c.concentration, c.competence, c.worker_strength)

    def _average(self, questions: Questions, pooled: Floats, mixed: Floats) -> Floats:
        """Equation (11.15), for posteriors of shape (n_questions, n_classes)."""
        n_answers = questions.voices
        if_dependent = (discounted(pooled, n_answers, self._constants.correlation) + mixed) / 2
        return pooled + self.dependence_ * questions.has_several[:, None] * (if_dependent - pooled)

    def _judge(self, tally: Tally, fit: Any) -> Floats:
        abstention = self._abstention and self._abstention.for_label(tally.label)
        questions = self._questions(tally.answers, abstention=abstention)
        return self._posterior_of(questions, fit.class_shares[None])

    def _posterior_of(self, questions: Questions, class_shares: Floats) -> Floats:
        """The posterior of some questions, by what has been learned about the workers."""
        factors = self._factors.with_newcomers(questions.n_workers)
        log_likelihood = self._pooled(questions).log_likelihood(factors)
        pooled = questions.infer(log_likelihood, questions.prior(class_shares))[0]
        return self._average(
            questions, pooled, self._perception(questions).judge(self._rows, class_shares)
        )

    def _doubts(
        self, answers: Answers, questions: Questions, pooled: Estimate, mixed: Floats
    ) -> Iterator[str | None]:
        yield doubts.copiers(self._dependence, answers)
        if self._prior is None:
            yield doubts.uneven_routing(questions, pooled.class_shares, pooled.prior)
        answered = questions.answers_per_question > 0
        yield doubts.disagreement(pooled.posterior[answered], mixed[answered])
        if len(checked := questions.known[answered[questions.known]]):
            on_gold = np.isin(answers.label * answers.n_tasks + answers.task, checked)
            rows, prior = answers.take(on_gold), self._question_prior(answers)
            without_gold = self._questions(rows, None, prior, self._abstention)
            posterior = self._posterior_of(without_gold, pooled.class_shares)[checked]
            is_right = posterior.argmax(axis=1) == questions.gold[checked]
            yield doubts.refuted_estimate(posterior.max(axis=1), is_right)

    def _question_prior(self, answers: Answers) -> Floats | None:
        """Shape (n_questions, n_classes), with NaN where the class shares are to serve."""
        if self._prior is None:
            return None
        shape = (answers.n_tasks, answers.n_labels if answers.multilabel else answers.n_classes)
        growth = [(0, size - given) for size, given in zip(shape, self._prior.shape, strict=True)]
        prior = np.pad(self._prior, growth, constant_values=np.nan)
        if answers.multilabel:
            prior = np.column_stack([1 - prior.T.ravel(), prior.T.ravel()])
        return normalised(np.maximum(prior, 1e-12))
