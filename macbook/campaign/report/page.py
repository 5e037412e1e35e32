"""The report's tables, each cut to a length that does not grow with the job."""

from typing import Any

import jinja2
import numpy as np
import pandas as pd
from scipy import sparse

from macbook.arrays import Floats
from macbook.campaign.report.facts import summary_facts
from macbook.campaign.result import Result
from macbook.campaign.summary import label_lines, reading_lines
from macbook.quality.workers import CAVEAT, is_suspect

MOST_ROWS = 60
MOST_TASKS = 25
MOST_CLASSES_IN_A_MATRIX = 10
_MOST_DETAILS = 4


def report_page(result: Result) -> str:
    """The page. Every text of the user's is escaped by the template engine."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "count": "{:,.0f}".format, "short": _short}
    answers, workers = result.records.answers, result.workers
    workers = workers[workers["answers"] > 0].assign(suspect=is_suspect)
    # Those who are surely poor come before those of whom little is known.
    order = workers.sort_values(["suspect", "accuracy_high"], ascending=[False, True])
    return environment.get_template("report.html").render(
        facts=summary_facts(result),
        unit="question" if answers.multilabel else "task",
        read=list(reading_lines(result.records)),
        basis=list(label_lines(result)),
        workers=[_worker(row) for row in order.head(MOST_ROWS).to_dict("records")],
        tasks=_doubtful_tasks(result),
        is_scale=result.model.scores_ is not None,
        caveat=CAVEAT,
        most=MOST_ROWS,
        splits=_splits(result),
        **_confusions(result),
    )


def _percent(share: float, digits: int = 0) -> str:
    return "–" if pd.isna(share) else f"{share:.{digits}%}"


def _short(text: object, length: int = 60) -> str:
    # Half of a surrogate pair, which a JSON export may hold, cannot be written as UTF-8.
    whole = str(text)[: length + 1].encode(errors="replace").decode()
    return whole if len(whole) <= length else whole[: length - 1] + "…"


def _worker(row: dict[Any, Any]) -> dict[str, Any]:
    """A worker's row, with the class or label that they miss most, and invent most."""
    for kind in ("misses", "false_alarms"):
        rates = {
            name.removeprefix(f"{kind}_"): rate
            for name, rate in row.items()
            if name.startswith(f"{kind}_") and rate >= 0.005
        }
        row[kind] = max(rates.items(), key=lambda pair: pair[1], default=None)
    return row


def _confusions(result: Result) -> dict[str, Any]:
    """How the whole crowd answers each true class: a matrix, its largest errors, or by label."""
    answers, views = result.records.answers, dict.fromkeys(["matrix", "pairs", "by_label"])
    given = sparse.csr_array(
        (
            np.ones(len(answers)),
            (answers.label * answers.n_classes + answers.value, answers.question),
        ),
        shape=(answers.n_labels * answers.n_classes, answers.n_questions),
    )
    by_answer = given @ result.posterior.probabilities
    counts: Floats = by_answer.reshape(answers.n_labels, answers.n_classes, -1).mT
    if answers.graded:
        counts = counts.sum(axis=0, keepdims=True)
    met = counts.sum(axis=2, keepdims=True)
    rates = counts / np.where(met >= 0.5, met, np.nan)
    if answers.labels is not None and answers.yes_no:
        order = np.argsort(-counts[:, 1, 0] - counts[:, 0, 1], kind="stable")[:MOST_ROWS]
        rows = [(answers.labels[at], rates[at, 1, 0], rates[at, 0, 1]) for at in order]
        return views | {"by_label": rows}
    if answers.n_classes <= MOST_CLASSES_IN_A_MATRIX:
        return views | {"matrix": list(zip(answers.classes, rates[0].tolist(), strict=True))}
    errors = counts[0] * (1 - np.eye(answers.n_classes))
    largest = np.divmod(np.argsort(-errors.ravel(), kind="stable")[:MOST_TASKS], len(errors))
    rows = [
        (answers.classes[truth], answers.classes[said], rates[0, truth, said])
        for truth, said in zip(*largest, strict=True)
        if errors[truth, said] >= 0.5
    ]
    return views | {"pairs": rows}


def _doubtful_tasks(result: Result) -> list[dict[str, Any]]:
    """The answered questions whose written label is least sure, with what the crowd said."""
    records, posterior = result.records, result.posterior
    answers, question = records.answers, records.answers.question
    is_open = ~posterior.is_known & (answers.answers_per_question > 0)
    sure = pd.Series(posterior.confidence)[is_open]
    chosen = sure[sure < 0.995].nsmallest(MOST_TASKS)
    said = answers.take(np.isin(question, chosen.index))
    names = pd.Index(["no", "yes"]) if answers.yes_no else answers.classes
    shown = [records.details[name] for name in records.details.columns[:_MOST_DETAILS]]
    if records.texts is not None and records.texts.name not in records.details:
        shown.append(records.texts)
    rows = []
    for at, confidence in zip(chosen.index.tolist(), chosen, strict=True):
        task, label = divmod(at, answers.n_labels)
        votes = pd.Series(names[said.value[said.question == at]]).value_counts().head(4)
        rows.append(
            {
                "task": answers.tasks[task],
                "label": None if answers.labels is None else answers.labels[label],
                "written": names[posterior.chosen[at]],
                "confidence": confidence,
                "votes": list(votes.items()),
                "texts": [text for column in shown if (text := column.get(answers.tasks[task]))],
            }
        )
    return rows


def _splits(result: Result) -> list[list[Any]]:
    """The first questions on which the groups split, under a row of headers."""
    if result.viewpoints.groups.empty:
        return []
    table = result.viewpoints.labels
    rows = table[table["split"]].drop(columns="split").head(MOST_TASKS).fillna("")
    return [[name.removeprefix("group_") for name in rows], *rows.to_numpy().tolist()]
