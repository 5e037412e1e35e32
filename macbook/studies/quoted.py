"""Other programs' scores on the nine single-label crowds. They are quoted, not rerun here.

Each was measured on the same answers and by the same rules as ``macbook.aggregation.scores``. The
programs are crowd-kit 1.4.2 at its defaults, the Community BCC authors' Infer.NET program (with
four communities, or three on ``ms``), and Li, Rubinstein and Cohn's BWA and EBCC.
"""

import pandas as pd

_CROWDS = ("cf", "ms", "sp", "zencrowd", "dog", "web", "rte", "bluebird", "product")

# Accuracy on each crowd, then the mean NLPD.
_SCORES = {
    "crowd-kit Dawid-Skene": (0.830, 0.769, 0.915, 0.837, 0.843, 0.829, 0.928, 0.889, 0.940, 1.57),
    "Infer.NET BCC": (0.883, 0.764, 0.916, 0.824, 0.838, 0.704, 0.929, 0.898, 0.938, 0.79),
    "Infer.NET CBCC": (0.893, 0.773, 0.917, 0.821, 0.808, 0.706, 0.929, 0.889, 0.937, 0.94),
    "BWA": (0.893, 0.786, 0.917, 0.911, 0.832, 0.823, 0.928, 0.759, 0.919, 0.48),
    "EBCC": (0.883, 0.787, 0.915, 0.912, 0.840, 0.744, 0.931, 0.861, 0.935, 0.92),
}


def quoted_scores() -> pd.DataFrame:
    """A row for each program, with its accuracy on each crowd and its mean ``nlpd``."""
    return pd.DataFrame.from_dict(_SCORES, orient="index", columns=[*_CROWDS, "nlpd"])
