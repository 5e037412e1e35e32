"""Workers who answer most of the questions, as a machine annotator does.

The learner assumes that a worker's mistakes have nothing to do with the features. A machine's
mistakes are a function of them. A classifier that learns from it learns those mistakes, and then
seems to confirm them. So a second classifier is kept, which never sees such a worker's answers.
The workers are judged against that one, and the *other* workers' answers decide how far each source
is to be believed: Equation (10.5).
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit

from macbook.aggregation.worker_model import WorkerModel
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.models.parts import LabelPrior, Link, plain_log_likelihood, share_logits

LEAST_LEAD = 0.1
"""Workers whose numbers of answers differ by less than this share of the questions rank alike."""

USUAL_WEIGHTS = np.array([0.8, 0.1, 0.4])
"""The medians of the weights' log-normal priors, whose logs have a standard deviation of 1."""

# The answers of three independent workers are enough to tell how good each of them is.
_SELF_SUFFICIENT = 3


def prolific_workers(answers: Answers, gold: Ints) -> Bools:
    """Who has answered most of the answered questions that lack gold, shape (n_workers,).

    The workers are ranked by their numbers of answers, and cut where that number falls furthest.
    If it falls nowhere, and some answer nearly everything, any of those may be a machine. Then all
    are picked, so that the workers are judged by each other alone.

    Examples
    --------
    >>> import numpy as np
    >>> task, worker = np.r_[0:10, 0:3, 0:3], np.repeat([0, 1, 2], [10, 3, 3])
    >>> answers = Answers.empty(10, 3, classes=2).with_rows(
    ...     task=task, worker=worker, label=0 * task, value=0 * task
    ... )
    >>> prolific_workers(answers, answers.encode_gold(None))
    array([ True, False, False])
    """
    answers = answers.take(gold[answers.task, answers.label] == UNKNOWN)
    given = np.bincount(answers.worker, minlength=answers.n_workers)
    n_questions = max(len(np.unique(answers.question)), 1)
    share, ranked = given / n_questions, np.sort(given[given > 0])[::-1] / n_questions
    # The gold can judge a worker who would otherwise be alone.
    if len(ranked) < _SELF_SUFFICIENT and (gold != UNKNOWN).any():
        ranked = np.append(ranked, 0)
    leads = -np.diff(ranked) * (ranked[:-1] > 0.5)
    if leads.max(initial=0) > LEAST_LEAD:
        return share >= ranked[leads.argmax()]
    return (given > 0) & (share.max(initial=0) > 1 - LEAST_LEAD and len(ranked) >= _SELF_SUFFICIENT)


@dataclass(eq=False)
class ProlificWorkers:
    """The second classifier, the evidence of both kinds of worker, and the weights that join them.

    Logits and evidence have shape (n_tasks, n_columns) throughout.

    Attributes
    ----------
    workers : int array (n_prolific,)
    classifier
        It learns from ``others_evidence`` alone.
    evidence, others_evidence
        That of the prolific workers' answers, and that of the other answers and the gold.
    weights : array (3,)
        On this classifier, on the one that learns from everyone, and on ``evidence``.
    distrust
        The probability that these weights are needed, and that these workers cannot be taken as
        independent of the features.
    """

    workers: Ints
    classifier: LabelPrior
    link: Link
    distrust: float = 0.0

    def split(self, answers: Answers, gold: Ints, model: WorkerModel) -> None:
        """Have the worker model weigh the two kinds of answers apart."""
        is_theirs = np.isin(answers.worker, self.workers)
        self._others, self._gold = answers.take(~is_theirs), gold
        self.evidence = self._logits(model.log_likelihood(answers.take(is_theirs)))
        of_others = self._logits(model.log_likelihood(self._others))
        self.others_evidence = self.link.with_gold(of_others, gold)

    def _logits(self, log_likelihood: Floats) -> Floats:
        return self.link.of_questions(log_likelihood, self._others.n_labels)

    def fit_weights(self, model: WorkerModel, of_all: Floats, weighed: Floats) -> None:
        """Find the weights that best predict the other workers, and so the ``distrust``.

        ``of_all`` are the logits of the classifier that learns from everyone, and ``weighed`` the
        prior that they would give if no worker were prolific.
        """
        link, self._shares = self.link, share_logits(model, self.link)
        # A worker model may hedge its evidence. The weights would grow to make up for that, so
        # they are fitted to the answers' plain likelihood.
        target = link.with_gold(self._logits(plain_log_likelihood(self._others, model)), self._gold)
        # Where it did soften them, the prior is softened alike, or it would overrule people who
        # agree merely because their evidence was toned down and its own was not.
        softened, plain = link.strength(self.others_evidence), link.strength(target)
        self._softening = np.divide(softened, plain, np.ones_like(plain), where=plain > softened)
        rows, most = target.any(axis=1), self.classifier.most_weight
        lifts = np.array([self.classifier.logits(), of_all])[:, rows] - self._shares
        inputs, has_answer = np.r_[lifts, self.evidence[None, rows]], link.answered(self.evidence)
        shared = target * has_answer
        self.weights, log_evidence = _fit_weights(inputs, self._shares, shared[rows], link, most)
        self._weights_without = _fit_weights(lifts, self._shares, target[rows], link, most)[0]
        # Bayes' rule, from even odds.
        if_independent = link.log_likelihood(weighed + self.evidence, shared).sum()
        self.distrust = float(expit(log_evidence - if_independent)) if rows.any() else 0.0

    def prior(self, of_all: Floats) -> Floats:
        """Equation (10.5): what is believed of each question before the others' answers count."""
        of_others = self.classifier.logits()
        inputs = np.array([of_others - self._shares, of_all - self._shares, self.evidence])
        stacked = self._shares + self._softening * np.tensordot(self.weights, inputs, 1)
        has_answer = self.link.answered(self.evidence)
        return np.where(has_answer, stacked, self.unanswered_prior(of_others, of_all))

    def unanswered_prior(self, of_others: Floats, of_all: Floats) -> Floats:
        """The same from the two classifiers' logits alone, as for new instances."""
        lifts = np.array([of_others, of_all]) - self._shares
        return self._shares + np.tensordot(self._weights_without, lifts, 1)


def _fit_weights(
    inputs: Floats, shares: Floats, evidence: Floats, link: Link, most: float
) -> tuple[Floats, float]:
    """The most probable weights of ``inputs`` (n_inputs, n, n_columns), given the evidence.

    The second result is the log likelihood averaged over the weights' prior, by Laplace's method.
    """
    usual = np.log(USUAL_WEIGHTS[: len(inputs)])

    def loss_and_gradient(logs: Floats) -> tuple[float, Floats]:
        weights, distance = np.exp(logs), logs - usual
        prior = shares + np.tensordot(weights, inputs, 1)
        residual = link.probability(prior) - link.probability(prior + evidence)
        loss = distance @ distance / 2 - link.log_likelihood(prior, evidence).sum()
        return loss, distance + weights * np.tensordot(inputs, residual, 2)

    best = minimize(loss_and_gradient, usual, jac=True, bounds=[(-10, 2)] * len(usual))
    curvature = approx_fprime(best.x, lambda logs: loss_and_gradient(logs)[1], 1e-5)
    weights = np.exp(best.x)
    # The two classifiers see the same features, so together they count no more than one may.
    weights[:2] /= max(weights[:2].sum() / most, 1)
    return weights, -best.fun - max(np.linalg.slogdet(curvature).logabsdet, 0) / 2
