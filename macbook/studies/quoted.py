"""Other programs' scores on the public crowds. They are quoted, not rerun here.

Each was measured on the same answers and by the same rules as ``macbook benchmark``. They are
crowd-kit 1.4.2 at its defaults; Li, Rubinstein and Cohn's BWA, and their EBCC with 3 starts of at
most 100 iterations (1 on the largest crowds); and the pretrained CrowdFM, with one seed.
"""

import pandas as pd

_SCORES = {
    "crowd-kit Dawid-Skene": (0.830, 1.79, 0.131, -0.052, 0.65),
    "BWA": (0.815, 0.71, 0.098, -0.114, 0.60),
    "EBCC": (0.834, 1.19, 0.119, -0.023, 0.60),
    "CrowdFM": (0.820, 0.84, 0.126, -0.041, 0.64),
}

INFER_NET_ON_CF = 0.893
"""The accuracy on ``cf`` of the Community BCC authors' program, with four communities."""


def quoted_scores() -> pd.DataFrame:
    """A row for each program: its summary over the 21 crowds, and its accuracy on the quizzes."""
    columns = ["accuracy", "nlpd", "gap", "worst", "quizzes"]
    return pd.DataFrame.from_dict(_SCORES, orient="index", columns=columns)
