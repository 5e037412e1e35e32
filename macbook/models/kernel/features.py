"""Features on which a linear classifier acts as a kernel classifier."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from macbook.arrays import Floats
from macbook.datasets.texts import collection_marks
from macbook.errors import InputError
from macbook.models.inputs import fit_features, new_features

_LANDMARKS = 1200
_LINEAR_WEIGHT = 0.7
_ROWS_AT_ONCE = 256
# A scale for each column is the safer choice, since it does not depend on the columns' units.
_ODDS_ON_OWN_SCALES = 20
_MOST_COMPARED = 500
_NOISES = np.geomspace(0.01, 100, 17)


class KernelFeatures(TransformerMixin, BaseEstimator):
    """The leading principal components of a kernel with a local and a linear part.

    With distances in units of a length, the kernel is ``exp(-|x - x'|) + 0.7 x · x'``. The first
    part suits pictures and sounds, and the second counts of words.

    Columns in different units must each be divided by their range. Columns in one unit, such as
    principal components, must not, or the small ones would count as much as the large. Only labels
    can tell which is the case: see :meth:`fit`. The length is the typical distance between two
    instances. The kernel is evaluated against at most 1200 landmark
    instances (the Nyström method), so time and memory grow linearly with the rows.

    Parameters
    ----------
    n_components
        The most components to keep. They come smoothest first, and their variances sum to 1.
    linear
        Use only the linear part, which gives ordinary principal components.
    random_state
        Picks the landmarks when there are more rows than that.

    Attributes
    ----------
    one_scale_ : bool
        Whether the columns kept their sizes relative to each other.

    Examples
    --------
    >>> import numpy as np
    >>> from macbook.models import KernelFeatures
    >>> rows = np.random.default_rng(0).normal(size=(50, 3))
    >>> KernelFeatures(n_components=10).fit_transform(rows).shape
    (50, 10)
    """

    def __init__(
        self, n_components: int = 200, *, linear: bool = False, random_state: int | None = 0
    ) -> None:
        self.n_components = n_components
        self.linear = linear
        self.random_state = random_state

    def fit(self, features: ArrayLike, y: ArrayLike | None = None) -> KernelFeatures:
        """Learn the map from ``features``, of shape (n_tasks, n_features) and on any scale.

        Each column gets a scale of its own, unless one scale for all explains ``y`` clearly better.
        That holds classes (n_tasks,), or probabilities (n_tasks, n_columns) with NaN where nothing
        is known.
        """
        rows = fit_features(self, features)
        if self.n_components < 1:
            raise InputError(f"n_components must be 1 or more, not {self.n_components}.")
        landmarks = rows
        if len(rows) > _LANDMARKS:
            rng = np.random.default_rng(self.random_state)
            landmarks = rows[rng.choice(len(rows), _LANDMARKS, replace=False)]

        # The range of the middle 99% ignores stray values. A rare word has none, and keeps its
        # full range: dividing by a standard deviation would make it drown the common words.
        low, high = np.quantile(landmarks, [0.005, 0.995], axis=0, method="nearest")
        spread = np.where(high > low, high - low, np.ptp(landmarks, axis=0))
        # A column that varies by rounding error alone is constant.
        spread *= spread > 1e-12 * np.abs(low)
        self.origin_, self.spread_ = low, np.where(spread > 0, spread, np.inf)
        self._relative_spread = spread / (spread.max() or 1.0)
        self.one_scale_ = y is not None and self.prefers_one_scale(rows, y)
        self.landmarks_ = self.scale(landmarks)
        self.length_ = _typical_distance(self.landmarks_)

        kernel = self._kernel(self.landmarks_, self.landmarks_, self.length_)
        means = kernel.mean(axis=0)
        centred = kernel - means - means[:, None] + means.mean()
        values, vectors = _leading_eigenvectors(centred.tobytes(), len(kernel), self.n_components)
        kept = np.flatnonzero(values > 1e-6)[::-1]
        total = values[kept].sum()
        self.projection_ = vectors[:, kept] / np.sqrt(values[kept] * total / len(landmarks))
        self.offset_ = means @ self.projection_
        return self

    def transform(self, features: ArrayLike) -> Floats:
        """The components of each row, shape (n_rows, at most ``n_components``)."""
        check_is_fitted(self)
        rows = new_features(self, features)
        components = np.empty((len(rows), self.projection_.shape[1]))
        for some in gen_batches(len(rows), _ROWS_AT_ONCE):
            kernel = self._kernel(self.scale(rows[some]), self.landmarks_, self.length_)
            components[some] = kernel @ self.projection_
        return components - self.offset_

    def scale(self, rows: Floats) -> Floats:
        """The rows on the scale on which distances are measured."""
        return self._scaled(rows, self.one_scale_)

    def prefers_one_scale(self, rows: Floats, y: ArrayLike) -> bool:
        """Whether one scale for all columns explains ``y``, as in :meth:`fit`, clearly better."""
        targets = np.asarray(pd.get_dummies(np.asarray(y)) if np.ndim(y) == 1 else y, dtype=float)
        if len(targets) != len(rows):
            raise InputError(f"There are {len(rows)} rows of features for {len(targets)} labels.")
        if not np.isnan(collection_marks(rows)).all():
            # The components of texts are known to share a unit.
            return True
        # Each label is judged on the tasks where it is known. The time grows with their cube.
        patterns, pattern = np.unique(~np.isnan(targets), axis=1, return_inverse=True)
        most, lead = int(_MOST_COMPARED / np.cbrt(patterns.shape[1])), 0.0
        for number, is_known in enumerate(patterns.T):
            known = np.flatnonzero(is_known)[:: is_known.sum() // most + 1]
            for sign, one_scale in ((-1, False), (1, True)) if len(known) > 1 else ():
                points = self._scaled(rows[known], one_scale)
                kernel = self._kernel(points, points, _typical_distance(points))
                lead += sign * _log_evidence(kernel, targets[known][:, pattern == number])
        return bool(lead > np.log(_ODDS_ON_OWN_SCALES))

    def _scaled(self, rows: Floats, one_scale: bool) -> Floats:
        scaled = np.clip((rows - self.origin_) / self.spread_, -1, 2)
        return scaled * self._relative_spread if one_scale else scaled

    def _kernel(self, scaled: Floats, others: Floats, length: float) -> Floats:
        rows, landmarks = scaled / length, others / length
        straight = rows @ landmarks.T
        if self.linear:
            return straight
        # In place, since these matrices are large: from squared distances to the kernel.
        local = straight * -2
        local += (rows**2).sum(axis=1)[:, None]
        local += (landmarks**2).sum(axis=1)
        np.sqrt(np.abs(local, out=local), out=local)
        np.exp(np.negative(local, out=local), out=local)
        straight *= _LINEAR_WEIGHT
        return np.add(local, straight, out=local)


@lru_cache(maxsize=2)
def _leading_eigenvectors(matrix: bytes, size: int, n: int) -> tuple[Floats, Floats]:
    """The ``n`` largest eigenvalues of a symmetric matrix in rising order, and their vectors.

    They are remembered, because every round of a campaign asks for those of the same matrix.
    """
    square = np.frombuffer(matrix).reshape(size, size)
    return linalg.eigh(square, subset_by_index=(max(size - n, 0), size - 1))


def _typical_distance(points: Floats) -> float:
    return float(np.sqrt(2 * points.var(axis=0).sum())) or 1.0


def _log_evidence(kernel: Floats, targets: Floats) -> float:
    """How well Gaussian-process regression explains ``targets`` (n, n_columns), up to a constant.

    A column's covariance is a multiple of ``kernel + noise × identity``. The likeliest multiple has
    a closed form, and the noise is the best of a grid.
    """
    centred = targets - targets.mean(axis=0)
    centred = centred[:, np.ptp(centred, axis=0) > 1e-9]
    means = kernel.mean(axis=0)
    values, vectors = linalg.eigh(kernel - means - means[:, None] + means.mean(), driver="evd")
    # Centring leaves one direction with no variance, which is the first.
    variances = np.maximum(values[1:], 0) + _NOISES[:, None]
    squares = (1 / variances) @ (vectors[:, 1:].T @ centred) ** 2
    costs = (len(kernel) - 1) * np.log(squares + 1e-300) + np.log(variances).sum(axis=1)[:, None]
    return float(-costs.sum(axis=1).min() / 2)
