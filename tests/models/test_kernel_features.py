import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA, KernelPCA

from macbook.errors import InputError
from macbook.models import KernelFeatures
from macbook.models.kernel.features import _NOISES, _log_evidence

ROWS, NEW = np.split(np.random.default_rng(0).normal(size=(70, 4)), [60])


def assert_same_up_to_sign(ours, theirs):
    np.testing.assert_allclose(ours, theirs * np.sign((ours * theirs).sum(axis=0)), atol=1e-6)


def test_matches_kernel_pca_on_unseen_rows():
    features = KernelFeatures(8).fit(ROWS)
    old, new = (features.scale(rows) / features.length_ for rows in (ROWS, NEW))
    peer = KernelPCA(8, kernel="precomputed")
    total = peer.fit_transform(np.exp(-cdist(old, old)) + 0.7 * old @ old.T).var(axis=0).sum()
    expected = peer.transform(np.exp(-cdist(new, old)) + 0.7 * new @ old.T) / np.sqrt(total)
    assert_same_up_to_sign(features.transform(NEW), expected)


def test_the_linear_kernel_gives_principal_components():
    expected = PCA().fit_transform(ROWS / np.ptp(ROWS, axis=0))
    expected /= np.sqrt(expected.var(axis=0).sum())
    assert_same_up_to_sign(KernelFeatures(linear=True).fit_transform(ROWS), expected)


def test_units_and_constant_columns_do_not_matter():
    messy = np.column_stack([ROWS * [1e6, 1e-6, 1, 50] + [0, 3, -1e4, 7], np.full(60, 9.0)])
    assert_same_up_to_sign(*(KernelFeatures(8).fit_transform(rows) for rows in (messy, ROWS)))


def test_a_stray_value_does_not_flatten_its_column():
    rows = np.random.default_rng(1).random((400, 2))
    rows[0, 0] = 1e9
    assert KernelFeatures(2).fit(rows).scale(rows)[:, 0].std() > 0.25


def test_identical_rows_have_no_components():
    assert KernelFeatures().fit_transform(np.ones((5, 3))).shape == (5, 0)


def test_refuses_bad_input():
    with pytest.raises(InputError, match="n_components"):
        KernelFeatures(0).fit(ROWS)
    with pytest.raises(InputError, match="4 features, not 3"):
        KernelFeatures().fit(ROWS).transform(NEW[:, :3])


def test_the_labels_decide_whether_the_columns_share_a_scale():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(150, 60))
    classes = rows[:, 0] + rows[:, 1] > 0
    components, mixed_units = (rows * np.where(np.arange(60) < 2, size, 1) for size in (6, 0.01))
    assert KernelFeatures().fit(components, classes).one_scale_
    assert not KernelFeatures().fit(mixed_units, classes).one_scale_
    assert not KernelFeatures().fit(components, rng.permutation(classes)).one_scale_
    assert not KernelFeatures().fit(components).one_scale_


def test_the_evidence_is_that_of_a_gaussian_process():
    targets = np.column_stack([np.sin(ROWS[:, 0]), ROWS[:, 1] > 0])
    contrasts = null_space(np.ones((1, 60)))

    def density(kernel, noise, column):
        covariance = contrasts.T @ kernel @ contrasts + noise * np.eye(59)
        values = contrasts.T @ column
        size = values @ np.linalg.solve(covariance, values) / 59
        return multivariate_normal(cov=size * covariance).logpdf(values)

    kernels = [np.exp(-cdist(ROWS, ROWS) / length) for length in (1, 5)]
    best = [max(sum(density(k, s, y) for y in targets.T) for s in _NOISES) for k in kernels]
    assert np.diff([_log_evidence(k, targets) for k in kernels]) == pytest.approx(np.diff(best))
