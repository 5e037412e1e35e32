"""What a cell means, however it was typed."""

from __future__ import annotations

import ast
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

YES_NO_WORDS = {
    **dict.fromkeys(["1", "+1", "yes", "y", "true", "t"], 1),
    **dict.fromkeys(["0", "-1", "no", "n", "false", "f"], 0),
}
SET_SEPARATORS = "#|;,"
FORMULA = re.compile(r"'*[=+\-@\t\r]")
PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
WHOLE_DECIMAL = re.compile(r"([+-]?\d+)[.,]0+")
# NumPy prints a list of names with no commas, which Python would run together.
SPACED_QUOTES = re.compile(r"""(?<=['"])\s+(?=['"])""")
INVISIBLE = "\ufeff\u200b"


def map_distinct(column: pd.Series, function: Callable[[Any], Any]) -> pd.Series:
    """Apply ``function`` once for each distinct value. Blank cells become None."""
    codes, distinct = pd.factorize(column)
    results = object_array([*map(function, distinct.tolist()), None])
    return pd.Series(results[codes], index=column.index, dtype=object)


def object_array(values: list[Any]) -> np.ndarray:
    """A flat array of ``values``, even if they are tuples."""
    return np.fromiter(values, dtype=object, count=len(values))


def trim(cell: Any) -> Any:
    """Text without the spaces around it, or None if nothing is left."""
    if not isinstance(cell, str):
        return cell
    # macOS stores é as two characters, which look the same as the usual one.
    return unicodedata.normalize("NFC", cell.strip().strip(INVISIBLE).strip()) or None


def defuse(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _is_formula(text) else text


def restore(cell: Any) -> Any:
    """Trim a cell of a CSV file and undo :func:`defuse`."""
    cell = trim(cell)
    if isinstance(cell, str) and cell[0] == "'" and _is_formula(cell[1:]):
        return cell[1:]
    return cell


def _is_formula(text: str) -> bool:
    return bool(FORMULA.match(text)) and not PLAIN_NUMBER.fullmatch(text)


def fold(name: Any) -> str:
    """A name without its case, its spacing and a last full stop, and with ``1.0`` read as ``1``."""
    text = "".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).replace("−", "-")
    if text.endswith(".") and text[-2:-1].isalpha():
        return text[:-1]
    whole = WHOLE_DECIMAL.fullmatch(text)
    return whole[1] if whole else text


def yes_or_no(cell: Any) -> int | None:
    """1 for a yes, 0 for a no, and None for anything else."""
    return YES_NO_WORDS.get(fold(cell))


def looks_numeric(cell: Any) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return bool(PLAIN_NUMBER.fullmatch(str(cell).replace(",", ".")))


def looks_like_ids(column: pd.Series) -> bool:
    """Whether a column is mostly distinct and mostly not numbers."""
    cells = column.dropna().head(1000)
    numbers = sum(map(looks_numeric, cells))
    return cells.nunique() > len(cells) / 2 and numbers <= len(cells) / 2


def is_list(cell: Any) -> bool:
    """Whether a cell holds a list, or the Python or JSON spelling of one."""
    return _listed(cell) is not None


def split_set(cell: Any, separator: str | None) -> tuple[Any, ...]:
    """The names in a cell that holds a list, or names with a separator between them."""
    names = _listed(cell)
    if names is None and _is_bracketed(cell):
        names = cell[1:-1].split(",")
    elif names is None:
        names = cell.split(separator) if separator and isinstance(cell, str) else [cell]
    return tuple(name for name in map(trim, names) if name is not None)


def _is_bracketed(cell: Any) -> bool:
    return isinstance(cell, str) and cell[0] + cell[-1] in ("[]", "{}")


def _listed(cell: Any) -> list[Any] | None:
    if isinstance(cell, tuple):
        return list(cell)
    if not (_is_bracketed(cell) or str(cell).startswith(("('", "set()"))):
        return None
    try:
        is_json = '"' in cell[:3] and "'" not in cell
        value = json.loads(cell) if is_json else ast.literal_eval(SPACED_QUOTES.sub(",", cell))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    if isinstance(value, dict):
        # Label Studio's CSV export wraps several ticks in an object.
        value = value.get("choices") if value else []
    if isinstance(value, list | set | tuple) and all(np.isscalar(name) for name in value):
        return list(map(str, value))
    return None


def separators_in(cells: Iterable[Any]) -> list[str]:
    """The usual separators that stand between two names in some cell. ``C#`` has none."""
    texts = [cell for cell in cells if isinstance(cell, str) and not _is_bracketed(cell)]
    texts = [text for text in texts if not is_list(text)]
    return [
        separator
        for separator in SET_SEPARATORS
        if any(
            len(split_set(text, separator)) > 1 and f"{separator}{separator}" not in text
            for text in texts
            if separator in text
        )
    ]


def find_joined_classes(cells: Iterable[Any]) -> str | None:
    """A cell such as ``a#b`` whose pieces turn up in other cells too, if there is one."""
    texts = sorted(cell for cell in cells if isinstance(cell, str))
    for separator in separators_in(texts):
        pieces = {text: set(split_set(text, separator)) for text in texts}
        seen = Counter(piece for names in pieces.values() for piece in names)
        for text, names in pieces.items():
            recurs = all(seen[name] > 1 for name in names) or any(name in pieces for name in names)
            if len(names) > 1 and recurs and not looks_numeric(text):
                return text
    return None


def show(cell: Any) -> str:
    """A cell as a message quotes it: on one line, and cut short if long."""
    text = str(cell)
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def show_all(cells: Iterable[Any], most: int = 6) -> str:
    """The first few of ``cells``, quoted."""
    shown = [show(cell) for cell in cells]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if shown[most:] else "")
