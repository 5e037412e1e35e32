"""What ``macbook compare`` prints about the curves that it has made."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from macbook.experiments import answers_to_match, paired_leads, summarize_curves

_SCORES = ["accuracy", "micro_f1", "macro_f1", "hamming_loss"]
_SCORED = {"the pool's labels": "labels_", "the classifier": ""}


def comparison_tables(curves: pd.DataFrame) -> Iterator[str]:
    """Blocks of text: each method's means, the first method's leads, and who needs how much."""
    runs = summarize_curves(curves).drop(columns=["dataset", "repeat"])
    yield _text(runs.groupby("method", sort=False).mean().round(3))
    last = curves.groupby(["method", "repeat"], sort=False).tail(1).groupby("method", sort=False)
    for what, prefix in _SCORED.items():
        means = last[[prefix + score for score in _SCORES]].mean().set_axis(_SCORES, axis=1)
        yield f"\nScores of {what} at the end:\n{_text(means.round(3))}"
    first, *others = curves["method"].unique()
    if not others:
        return
    if curves["repeat"].nunique() > 1:
        leads = {
            what: paired_leads(curves, first, f"{prefix}micro_f1").apply(_interval, axis=1)
            for what, prefix in _SCORED.items()
        }
        title = f"Lead of {first} in micro-F1 at the end, with paired 95% intervals"
        yield f"\n{title}:\n{_text(pd.DataFrame(leads))}"
    unit = "Cost" if "budget" in curves else "Answers"
    for what, prefix in _SCORED.items():
        needed = answers_to_match(curves, f"{prefix}micro_f1").map(_amount)
        title = f"{unit} that each row needs to match each column's final micro-F1, for {what}"
        yield f"\n{title}:\n{_text(needed)}"


def _text(table: pd.DataFrame) -> str:
    return table.reset_index().to_string(index=False)


def _interval(lead: pd.Series) -> str:
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(*lead)


def _amount(needed: float) -> str:
    return "more" if needed == np.inf else f"{needed:,.{0 if needed >= 100 else 2}f}"
