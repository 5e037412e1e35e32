"""The parts of the reference pages that are written from the library and its stored tables."""

import ast
import importlib
import inspect
from typing import Any

import numpy as np

from macbook.book.output import literal, markdown_table
from macbook.studies.tables import RESULTS, load_table

# In the order that data flows: each may import only those before it.
PACKAGES = (
    "io",
    "datasets",
    "aggregation",
    "models",
    "selection",
    "quality",
    "crowds",
    "campaign",
    "experiments",
    "plots",
    "studies",
    "book",
)


def api_reference() -> str:
    """A section for each package, with every name in its ``__all__``."""
    parts = []
    documented: dict[tuple[str, int], str] = {}
    for module in map(importlib.import_module, [*(f"macbook.{p}" for p in PACKAGES), "macbook"]):
        entries, elsewhere = [f".. automodule:: {module.__name__}"], []
        for name in getattr(module, "__all__", ()):
            item = getattr(module, name)
            if (name, id(item)) in documented:
                elsewhere.append(f":py:obj:`~{documented[name, id(item)]}`")
            else:
                documented[name, id(item)] = f"{module.__name__}.{name}"
                entries.append(_api_entry(name, item))
        if elsewhere:
            entries.insert(1, f"It also offers {', '.join(elsewhere)}.")
        body = "\n\n".join(entries)
        parts.append(f"## {module.__name__}\n\n````{{eval-rst}}\n{body}\n````")
    # The top level is written last, to point at what it re-exports, and is read first.
    return "\n\n".join([parts[-1], *parts[:-1]])


def _api_entry(name: str, item: Any) -> str:
    if inspect.isclass(item):
        # Methods from the library's own base classes belong here; scikit-learn's do not.
        foreign = [base for base in item.__mro__ if not base.__module__.startswith("macbook")]
        bases = ", ".join(base.__name__ for base in foreign)
        # A named tuple's fields are in its signature, and sklearn adds set_*_request by itself.
        left_out = [
            *getattr(item, "_fields", ()),
            *(n for n in dir(item) if n.endswith("_request")),
        ]
        options = [":members:", f":inherited-members: {bases}"]
        options += [f":exclude-members: {', '.join(left_out)}"] * bool(left_out)
        return "\n   ".join([f".. autoclass:: {name}", *options])
    if inspect.isfunction(item):
        return f".. autofunction:: {name}"
    names = isinstance(item, dict | tuple) and all(isinstance(key, str) for key in item)
    shown = ", ".join(f"``{key}``" for key in item) if names else f"``{item!r}``"
    return f".. py:data:: {name}\n\n   {shown}"


def speed_tables() -> str:
    """A section for each stored benchmark: its script's docstring, its table and its record."""
    parts = []
    for path in sorted(RESULTS.glob("speed_*.csv")):
        table = load_table(path.stem)
        record = table.attrs
        script = RESULTS.parents[1] / "benchmarks" / f"{path.stem.removeprefix('speed_')}.py"
        docstring = ast.get_docstring(ast.parse(script.read_text(encoding="utf-8"))) or script.stem
        title, _, method = docstring.partition("\n")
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
