"""The Dirichlet distribution's part in a variational bound. The last axis holds the outcomes."""

import numpy as np
from scipy.special import digamma, gammaln

from macbook.arrays import Floats


def expected_log(counts: Floats) -> Floats:
    """E[log p] for p drawn from Dirichlet(``counts``)."""
    return digamma(counts) - digamma(counts.sum(axis=-1, keepdims=True))


def log_beta(counts: Floats) -> Floats:
    """The log of the Dirichlet's normalising constant."""
    return gammaln(counts).sum(axis=-1) - gammaln(counts.sum(axis=-1))


def update(prior: Floats, counts: Floats) -> tuple[Floats, float]:
    """E[log p] under Dirichlet(``prior + counts``), and its divergence from the prior.

    The divergence is Kullback and Leibler's, summed over any leading axes.
    """
    posterior = prior + counts
    log_p = expected_log(posterior)
    divergence = np.sum(log_beta(prior) - log_beta(posterior)) + np.sum(counts * log_p)
    return log_p, float(divergence)
