"""ARFF files, as Mulan and MEKA write them."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import arff
import numpy as np

from macbook.arrays import Floats
from macbook.datasets.columns import LabelColumns, assemble, choose_labels
from macbook.datasets.containers import MultiLabelData
from macbook.errors import InputError, option
from macbook.io.limits import MAX_NUMBERS, check_limit
from macbook.io.tables.cells import looks_numeric, show, yes_or_no
from macbook.io.tables.files import read_text

# A quoted name ends at the first quote of its kind that no backslash escapes.
_QUOTED_NAME = re.compile(r"""@\w+\s+(['"])((?:\\.|(?!\1)[^\\])*)\1(?=[\s{])\s*(.+)""")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}
# What Mulan and its kin add to a data set's name for a split, a fold or a sparse copy.
_SUFFIX = re.compile(
    r"[-_. ](train(ing)?|test(ing)?|tra|tst|val(id(ation)?)?|dev|sparse|dense|fold|split|\d+)"
    r"\d*$|[-_.](train|test)\w*$",
    re.IGNORECASE,
)


class _Decoder(arff.ArffDecoder):
    """liac-arff undoes escapes in values but not in names, from which it also strips quotes."""

    def _decode_attribute(self, line: str) -> tuple[str, Any]:
        if not (quoted := _QUOTED_NAME.fullmatch(line)):
            return super()._decode_attribute(line)
        _, kind = super()._decode_attribute(f"@attribute name {quoted[3]}")
        return re.sub(r"""\\([\\'"%tnr])""", lambda m: _ESCAPES.get(m[1], m[1]), quoted[2]), kind


def read_arff(
    path: Path, label_columns: LabelColumns = None, encoding: str | None = None
) -> MultiLabelData:
    """A dense or sparse ARFF file.

    The labels are those that ``label_columns`` names, or else Mulan's XML file beside it, or else
    MEKA's ``-C n`` in the relation's name. Nominal features become a 0/1 column for each value,
    and string attributes, which hold ids, are left out.
    """
    text = read_text(path, encoding)
    width = len(re.findall(r"(?im)^\s*@attribute", text))
    check_limit(width * max(text.count("\n") - width, 0), MAX_NUMBERS, str(path), "cells")
    try:
        # liac-arff wants a space after each keyword, where Weka also takes a tab.
        contents = _Decoder().decode(
            re.sub(r"(?m)^[ \t]*(@\w+)[ \t]*", r"\1 ", text), encode_nominal=True
        )
    except (arff.ArffException, ValueError, IndexError) as error:
        line = getattr(error, "line", -1)
        raise InputError(f"{path} is not valid ARFF{f' at line {line}' * (line > 0)}.") from error
    if not contents["data"]:
        raise InputError(f"{path} has no rows under @data.")

    names = [name for name, _ in contents["attributes"]]
    if label_columns is None:
        label_columns = _mulan_labels(path, names) or _meka_count(path, contents["relation"])
    is_label = choose_labels(names, label_columns, str(path))
    cells = np.array(contents["data"], dtype=object)
    features: list[Floats] = [np.empty((len(cells), 0))]
    labels: list[Floats] = []
    for (name, kind), column, labelled in zip(
        contents["attributes"], cells.T, is_label, strict=True
    ):
        if kind == "STRING" and not labelled:
            continue
        values = _numbers(column, kind, f"{path}, attribute {show(name)}")
        (labels if labelled else features).append(values)
        if labelled and values.shape[1] != 1:
            raise InputError(f"{path}: the label {show(name)} is not a yes or no.")
    label_names = np.array(names)[is_label].tolist()
    return assemble(path, np.hstack(features), np.hstack(labels), label_names)


def _numbers(column: np.ndarray, kind: Any, where: str) -> Floats:
    """One attribute as columns of numbers. Nominal cells arrive as positions in ``kind``."""
    if kind == "STRING":
        raise InputError(f"{where}: a label cannot be a string.")
    values = column.astype(float)
    if not np.isfinite(values).all():
        row = np.argmin(np.isfinite(values)) + 1
        raise InputError(f"{where}: the value in data row {row} is missing, NaN or infinite.")
    if not isinstance(kind, list):
        return values[:, None]
    if all(map(looks_numeric, kind)):
        meanings = np.array([[float(value.replace(",", "."))] for value in kind])
    elif {yes_or_no(value) for value in kind} == {0, 1}:
        meanings = np.array([[yes_or_no(value)] for value in kind], dtype=float)
    else:
        check_limit(len(kind) * len(values), MAX_NUMBERS, where, "cells, one for each value,")
        return (values[:, None] == np.arange(len(kind))).astype(float)
    return meanings[values.astype(int)]


def _mulan_labels(path: Path, attributes: list[str]) -> list[str]:
    """The names in NAME.xml, which also serves NAME-train.arff, NAME-test-sparse.arff and such."""
    stems = [path.stem]
    while suffix := _SUFFIX.search(stems[-1]):
        stems.append(stems[-1][: suffix.start()])
    for stem in stems:
        xml = path.with_name(f"{stem}.xml")
        if not xml.is_file():
            continue
        try:
            names = [tag.attrib["name"] for tag in ElementTree.parse(xml).iterfind(".//{*}label")]
        except (ElementTree.ParseError, KeyError, ValueError, LookupError) as error:
            raise InputError(f"{xml} is not Mulan's XML list of labels.") from error
        for name in names:
            if name not in attributes:
                raise InputError(f"{xml} names the label {show(name)}, which {path} lacks.")
        return names
    return []


def _meka_count(path: Path, relation: str) -> int:
    count = re.search(r"-C\s+(-?\d+)", relation) or re.search(r"(?<!\w)-c\s+(-?\d+)", relation)
    if count is None:
        raise InputError(
            f"{path} does not say which attributes are labels: put Mulan's {path.stem}.xml beside "
            f"it, or name them with {option('label_columns')}."
        )
    return int(count[1])
