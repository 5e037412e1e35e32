"""One act of reading: the user's options, which of them were used, and what to report."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from macbook.errors import InputError, option, warn

LAYOUTS = ("long", "sets", "wide", "headerless", "by-worker")
"""The values of the ``layout`` option."""

ByFile = str | Mapping[Any, str] | None


@dataclass(frozen=True)
class ReadReport:
    """How answers were read, what was left out, and what is in doubt.

    Attributes
    ----------
    repeats : int
        Answers that repeat another exactly, and were counted once.
    conflicts : int
        Questions that one worker answered in several ways. All those answers were left out.
    skipped, rejected : int
        Rows that the worker skipped or left blank, and rows that the requester rejected.
    pending : int
        Questions that were asked and still await an answer.
    notes, warnings : tuple of str
        A sentence for each other thing to know, and for each reason to doubt the reading.
    readings : tuple of str
        For each file, its layout and the role of each column.
    """

    repeats: int = 0
    conflicts: int = 0
    skipped: int = 0
    rejected: int = 0
    pending: int = 0
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    readings: tuple[str, ...] = ()

    def lines(self, *, with_warnings: bool = True) -> list[str]:
        """The counts, notes and warnings as sentences, of which a clean file has none."""
        counts = [
            (self.repeats, "exact repeat", "counted once"),
            (self.conflicts, "question", "with conflicting answers from one worker left out"),
            (self.skipped, "skipped or blank answer", "left out"),
            (self.rejected, "rejected answer", "left out"),
            (self.pending, "question", "still pending"),
        ]
        lines = [f"{n:,} {noun}{'s' * (n != 1)} {fate}." for n, noun, fate in counts if n]
        doubts = self.warnings if with_warnings else ()
        return [*lines, *self.notes, *(f"Warning: {doubt}" for doubt in doubts)]


@dataclass
class Reading:
    """The options of :func:`read_answer_files` and :func:`join_features`, and a log of their use.

    As a context manager it ends by refusing any option that no file had a use for.
    """

    layout: str | None = None
    task_column: str | None = None
    worker_column: str | None = None
    label_column: str | None = None
    answer_column: str | None = None
    gold_column: str | None = None
    id_column: str | None = None
    text_column: str | None = None
    worker_from_file: bool = False
    tidy_ids: bool = False
    ratings: bool = False
    ignore_columns: Sequence[str] = ()
    separator: str | None = None
    missing: Sequence[Any] = ()
    decimal: str | None = None
    sheet: ByFile = None
    encoding: ByFile = None
    classes: Sequence[Any] = ()
    labels: Sequence[Any] = ()
    used: set[tuple[str, Any]] = field(default_factory=set, repr=False)
    readings: list[str] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list, repr=False)
    warnings: list[str] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        for name in ("ignore_columns", "missing", "classes", "labels"):
            setattr(self, name, as_names(getattr(self, name)))
        if self.layout not in (None, *LAYOUTS):
            raise InputError(f"The layout {self.layout!r} is not one of {', '.join(LAYOUTS)}.")
        if self.classes and self.labels and not self.ratings:
            raise InputError(
                f"Give {option('classes')} for one class per task or {option('labels')} for "
                "multi-label work, not both."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: Any, *details: Any) -> None:
        for name in [] if error else OPTIONS:
            value = getattr(self, name)
            is_several = name == "ignore_columns" or isinstance(value, Mapping)
            for key in value if is_several else [None] * (value not in (None, False, ())):
                if (name, key) not in self.used and name not in ("classes", "labels", "ratings"):
                    raise InputError(
                        f"None of the files has a use for {option(name, key or value)}: check "
                        "its spelling, or leave it out."
                    )

    @property
    def columns(self) -> dict[str, str]:
        """The columns that the user named, by role."""
        roles = ("task", "worker", "label", "answer", "gold", "id")
        return {r: name for r in roles if (name := getattr(self, f"{r}_column")) is not None}

    def use(self, name: str) -> Any:
        """An option's value, which now counts as used."""
        self.used.add((name, None))
        return getattr(self, name)

    def for_file(self, name: str, path: Path) -> str | None:
        """The value for ``path`` of an option that may be given file by file."""
        given = getattr(self, name)
        if not isinstance(given, Mapping):
            return given
        for file, value in given.items():
            if file == path.name or Path(file).expanduser().resolve() == path.resolve():
                self.used.add((name, file))
                return value
        return None

    def encoding_of(self, path: Path) -> str | None:
        """The encoding of a text file. One that is given for several may not fit them all."""
        is_second = ("encoding", None) in self.used and ("text", path.resolve()) not in self.used
        if is_second and isinstance(self.encoding, str) and "utf" not in self.encoding.lower():
            self.warn(
                f"The encoding {self.encoding} applies to all the text files; if some are UTF-8, "
                f"give it file by file, as in {option('encoding', {'FILE': self.encoding})}."
            )
        self.used |= {("encoding", None), ("text", path.resolve())}
        return self.for_file("encoding", path)

    def told(self, report: ReadReport) -> ReadReport:
        """``report`` with all that this reading has logged."""
        logs = ("notes", "warnings", "readings")
        told: dict[str, Any] = {log: tuple(dict.fromkeys(getattr(self, log))) for log in logs}
        return replace(report, **told)

    def warn(self, doubt: str) -> None:
        """Report a reason to doubt the reading, once."""
        if doubt not in self.warnings:
            self.warnings.append(doubt)
            warn(doubt)


OPTIONS = tuple(each.name for each in fields(Reading) if each.repr)


def as_names(names: Any) -> tuple[Any, ...]:
    """A list of names as a tuple. A lone string or number is one name."""
    if names is None:
        return ()
    return (names,) if isinstance(names, str | int | float) else tuple(names)


def is_path(source: Any) -> bool:
    """Whether a source is a file's name, and not data."""
    return isinstance(source, str | os.PathLike)
