"""The contents of ``summary.json``."""

import json
from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import UNKNOWN
from macbook.campaign.findings import Findings
from macbook.campaign.summary import held_out_scores, label_lines, reading_lines
from macbook.quality.workers import is_suspect

GENERATOR = "macbook"
WARNING = "Warning: "


def summary_facts(found: Findings) -> dict[str, Any]:
    """Plain numbers, texts and lists. An audit puts keys on accuracy in place of the range."""
    answers, outlook, audit = found.records.answers, found.outlook, found.audit
    lines = [*reading_lines(found.records), *label_lines(found)]
    facts: dict[str, Any] = {
        "generator": GENERATOR,
        "model": type(found.aggregator).__name__,
        "multilabel": answers.multilabel,
        "answers": len(answers),
        "tasks": answers.n_tasks,
        "workers": int(np.count_nonzero(np.bincount(answers.worker))),
        "gold": int(np.count_nonzero(found.model.gold_ != UNKNOWN)),
        "checks": audit.n_checked_ if audit else 0,
        "estimated_error": outlook and outlook.error,
        "in_doubt": outlook and outlook.in_doubt,
    }
    if found.measured is not None:
        keys = ("accuracy", "accuracy_low", "accuracy_high")
        facts |= zip(keys, found.measured.accuracy(), strict=True)
    else:
        facts["error_low"] = outlook and found.error_range.low
        facts["error_high"] = outlook and found.error_range.high
    workers, views = found.workers, found.viewpoints
    members = (
        views.groups.reset_index(name="group").groupby("group", sort=False)["worker"].agg(list)
    )
    return facts | {
        "shares": _records(found.shares.reset_index()),
        "agreement": _records(found.agreement.rename_axis("label").reset_index()),
        "scores": held_out_scores(found.final, found.records)[0],
        "flagged_workers": _records(workers.loc[is_suspect(workers), ["worker", "flags"]]),
        "groups": _records(members.reset_index(name="workers")),
        "group_pairs": _records(views.pairs),
        "split": int(views.labels["split"].sum()) if len(members) else 0,
        "readings": list(found.records.report.readings),
        "warnings": [line.removeprefix(WARNING) for line in lines if line.startswith(WARNING)],
    }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.to_json(orient="records", date_format="iso", default_handler=str))
