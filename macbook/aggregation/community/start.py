"""Rough clusters of workers, from which Community BCC's updates start."""

import numpy as np
from scipy.special import entr, softmax

from macbook.aggregation.confusion import normalised
from macbook.arrays import Floats

CLUSTERING_TRIES, CLUSTERING_STEPS = 4, 15


def rough_clusters(
    counts: Floats, n_communities: int, noise: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """A mixture of plain confusion matrices, seeded as in k-means++ and refined by EM.

    It costs far less than a sweep of the full model, so the best of a few tries is kept.
    ``counts`` has shape (true class, answer, n_workers).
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
    own_fit = np.einsum("jca,caj->j", np.log(own), counts)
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
