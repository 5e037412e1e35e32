"""Ids, classes and labels: from names as typed to codes that do not depend on row order."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from macbook.arrays import Floats, Ints
from macbook.errors import InputError, option
from macbook.io.limits import MAX_CLASSES
from macbook.io.reading import Reading
from macbook.io.tables.cells import (
    YES_NO_WORDS,
    fold,
    looks_numeric,
    object_array,
    show,
    show_all,
    tidy_id,
    tidy_name,
)

FEW_CLASSES = 100
READ_AS_BLANK = frozenset({"na", "n/a", "#n/a", "<na>", "null"})
WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


def join(columns: Sequence[Any]) -> np.ndarray:
    """Several columns end to end, with no change to the type of any name."""
    arrays = [
        column.to_numpy() if isinstance(column, pd.Series) else object_array(list(column))
        for column in columns
        if len(column)
    ]
    if len({array.dtype for array in arrays}) != 1:
        arrays = [np.empty(0, dtype=object), *(array.astype(object) for array in arrays)]
    return np.concatenate(arrays)


def plain_names(distinct: Any) -> list[Any]:
    """Names of one type. pandas turns whole numbers into floats beside a blank; this undoes it."""
    names = pd.Index(distinct, tupleize_cols=False).tolist()
    if set(map(type, names)) in ({str}, {int}):
        return names
    names = [name.item() if isinstance(name, np.generic) else name for name in names]
    names = [int(n) if isinstance(n, float) and n.is_integer() else n for n in names]
    types = {float if type(name) is int else type(name) for name in names}
    return list(map(str, names)) if len(types) > 1 else names


def sort_names(names: Any) -> pd.Index:
    """Distinct names in order, with digits in the order of their numbers, as text or not."""
    names = list(set(names))
    if all(isinstance(name, str) and name.isdecimal() for name in names):
        names.sort(key=lambda name: (len(name.lstrip("0")), name.lstrip("0"), name))
    else:
        names.sort()
    return pd.Index(names, tupleize_cols=False)


def as_numbers(names: Any) -> Floats | None:
    """The names as numbers, with either decimal mark, or None unless all are distinct ones."""
    texts = pd.Series([str(name).replace(",", ".").replace("−", "-") for name in names])
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(dtype=float)
    return numbers if np.isfinite(numbers).all() and len(set(numbers)) == len(numbers) else None


def encode_ids(ids: np.ndarray, exact: bool = False) -> tuple[Ints, pd.Index]:
    """Each id's position among the sorted ids, or -1 for a blank.

    Unless ``exact``, ids that a spreadsheet shows alike are one, under their shortest spelling.
    """
    codes, distinct = pd.factorize(ids)
    names = plain_names(distinct)
    if not exact and len(set(keys := list(map(tidy_id, names)))) < len(keys):
        plainest: dict[str, str] = {}
        for _, name, key in sorted(zip(map(len, names), names, keys, strict=True)):
            plainest.setdefault(key, name)
        names = [plainest[key] for key in keys]
    index = sort_names(names)
    return np.append(index.get_indexer(pd.Index(names, tupleize_cols=False)), -1)[codes], index


def loosely(name: Any) -> str:
    """An id without the case and the leading zeros, which a typist or a spreadsheet may change."""
    return tidy_id(str(name)).casefold().lstrip("0")


def first_lookalike(names: pd.Index, others: pd.Index) -> tuple[Any, Any] | None:
    """One of ``names``, and one of ``others`` that may be the same id."""
    twins = {loosely(other): other for other in reversed(others.tolist())} if len(names) else {}
    pairs = ((name, twins.get(loosely(name), name)) for name in names.tolist())
    return next((pair for pair in pairs if pair[0] != pair[1]), None)


def check_for_blanks(
    names: Any, kind: str, reading: Reading, where: Callable[[Any], str], meant: Any = ()
) -> None:
    """Stop at a class or label (``kind``) that may stand for no answer, unless it is ``meant``."""
    names, blanks = list(names), set() if reading.is_settled else {"nan", "-", "?", "."}
    # pandas turns these words into blanks as it reads a file, so in a DataFrame they are meant.
    blanks |= READ_AS_BLANK if Path in reading.source_types else set()
    # None is often a class, though hardly among numbers, and a minus is one beside a plus.
    if len(names) > 2 and sum(map(looks_numeric, names)) == len(names) - 1:
        blanks |= set() if reading.is_settled else {"none"}
    blanks -= {"-"} if "+" in names else set()
    suspects = [name for name in names if fold(name) in blanks]
    why = "is what programs write for no answer"
    if not suspects and kind == "classes" and reading.ratings and not reading.is_settled:
        suspects, why = (
            _far_grades(names),
            "lies far from the other grades, as a code for no answer does",
        )
    if suspects := [name for name in suspects if name not in meant]:
        listed = option(kind, names if len(names) <= 6 else None)
        raise InputError(
            f"{where(suspects[0])}: {show(suspects[0])} {why}, so pass "
            f"{option('missing', suspects)} if it means that, or keep it by listing all the {kind} "
            f"with {listed}."
        )


def _far_grades(names: list[Any]) -> list[Any]:
    """Up to three grades at either end that lie far from the rest, as 99 does from 1 to 5."""
    if len(names) < 3 or (numbers := as_numbers(names)) is None:
        return []
    order = numbers.argsort()
    grades = numbers[order]
    gaps = np.diff(grades)
    at = int(gaps.argmax()) + 1
    is_high = at >= len(grades) - at
    far, rest = (order[at:], grades[:at]) if is_high else (order[:at], grades[at:])
    is_wide = gaps.max() >= max(np.ptp(rest), 4 * gaps.min())
    # A scale that goes below zero has grades on both sides of it alike.
    is_negative = not is_high and grades[at - 1] < 0 < rest[0] < rest[-1] and rest[-1] != -grades[0]
    return (
        [names[n] for n in far] if len(far) <= 3 and (is_wide or (is_negative and at == 1)) else []
    )


def encode_choices(
    mentions: np.ndarray, kind: str, reading: Reading, where: Callable[[int], str]
) -> tuple[Ints, pd.Index]:
    """Codes and names for the classes or labels (``kind``) in ``mentions``.

    Spellings that differ only in case or spaces become the commonest of them, or the one that
    the user listed. If there is such a list, there may be no others. ``where`` places a mention.
    """
    codes, distinct = pd.factorize(mentions)
    spellings = [tidy_name(name) for name in plain_names(distinct)]
    counts = np.bincount(codes[codes >= 0], minlength=len(spellings))
    if known := getattr(reading, kind):
        names = pd.Index(plain_names(object_array([tidy_name(name) for name in known])))
        if names.has_duplicates or names.hasnans:
            raise InputError(f"The list of {kind} has a blank or a repeated name.")
        positions = match_choices(spellings, names)
        if (positions < 0).any():
            stranger = int(np.argmax(positions < 0))
            raise InputError(
                f"{where(int(np.argmax(codes == stranger)))}: {show(spellings[stranger])} is not "
                f"among the {kind} given ({show_all(names)})."
            )
    else:
        _check_count(counts, kind, lambda code: where(int(np.argmax(codes == code))), spellings)
        key = _meaning(spellings) if kind == "classes" else fold
        commonest: dict[Any, Any] = {}
        for _, name in sorted(zip(-counts, spellings, strict=True)):
            commonest.setdefault(key(name), name)
        names = sort_names(commonest.values())
        if reading.ratings and kind == "classes" and (numbers := as_numbers(names)) is not None:
            names = names[numbers.argsort()]
        positions = names.get_indexer([commonest[key(name)] for name in spellings])
        check_for_blanks(
            names, kind, reading, lambda name: where(int(np.argmax(codes == spellings.index(name))))
        )
    if len(names) > MAX_CLASSES:
        raise InputError(f"{len(names):,} {kind} are more than the limit of {MAX_CLASSES:,}.")

    variants = defaultdict(list)
    for spelling, position in zip(spellings, positions, strict=True):
        if str(spelling) != str(names[position]):
            variants[position].append(str(spelling))
    reading.notes += [
        f"Read {show_all(sorted(variants[position]))} as {show(names[position])}."
        for position in sorted(variants)
    ]
    return np.append(positions, -1)[codes], names


def match_choices(spellings: Sequence[Any], names: pd.Index) -> Ints:
    """The position in ``names`` of each spelling, exact or else folded; -1 if there is none."""
    key = _meaning([*spellings, *names])
    exact = {str(name): position for position, name in enumerate(names)}
    folded: dict[Any, int] = {}
    for position, name in enumerate(names):
        folded[key(name)] = -1 if key(name) in folded else position
    found = [exact.get(str(spelling), folded.get(key(spelling), -1)) for spelling in spellings]
    return np.array(found, dtype=np.intp)


def _meaning(spellings: Sequence[Any]) -> Callable[[Any], Any]:
    """What makes two spellings one class. Among yes-or-no classes, ``yes`` and ``1`` are one."""
    words = set(map(fold, spellings))
    # -1, 0, 1 are three classes, and letters alone, such as N, T, Y, may be too.
    is_scale = {"-1", "0"} <= words or (len(words) > 2 and words <= set("yntf"))
    if words <= YES_NO_WORDS.keys() and not is_scale:
        return lambda name: YES_NO_WORDS[fold(name)]
    return fold


def _check_count(counts: Ints, kind: str, where: Callable[[int], str], names: list[Any]) -> None:
    mostly_unique = len(counts) > FEW_CLASSES and len(counts) > counts.sum() / 2
    # Some slack, since several spellings may turn out to be one name.
    if len(counts) > 2 * MAX_CLASSES or (mostly_unique and kind == "classes"):
        rarest = int(np.argmin(counts))
        raise InputError(
            f"{where(rarest)}: {show(names[rarest])} is one of {len(counts):,} different {kind}, "
            f"which looks like free text, so name the right column with {option('label_column')} "
            f"or list the {kind} (at most {MAX_CLASSES:,}) with {option(kind)}."
        )


def match_ids(ids: Any, known: pd.Index, exact: bool = False) -> pd.Index:
    """``ids`` as the ``known`` ones are typed, so that a file's ``7`` meets a DataFrame's 7.

    Unless ``exact``, so does ``7.0``, and so do ids that differ by invisible characters.
    """
    codes, distinct = pd.factorize(pd.Series(ids))
    names = plain_names(distinct)
    tidy = str if exact else tidy_id
    if known.dtype.kind in "iu":
        names = [int(tidy(n)) if type(n) is str and WHOLE.fullmatch(tidy(n)) else n for n in names]
    elif len(known):
        by_text = {str(name): name for name in known.tolist()}
        if not exact and any(str(name) not in by_text for name in names):
            by_text = {tidy(text): name for text, name in by_text.items()} | by_text
        names = [by_text[t] if t in by_text else by_text.get(tidy(t), t) for t in map(str, names)]
    return pd.Index(names, tupleize_cols=False)[codes]
