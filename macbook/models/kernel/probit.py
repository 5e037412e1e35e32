"""A Bayesian classifier for each label that learns from uncertain labels, one answer at a time."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import linalg
from scipy.special import expit, ndtr, ndtri

from macbook.arrays import Floats, Ints

_MAX_MARGIN = 5.0  # Keeps every probability at least 3e-7 from 0 and from 1.
_BAND_EDGES = (1, 5, 21, 85)  # The intercept, then ever rougher components.
_START_VARIANCE = 4.0
# Noisy answers can pass for a crowd that errs on labels that never apply. A classifier that came to
# believe this would see no point in asking more, so its prior may not shrink beyond these limits.
_LEAST_VARIANCE = np.array([1.0, 3.0, 3.0, 1.0, 1.0])
_MOST_VARIANCE = np.array([1.0, 100.0, 100.0, 100.0, 100.0])
_PRIOR_COUNT = 2.0
_DAMPING = 0.7
_MAX_NARROWING = 0.95


def margin(mean: Floats, variance: Floats) -> Floats:
    """Equation (9.3): the score at which Φ is the average of Φ(f) over f ~ N(mean, variance)."""
    return np.clip(mean / np.sqrt(1 + variance), -_MAX_MARGIN, _MAX_MARGIN)


def log_odds(mean: Floats, variance: Floats) -> Floats:
    """The log odds of yes when the score is ``N(mean, variance)``."""
    u = margin(mean, variance)
    tail = ndtr(-np.abs(u))
    return np.copysign(np.log((1 - tail) / tail), u)


def score_gap(mean: Floats, variance: Floats) -> Floats:
    """γ / v of Equation (9.4), where γ = E[f | yes] - E[f | no] is how far the truth moves f."""
    u = margin(mean, variance)
    tail = ndtr(-np.abs(u))
    return np.exp(-(u**2) / 2) / (np.sqrt(2 * np.pi * (1 + variance)) * tail * (1 - tail))


def likelihood_slopes(
    mean: Floats, variance: Floats, evidence: Floats, tilt: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """The first and minus the second derivative, in ``mean``, of some answers' log likelihood.

    That likelihood is ``Z(tilt + evidence) / Z(tilt)``, where ``Z(a)`` is the average of
    ``Φ(f) exp(a) + 1 - Φ(f)`` over ``N(mean, variance)``. The tilt is whatever else adds to the
    label's log odds before the answers are known.
    """
    prior, gap = log_odds(mean, variance), score_gap(mean, variance)
    after, before = ((expit(prior + a) - expit(prior)) * gap for a in (tilt + evidence, tilt))
    slope = after - before
    return slope, slope * (after + before + margin(mean, variance) / np.sqrt(1 + variance))


def matched_site(
    mean: Floats, variance: Floats, evidence: Floats, tilt: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """The Gaussian factor that moves ``N(mean, variance)`` as the likelihood of some answers does.

    The factor is ``exp(shift f - precision f² / 2)``, by Equation (9.5). A
    surprising answer can widen the exact posterior. Then only its mean is matched, so that no
    covariance can turn negative.
    """
    slope, curvature = likelihood_slopes(mean, variance, evidence, tilt)
    curvature = np.minimum(np.maximum(curvature, 0), _MAX_NARROWING / variance)
    remainder = 1 - curvature * variance
    return curvature / remainder, (slope + mean * curvature) / remainder


class ProbitClassifier:
    """``P(label l applies to task i) = Φ(w_l · basis_i)``, with a Gaussian posterior on each w_l.

    It learns from *evidence*: for each task and label, the log of how much likelier the answers
    are if the label applies than if it does not. No answers is 0, and a known label is ±∞.
    Inference is expectation propagation, which stands one Gaussian *site* in for each question's
    likelihood. Changing one site is a rank-one update.

    Parameters
    ----------
    components : array (n_tasks, n_components)
        From :class:`KernelFeatures`. An intercept is added.
    n_labels
        How many classifiers to keep.
    adapt
        Whether to learn the weights' prior variances, one for each band of components and shared
        by all labels. In effect this learns both the regularisation and the kernel's smoothness.

    Attributes
    ----------
    weights : array (n_labels, n_components + 1)
    covariance : array (n_labels, n_components + 1, n_components + 1)
    mean, variance : array (n_tasks, n_labels)
        The posterior of each task's score ``f = w_l · basis_i``.
    """

    def __init__(self, components: Floats, n_labels: int, *, adapt: bool = True) -> None:
        self.basis = _with_intercept(components)
        self.adapt = adapt
        n_tasks, size = self.basis.shape
        self.band = np.searchsorted(_BAND_EDGES, np.arange(size), side="right")
        self.prior_variance = np.where(self.band == 0, 1.0, _START_VARIANCE)
        self.prior_mean = np.zeros(size)
        self._component_variance = (self.basis**2).mean(axis=0)
        self.weights = np.zeros((n_labels, size))
        self.covariance = np.tile(np.diag(self.prior_variance), (n_labels, 1, 1))
        self.mean, self.variance, self.site_precision, self.site_shift = (
            np.zeros((n_tasks, n_labels), order="F") for _ in range(4)
        )
        self.variance += (self.basis**2 @ self.prior_variance)[:, None]

    def cavity(self, where: Any = ...) -> tuple[Floats, Floats]:
        """The mean and variance of each score without its own question's evidence."""
        sites = self.site_precision[where], self.site_shift[where]
        return _without_site(self.mean[where], self.variance[where], *sites)

    def log_odds(self, where: Any = ...) -> Floats:
        """Leave-one-out log odds of yes, shape (n_tasks, n_labels). Add the evidence to these."""
        return log_odds(*self.cavity(where))

    def predict_log_odds(self, components: Floats) -> Floats:
        """The log odds of yes for new instances, shape (n_rows, n_labels)."""
        basis = _with_intercept(components)
        variance = [_quadratic_form(basis, covariance) for covariance in self.covariance]
        return log_odds(basis @ self.weights.T, np.transpose(variance))

    def overlap(self, label: int, task: int, others: Ints) -> Floats:
        """The squared correlation between ``task``'s score and that of each of ``others``."""
        direction = (self.covariance[label] @ self.basis[task]).astype(np.float32)
        covariance = self.basis[others] @ direction
        variances = self.variance[task, label] * self.variance[others, label]
        return np.minimum(covariance**2 / variances, 1)

    def reach(self, belief: Floats) -> Floats:
        """Equation (14.4): the sum of each label's squared correlations with that of other tasks.

        ``belief`` is the probability of yes, and like the result has shape (n_tasks, n_labels).
        """
        mean, variance = self.cavity()
        # Two labels' correlation is the covariance of their scores times the link of each.
        links = belief * (1 - belief) * (score_gap(mean, variance) * variance / self.variance) ** 2
        reach = np.empty_like(links)
        for label, (link, covariance) in enumerate(zip(links.T, self.covariance, strict=True)):
            weighted = self.basis * np.sqrt(link, dtype=np.float32)[:, None]
            to_all = _quadratic_form(self.basis, covariance @ (weighted.T @ weighted) @ covariance)
            reach[:, label] = link * (to_all - link * self.variance[:, label] ** 2)
        return reach.clip(min=0)

    def sweep(self, tasks: Ints, evidence: Floats, tilt: Floats | float = 0.0) -> None:
        """Revise the prior and all sites, by Equation (9.6). ``tasks`` are all with any evidence.

        Only those tasks' scores are brought up to date: call :meth:`score` for the others.
        """
        mean, variance = self.cavity(tasks)
        if self.adapt:
            self._adapt_prior(variance * likelihood_slopes(mean, variance, evidence, tilt)[1])
        precision, shift = matched_site(mean, variance, evidence, tilt)
        self.site_precision[tasks] += _DAMPING * (precision - self.site_precision[tasks])
        self.site_shift[tasks] += _DAMPING * (shift - self.site_shift[tasks])
        basis = self.basis[tasks]
        pull = self.site_shift[tasks].T @ basis + self.prior_mean / self.prior_variance
        for label, precision in enumerate(self.site_precision[tasks].T):
            weighted = basis * np.sqrt(precision, dtype=np.float32)[:, None]
            self.covariance[label] = _inverse(
                weighted.T @ weighted + np.diag(1 / self.prior_variance)
            )
            self.weights[label] = self.covariance[label] @ pull[label]
        self.score(tasks)

    def score(self, tasks: Ints) -> None:
        """Recompute ``mean`` and ``variance`` for ``tasks``."""
        basis = self.basis[tasks]
        self.mean[tasks] = basis @ self.weights.T.astype(np.float32)
        for label, covariance in enumerate(self.covariance):
            self.variance[tasks, label] = _quadratic_form(basis, covariance)

    def update(self, label: int, tasks: Ints, evidence: Floats, tilt: Floats) -> None:
        """Replace the evidence on ``label`` of each of ``tasks``, by one rank-one update each."""
        weights, covariance = self.weights[label], self.covariance[label]
        directions, shrinkages = [], []
        for task, *likelihood in zip(tasks, evidence, tilt, strict=True):
            where, row = (task, label), self.basis[task].astype(float)
            direction = covariance @ row
            mean, variance = weights @ row, direction @ row
            cavity = _without_site(
                mean, variance, self.site_precision[where], self.site_shift[where]
            )
            precision, shift = matched_site(*cavity, *likelihood)
            gain = precision - self.site_precision[where]
            step = (shift - self.site_shift[where] - gain * mean) / (1 + gain * variance)
            weights += step * direction
            shrinkages.append(gain / (1 + gain * variance))
            directions.append(direction)
            linalg.blas.dger(-shrinkages[-1], direction, direction, a=covariance.T, overwrite_a=1)
            self.site_precision[where], self.site_shift[where] = precision, shift
        moved = np.array([weights, *directions], dtype=np.float32) @ self.basis.T
        self.mean[:, label] = moved[0]
        self.variance[:, label] -= np.array(shrinkages) @ moved[1:] ** 2

    def _adapt_prior(self, narrowing: Floats) -> None:
        """Equation (9.7): a band's variance is its squared weights per well-determined weight.

        ``narrowing`` is the share of its score's variance that each question removes. The sites
        ignore the negative ones, so with noisy answers they overstate how much is pinned down.
        """
        net = (narrowing.sum(axis=0) + 1) / (narrowing.clip(min=0).sum(axis=0) + 1)
        pinned = 1 - np.einsum("lkk->lk", self.covariance) / self.prior_variance
        pinned *= net.clip(0.1, 1)[:, None]
        deviation = self.weights - self.prior_mean
        counts = np.bincount(self.band, pinned.sum(axis=0))
        squares = np.bincount(self.band, (deviation**2).sum(axis=0))
        overall = (squares[1:].sum() + _PRIOR_COUNT * _START_VARIANCE) / (
            counts[1:].sum() + _PRIOR_COUNT
        )
        variance = (squares + _PRIOR_COUNT * overall) / (counts + _PRIOR_COUNT)
        self.prior_variance = variance[self.band].clip(
            _LEAST_VARIANCE[self.band], _MOST_VARIANCE[self.band]
        )
        # The intercepts share a mean, so a label with no positive yet is taken to be rare, but
        # not so rare that most tasks would have no label at all.
        rarest = ndtri(min(0.1, 0.5 / len(self.weights)))
        limit = -rarest * np.sqrt(1 + self._component_variance @ self.prior_variance)
        mean = self.prior_mean[0] + deviation[:, 0].sum() / (counts[0] + 1)
        self.prior_mean[0] = np.clip(mean, -limit, limit)


def _without_site(
    mean: Floats, variance: Floats, precision: Floats, shift: Floats
) -> tuple[Floats, Floats]:
    remainder = np.maximum(1 - precision * variance, 1e-6)
    return (mean - shift * variance) / remainder, variance / remainder


def _with_intercept(components: Floats) -> Floats:
    # Single precision halves the time and memory of every pass over the pool.
    return np.hstack([np.ones((len(components), 1)), components], dtype=np.float32)


def _quadratic_form(basis: Floats, covariance: Floats) -> Floats:
    return np.einsum("ik,ik->i", basis @ covariance.astype(np.float32), basis)


def _inverse(matrix: Floats) -> Floats:
    """The inverse of a positive definite matrix, in a third of the time of a general one."""
    lower, _ = linalg.lapack.dpotri(linalg.cholesky(matrix, lower=True), lower=True)
    return lower + np.tril(lower, -1).T
