"""CMAC's workers: a small logistic model for each worker and label, tied by a hierarchy."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import digamma, expit, logit, softmax

from macbook.answers import Answers
from macbook.arrays import Floats, Ints


class Community(NamedTuple):
    """Where a community starts. The answers then move its rates and its share of the crowd."""

    name: str
    sensitivity: float
    specificity: float
    prior_count: float


COMMUNITIES = (
    Community("ordinary", 0.78, 0.82, 4.0),
    Community("careful", 0.93, 0.95, 2.0),
    Community("missing", 0.55, 0.95, 1.5),
    Community("over-ticking", 0.93, 0.60, 1.0),
    Community("guessing", 0.50, 0.50, 1.0),
    Community("contrary", 0.20, 0.20, 0.5),
)

_MAX_LOGIT = 6.0
_PRIOR_COUNT = 2.0
_DAMPING = 0.7


class Message(NamedTuple):
    """Gaussian likelihoods ``exp(shift · θ - θ · precision · θ / 2)``, one for each unit."""

    precision: Floats  # (n_units, size, size)
    shift: Floats  # (n_units, size)

    def blurred(self, variance: Floats) -> Message:
        """The likelihood of a parent, from which θ differs by noise of ``variance`` (size,)."""
        discount = np.linalg.inv(np.eye(len(variance)) + self.precision * variance)
        return Message(discount @ self.precision, _times(discount, self.shift))

    def slope(self, at: Floats) -> Floats:
        """The gradient of each log likelihood, shape (n_units, size)."""
        return self.shift - _times(self.precision, at)

    def pooled(self, membership: Any) -> Message:
        """The product within each group; ``membership`` has shape (n_groups, n_units)."""
        size = self.shift.shape[1]
        precision = membership @ self.precision.reshape(-1, size * size)
        return Message(precision.reshape(-1, size, size), membership @ self.shift)


class WorkerHierarchy:
    """``P(answer is right) = σ(θ · [1, ±1, context])``, where ±1 is the true label.

    So θ holds an ability, a leaning towards yes, and how ability varies with the context of the
    question. For worker j on label l,

        θ = mean of j's community + j's own part + l's part + the part of that pair,

    and each part has a Gaussian prior whose variances are learned. A part that the answers do not
    support shrinks to nothing, so the same model serves three workers and five hundred.

    Parameters
    ----------
    n_workers, n_labels
    context_kinds : int array (n_context,)
        Numbers the kinds of context column from 0. Columns of a kind share their variances.
    communities
        The communities to start from.
    individual
        If False, all workers share one θ.

    Attributes
    ----------
    theta : array (n_workers, n_labels, 2 + n_context)
    membership : array (n_workers, n_communities)
    doubt : array (n_workers,)
        The posterior variance of each worker's ability.
    """

    def __init__(
        self,
        n_workers: int,
        n_labels: int,
        context_kinds: Ints,
        communities: tuple[Community, ...] = COMMUNITIES,
        *,
        individual: bool = True,
    ) -> None:
        self.kind = np.concatenate([[0, 1], 2 + context_kinds]).astype(np.intp)
        size = len(self.kind)
        self.start_variance = np.where(self.kind < 2, 0.25, 0.05)
        on_yes = logit([community.sensitivity for community in communities])
        on_no = logit([community.specificity for community in communities])
        self.start_means = np.zeros((len(communities), size))
        self.start_means[:, 0], self.start_means[:, 1] = (on_yes + on_no) / 2, (on_yes - on_no) / 2
        self.prior_counts = np.array([community.prior_count for community in communities])
        self.individual = individual

        self.community_means = self.start_means.copy()
        self.variance = {
            part: self.start_variance * individual for part in ("worker", "label", "pair")
        }
        self.label_part = np.zeros((n_labels, size))
        self.membership = np.empty((0, len(communities)))
        self.theta = np.empty((0, n_labels, size))
        self.doubt = np.empty(0)
        self.grow(n_workers)

    def grow(self, n_workers: int) -> None:
        """Add newcomers, each taken to be a typical member of the crowd, up to ``n_workers``."""
        shares = self.prior_counts + self.membership.sum(axis=0)
        joining = np.tile(shares / shares.sum(), (n_workers - len(self.theta), 1))
        theta = (joining @ self.community_means)[:, None] + self.label_part
        self.membership = np.concatenate([self.membership, joining])
        self.theta = np.concatenate([self.theta, theta])
        self.doubt = np.concatenate([self.doubt, np.ones(len(joining))])

    def rates(self, worker: Any, label: Any, context: Floats) -> tuple[Floats, Floats]:
        """The chance of a right answer if the truth is yes, and if it is no.

        ``worker``, ``label`` and all but the last axis of ``context`` broadcast together.
        """
        theta = self.theta[worker, label]
        ability = theta[..., 0] + np.einsum("...k,...k->...", theta[..., 2:], context)
        on_yes, on_no = (
            expit(np.clip(ability + sign * theta[..., 1], -_MAX_LOGIT, _MAX_LOGIT))
            for sign in (1, -1)
        )
        return on_yes, on_no

    def evidence(self, answers: Answers, context: Floats) -> Floats:
        """Each answer's ``log P(answer | yes) / P(answer | no)``, shape (n_answers,)."""
        on_yes, on_no = self.rates(answers.worker, answers.label, context)
        return np.log(np.where(answers.value, on_yes / (1 - on_no), (1 - on_yes) / on_no))

    def step(self, answers: Answers, context: Floats, belief: Floats) -> None:
        """One damped Fisher-scoring step on the likelihood with the true labels summed out.

        ``belief`` (n_answers,) is the probability of yes from everything but that answer. The
        likelihood is made Gaussian in θ, passed up the hierarchy, and the means are passed down.
        """
        n_workers, n_labels, _ = self.theta.shape
        pairs, pair = np.unique(answers.worker * n_labels + answers.label, return_inverse=True)
        worker, label = np.divmod(pairs, n_labels)
        raw = self._likelihood(answers, context, belief, pair, self.theta[worker, label])
        by_pair = raw.blurred(self.variance["pair"])
        by_worker = (
            Message(by_pair.precision, by_pair.slope(self.label_part[label]))
            .pooled(_indicator(worker, n_workers))
            .blurred(self.variance["worker"])
        )
        self._update_communities(by_worker)

        centre = self.membership @ self.community_means
        worker_part = self.variance["worker"] * by_worker.slope(centre)
        personal = centre + worker_part
        by_label = (
            Message(by_pair.precision, by_pair.slope(personal[worker]))
            .pooled(_indicator(label, n_labels))
            .blurred(self.variance["label"])
        )
        label_part = self.variance["label"] * by_label.shift
        # What all labels share belongs to the workers.
        self.label_part = label_part - label_part.mean(axis=0)
        target = personal[:, None] + self.label_part
        pair_part = self.variance["pair"] * by_pair.slope(target[worker, label])
        target[worker, label] += pair_part

        move = _DAMPING * (target - self.theta)
        self.theta += move / np.maximum(1, np.linalg.norm(move, axis=2, keepdims=True))
        own = self.variance["worker"][0]
        between = self.membership @ self.community_means[:, 0] ** 2 - centre[:, 0] ** 2
        self.doubt = (own + between) * (1 - own * by_worker.precision[:, 0, 0])
        if self.individual:
            self._update_variance("worker", worker_part, by_worker)
            self._update_variance("label", self.label_part, by_label)
            self._update_variance("pair", pair_part, by_pair)

    def _likelihood(
        self, answers: Answers, context: Floats, belief: Floats, pair: Ints, theta: Floats
    ) -> Message:
        """The likelihood of each pair's θ, with its exact gradient and its Fisher information."""
        on_yes, on_no = self.rates(answers.worker, answers.label, context)
        says_yes = belief * on_yes + (1 - belief) * (1 - on_no)
        up, down = belief * on_yes * (1 - on_yes), (1 - belief) * on_no * (1 - on_no)
        spread = np.sqrt(says_yes * (1 - says_yes))
        # The gradient of says_yes. Where the truth is a toss-up, it says little of ability.
        design = np.column_stack([up - down, up + down, (up - down)[:, None] * context])
        design /= spread[:, None]
        groups = _indicator(pair, len(theta))
        precision = np.stack([groups @ (design * column[:, None]) for column in design.T], axis=1)
        gradient = groups @ (design * ((answers.value - says_yes) / spread)[:, None])
        return Message(precision, gradient + _times(precision, theta))

    def _update_communities(self, by_worker: Message) -> None:
        """Weigh the communities by each worker's evidence, with their own part integrated out."""
        means = self.community_means
        fit = by_worker.shift @ means.T - 0.5 * np.einsum(
            "jck,ck->jc", means @ by_worker.precision, means
        )
        shares = digamma(self.prior_counts + self.membership.sum(axis=0))
        self.membership = softmax(fit + shares, axis=1)
        members = by_worker.pooled(self.membership.T).blurred(self.start_variance)
        self.community_means = self.start_means + self.start_variance * members.slope(
            self.start_means
        )

    def _update_variance(self, part: str, deviation: Floats, message: Message) -> None:
        """MacKay's update: the squared deviations for each one that the answers pin down."""
        pinned = self.variance[part] * np.einsum("ukk->k", message.precision)
        squares = np.bincount(self.kind, (deviation**2).sum(axis=0))[self.kind]
        counts = np.bincount(self.kind, pinned)[self.kind]
        self.variance[part] = (squares + _PRIOR_COUNT * self.start_variance) / (
            counts + _PRIOR_COUNT
        )


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("ukm,um->uk", matrices, vectors)


def _indicator(group: Ints, n_groups: int) -> sparse.csc_array:
    """The matrix (n_groups, n_units) that sums units within groups."""
    n = len(group)
    return sparse.csc_array((np.ones(n), group, np.arange(n + 1)), shape=(n_groups, n))
