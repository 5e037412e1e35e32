"""The one container for who said what about which task."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from macbook import alignment
from macbook.arrays import Bools, Ints
from macbook.errors import InputError

__all__ = ["UNKNOWN", "Answers"]

UNKNOWN = -1
"""The code for a true label that nobody has supplied."""

UNNAMED = "(unnamed)"
"""The worker who stands for all the voters, where a file does not say who voted."""

YES_NO = pd.Index([0, 1])


@dataclass(frozen=True, eq=False)
class Answers:
    """A crowd's answers, one row each, so that memory grows with the answers given.

    Row ``n`` says that ``worker[n]``, asked about ``label[n]`` of ``task[n]``, gave ``value[n]``.
    All four arrays have shape (n_answers,) and hold positions in the lists of names.

    In single-label work a task poses one question, "which class?": ``labels`` is None and ``label``
    is all zero. In multi-label work it poses a yes/no question for each label, and ``classes`` is
    ``[0, 1]``, or it asks for a rating of each label, and ``classes`` are the grades.
    A task or worker may be named and have no answers yet.

    Reading sorts the names, so an array of features or gold may well have its rows in another
    order, and using one gives an :class:`InputWarning`. ``stated`` holds ``"tasks"`` and
    ``"labels"`` once their order is the caller's own, as it is after :meth:`reindex`.

    Examples
    --------
    >>> import pandas as pd
    >>> from macbook import Answers
    >>> table = pd.DataFrame({"task": ["a", "a"], "worker": ["u", "v"], "label": ["cat", "dog"]})
    >>> Answers.from_frame(table)
    Answers(2 answers, 1 tasks, 2 workers, 2 classes)
    """

    task: Ints
    worker: Ints
    label: Ints
    value: Ints
    tasks: pd.Index
    workers: pd.Index
    classes: pd.Index
    labels: pd.Index | None = None
    # Not a set, whose order differs between processes, and with it the name of a saved run.
    stated: tuple[str, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        sizes = {
            "task": self.n_tasks,
            "worker": self.n_workers,
            "label": self.n_labels,
            "value": self.n_classes,
        }
        for column, size in sizes.items():
            codes = np.asarray(getattr(self, column))
            if codes.ndim != 1 or codes.shape != np.shape(self.task):
                raise InputError(f"The answers' {column} and task arrays differ in shape.")
            if codes.size and (
                codes.dtype.kind not in "iub" or codes.min() < 0 or codes.max() >= size
            ):
                raise InputError(f"Each {column} code must be a whole number in 0 to {size - 1}.")
            object.__setattr__(self, column, codes.astype(np.intp, copy=False))

    @classmethod
    def empty(
        cls,
        tasks: int | Iterable[Any],
        workers: int | Iterable[Any],
        *,
        labels: int | Iterable[Any] | None = None,
        classes: int | Iterable[Any] | None = None,
    ) -> Answers:
        """No answers yet. Give ``labels``, ``classes``, or both for a rating of each label.

        A count ``n`` stands for the names 0 to n - 1.
        """
        if labels is None and classes is None:
            raise InputError("Give labels for multi-label work or classes for single-label work.")
        none = np.empty(0, dtype=np.intp)
        task_names, label_names = _names(tasks), None if labels is None else _names(labels)
        # Readers come this way too, but only with sorted names.
        stated: tuple[str, ...] = ()
        if isinstance(tasks, int | np.integer) or not alignment.look_sorted(task_names):
            stated = ("labels", "tasks")
        elif label_names is not None and not alignment.look_sorted(label_names):
            stated = ("labels",)
        return cls(
            task=none,
            worker=none,
            label=none,
            value=none,
            tasks=task_names,
            workers=_names(workers),
            classes=YES_NO if classes is None else _names(classes),
            labels=label_names,
            stated=stated,
        )

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, *, ratings: bool = False) -> Answers:
        """Encode a clean ``task, worker, label`` table, with a 0/1 ``answer`` if multi-label.

        With ``ratings``, the ``answer`` may be any grade.
        Names are sorted, so row order does not matter. For tables as users save them, see
        :func:`macbook.io.read_answers`.
        """
        codes, names, multilabel = {}, {}, "answer" in frame
        for column in ("task", "worker", "label", *["answer"] * (multilabel and ratings)):
            if column not in frame or frame[column].isna().any():
                raise InputError(f"The table needs a {column!r} column with no empty cell.")
            codes[column], found = pd.factorize(frame[column], sort=True)
            names[column] = pd.Index(np.asarray(found))
        if multilabel and not ratings:
            if not frame["answer"].isin([0, 1]).all():
                raise InputError("The 'answer' column must hold only 0 and 1.")
            codes["answer"], names["answer"] = frame["answer"].to_numpy(dtype=np.intp), YES_NO
        return cls(
            task=codes["task"],
            worker=codes["worker"],
            label=codes["label"] if multilabel else np.zeros(len(frame), dtype=np.intp),
            value=codes["answer" if multilabel else "label"],
            tasks=names["task"],
            workers=names["worker"],
            classes=names["answer" if multilabel else "label"],
            labels=names["label"] if multilabel else None,
        )

    def to_frame(self) -> pd.DataFrame:
        """The table that :meth:`from_frame` reads."""
        columns = {"task": self.tasks[self.task], "worker": self.workers[self.worker]}
        if self.labels is None:
            return pd.DataFrame({**columns, "label": self.classes[self.value]})
        said = {"label": self.labels[self.label], "answer": self.classes[self.value]}
        return pd.DataFrame(columns | said)

    @property
    def multilabel(self) -> bool:
        """Whether each task poses a question for each label."""
        return self.labels is not None

    @property
    def graded(self) -> bool:
        """Whether each label gets a rating, and not a yes or a no."""
        return self.multilabel and not (self.classes is YES_NO or self.classes.equals(YES_NO))

    @property
    def yes_no(self) -> bool:
        """Whether each label gets a yes or a no."""
        return self.multilabel and not self.graded

    @property
    def question(self) -> Ints:
        """The question of each answer, numbered ``task * n_labels + label``."""
        return self.task * self.n_labels + self.label

    @property
    def n_questions(self) -> int:
        """How many questions the tasks pose, answered or not."""
        return self.n_tasks * self.n_labels

    @property
    def answers_per_question(self) -> Ints:
        """Shape (n_questions,)."""
        return np.bincount(self.question, minlength=self.n_questions)

    @property
    def is_disputed(self) -> Bools:
        """Which questions have answers that differ, shape (n_questions,)."""
        return np.count_nonzero(self.counts(), axis=2).ravel() > 1

    @property
    def posterior_shape(self) -> tuple[int, ...]:
        """The shape of a model's ``posterior_`` for these answers."""
        if self.graded:
            return (self.n_tasks, self.n_labels, self.n_classes)
        return (self.n_tasks, self.n_labels if self.multilabel else self.n_classes)

    @property
    def n_tasks(self) -> int:
        """How many tasks are named, answered or not."""
        return len(self.tasks)

    @property
    def n_workers(self) -> int:
        """How many workers are named, with answers or not."""
        return len(self.workers)

    @property
    def n_labels(self) -> int:
        """How many questions a task poses, which is one in single-label work."""
        return 1 if self.labels is None else len(self.labels)

    @property
    def n_classes(self) -> int:
        """How many answers a question allows, which is two for a yes or a no."""
        return len(self.classes)

    def __len__(self) -> int:
        return len(self.task)

    def __repr__(self) -> str:
        kind = f"{self.n_labels} labels" if self.multilabel else f"{self.n_classes} classes"
        kind += f", {self.n_classes} grades" * self.graded
        counts = f"{len(self)} answers, {self.n_tasks} tasks, {self.n_workers} workers"
        return f"Answers({counts}, {kind})"

    def with_rows(
        self, *, task: ArrayLike, worker: ArrayLike, label: ArrayLike, value: ArrayLike
    ) -> Answers:
        """Other rows under the same names."""
        return replace(
            self,
            task=np.asarray(task),
            worker=np.asarray(worker),
            label=np.asarray(label),
            value=np.asarray(value),
        )

    def take(self, rows: Any) -> Answers:
        """The rows that a mask, a slice or a list of positions picks, under the same names."""
        picked = {column: getattr(self, column)[rows] for column in _COLUMN_OF.values()}
        return self._with_valid(**picked) if picked["task"].ndim == 1 else self.with_rows(**picked)

    def _with_valid(self, **changes: Any) -> Answers:
        """``replace`` for codes that are known to be valid. Checking would read every row."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **changes)
        return changed

    def for_label(self, label: int) -> Answers:
        """One label's answers, as single-label work with the classes 0 and 1."""
        rows = self.take(self.label == label)
        return replace(rows, label=np.zeros_like(rows.label), labels=None)

    def by_label(self) -> Iterator[Answers]:
        """:meth:`for_label` for each label in turn. Single-label work yields itself."""
        if self.labels is None:
            yield self
            return
        order = np.argsort(self.label, kind="stable")
        ends = np.cumsum(np.bincount(self.label, minlength=self.n_labels))
        for rows in map(self.take, np.split(order, ends[:-1])):
            yield replace(rows, label=np.zeros_like(rows.label), labels=None)

    def reindex(self, **names: Any) -> Answers:
        """The same answers coded by other ``tasks``, ``workers``, ``labels`` or ``classes``.

        The new lists may reorder and add names, but must hold every name that a row uses.
        """
        changes: dict[str, Any] = {}
        if stated := names.keys() & {"tasks", "labels"} - {*self.stated}:
            changes["stated"] = tuple(sorted({*self.stated, *stated}))
        for kind, given in names.items():
            old, new, column = getattr(self, kind), _names(given), _COLUMN_OF[kind]
            if new is old:
                continue
            codes = new.get_indexer(old)[getattr(self, column)]
            if (codes < 0).any():
                lost = old[getattr(self, column)[codes < 0]].tolist()[0]
                raise InputError(f"The answers mention {lost!r}, which is not among the {kind}.")
            changes |= {kind: new, column: codes}
        return replace(self, **changes) if changes else self

    def extend(self, more: Answers) -> Answers:
        """These rows followed by ``more``. New names go last, so existing codes stay valid."""
        if more.multilabel != self.multilabel:
            raise InputError("Single-label and multi-label answers cannot be combined.")
        names = {
            kind: _union(getattr(self, kind), getattr(more, kind))
            for kind in _COLUMN_OF
            if getattr(self, kind) is not None
        }
        changed = {kind for kind in names if names[kind] is not getattr(self, kind)}
        more = more.reindex(**names)
        rows = {
            column: np.concatenate([getattr(self, column), getattr(more, column)])
            for column in _COLUMN_OF.values()
        }
        stated = tuple(kind for kind in self.stated if kind in more.stated or kind not in changed)
        return more._with_valid(stated=stated, **rows)

    def counts(self) -> Ints:
        """How often each value was given, shape (n_tasks, n_labels, n_classes)."""
        shape = (self.n_tasks, self.n_labels, self.n_classes)
        cells = self.question * self.n_classes + self.value
        return np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)

    def by_task(self, table: Any, subject: str) -> Any:
        """The rows of a DataFrame or Series in the order of ``tasks``, matched by its index.

        An array passes through, with a warning if its order is in doubt. ``subject`` says what
        the table holds, for messages.
        """
        table = alignment.indexed_by_task(table)
        is_named = alignment.row_names(table, self.tasks) is not None
        if not is_named and np.shape(table)[:1] == (self.n_tasks,):
            self.warn_of_order(subject, "tasks")
        return alignment.in_order(table, self.tasks, subject)

    def by_task_and_choice(self, table: Any, subject: str) -> Any:
        """:meth:`by_task`, with a DataFrame's columns in the order of the labels or classes."""
        table = self.by_task(table, subject)
        if self.graded and isinstance(table, pd.DataFrame):
            pairs = pd.MultiIndex.from_product([self.labels, self.classes])
            return table.reindex(columns=pairs).to_numpy().reshape(self.posterior_shape)
        kind, names = ("class", self.classes) if self.labels is None else ("label", self.labels)
        return alignment.columns_in_order(table, names, subject, kind)

    def question_names(self, questions: Ints | None = None) -> pd.DataFrame:
        """``task``, and in multi-label work ``label``, of some questions or of all."""
        questions = np.arange(self.n_questions) if questions is None else questions
        task, label = np.divmod(questions, self.n_labels)
        table = pd.DataFrame({"task": self.tasks[task]})
        return table if self.labels is None else table.assign(label=self.labels[label])

    def query_codes(self, rows: pd.DataFrame) -> Ints:
        """Task, label and worker codes of the ``rows`` that name a worker, shape (3, n_queries).

        In multi-label work a row without a label stands for all of its task's labels.
        """
        rows = rows[rows["worker"].notna()]
        codes = np.array([*self.question_codes(rows), self.workers.get_indexer(rows["worker"])])
        whole_task = codes[1] < 0
        each_label = np.repeat(codes[:, whole_task], self.n_labels, axis=1)
        each_label[1] = np.tile(np.arange(self.n_labels), whole_task.sum())
        return np.hstack([codes[:, ~whole_task], each_label])

    def question_codes(self, rows: pd.DataFrame) -> tuple[Ints, Ints]:
        """The inverse of :meth:`question_names`. A row that lacks its label gets -1 for it."""
        task = self.tasks.get_indexer(rows["task"])
        if self.labels is None:
            return task, np.zeros_like(task)
        return task, self.labels.get_indexer(rows["label"])

    def choice_names(self) -> pd.Index:
        """The classes, or the labels, or with ratings of each label all pairs: ``label: grade``."""
        if self.labels is None:
            return self.classes.rename("label")
        pairs = (f"{label}: {grade}" for label in self.labels for grade in self.classes)
        return pd.Index(list(pairs) if self.graded else self.labels, name="label")

    def choices_frame(self, values: Any) -> pd.DataFrame:
        """``values``, shaped like a posterior, as a table of tasks by classes or labels.

        With a rating for each label, the columns have two levels: the label and the grade.
        """
        if self.graded:
            both = pd.MultiIndex.from_product(
                [self.labels, self.classes], names=["label", "answer"]
            )
            flat = np.reshape(values, (self.n_tasks, len(both)))
            return pd.DataFrame(flat, self.tasks.rename("task"), both, copy=True)
        columns = self.classes if self.labels is None else self.labels
        return pd.DataFrame(values, self.tasks.rename("task"), columns.rename("label"), copy=True)

    def warn_of_order(self, subject: str, kind: str) -> None:
        """Warn that an array was taken in the order of the tasks or labels, unless it is stated."""
        if kind not in self.stated and (names := getattr(self, kind)) is not None:
            axis = "rows" if kind == "tasks" else "columns"
            alignment.warn_of_order(subject, axis, names, _COLUMN_OF[kind])

    def encode_gold(self, gold: Any) -> Ints:
        """Known true labels as class codes, shape (n_tasks, n_labels), ``UNKNOWN`` elsewhere.

        ``gold`` is None, or for single-label work a mapping or Series from task to class, or for
        multi-label work a 0/1 DataFrame of tasks by labels. These are matched by name. An array
        with a row for each task, in the order of ``tasks``, also serves. NaN means unknown.
        """
        codes = np.full((self.n_tasks, self.n_labels), UNKNOWN, dtype=np.int32)
        if gold is None:
            return codes
        table = self._gold_table(gold)
        rows = _positions(self.tasks, table.index, "task")
        if (is_repeat := pd.Index(rows).duplicated()).any():
            twice = table.index[is_repeat].tolist()[0]
            raise InputError(f"The gold labels list task {twice!r} twice.")
        columns = [0] if self.labels is None else _positions(self.labels, table.columns, "label")
        for column, (_, known) in zip(columns, table.items(), strict=True):
            given = known.notna().to_numpy()
            values = known[given]
            if self.yes_no:
                values = pd.to_numeric(values, errors="coerce").astype(float)
                if values.isna().any():
                    stranger = known[given][values.isna()].iloc[0]
                    raise InputError(f"Gold for a label must be 0 or 1, not {stranger!r}.")
            codes[rows[given], column] = _positions(self.classes, pd.Index(values), "class")
        return codes

    def decode_gold(self, codes: Ints) -> pd.Series | pd.DataFrame:
        """The inverse of :meth:`encode_gold`."""
        if self.graded:
            grades = np.append(self.classes.to_numpy(dtype=object), np.nan)
            return pd.DataFrame(grades[codes], self.tasks, self.labels)
        if self.multilabel:
            return pd.DataFrame(np.where(codes == UNKNOWN, np.nan, codes), self.tasks, self.labels)
        known = np.flatnonzero(codes[:, 0] != UNKNOWN)
        return pd.Series(self.classes[codes[known, 0]], index=self.tasks[known])

    def _gold_table(self, gold: Any) -> pd.DataFrame:
        if isinstance(gold, Mapping):
            gold = pd.Series(gold)
        if self.labels is not None and "task" not in self.labels:
            gold = alignment.indexed_by_task(gold)
        if not isinstance(gold, pd.Series | pd.DataFrame):
            expected = (self.n_tasks, self.n_labels) if self.multilabel else (self.n_tasks,)
            if np.shape(gold) != expected:
                raise InputError(f"The gold labels have shape {np.shape(gold)}, not {expected}.")
            self.warn_of_order("the gold labels", "tasks")
            self.warn_of_order("the gold labels", "labels")
            return pd.DataFrame(gold, index=self.tasks, columns=self.labels)
        if isinstance(gold, pd.DataFrame) != self.multilabel:
            form = "a table of tasks by labels" if self.multilabel else "one class for each task"
            raise InputError(f"Gold labels for these answers must be {form}.")
        return pd.DataFrame(gold)


