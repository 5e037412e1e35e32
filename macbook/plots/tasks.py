"""What tasks look like."""

import textwrap
from collections.abc import Iterable, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from macbook.arrays import Floats
from macbook.datasets import MultiLabelData
from macbook.errors import InputError
from macbook.plots.style import plain_text, styled

_COLUMNS = 4


def task_picture(data: MultiLabelData, row: int) -> Floats:
    """A task's image or, if the data have none, its features in a grid. Values lie in [0, 1]."""
    if data.images is not None:
        return data.images[row]
    low, spread = data.features.min(axis=0), np.ptp(data.features, axis=0)
    scaled = (data.features[row] - low) / np.where(spread > 0, spread, 1)
    height = max(1, round(np.sqrt(len(scaled) / 3)))
    return np.pad(scaled, (0, -len(scaled) % height)).reshape(height, -1)


@styled()
def plot_tasks(data: MultiLabelData, rows: Iterable[int], titles: Sequence[str]) -> Figure:
    """Draw those ``rows`` of a data set, four abreast, each under its title.

    Data without images are drawn as grids of their features, darker where larger.
    """
    pictures = [task_picture(data, row) for row in rows]
    if not pictures or len(pictures) != len(titles):
        raise InputError("Give at least one row to draw, and one title for each.")
    wrapped = ["\n".join(textwrap.fill(line, 28) for line in t.split("\n")) for t in titles]
    n_rows = -(-len(pictures) // _COLUMNS)
    row_height = 0.75 + 0.16 * max(title.count("\n") + 1 for title in wrapped)
    figure, panels = plt.subplots(n_rows, _COLUMNS, figsize=(7.2, n_rows * row_height))
    for axes, picture, title in zip(panels.flat, pictures, wrapped, strict=False):
        axes.imshow(picture, cmap="gray_r", vmin=0, vmax=1)
        axes.set_title(plain_text(title), fontsize="small")
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#BBBBBB")
    for axes in panels.flat[len(pictures) :]:
        axes.set_axis_off()
    return figure
