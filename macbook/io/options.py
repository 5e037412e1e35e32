"""The options that say how a table of answers is laid out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from macbook.errors import InputError

LAYOUTS = ("long", "sets", "wide", "headerless")
"""The values of the ``layout`` option."""


@dataclass(frozen=True)
class ReadOptions:
    """See :func:`macbook.io.read_answer_files` for the meaning of each."""

    layout: str | None = None
    task_column: str | None = None
    worker_column: str | None = None
    label_column: str | None = None
    answer_column: str | None = None
    gold_column: str | None = None
    ignore_columns: Sequence[str] = ()
    separator: str | None = None
    missing: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    classes: Sequence[Any] = ()
    labels: Sequence[Any] = ()

    def __post_init__(self) -> None:
        for option in ("ignore_columns", "classes", "labels"):
            object.__setattr__(self, option, as_names(getattr(self, option)))
        if self.layout not in (None, *LAYOUTS):
            raise InputError(f"The layout {self.layout!r} is not one of {', '.join(LAYOUTS)}.")
        if self.classes and self.labels:
            raise InputError(
                "Give --classes for one class a task or --labels for multi-label work, not both."
            )

    @property
    def columns(self) -> dict[str, str]:
        """The columns that the user named, by role."""
        roles = ("task", "worker", "label", "answer", "gold")
        named = {role: getattr(self, f"{role}_column") for role in roles}
        return {role: name for role, name in named.items() if name is not None}


def as_names(names: Any) -> tuple[Any, ...]:
    """A list of names as a tuple. A lone string is one name, not a list of letters."""
    if names is None:
        return ()
    return (names,) if isinstance(names, str) else tuple(names)
