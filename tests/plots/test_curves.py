import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from macbook.errors import InputError
from macbook.plots import plot_curves

CURVES = pd.DataFrame(
    {"repeat": [0, 0, 1, 1], "queries": [0, 9, 0, 9], "micro_f1": [0.1, 0.5, 0.3, 0.9]}
).assign(dataset=r"$\bad{$", method="_cost $x^$")


def test_draws_the_mean_in_a_band_of_one_standard_error_and_names_stay_text():
    axes = plot_curves(CURVES, ax=Figure().subplots())
    axes.figure.draw_without_rendering()
    np.testing.assert_allclose(axes.lines[0].get_ydata(), [0.2, 0.7])
    band = axes.collections[0].get_paths()[0].vertices
    assert np.unique(band[band[:, 0] == 9, 1]) == pytest.approx([0.5, 0.9])
    assert len(axes.get_legend().texts) == 1


def test_settings_are_not_averaged_together_silently():
    with pytest.raises(InputError, match="mix"):
        plot_curves(pd.concat([CURVES, CURVES]), ax=Figure().subplots())