def joined(old: Answers, new: Answers) -> Answers:
    """``old.extend(new)``, unless a name that seems new is an old one written differently."""
    merged = old.extend(new)
    for kind in ("tasks", "workers", "classes", "labels"):
        known, names = getattr(old, kind), getattr(merged, kind)
        is_id = kind in ("tasks", "workers")
        if names is None or len(names) == len(known):
            continue
        if is_id and names.inferred_type == known.inferred_type:
            continue
        keys = names.astype(str) if is_id else names.astype(str).str.strip().str.casefold()
        twins = names[len(known) :][keys[len(known) :].isin(keys[: len(known)])]
        if len(twins):
            raise InputError(
                f"Among the {kind}, {twins.tolist()[0]!r} differs from an earlier name only in "
                "type, case or spaces; write it the same way each time."
            )
    return merged


def with_new_rows(old: Answers, new: Answers) -> Answers:
    """:func:`joined`, without the rows of ``new`` that repeat one of ``old`` exactly."""
    answers, n_old = joined(old, new), len(old)

    def keys(rows: Any) -> Ints:
        question = answers.task[rows] * answers.n_labels + answers.label[rows]
        query = question * answers.n_workers + answers.worker[rows]
        return query * answers.n_classes + answers.value[rows]

    # Active learning comes here after every answer, so only rows on the same tasks are compared.
    is_touched = np.zeros(answers.n_tasks, dtype=bool)
    is_touched[answers.task[n_old:]] = True
    earlier = np.flatnonzero(is_touched[answers.task[:n_old]])
    repeats = np.isin(keys(slice(n_old, None)), keys(earlier), kind="sort")
    return answers.take(np.r_[np.ones(n_old, bool), ~repeats]) if repeats.any() else answers


