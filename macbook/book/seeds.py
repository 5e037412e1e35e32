"""How often a chapter's claims hold with other seeds. Needs the ``book`` extra.

A run on another processor rounds differently, and can end as far away as a run with another seed.
"""

import io
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import matplotlib.pyplot as plt
import pandas as pd
from joblib import Parallel, delayed

from macbook.book.chapter import Chapter
from macbook.book.notebooks import claims, read_notebook, tags

SEEDS = range(1, 11)
ALLOWED_FAILURES = 1
# Runs on which no claim rests. One that did would stop with a NameError.
_ONLY_SHOWN = {"illustration", "nbval-ignore-output"}

Place = tuple[int, int]
"""A claim's cell, and its position among the claims of that cell."""


class Outcome(NamedTuple):
    """What a run passed to :meth:`Chapter.claim`."""

    holds: bool
    text: str
    otherwise: str


def tabulate_claims(chapter: Path, *, jobs: int = 1) -> pd.DataFrame:
    """Run ``chapter`` with each of ``SEEDS``. A failed assertion in any run is raised.

    Returns
    -------
    DataFrame
        A row for each claim of the stored chapter: ``cell``, ``claim``, how many runs it ``held``
        in, what the others ``found``, and whether it ``is_live``. A claim is live if its outcome
        or any number in its two wordings changes with the seed.
    """
    runs = Parallel(jobs)(delayed(_run)(chapter, seed) for seed in SEEDS)
    not_reached = Outcome(False, "", "The run did not come to this claim.")
    rows = []
    for number, cell in enumerate(read_notebook(chapter).cells):
        for position, stored in enumerate(claims(cell)):
            outcomes = [run.get((number, position), not_reached) for run in runs]
            found = [
                f"seed {seed}: {outcome.otherwise}"
                for seed, outcome in zip(SEEDS, outcomes, strict=True)
                if not outcome.holds
            ]
            is_live = bool(found) or len(set(outcomes)) > 1
            rows.append((number, stored.text, len(SEEDS) - len(found), found, is_live))
    return pd.DataFrame(rows, columns=["cell", "claim", "held", "found", "is_live"])


def _run(chapter: Path, seed: int) -> dict[Place, Outcome]:
    """Execute the cells in this process, which saves starting a kernel and drawing the figures."""
    outcomes: dict[Place, Outcome] = {}
    in_cell: list[Outcome] = []
    namespace: dict[str, Any] = {}

    def claim(_: Chapter, holds: object, text: str, otherwise: str = "It did not hold.") -> None:
        in_cell.append(Outcome(bool(holds), text, otherwise))

    with (
        patch.object(Chapter, "claim", claim),
        patch.object(Chapter, "figure", lambda _, figure, **words: plt.close(figure)),
        plt.rc_context(),
        redirect_stdout(io.StringIO()),
    ):
        for number, cell in enumerate(read_notebook(chapter).cells):
            if cell.cell_type != "code" or tags(cell) & _ONLY_SHOWN:
                continue
            exec(compile(cell.source, f"{chapter}, cell {number}, seed {seed}", "exec"), namespace)
            if "parameters" in tags(cell):
                namespace["seed"] = seed
            outcomes |= {(number, position): one for position, one in enumerate(in_cell)}
            in_cell.clear()
    return outcomes
