import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from macbook.models.mac.regression import GrowingRegression
from macbook.models.mac.solver import CLASSIFIER, LabelSolver


@pytest.mark.parametrize("n_features", [3, 200])
@pytest.mark.parametrize("chunk", [1, 5, 40])
def test_rows_and_newton_steps_match_the_dense_formulas(n_features, chunk):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(45, n_features))
    features[7], features[9] = -features[3], 0
    regression = GrowingRegression(n_features, alpha=0.1)
    regression.append(features[:5])
    regression.coefficients = rng.normal(size=5) @ regression.rows / n_features
    regression.refresh()
    weights = regression.weights
    for start in range(5, 45, chunk):
        regression.append(features[start : start + chunk])
        for row in range(start, start + chunk):
            spring, direction = regression.spring(row)
            regression.move(row, spring, direction, spring.rest)

    np.testing.assert_allclose(regression.weights, weights, atol=1e-12)
    np.testing.assert_allclose(
        regression.rows @ regression.rows.T, features @ features.T, atol=1e-9
    )
    p, residual = expit(features @ weights), rng.normal(size=45)
    hessian = features.T * (p * (1 - p)) @ features + 0.1 * np.eye(n_features)
    np.testing.assert_allclose(
        regression.rows @ regression.newton_step(residual @ regression.rows),
        features @ np.linalg.solve(hessian, residual @ features),
        atol=1e-7,
    )
    assert len(regression.coefficients) <= min(48, n_features)


def test_a_head_start_lands_near_the_new_optimum():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 8))
    signs = np.where(rng.random(300) < expit(features[:, 0]), 1, -1)
    peer = LogisticRegression(C=1.0, fit_intercept=False, tol=1e-12)
    before = peer.fit(features[:-1], signs[:-1]).coef_[0].copy()
    after = peer.fit(features, signs).coef_[0]
    solver = LabelSolver(features, features, alpha=1.0)
    solver.set_known(np.arange(299), signs[:-1])
    solver.solve(1e-14, 100)
    solver.regressions[CLASSIFIER].refresh()
    solver.set_known(np.array([299]), signs[-1:])

    assert solver.solve(tol=np.inf, max_iter=0) == 0
    missed = np.linalg.norm(solver.weights(CLASSIFIER) - after)
    assert missed < 0.05 * np.linalg.norm(after - before)
