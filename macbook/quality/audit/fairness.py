"""What an audit's rows can be taken for: a random sample, mere known labels, or another job's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from macbook.answers import UNKNOWN
from macbook.arrays import Bools, Floats
from macbook.errors import InputError, option
from macbook.quality.audit.draw import drawing_chances, question_spread

MOST_SKIPPED = 0.1
"""A draw in which the expert skipped more than this share of the rows is no longer a sample."""

_ODDS_ON_OWN_JOB = 1000


@dataclass(frozen=True)
class Fairness:
    """The verdict on an audit's rows.

    Attributes
    ----------
    is_random : bool array (n_rows,)
        The rows of the draws that are still random samples. Only they may teach the correction.
    is_sample : bool array (n_rows,)
        Of those, the rows of the draws that reach the most questions. Only they may measure.
    n_unreached
        For how many open questions even those checks do not stand.
    faults
        A sentence for each draw that is no longer a random sample.
    """

    is_random: Bools
    is_sample: Bools
    n_unreached: float
    faults: list[str]


def judge_draws(
    rows: pd.DataFrame, beliefs: Floats, is_among: Bools, is_open: Bools, n_labels: int
) -> Fairness:
    """Judge each draw among the ``rows`` of :func:`encode_checks`, and refuse another job's.

    ``beliefs`` has shape (n_questions, n_classes). ``is_among`` marks the questions that the audit
    describes, and ``is_open`` those of them that lack gold.
    """
    n_added, faults = np.full(len(rows), np.inf), []
    n_skipped: dict[float, float] = {}
    for _, draw in rows.groupby(["round", "code"], dropna=False):
        if (draw["truth"] == UNKNOWN).all():
            continue
        _check_job(draw[draw["truth"] != UNKNOWN], beliefs, n_labels)
        could_be_drawn = is_open.copy()
        could_be_drawn[rows["question"][rows["round"] < draw["round"].iloc[0]]] = False
        passed = _rows_passed(draw)
        is_skipped = passed["truth"] == UNKNOWN
        if fault := _fault(draw, passed, rows, beliefs, could_be_drawn, n_labels):
            faults.append(fault)
            continue
        gained = (is_among.sum() - draw["n_questions"], could_be_drawn.sum() - draw["n_open"])
        n_added[draw.index] = added = np.nan_to_num(gained).max(initial=0)
        # A row that was skipped stands for other hard questions, of which nothing is known.
        share = np.average(is_skipped, weights=1 / passed["chance"])
        n_skipped[added] = max(n_skipped.get(added, 0), share * (is_open.sum() - added))
    is_random, fewest = np.isfinite(n_added), n_added.min()
    n_unreached = fewest + n_skipped[fewest] if is_random.any() else is_open.sum()
    return Fairness(is_random, is_random & (n_added == fewest), float(n_unreached), faults)


def _rows_passed(draw: pd.DataFrame) -> pd.DataFrame:
    """The rows that the expert has filled in or skipped, in the order in which they were drawn."""
    draw = draw.sort_values("row", kind="stable")
    steps = [np.sign(np.diff(draw[column])) for column in ("question", "chance")]
    # In a random order, ten steps that all go one way are rarer than one in a million.
    if any(abs(step.sum()) == np.count_nonzero(step) >= 10 for step in steps):
        return draw
    return draw.iloc[: np.flatnonzero(draw["truth"] != UNKNOWN)[-1] + 1]


def _fault(
    draw: pd.DataFrame,
    passed: pd.DataFrame,
    rows: pd.DataFrame,
    beliefs: Floats,
    could_be_drawn: Bools,
    n_labels: int,
) -> str | None:
    """Why a draw is no random sample, if it is not."""
    number, has_record = draw["round"].iloc[0], draw["code"].notna().all()
    name = "the audit" if rows["round"].max() == 1 else f"round {number} of the audit"
    if rows["round"][rows["round"] < number].nunique() < number - 1:
        return f"Round {number} could not draw the rows of earlier rounds: pass those too."
    beside_records = not has_record and rows["code"][rows["round"] == number].notna().any()
    if beside_records or draw["row"].dropna().duplicated().any():
        return f"Rows were added to {name}: take them out, and pass them as {option('gold')}."
    if has_record and (n_deleted := int(passed["row"].max()) - len(passed)):
        return (
            f"Rows were deleted from {name}, {n_deleted:,} of the {draw['n_rows'].iloc[0]:,.0f} "
            "drawn: put them back, and have them filled in."
        )
    if not has_record and _falls_short(draw, beliefs, could_be_drawn, n_labels):
        return (
            f"The chances in {name} are too high for its {len(draw):,} rows, so rows were deleted "
            "or tasks were added since the draw: put the rows back, or draw a new audit."
        )
    if (passed["truth"] == UNKNOWN).mean() > MOST_SKIPPED:
        return (
            f"Rows of {name} were skipped or sorted, so those filled in may be the easy ones: "
            "fill in the rest."
        )
    return None


def _falls_short(draw: pd.DataFrame, beliefs: Floats, is_open: Bools, n_labels: int) -> bool:
    """Whether rows with no record stand for clearly fewer questions than there are.

    By Horvitz and Thompson's argument, if every row of a draw from these questions is there, then
    the chances that a new draw of the same size would give, over those recorded, average 1.
    """
    # A draw of whole tasks gives all the rows of a task one chance.
    draw = draw[is_open[draw["question"]]]
    by_task = draw.groupby(draw["question"] // n_labels)["chance"]
    if by_task.ngroups < 2:
        return False
    size = n_labels if by_task.ngroups < len(draw) and by_task.nunique().max() == 1 else 1
    units, spread = question_spread(beliefs, is_open, size)
    recorded = draw.groupby(draw["question"] // size)["chance"].first()
    chances = drawing_chances(spread, len(recorded))
    ratios = chances[np.searchsorted(units, recorded.index)] / recorded
    # Few rows may miss the rare large ratios, so the spread that they show is not taken as less
    # than a quarter.
    return bool(1 - ratios.mean() > 4 * max(ratios.std(), 0.25) / np.sqrt(len(ratios)))


def _check_job(filled: pd.DataFrame, beliefs: Floats, n_labels: int) -> None:
    """Refuse checks that are explained better by chance than by the crowd's beliefs.

    The crowd may be far worse than it thinks, so its beliefs are mixed with the class shares. If
    the records do not recognise the answers, the checks get no benefit of the doubt.
    """
    question, truth = filled["question"].to_numpy(), filled["truth"].to_numpy()
    shares = beliefs.reshape(-1, n_labels, beliefs.shape[1]).mean(axis=0)
    lift = (beliefs[question, truth] + 1e-9) / (shares[question % n_labels, truth] + 1e-9)
    mixtures = np.linspace(0, 0.5, 11)
    log_ratios = np.log1p(mixtures[:, None] * (lift - 1)).sum(axis=1)
    # Twice the best log ratio is below 5.4 in 99% of the files that have nothing to do with a job.
    if 2 * log_ratios.max() > 5.4:
        return
    if filled["is_foreign"].mean() > 0.25:
        raise InputError(
            "The audit was drawn from other answers than these, and its checks agree with them no "
            "better than chance: pass the files that it was drawn from."
        )
    if log_ratios[-1] < -np.log(_ODDS_ON_OWN_JOB):
        raise InputError(
            "The checks agree with the crowd no better than chance, so the audit is another job's, "
            f"or one of its columns was sorted alone; if they are right, pass them as "
            f"{option('gold')}."
        )
