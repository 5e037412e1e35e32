"""Cells that hold several labels: lists in Python's or JSON's spelling, or joined names."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from macbook.errors import InputError, option
from macbook.io.limits import MAX_CLASSES
from macbook.io.reading import Reading
from macbook.io.tables.cells import (
    fold,
    looks_numeric,
    map_distinct,
    show,
    show_all,
    tidy_name,
    yes_or_no,
)

SEPARATORS = "#|;,\n"
# NumPy prints a list of names with no commas, which Python would run together.
SPACED_QUOTES = re.compile(r"""(?<=['"])\s+(?=['"])""")
BRACKETED = re.compile(r"[\[{]([^][{}]*)[]}]")
NESTED = re.compile(r"""\[\s*\[|(\[\s*)?\{\s*["'].*["']\s*:""")


def holds_sets(cells: pd.Series, source: str, reading: Reading, ways: tuple[str, str]) -> bool:
    """Whether a column that might hold classes holds sets. ``ways`` are the options for each."""
    if reading.layout == "sets" or reading.separator:
        return True
    if reading.layout == "long" or reading.classes:
        return False
    distinct = cells.dropna().unique()[: 10 * MAX_CLASSES]
    # Bins such as "[0, 5]" are spelled like lists too, but all have the same length.
    lists = [names for cell in distinct if (names := listed(cell)) is not None]
    if any(len(names) != 2 or not looks_numeric(names[0]) for names in lists):
        return True
    if example := lists[0] if lists else _find_joined(distinct):
        raise InputError(
            f"{source} has answers such as {show(example)}: pass {ways[0]} if that lists several "
            f"labels, or {ways[1]} if it is one class."
        )
    return False


def read_sets(cells: pd.Series, source: str, reading: Reading, usual: str = SEPARATORS) -> Any:
    """A column as tuples of labels, split at one of the ``usual`` marks. Blanks stay missing."""
    known, missing = (
        {*map(fold, [*reading.labels, *reading.classes])},
        {*map(fold, reading.missing)},
    )
    distinct = [cell for cell in cells.dropna().unique() if fold(cell) not in known]
    found = [reading.separator] if reading.use("separator") else separators_in(distinct, usual)
    if len(found) > 1:
        raise InputError(
            f"{source} could separate labels by any of {show_all(found)}: "
            f"name the right one with {option('separator')}."
        )

    def labels_in(cell: Any) -> tuple[Any, ...]:
        names = (cell,) if fold(cell) in known else split(cell, found[0] if found else None)
        if len(names) == len(reading.labels) > 1 and set(map(fold, names)) <= {"0", "1"} - known:
            return tuple(compress(reading.labels, map(yes_or_no, names)))
        return tuple(name for name in names if fold(name) not in missing)

    sets = map_distinct(cells, labels_in)
    if has_repeats(sample := sets.head(1000).dropna().tolist()):
        example = next(names for names in sample if len(set(names)) < len(names))
        raise InputError(
            f"{source} has lists with repeats, such as {show(list(example))}, which are no sets of "
            f"labels: if each has a 0 or 1 for every label, name those in order with "
            f"{option('labels')}; if they are votes, choose their column with "
            f"{option('label_column')} and pass {option('layout', 'votes')}."
        )
    return sets


def has_repeats(lists: list[tuple[Any, ...]]) -> bool:
    """Whether a name often stands twice in one list, and not just by a slip."""
    repeating = sum(len(set(names)) < len(names) for names in lists)
    return repeating > 1 and 5 * repeating >= len(lists)


def listed(cell: Any) -> list[Any] | None:
    """The names in a cell that holds a list, or the Python or JSON spelling of one."""
    if isinstance(cell, tuple):
        return list(cell)
    spelt = str(cell).replace("\u00a0", " ").strip()
    if not spelt.startswith(("[", "{", "('", "set()")):
        return None
    for parse in (json.loads, lambda text: ast.literal_eval(SPACED_QUOTES.sub(",", text))):
        try:
            return _names(parse(spelt))
        except (ValueError, SyntaxError, TypeError, KeyError, RecursionError, MemoryError):
            continue
    return None


def _names(value: Any) -> list[str]:
    """Label Studio wraps ticks or a rating in an object, and gives a taxonomy's as paths."""
    if isinstance(value, dict) and (numbers := value.keys() & {"rating", "number"}):
        return [str(value[key]) for key in numbers]
    if isinstance(value, dict):
        paths = ["/".join(path) for path in value.get("taxonomy", ())]
        return paths if "taxonomy" in value or not value else _names(value["choices"])
    if all(np.isscalar(name) for name in value):
        return list(map(str, value))
    return [name for entry in value for name in _names({**entry})]


def only_tick(cell: Any) -> Any:
    """The name in a list of one, nothing for an empty list, and any other cell as it is."""
    names = listed(cell)
    return cell if names is None or names[1:] else next(iter(names), None)


def is_nested(cell: Any) -> bool:
    """Whether a cell holds JSON that is no list of names, such as spans or boxes."""
    return isinstance(cell, str) and bool(NESTED.match(cell)) and listed(cell) is None


def split(cell: Any, separator: str | None) -> tuple[Any, ...]:
    """The names in a cell, whether it spells a list or joins them by the ``separator``."""
    names = listed(cell)
    if names is None and isinstance(cell, str):
        groups = BRACKETED.findall(cell)
        if not groups or any(map(str.isalnum, BRACKETED.sub("", cell))):
            names = cell.split(separator) if separator else [cell]
        else:
            names = groups if groups[1:] else re.split("[,;|]", groups[0])
    return tuple(
        name for name in map(tidy_name, [cell] if names is None else names) if name is not None
    )


def separators_in(cells: Iterable[Any], usual: str) -> list[str]:
    """The ``usual`` marks that stand between two names in some cell. ``C#`` has none."""
    texts = [c for c in cells if isinstance(c, str) and listed(c) is None]
    texts = [text for text in texts if not BRACKETED.fullmatch(text)]
    return [
        mark
        for mark in usual
        if any(len(split(t, mark)) > 1 and mark * 2 not in t for t in texts if mark in t)
    ]


def _find_joined(cells: Iterable[Any]) -> str | None:
    """A cell such as ``a#b`` whose pieces turn up in other cells too, if there is one."""
    texts = sorted(cell for cell in cells if isinstance(cell, str))
    for separator in separators_in(texts, SEPARATORS):
        pieces = {text: set(split(text, separator)) for text in texts}
        seen = Counter(piece for names in pieces.values() for piece in names)
        for text, names in pieces.items():
            recurs = all(seen[name] > 1 for name in names) or any(name in pieces for name in names)
            if len(names) > 1 and recurs and not looks_numeric(text):
                return text
    return None
