import numpy as np
import pytest
from scipy.special import expit

from macbook.models.regression import GrowingRegression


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
