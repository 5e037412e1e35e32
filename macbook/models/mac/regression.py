"""One logistic regression of the M-step, kept in a form that is cheap to extend by a row."""

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import expit

from macbook.arrays import Floats
from macbook.models.mac.head_start import Spring

_GROWTH = 16
"""Arrays grow by this many rows or columns at once, so that most new rows copy nothing."""


class GrowingRegression:
    """The rows, weights and inverse Hessian of one logistic regression with a Gaussian prior.

    The best weights always lie in the span of the rows, since the prior pulls any other part to
    zero. So everything is held in an orthonormal basis of that span. With n rows of d features
    the Hessian is then min(n, d) wide, which makes wide data and occasional annotators cheap.

    Attributes
    ----------
    coefficients : array (width,)
        The weights, in the basis. Unused places at the end stay zero.
    residuals : array (n_rows,)
        The slope of the loss in each row's score at the last solution, and 0 for a row added since.
    """

    def __init__(self, n_features: int, alpha: float) -> None:
        self.alpha = alpha
        self.n_rows = 0
        self.coefficients: Floats = np.zeros(0)
        self.residuals: Floats = np.zeros(0)
        # Each row's share in the Hessian, as the cached inverse has it.
        self._spreads: Floats = np.zeros(0)
        self._rank = 0
        self._basis: Floats = np.zeros((0, n_features))
        self._rows: Floats = np.zeros((0, 0))
        # Only the upper triangle is kept up, in the column order that BLAS updates in place.
        self._inverse_hessian: Floats = np.zeros((0, 0), order="F")

    @property
    def rows(self) -> Floats:
        """The rows in the basis, shape (n_rows, width)."""
        return self._rows[: self.n_rows]

    @property
    def weights(self) -> Floats:
        """The weights on the original features, shape (n_features,)."""
        return self.coefficients @ self._basis

    def append(self, features: Floats) -> None:
        """Add rows, shape (n_new, n_features), which enter the Hessian when moved or refreshed."""
        self._extend_basis(features)
        new = features @ self._basis.T
        if self.n_rows + len(new) > len(self._rows):
            spare = len(new) + max(_GROWTH, self.n_rows // 8)
            self._rows = np.pad(self.rows, ((0, spare), (0, 0)))
        self._rows[self.n_rows : self.n_rows + len(new)] = new
        self.n_rows += len(new)
        self.residuals = np.concatenate([self.residuals, np.zeros(len(new))])
        self._spreads = np.concatenate([self._spreads, np.zeros(len(new))])

    def spring(self, row: int) -> tuple[Spring, Floats]:
        """How the other rows hold this row's score, and the cheapest way to raise it by 1."""
        pulled = self.newton_step(self._rows[row])
        stiffness = 1 / max(float(self._rows[row] @ pulled), 1e-300)
        others = max(stiffness - float(self._spreads[row]), 1e-9 * stiffness)
        rest = float(self._rows[row] @ self.coefficients)
        return Spring(rest, float(self.residuals[row]), others), pulled * stiffness

    def move(self, row: int, spring: Spring, direction: Floats, score: float) -> None:
        """Bring a row to ``score`` along :meth:`spring`'s direction, and update the Hessian."""
        self.coefficients = self.coefficients + direction * (score - spring.rest)
        old, self._spreads[row] = self._spreads[row], _spread(np.asarray(score))
        # Sherman and Morrison's formula: only the stiffness of this one score has changed.
        scale = 1 / (spring.stiffness + self._spreads[row]) - 1 / (spring.stiffness + old)
        self._inverse_hessian = blas.dsyr(
            scale, direction, a=self._inverse_hessian, overwrite_a=True
        )

    def newton_step(self, gradient: Floats) -> Floats:
        """The cached inverse Hessian times ``gradient``, shape (width,)."""
        return blas.dsymv(1.0, self._inverse_hessian, gradient)

    def refresh(self) -> None:
        """Invert the Hessian of Eq. 10 or 11 at the current weights."""
        self._spreads = _spread(self.rows @ self.coefficients)
        scaled = self.rows * np.sqrt(self._spreads)[:, None]
        hessian = blas.dsyrk(1.0, scaled.T)
        # Rounding must not outweigh a tiny prior and leave the matrix without a Cholesky factor.
        hessian[np.diag_indices_from(hessian)] += max(self.alpha, 1e-13 * hessian.trace())
        factor, _ = lapack.dpotrf(hessian, overwrite_a=True)
        self._inverse_hessian, _ = lapack.dpotri(factor, overwrite_c=True)

    def _extend_basis(self, features: Floats) -> None:
        n_features = self._basis.shape[1]
        for row in features:
            if self._rank == n_features:
                return
            if self._rank == len(self._basis):
                self._widen(min(_GROWTH, n_features - self._rank))
            # Gram-Schmidt, twice, because once leaves rounding errors that add up.
            outside = row - (self._basis @ row) @ self._basis
            outside -= (self._basis @ outside) @ self._basis
            length = np.sqrt(outside @ outside)
            if length > 1e-9 * np.sqrt(row @ row):
                self._basis[self._rank] = outside / length
                self._rank += 1

    def _widen(self, extra: int) -> None:
        width = len(self._basis)
        self._basis = np.pad(self._basis, ((0, extra), (0, 0)))
        self._rows = np.pad(self._rows, ((0, 0), (0, extra)))
        self.coefficients = np.pad(self.coefficients, (0, extra))
        # No row has a part in the new directions yet, so only the prior curves them.
        wider = np.eye(width + extra, order="F") / self.alpha
        wider[:width, :width] = self._inverse_hessian
        self._inverse_hessian = wider


def _spread(score: Floats) -> Floats:
    """The slope of the logistic function: each row's share in the Hessian."""
    return expit(score) * expit(-score)
