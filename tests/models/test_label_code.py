import numpy as np
import pytest

from macbook.errors import InputError
from macbook.models import LabelCode

RNG = np.random.default_rng(0)
FEATURES, LABELS = RNG.random((20, 3)), RNG.integers(0, 2, (20, 4))


def by_sorting(points, skip):
    order = np.linalg.norm(points[:, None] - FEATURES, axis=2).argsort(axis=1)
    return (2 * LABELS - 1)[order[:, skip : skip + 5]].mean(axis=1)


def test_code_is_the_mean_sign_of_the_nearest_neighbours():
    points = np.random.default_rng(1).random((9, 3))
    code = LabelCode(5).fit(FEATURES, LABELS).transform(points)
    np.testing.assert_allclose(code, by_sorting(points, skip=0))


def test_an_initial_instance_is_left_out_of_its_own_code():
    np.testing.assert_allclose(
        LabelCode(5).fit_transform(FEATURES, LABELS), by_sorting(FEATURES, 1)
    )


@pytest.mark.parametrize("k", [1, 5, 20])
def test_no_label_leaks_even_between_identical_instances(k):
    twins = np.repeat(FEATURES[:10], 2, axis=0)
    before = LabelCode(k).fit_transform(twins, LABELS)
    for row in range(20):
        changed = LABELS.copy()
        changed[row] = 1 - changed[row]
        np.testing.assert_array_equal(LabelCode(k).fit_transform(twins, changed)[row], before[row])


def test_k_above_the_initial_set_is_refused():
    with pytest.raises(InputError, match=r"k is 21.*size, which is 20"):
        LabelCode(21).fit(FEATURES, LABELS)
