import matplotlib.pyplot as plt
import numpy as np
import pytest

from macbook.datasets import MultiLabelData, load_dataset
from macbook.errors import InputError
from macbook.plots import plot_tasks


def test_each_panel_shows_its_own_row_under_its_title():
    data = load_dataset("collages")
    figure = plot_tasks(data, [7, 2], ["seven", r"$\oops$"])
    figure.canvas.draw()  # Raises if the second title is read as mathematics.
    drawn = [axes for axes in figure.axes if axes.images]
    assert np.array_equal([axes.images[0].get_array() for axes in drawn], data.images[[7, 2]])
    assert drawn[0].get_title() == "seven"
    plt.close(figure)


def test_data_without_images_are_drawn_from_their_scaled_features():
    data = MultiLabelData("plain", [[0, 5, -4], [10, 5, 0], [5, 5, 4]], [[0], [1], [1]], ("a",))
    figure = plot_tasks(data, [2], ["last"])
    assert figure.axes[0].images[0].get_array().tolist() == [[0.5, 0, 1]]
    plt.close(figure)


@pytest.mark.parametrize(("rows", "titles"), [([], []), ([0, 1], ["one"])])
def test_rows_and_titles_must_match(rows, titles):
    with pytest.raises(InputError, match="one title for each"):
        plot_tasks(load_dataset("collages"), rows, titles)
