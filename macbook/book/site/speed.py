"""The performance page, written from the stored benchmarks."""

import ast
import operator
import re

import numpy as np

from macbook.book.output import literal, markdown_table
from macbook.studies.tables import RESULTS, load_table

_MEETS = {
    "at least": operator.ge,
    "at most": operator.le,
    "below": operator.lt,
    "under": operator.lt,
}
_BOUND = re.compile(rf"({'|'.join(_MEETS)}) ([\d.]+)")


def verdict(value: float, target: str) -> str:
    """Whether a target that is a plain bound was met. Others are left for the reader to judge.

    Examples
    --------
    >>> verdict(8.3, "at least 10"), verdict(0.6, "below 1"), verdict(12.6, "about 10")
    ('MISSED', 'yes', '')
    >>> verdict(1, "below 1"), verdict(1, "at most 1")
    ('MISSED', 'yes')
    """
    if not (bound := _BOUND.fullmatch(target)):
        return ""
    return "yes" if _MEETS[bound[1]](value, float(bound[2])) else "MISSED"


def speed_tables() -> str:
    """A section for each stored benchmark: its script's docstring, its table and its record."""
    parts = []
    for path in sorted(RESULTS.glob("speed_*.csv")):
        table = load_table(path.stem)
        record = table.attrs
        script = RESULTS.parents[1] / "benchmarks" / f"{path.stem.removeprefix('speed_')}.py"
        docstring = ast.get_docstring(ast.parse(script.read_text(encoding="utf-8"))) or script.stem
        title, _, method = docstring.partition("\n")
        table["met"] = list(map(verdict, table["value"], table["target"].fillna("")))
        table["value"] = [
            np.format_float_positional(value, precision=3, fractional=False, trim="-")
            for value in table["value"].astype(float)
        ]
        versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
        parts += [
            f"## {title.rstrip('.')}",
            method,
            markdown_table(table.astype(object).fillna("").astype(str)),
            f"Measured by `{record['command']}` on {literal(record['machine'])}, "
            f"with Python {record['python']}, {versions}.",
        ]
    return "\n\n".join(parts)
