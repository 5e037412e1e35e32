"""The Dirichlet distribution's part in the evidence. The last axis holds the outcomes."""

import numpy as np
from scipy.special import digamma, gammaln

from macbook.arrays import Floats


def expected_log(counts: Floats) -> Floats:
    """E[log p] for p drawn from Dirichlet(``counts``)."""
    return digamma(counts) - digamma(counts.sum(axis=-1, keepdims=True))


def log_marginal(prior: Floats, counts: Floats) -> float:
    """The log probability of a sequence with these ``counts``, summed over any leading axes."""
    return float(np.sum(_log_beta(prior + counts) - _log_beta(prior)))


def update(prior: Floats, counts: Floats) -> tuple[Floats, float]:
    """E[log p] under Dirichlet(``prior + counts``), and its divergence from the prior.

    The divergence is Kullback and Leibler's, summed over any leading axes.
    """
    log_p = expected_log(prior + counts)
    return log_p, float(np.sum(counts * log_p)) - log_marginal(prior, counts)


def jensen_gap(mean: Floats, variance: Floats) -> float:
    """E[log Γ(n)] - log Γ(E[n]) for uncertain counts n, to second order, summed.

    The curvature of log Γ is taken to be 1/n + 1/2n², the first terms of its series.
    """
    mean = np.maximum(mean, 1)
    return float(np.sum(variance * (1 + 0.5 / mean) / mean)) / 2


def _log_beta(counts: Floats) -> Floats:
    return gammaln(counts).sum(axis=-1) - gammaln(counts.sum(axis=-1))
