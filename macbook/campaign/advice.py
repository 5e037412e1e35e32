"""Sentences on what to do next: whom to look at, what to buy, and whether a model would serve."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from macbook.campaign.last_round import MOST_ANSWERS_PER_LABEL, LastRound
from macbook.io.tables.cells import show, show_all
from macbook.quality import Replacement
from macbook.quality.workers import CAVEAT, is_suspect
from macbook.wording import counted


def worker_lines(workers: pd.DataFrame) -> Iterator[str]:
    """Who is flagged for more than having few answers, if anyone is."""
    if len(flagged := workers[is_suspect(workers)]):
        names = show_all(flagged["worker"], 3)
        yield f"Flagged: {counted(len(flagged), 'worker')} ({names}). {CAVEAT}"


def last_round_line(last: LastRound) -> str:
    """What the last round gained, and whether to go on."""
    gain = (
        f"The last round, of {counted(last.answers, 'answer')} costing {last.cost:,.2f}, changed "
        f"{counted(last.changed, 'label')}"
    )
    if last.gained < 1:
        return f"{gain}, to no clear gain. More answers like those do not look worth their price."
    return (
        f"{gain}, for an estimated gain of {last.gained:,.0f} right, at "
        f"{last.cost_per_label:,.2f} each. On real crowds about half of such a gain comes true. "
        f"More answers {'look' if last.is_worth_more else 'do not look'} worth their price, if a "
        f"right label is worth {MOST_ANSWERS_PER_LABEL} answers to you."
    )


def forecast_line(forecast: pd.DataFrame, target: float) -> str:
    """What it would take to reach a score, by the table of :meth:`Campaign.forecast`."""
    name = "micro-F1" if "micro_f1" in forecast else "accuracy"
    forecast = forecast.rename(columns={"micro_f1": "accuracy"})
    now, last = forecast.iloc[0], forecast.iloc[-1]
    basis = "" if forecast.attrs["audited"] else " With no audit, this is a rough guess."
    present = "{:.1%} to {:.1%}".format(*now[["low", "high"]])
    if now["low"] >= target:
        return f"Forecast: {target:.1%} seems reached already, as the {name} is {present}.{basis}"
    if now["accuracy"] >= target:
        remedy = "More checks" if forecast.attrs["audited"] else "An audit"
        return (
            f"Forecast: the {name} is {present}, so it cannot be said whether {target:.1%} is "
            f"met. {remedy} can tell."
        )
    if last["accuracy"] < target:
        best = "{:.1%} (range {:.1%} to {:.1%})".format(*last[["accuracy", "low", "high"]])
        surely = "will not" if last["high"] < target else "probably will not"
        return (
            f"Forecast: this crowd {surely} get to {target:.1%}. With {last['answers']:,.0f} more "
            f"answers, up to {last['per_question']:.0f} per question, expect {best}. Going further "
            f"takes other workers, clearer instructions or an expert.{basis}"
        )

    def needed(curve: str, what: str) -> float:
        rising = forecast.drop_duplicates(curve)
        return float(np.interp(target, rising[curve], rising[what], right=np.inf))

    def spread(what: str, form: str) -> str:
        least, most = needed("high", what), needed("low", what)
        upper = f" to {most:{form}}" if most < np.inf else " upwards; it may be out of reach"
        return f"{needed('accuracy', what):{form}} (range {least:{form}}{upper})"

    return (
        f"Forecast: to reach {target:.1%}, with answers spread evenly, the further answers needed "
        f"are about {spread('answers', ',.0f')}, and their cost {spread('cost', ',.2f')}.{basis}"
    )


def replacement_line(candidate: str, result: Replacement) -> str:
    """The verdict of :func:`macbook.quality.replacement_test`."""
    people, (lead, low, high) = result.people, result.lead
    return (
        f"{show(candidate)} {'could' if result.passes else 'is not shown to be able to'} replace "
        f"an annotator: it passes against {people['replaceable'].sum()} of {len(people)}. Its "
        f"lead in being closer to the other people is {lead:+.2f} (95% interval {low:+.2f} to "
        f"{high:+.2f})."
    )