def without_conflicts(answers: Answers) -> Answers:
    """Keep one of each worker's answers to a question if they all agree, and none otherwise."""
    rows = pd.DataFrame({column: getattr(answers, column) for column in _COLUMN_OF.values()})
    kept = rows.drop_duplicates().drop_duplicates(["task", "worker", "label"], keep=False)
    return answers.take(kept.index.to_numpy())


_COLUMN_OF = {"tasks": "task", "workers": "worker", "labels": "label", "classes": "value"}


def _names(names: int | Iterable[Any]) -> pd.Index:
    if isinstance(names, int | np.integer):
        return pd.RangeIndex(names)
    index = names if isinstance(names, pd.Index) else pd.Index(list(names))
    if index.has_duplicates:
        raise InputError(f"The name {index[index.duplicated()].tolist()[0]!r} is listed twice.")
    return index


def _union(first: pd.Index, second: pd.Index) -> pd.Index:
    if second is first:
        return first
    unseen = second[~second.isin(first)]
    return first.append(unseen) if len(unseen) else first


def _positions(names: pd.Index, wanted: pd.Index, kind: str) -> Ints:
    positions = alignment.positions(names, wanted)
    if (positions < 0).any():
        stranger = wanted[positions < 0].tolist()[0]
        raise InputError(f"The gold labels mention {kind} {stranger!r}, which the answers lack.")
    return positions
