import io

import numpy as np
import pandas as pd

from macbook.plots import plot_workers


def test_a_small_crowd_gets_named_bars_in_order_of_accuracy():
    names = ["$x^$", "silent", "n" * 500]
    ax = plot_workers(
        pd.DataFrame({"worker": names, "answers": [5, 0, 9], "accuracy": [0.9, 0.7, 0.4]})
    )
    assert [bar.get_width() for bar in ax.patches] == [0.4, 0.9]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["n" * 27 + "…", r"\$x^\$"]
    ax.figure.savefig(io.BytesIO())


def test_a_large_crowd_is_scattered_by_community():
    number = np.arange(40)
    columns = {"worker": number, "answers": number + 1, "accuracy": 0.5, "community": number < 10}
    ax = plot_workers(pd.DataFrame(columns))
    assert [len(points.get_offsets()) for points in ax.collections] == [30, 10]
