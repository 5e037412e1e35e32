"""One act of reading: the user's options, which of them were used, and what to report."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from macbook.answers import Answers
from macbook.errors import InputError, option, warn
from macbook.io.tables.files import read_text
from macbook.io.tables.headers import header_key

LAYOUTS = ("long", "sets", "wide", "headerless", "by-worker", "counts", "votes")
"""The values of the ``layout`` option."""

LISTS = ("ignore_columns", "ignore_workers", "missing", "classes", "labels")
"""The options whose value is always a list of names."""

ByFile = str | Mapping[Any, str] | None


@dataclass(frozen=True)
class ReadReport:
    """How answers were read, and what was left out.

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
        A sentence for each other thing to know, and for each that the user may want to act on.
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
class SharedReading:
    """What the readings of a codebook's several questions have in common.

    Attributes
    ----------
    questions
    used
        The options that any of the readings had a use for.
    opened
        The answer files' tables and the notes on them, kept so that each is parsed once.
    """

    questions: Sequence[str]
    used: set[tuple[str, Any]] = field(default_factory=set)
    opened: dict[Path, Any] = field(default_factory=dict)


@dataclass
class Reading:
    """The options of :func:`read_answer_files` and :func:`join_features`, and a log of their use.

    As a context manager it ends by refusing any option that no file had a use for.
    """

    layout: str | None = None
    task_column: str | Sequence[str] | None = None
    worker_column: str | None = None
    label_column: str | None = None
    answer_column: str | None = None
    gold_column: str | None = None
    id_column: str | None = None
    text_column: str | None = None
    worker_from_file: bool = False
    exact_ids: bool = False
    repeated: str | None = None
    accounts: Mapping[Any, Any] | None = None
    ratings: bool = False
    ignore_columns: Sequence[str] = ()
    separator: str | None = None
    missing: Sequence[Any] = ()
    decimal: str | None = None
    sheet: ByFile = None
    encoding: ByFile = None
    classes: Sequence[Any] = ()
    labels: Sequence[Any] = ()
    ignore_workers: Sequence[Any] = ()
    codebook: SharedReading | None = field(default=None, repr=False)
    source_types: set[type] = field(default_factory=set, repr=False)
    used: set[tuple[str, Any]] = field(default_factory=set, repr=False)
    readings: list[str] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list, repr=False)
    warnings: list[str] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        for name in LISTS:
            setattr(self, name, as_names(getattr(self, name)))
        tasks = tuple(dict.fromkeys(as_names(self.task_column)))
        self.task_column = tasks if tasks[1:] else next(iter(tasks), None)
        if self.repeated not in (None, "keep", "drop"):
            raise InputError(f"Repeated answers are to 'keep' or to 'drop', not {self.repeated!r}.")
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
        if error is None and self.codebook is not None:
            # An option needs to fit only one of the questions, but each question must be found.
            self.codebook.used |= self.used
            self.check_used(self.used, ("label_column", "gold_column"))
        elif error is None:
            self.check_used(self.used)

    def check_used(self, used: set[tuple[str, Any]], names: Sequence[str] = ()) -> None:
        """Refuse an option that is not among those ``used``. ``names`` are by default all."""
        for name in names or [name for name in OPTIONS if name not in ALWAYS_FIT]:
            value = getattr(self, name)
            is_several = name.startswith("ignore_") or isinstance(value, Mapping)
            for key in value if is_several else [None] * (value not in (None, False, ())):
                if (name, key) not in used:
                    typed = "answer_column" if self.codebook and name == "label_column" else name
                    raise InputError(
                        f"None of the files has a use for {option(typed, key or value)}: check "
                        "its spelling, or leave it out."
                    )

    @property
    def question(self) -> str | None:
        """The question whose answers are wanted, if the user named one."""
        return self.label_column or self.answer_column

    @property
    def questions(self) -> Sequence[str]:
        """That question, and any others of its codebook."""
        return self.codebook.questions if self.codebook else as_names(self.question)

    @property
    def columns(self) -> dict[str, str]:
        """The columns that the user named, by role."""
        roles = ("task", "worker", "label", "answer", "gold", "id")
        named = {role: getattr(self, f"{role}_column") for role in roles}
        return {role: name for role, name in named.items() if not isinstance(name, tuple | None)}

    @property
    def is_settled(self) -> bool:
        """Whether the answers came as an ``Answers``, whose names are beyond doubt."""
        return self.source_types == {Answers}

    @property
    def task_parts(self) -> tuple[str, ...]:
        """The columns that together name a task, if the user named several."""
        return self.task_column if isinstance(self.task_column, tuple) else ()

    @property
    def named_headers(self) -> set[str]:
        """The headers that the user named, as they are compared."""
        names = [*self.columns.values(), *self.task_parts, *self.questions]
        return {header_key(name) for name in names if not str(name).isdigit()} - {""}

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
        """The encoding of a text file. One that is given for all the files may not fit them all."""
        if isinstance(self.use("encoding"), str) and _is_plainly_utf8(path, str(self.encoding)):
            raise InputError(
                f"{path} is UTF-8 text, which {self.encoding} would garble: name only the files "
                f"that need it, as in {option('encoding', {'FILE': self.encoding})}."
            )
        return self.for_file("encoding", path)

    def told(self, report: ReadReport) -> ReadReport:
        """``report`` with all that this reading has logged."""
        logs = ("notes", "warnings", "readings")
        told: dict[str, Any] = {log: tuple(dict.fromkeys(getattr(self, log))) for log in logs}
        return replace(report, **told)

    def warn(self, doubt: str) -> None:
        """Report, once, something that the user may want to act on, though the result is right."""
        if doubt not in self.warnings:
            self.warnings.append(doubt)
            warn(doubt)


OPTIONS = tuple(each.name for each in fields(Reading) if each.repr)
ALWAYS_FIT = ("classes", "labels", "ratings", "exact_ids", "repeated", "accounts")


def _is_plainly_utf8(path: Path, encoding: str) -> bool:
    """Letters beyond ASCII in another encoding hardly ever happen to be valid UTF-8."""
    with suppress(InputError):
        return "utf" not in encoding.lower() and not read_text(path).isascii()
    return False


def as_names(names: Any) -> tuple[Any, ...]:
    """A list of names as a tuple. A lone string or number is one name."""
    if names is None:
        return ()
    return (names,) if isinstance(names, str | int | float) else tuple(names)


def is_path(source: Any) -> bool:
    """Whether a source is a file's name, and not data."""
    return isinstance(source, str | os.PathLike)
