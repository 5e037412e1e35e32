"""What to do next with a campaign: a few findings in words, each with its command."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from macbook.answers import UNNAMED
from macbook.campaign.invocation import Invocation
from macbook.campaign.last_round import MOST_ANSWERS_PER_LABEL
from macbook.campaign.result import Result
from macbook.quality.audit.correction import FULL_AUDIT
from macbook.quality.forecast import FEWEST_COMPARED
from macbook.quality.workers import is_suspect
from macbook.wording import counted, listed, shortened

TOPICS = ("Checks", "Answers", "Workers", "Confusions", "Agreement")

GOOD_ALPHA, TENTATIVE_ALPHA = 0.8, 0.667
"""Krippendorff's conventions for reliable codes, and for codes that allow tentative conclusions."""

WIDE_INTERVAL = 0.1
"""Another round of checks is advised while the headline's interval is wider than this."""

_LARGEST_BATCH = 1_000
_MOST_WORKERS, _MOST_CLASSES = 10, 3


class Step(NamedTuple):
    """One piece of advice. The ``command`` is a list of words, and empty if none is needed."""

    topic: str
    text: str
    command: list[str]


@dataclass(frozen=True)
class NextSteps:
    """The advice on one result, whose files lie in ``folder``.

    ``question`` names the result within a codebook, to which ``invocation`` then belongs.
    """

    result: Result
    invocation: Invocation
    folder: str
    question: str | None = None

    def __iter__(self) -> Iterator[Step]:
        yield Step("Checks", *self._checks())
        if len(self.result.records.answers):
            yield Step("Answers", *self._answers())
            yield Step("Workers", *self._workers())
            yield Step("Confusions", *self._confusions())
            yield Step("Agreement", *self._agreement())

    def _checks(self) -> tuple[str, list[str]]:
        result, card = self.result, self.result.scorecard
        n_open = int(np.count_nonzero(~result.posterior.is_known))
        if not n_open or (result.is_fully_scored and result.records.subgroups is None):
            return "No checks are needed, since the true label of every task is known.", []
        n = min(FULL_AUDIT, n_open)
        if card is not None and card.basis == "audit":
            name = "f1" if "f1" in card.overall else "accuracy"
            width = card.overall[name].high - card.overall[name].low
            found = f"interval of the {name.replace('f1', 'F1')} is {100 * width:.0f} points wide"
            if width <= WIDE_INTERVAL:
                return f"The checks suffice for most purposes: the {found}.", []
            text = (
                f"Buy more checks if you need a firmer figure. The {found}, and halving that takes "
                "about four times as many checks. Draw another round with this command."
            )
        elif card is not None and card.basis == "gold":
            text = (
                "The gold labels measure the accuracy only if they were picked at random. If they "
                f"were not, or to correct the shares, have an expert check {n} labels."
            )
        else:
            text = (
                "Buy checks first, since nothing has measured these labels. An expert's checks of "
                f"{n} of them give a figure that can be quoted, and mend others too."
            )
        number = len(self.invocation.options.get("audit", ())) + 1
        out = "checks.xlsx" if number == 1 else f"checks{number}.xlsx"
        then = " Once the file is filled in, merge again and add it with --audit."
        return text + then, self.invocation.command("audit", n=n, out=out)

    def _answers(self) -> tuple[str, list[str]]:
        result, answers = self.result, self.result.records.answers
        if result.worker_model.is_vote:
            text = "A vote cannot say what more answers would bring. The default method can."
            return text, self._with_method("auto")
        if np.count_nonzero(answers.answers_per_question > 1) < FEWEST_COMPARED:
            text = "Buy second opinions. Hardly any answer can be compared with another yet."
            return text, self._suggest(min(answers.n_questions, FULL_AUDIT))
        if (forecast := result.forecast) is None:
            return "The job is too large for a forecast of what more answers would bring.", []
        if len(forecast) == 1:
            return "The workers have answered all that they can, so more answers need new ones.", []
        gain = (forecast["accuracy"] - forecast["accuracy"][0]) * answers.n_questions
        best = int((MOST_ANSWERS_PER_LABEL * gain - forecast["answers"]).argmax())
        # To show that answers do not pay, quote a purchase of some size: a tenth of those so far.
        row = best or min(int(forecast["answers"].searchsorted(len(answers) / 10)), len(gain) - 1)
        n = int(forecast["answers"][row])
        text = (
            f"More answers {'look' if best else 'do not look'} worth buying, if a right label is "
            f"worth {MOST_ANSWERS_PER_LABEL} answers to you. Another {n:,}, spread evenly, would "
            f"put about {counted(round(gain[row]), 'label')} right."
        )
        text += " Without an audit that is a rough guess." * (result.accuracy is None)
        if not best:
            return text, []
        text += " This command writes the most useful questions."
        return text, self._suggest(min(n, _LARGEST_BATCH))

    def _workers(self) -> tuple[str, list[str]]:
        workers = self.result.workers
        flagged = workers[is_suspect(workers)].sort_values(
            "answers", ascending=False, kind="stable"
        )
        if flagged.empty:
            return "No worker is flagged.", []
        total, named = workers["answers"].sum(), flagged.head(_MOST_WORKERS)
        names = [
            f"{shortened(worker)} ({given / total:.1%})"
            for worker, given in zip(named["worker"], named["answers"], strict=True)
        ]
        names += [f"{len(flagged) - len(named):,} more"] * (len(flagged) > len(named))
        text = (
            f"Look at the answers of {counted(len(flagged), 'flagged worker')}, who gave "
            f"{flagged['answers'].sum() / total:.1%} of all the answers: {listed(names)}."
        )
        if named["answers"].sum() == total:
            return text, []
        without = self.invocation.adding("ignore_workers", *map(str, named["worker"]))
        out = f"{PurePath(self.folder)}_without" if PurePath(self.folder).name else "without"
        text += " This command shows what the labels would be without those named."
        return text, without.command("aggregate", out=out)

    def _confusions(self) -> tuple[str, list[str]]:
        result = self.result
        if result.records.answers.yes_no:
            rows = result.confusions.by_label().query("missed > 0").head(_MOST_CLASSES)
            found = [f"“{shortened(r.label)}” ({r.missed:.0%})" for r in rows.itertuples()]
            text = f"Where a label is written, single answers miss {listed(found)}."
        else:
            rows = result.confusions.pairs().head(_MOST_CLASSES)
            found = [
                f"“{shortened(r.said)}” in {r.share:.0%} of the answers on tasks labelled "
                f"“{shortened(r.written)}”"
                for r in rows.itertuples()
            ]
            text = f"Workers say {listed(found)}."
        text = f"{text} Add examples of these to the instructions." if found else ""
        if result.disagreements.empty:
            return f"{text} No disagreement is left to settle.".strip(), []
        file = str(PurePath(self.folder, "disagreements.csv"))
        text += (
            f" To settle the {counted(len(result.disagreements), 'disputed label')}, fill in the "
            "column 'settled' of disagreements.csv from the top, and merge again."
        )
        settled = self.invocation.adding("gold", file)
        return text.strip(), settled.command("aggregate", out=self.folder)

    def _agreement(self) -> tuple[str, list[str]]:
        result = self.result
        table = result.reliability.dropna(subset="alpha").sort_values("alpha", kind="stable")
        if table.empty:
            return "Too few tasks have two answers, or two kinds of answer, to say.", []
        text = _of_labels(table) if "label" in table else _of_one(table.iloc[0])
        if table["alpha"].iloc[0] < TENTATIVE_ALPHA:
            text += (
                " With low agreement a single answer cannot be relied on, although the merged "
                "label may still be right. Clearer instructions or training should help."
            )
        if result.scale is None or result.model.scores_ is not None:
            return text, []
        text += (
            " But the classes look like grades on a scale, and this figure counts a near miss as "
            "fully wrong. If they are grades, say so with this command."
        )
        return text, self._with_method("ordinal")

    def _with_method(self, method: str) -> list[str]:
        chosen: str | dict[str, str] = method
        if self.question is not None:
            options = self.invocation.options
            chosen = {
                question: self.invocation.for_question(question).options.get("method", "auto")
                for question in options["questions"]
            } | {self.question: method}
            chosen = {question: own for question, own in chosen.items() if own != "auto"}
        return self.invocation.command("aggregate", method=chosen, out=self.folder)

    def _suggest(self, n: int) -> list[str]:
        own = self.invocation
        own = own if self.question is None else own.for_question(self.question)
        is_unnamed = self.result.records.answers.workers.tolist() == [UNNAMED]
        return own.command("suggest", n=n, out="batch.xlsx") + ["--open-worker"] * is_unnamed


def agreement_word(alpha: float) -> str:
    """``good``, ``moderate`` or ``low``."""
    return "good" if alpha >= GOOD_ALPHA else "moderate" if alpha >= TENTATIVE_ALPHA else "low"


def _of_one(row: pd.Series) -> str:
    return (
        f"Agreement is {agreement_word(row['alpha'])}: Krippendorff's α is {row['alpha']:z.2f}, "
        f"where {GOOD_ALPHA} counts as good and less than {TENTATIVE_ALPHA} as low."
    )


def _of_labels(table: pd.DataFrame) -> str:
    word = agreement_word(table["alpha"].iloc[0])
    alike = table[table["alpha"].map(agreement_word) == word]
    lowest = [f"“{shortened(r.label)}” ({r.alpha:z.2f})" for r in alike.head(3).itertuples()]
    return (
        f"Agreement is {word} for {len(alike):,} of the {counted(len(table), 'label')}. "
        f"Krippendorff's α is lowest for {listed(lowest)}, where {GOOD_ALPHA} counts as good and "
        f"less than {TENTATIVE_ALPHA} as low."
    )
