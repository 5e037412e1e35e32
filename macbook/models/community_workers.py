"""CMAC's worker model: Community BCC, with the classifier's view in place of the class shares."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.base import BaseEstimator

from macbook.aggregation.community.fit import summarise
from macbook.aggregation.community.inference import Problem
from macbook.aggregation.community.model import AUTO_NOISE_PRECISIONS, GROWTH_BEFORE_NEW_SEARCH
from macbook.aggregation.community.score_prior import ScorePrior, diagonal_score
from macbook.aggregation.community.search import Run, Search, evidence_curve
from macbook.aggregation.confusion import diagonals
from macbook.aggregation.iteration import climb
from macbook.aggregation.settings import check_count
from macbook.aggregation.tally import Tally
from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.models.parts import CERTAIN, confusion_evidence

# Every community's prior: right four times in five, with scores that may well differ by one.
_WORKER_BELIEF, _SCORE_PRECISION = 0.8, 1.0
_COMMUNITY_PRIOR = 10.0
_CLOSE_COPIES = 1e4
_MAX_SWEEPS, _TOL = 100, 1e-4


class CommunityWorkers(BaseEstimator):
    """Workers who come in communities, as in :class:`macbook.aggregation.CommunityBCC`.

    Every question is a task of that model, with a prior of its own from the classifier, and a
    worker has one confusion matrix for all labels: Equation (9.10). The communities start afresh
    from clusters of the workers whenever the answers have grown by half, and the evidence then
    chooses how closely workers follow them.

    Parameters
    ----------
    communities
        How many. Those that are not needed end up alike. With 1, workers may still differ.
    individual
        If false, every worker is a close copy of their community.
    random_state
        Seeds the communities' starts.
    """

    def __init__(
        self, communities: int = 4, *, individual: bool = True, random_state: int | None = 0
    ) -> None:
        self.communities = communities
        self.individual = individual
        self.random_state = random_state

    def start(self, features: Floats, answers: Answers, gold: Ints) -> Floats:
        """The evidence if every worker were as the prior expects."""
        check_count("communities", self.communities)
        n_classes, self._searched = answers.n_classes, 0
        wrong = (1 - _WORKER_BELIEF) / max(n_classes - 1, 1)
        self._newcomer = np.where(np.eye(n_classes), _WORKER_BELIEF, wrong)
        self._confusion: Floats = np.empty((0, n_classes, n_classes))
        self._community: Ints = np.empty(0, dtype=np.intp)
        self._likelihood = np.zeros((answers.n_tasks, answers.n_labels, n_classes))
        self._class_shares = np.full(n_classes, 1 / n_classes)
        return self.hear(answers, answers)

    def hear(self, answers: Answers, new: Answers) -> Floats:
        """Add the new answers' log likelihoods, Equation (9.1), taking the workers as they are."""
        self._answers = answers
        if n_new := answers.n_workers - len(self._confusion):
            self._confusion = np.concatenate([self._confusion, [self._newcomer] * n_new])
        logs = np.log(self._confusion[new.worker, :, new.value])
        np.add.at(self._likelihood, (new.task, new.label), logs)
        return self._evidence()

    def revise(self, answers: Answers, gold: Ints, prior: Floats) -> Floats:
        """Run Community BCC's updates on the answered questions, each with its own prior."""
        if len(answers) == 0 or answers.n_classes < 2:
            return self._evidence()
        asked, question = np.unique(answers.question, return_inverse=True)
        task, label = np.divmod(asked, answers.n_labels)
        flat = Answers.empty(len(asked), answers.n_workers, classes=answers.n_classes).with_rows(
            task=question, worker=answers.worker, label=0 * question, value=answers.value
        )
        logits = np.c_[0 * task, prior[task, label]] if answers.multilabel else prior[task]
        log_prior = log_softmax(logits, axis=1).clip(-CERTAIN / 2)
        guess = np.exp(log_softmax(log_prior + self._likelihood[task, label], axis=1))
        run = self._climb(Tally(flat, gold[task, label, None]), log_prior, guess)

        self._state = run.state
        fit = summarise(run, evidence_curve({}), len(answers), by_accuracy=True)
        self._confusion, self._newcomer = fit.confusion, fit.newcomer
        self._class_shares, self._community = fit.class_shares, fit.memberships.argmax(axis=1)
        self._likelihood[task, label] = np.log(fit.posterior.clip(np.exp(-CERTAIN))) - log_prior
        return self._evidence()

    def evidence_of(self, answers: Answers) -> Floats:
        """The evidence of some of the answers by themselves."""
        return confusion_evidence(answers, self)

    def shares(self) -> Floats:
        """How common each class is, or yes on any label."""
        if self._answers.multilabel:
            return np.full(self._answers.n_labels, self._class_shares[1])
        return self._class_shares

    def confusion(self, task: int, label: int) -> Floats:
        """Each worker's matrix, which is the same for every question."""
        return self._confusion

    def workers_table(self) -> pd.DataFrame:
        """``worker, answers, accuracy, community``; in multi-label work the two rates as well.

        Communities are counted from 0, the most accurate first. A worker not yet judged has -1.
        """
        seen, recall = self._answers, diagonals(self._confusion)
        table = {"worker": seen.workers, "answers": np.bincount(seen.worker, None, seen.n_workers)}
        table["accuracy"] = recall @ self._class_shares
        if seen.multilabel:
            table |= {"sensitivity": recall[:, 1], "specificity": recall[:, 0]}
        unjudged = (0, seen.n_workers - len(self._community))
        table["community"] = np.pad(self._community, unjudged, constant_values=-1)
        return pd.DataFrame(table)

    def _climb(self, tally: Tally, log_prior: Floats, guess: Floats) -> Run:
        problem = partial(_problem, tally, log_prior)
        guess[tally.known] = np.eye(tally.n_classes)[tally.gold[tally.known]]
        if tally.n_answers <= GROWTH_BEFORE_NEW_SEARCH * self._searched:
            same = problem(len(self._state.memberships), self._state.noise)
            sweeps = same.sweeps(self._state.grown(tally)._replace(posterior=guess))
            return Run(same, *climb(sweeps, tally.n_answers, _MAX_SWEEPS, _TOL))
        self._searched, seed = tally.n_answers, self.random_state or 0
        search = Search(problem, guess, seed=seed, n_init=1, max_iter=_MAX_SWEEPS, tol=_TOL / 10)
        noises = AUTO_NOISE_PRECISIONS if self.individual else [_CLOSE_COPIES]
        return search.run([self.communities], noises, stop_early=False)

    def _evidence(self) -> Floats:
        logs = self._likelihood
        return logs[..., 1] - logs[..., 0] if self._answers.multilabel else logs[:, 0].copy()


def _problem(tally: Tally, log_prior: Floats, count: int, noise: float) -> Problem:
    """All communities have one prior, so only the answers can set them apart."""
    on = diagonal_score(_WORKER_BELIEF, tally.n_classes, 1 / _SCORE_PRECISION + 1 / noise)
    mean = np.tile(on * np.eye(tally.n_classes), (count, 1, 1))
    scores = ScorePrior(mean, np.full(count, _SCORE_PRECISION), noise)
    sizes, classes = np.full(count, _COMMUNITY_PRIOR), np.ones(tally.n_classes)
    return Problem(tally, scores, sizes, classes, None, propagate=True, task_prior=log_prior)
