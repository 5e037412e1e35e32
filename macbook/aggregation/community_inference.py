"""Community BCC's variational updates, and the points from which they start."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import entr, softmax

from macbook.aggregation import dirichlet
from macbook.aggregation.bayesian import Experience
from macbook.aggregation.confusion import normalised
from macbook.aggregation.score_posterior import ScorePosterior, Scores
from macbook.aggregation.score_prior import ScorePrior
from macbook.aggregation.tally import Tally
from macbook.arrays import Bools, Floats

SETTLING_STEPS = 2
CLUSTERING_TRIES, CLUSTERING_STEPS = 4, 15


class State(NamedTuple):
    """The posterior, apart from the two Dirichlets, which follow from it."""

    posterior: Floats  # of the true classes: (n_tasks, n_classes)
    memberships: Floats  # (n_communities, n_workers)
    scores: Scores


@dataclass(frozen=True)
class Problem:
    """One label's answers, and a complete set of hyper-parameters."""

    tally: Tally
    earlier: Experience
    class_prior: Floats  # (n_classes,)
    community_prior: Floats  # (n_communities,)
    score_prior: ScorePrior

    def counts(self, posterior: Floats) -> Floats:
        """Expected confusion counts, earlier ones included: (true class, answer, n_workers)."""
        counts = self.tally.confusion_counts(posterior) + self.earlier.confusion_counts
        return np.ascontiguousarray(counts.transpose(1, 2, 0))

    def sweeps(self, start: State) -> Iterator[tuple[float, State]]:
        """Update each part of the posterior in turn, for ever, yielding the bound and the state."""
        tally, earlier = self.tally, self.earlier
        posterior, memberships, _ = start
        counts = self.counts(posterior)
        heard = _heard(counts)
        scores = ScorePosterior(start.scores, self.score_prior)
        while True:
            scores = scores.improved(counts, memberships)
            log_sizes, size_cost = dirichlet.update(self.community_prior, memberships @ heard)
            memberships = softmax(log_sizes[:, None] + scores.fit_by_community(counts), axis=0)
            class_counts = tally.class_counts(posterior) + earlier.class_counts
            log_shares, class_cost = dirichlet.update(self.class_prior, class_counts)
            log_confusion = np.einsum("mk,mcjk->kcj", memberships, scores.log_confusion)
            posterior, log_normaliser = tally.infer_classes(log_shares, log_confusion)
            counts = self.counts(posterior)

            by_worker = memberships * (log_sizes[:, None] - scores.worker_cost) + entr(memberships)
            bound = log_normaliser + by_worker.sum(axis=0) @ heard
            bound -= scores.community_cost + size_cost + class_cost
            bound += np.sum(earlier.confusion_counts * log_confusion)
            bound += earlier.class_counts @ log_shares - earlier.log_evidence
            yield float(bound), State(posterior, memberships, scores.scores)

    def seeded_start(self, posterior: Floats, rng: np.random.Generator) -> State:
        """Cluster the workers roughly, and fit the scores to those clusters."""
        prior, counts = self.score_prior, self.counts(posterior)
        memberships, confusion = _rough_clusters(counts, len(prior.mean), prior.noise, rng)
        centres = np.log(confusion) - np.log(confusion).mean(axis=-1, keepdims=True)
        # Where communities have different priors, each takes the cluster that suits it.
        level = prior.mean.mean(axis=-1, keepdims=True)
        distance = np.square((prior.mean - level)[:, None] - centres).sum(axis=(2, 3))
        order = linear_sum_assignment(prior.precision[:, None] * distance)[1]
        scores = Scores.around(centres[order] + level, prior, self.tally.n_workers)
        return self._settled(State(posterior, memberships[order], scores))

    def warm_start(self, posterior: Floats, last: State) -> State:
        """The last state, with any new workers copying each community."""
        n_new = self.tally.n_workers - last.memberships.shape[1]
        if n_new == 0:
            return last._replace(posterior=posterior)
        new = Scores.around(last.scores.community_mean, self.score_prior, n_new)
        per_worker = {
            name: np.concatenate([getattr(last.scores, name), getattr(new, name)], axis=-1)
            for name in ("worker_mean", "tilt", "met")
        }
        memberships = np.pad(last.memberships, ((0, 0), (0, n_new)), mode="mean")
        return self._settled(State(posterior, memberships, last.scores._replace(**per_worker)))

    def _settled(self, state: State) -> State:
        """Fit the scores first, lest memberships be judged by scores that are only a guess."""
        scores = ScorePosterior(state.scores, self.score_prior)
        counts = self.counts(state.posterior)
        for _ in range(SETTLING_STEPS):
            scores = scores.improved(counts, state.memberships)
        return state._replace(scores=scores.scores)


def _heard(counts: Floats) -> Bools:
    """The workers who have answered. The rest say nothing about the communities' sizes."""
    return counts.any(axis=(0, 1))


def _rough_clusters(
    counts: Floats, n_communities: int, noise: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """A mixture of plain confusion matrices, seeded as in k-means++ and refined by EM.

    It costs far less than a sweep of the full model, so the best of a few tries is kept.
    Returns memberships (n_communities, n_workers) and matrices (n_communities, true class, answer).
    """
    n_classes, _, n_workers = counts.shape
    # However many answers a worker gives, the noise caps what they reveal about the community.
    counts = counts / (1 + counts.sum(axis=1, keepdims=True) / (noise * n_classes))
    overall = normalised(counts.sum(axis=-1) + 1)
    flat = counts.reshape(n_classes**2, n_workers)

    def log_fit(confusion: Floats) -> Floats:
        return np.log(confusion).reshape(-1, n_classes**2) @ flat

    if n_communities == 1 or not counts.any():
        even = np.full((n_communities, n_workers), 1 / n_communities)
        return even, np.tile(overall, (n_communities, 1, 1))

    own = normalised(counts.transpose(2, 0, 1) + overall)
    own_fit = np.einsum("kcj,cjk->k", np.log(own), counts)
    # Workers are drawn in an order that their answers set, so names and row order do not matter.
    order = np.argsort(log_fit(overall)[0] + own_fit)

    def one_try() -> tuple[float, Floats, Floats]:
        seeds, misfit = [], counts.sum(axis=(0, 1))
        for _ in range(n_communities):
            running = np.cumsum(misfit[order])
            seeds.append(order[np.searchsorted(running, rng.random() * running[-1])])
            misfit = np.maximum(own_fit - log_fit(own[seeds]).max(axis=0), 0)
        confusion = own[seeds]
        for _ in range(CLUSTERING_STEPS):
            fit = log_fit(confusion)
            memberships = softmax(fit, axis=0)
            confusion = normalised((memberships @ flat.T).reshape(confusion.shape) + overall)
        return float(np.sum(memberships * fit + entr(memberships))), memberships, confusion

    tries = [one_try() for _ in range(CLUSTERING_TRIES)]
    return max(tries, key=lambda result: round(result[0], 6))[1:]
