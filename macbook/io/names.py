"""Ids, classes and labels: from names as typed to codes that do not depend on row order."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from macbook.arrays import Floats, Ints
from macbook.errors import InputError, option
from macbook.io.limits import MAX_CLASSES
from macbook.io.reading import Reading
from macbook.io.tables.cells import YES_NO_WORDS, fold, object_array, show, show_all, tidy_id, trim

FEW_CLASSES = 100
BLANK_WORDS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "-", "?", "."})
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


def encode_ids(ids: np.ndarray) -> tuple[Ints, pd.Index]:
    """Each id's position among the sorted ids, or -1 for a blank."""
    codes, distinct = pd.factorize(ids)
    names = plain_names(distinct)
    index = sort_names(names)
    return np.append(index.get_indexer(pd.Index(names, tupleize_cols=False)), -1)[codes], index


def first_lookalike(names: pd.Index, others: pd.Index) -> tuple[Any, Any] | None:
    """A name, and another that a typist or a spreadsheet may have made out of the same id."""

    def loosely(name: Any) -> str:
        return tidy_id(str(name)).casefold().lstrip("0")

    twins = {loosely(other): other for other in reversed(others.tolist())} if len(names) else {}
    pairs = ((name, twins.get(loosely(name), name)) for name in names.tolist())
    return next((pair for pair in pairs if pair[0] != pair[1]), None)


def lookalike_advice(first: Any, second: Any) -> str:
    """How to make two lookalike ids one."""
    is_untidy = tidy_id(str(first)) == tidy_id(str(second))
    return f"pass {option('tidy_ids', True)}" if is_untidy else "spell them alike"


def warn_of_lookalikes(ids: pd.Index, kind: str, reading: Reading) -> None:
    """Warn of the first two ids that look alike."""
    if ids.dtype.kind == "O" and (pair := first_lookalike(ids, ids)):
        reading.warn(
            f"The {kind}s {show(pair[1])} and {show(pair[0])} look alike, but were kept apart; if "
            f"they are one, {lookalike_advice(*pair)}."
        )


def warn_of_blanks(names: Any, what: str, reading: Reading) -> None:
    """Warn of names that other programs write for a blank, unless the user has listed them."""
    for name in [] if reading.classes or reading.labels else names:
        if fold(name) in BLANK_WORDS or name == "None":
            reading.warn(
                f"{show(name)} was read as one of the {what}; if it means no answer, pass "
                f"{option('missing', name)}."
            )


def encode_choices(
    mentions: np.ndarray, kind: str, reading: Reading, where: Callable[[int], str]
) -> tuple[Ints, pd.Index]:
    """Codes and names for the classes or labels (``kind``) in ``mentions``.

    Spellings that differ only in case or spaces become the commonest of them, or the one that
    the user listed. If there is such a list, there may be no others. ``where`` places a mention.
    """
    codes, distinct = pd.factorize(mentions)
    spellings = plain_names(distinct)
    counts = np.bincount(codes[codes >= 0], minlength=len(spellings))
    if known := getattr(reading, kind):
        names = pd.Index(plain_names(object_array([trim(name) for name in known])))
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
    warn_of_blanks(names, kind, reading)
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


def match_ids(ids: Any, known: pd.Index) -> pd.Index:
    """``ids`` in the type of the ``known`` ones, so that a file's ``7`` meets a DataFrame's 7."""
    codes, distinct = pd.factorize(pd.Series(ids))
    names = plain_names(distinct)
    if known.dtype.kind in "iu":
        names = [int(n) if isinstance(n, str) and WHOLE.fullmatch(n) else n for n in names]
    elif len(known):
        by_text = {str(name): name for name in known.tolist()}
        names = [by_text.get(str(name), str(name)) for name in names]
    return pd.Index(names, tupleize_cols=False)[codes]
