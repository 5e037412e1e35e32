"""A chapter's voice: whatever it says about a run is an output of that run.

Outputs are Markdown and PNG, which read the same in the built book and in Jupyter.
"""

import base64
import io
import re
from collections.abc import MutableMapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image
from threadpoolctl import threadpool_limits

from macbook.book.parameters import Parameter
from macbook.plots.style import RC

_DOTS_PER_INCH = 120
_FAILED_CLAIM = (
    "*The finding that the book reports at this point does not hold with these parameters. "
    "Judge from the output above.*"
)


def literal(text: object) -> str:
    """A user's text, such that Markdown shows it as typed."""
    return re.sub(r"([\\`*_{}\[\]<>#!|$&~:@])", r"\\\1", " ".join(str(text).splitlines()))


class Chapter:
    """Check a notebook's parameters, then report on its run.

    It also sets the book's plot style, and one BLAS thread so that a run repeats exactly.

    Parameters
    ----------
    number
        The chapter's number, for numbering its figures and tables.
    namespace
        The notebook's ``globals()``. Each parameter in it is replaced by its checked value.
    **parameters
        The kind of each parameter, with the default for which the text was written.

    Attributes
    ----------
    is_default
        Whether every parameter has its default.
    """

    def __init__(
        self, number: int, namespace: MutableMapping[str, Any], /, **parameters: Parameter
    ) -> None:
        values = {name: kind.check(name, namespace[name]) for name, kind in parameters.items()}
        namespace.update(values)
        changed = {
            name: values[name]
            for name, kind in parameters.items()
            if values[name] != kind.check(name, kind.default)
        }
        self.is_default = not changed
        self._number = number
        self._numbered: dict[str, list[str]] = {"Figure": [], "Table": []}
        plt.rcParams.update(RC)
        threadpool_limits(1)
        if changed:
            settings = ", ".join(literal(f"{name} = {value}") for name, value in changed.items())
            self._markdown(
                f"**This run is not the book's.** It has {settings}. "
                "The numbers and findings below are those of this run.",
                "rerun",
            )

    def say(self, text: str) -> None:
        """Show Markdown that reports measured numbers and draws no conclusion from them."""
        self._markdown(text, "prose")

    def claim(self, holds: object, text: str, otherwise: str = _FAILED_CLAIM) -> None:
        """State a finding if it ``holds``.

        If it does not, the default run fails, and any other run shows ``otherwise``.
        """
        if self.is_default and not holds:
            raise AssertionError(f"This claim no longer holds: {text}")
        self._markdown(text if holds else otherwise, "claim")

    def figure(self, figure: Figure, *, caption: str, alt: str) -> None:
        """Show a figure with its caption (Markdown) and its alt text (plain), and close it."""
        drawn, packed = io.BytesIO(), io.BytesIO()
        figure.savefig(drawn, format="png", dpi=_DOTS_PER_INCH, facecolor="white")
        plt.close(figure)
        # A palette of 256 colours takes a third of the bytes. This way of choosing them keeps
        # the white and the colours of thin lines true.
        image = Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
        image.save(packed, format="png", optimize=True)
        alt = " ".join(alt.split())
        _display(
            {"image/png": base64.b64encode(packed.getvalue()).decode(), "text/plain": alt},
            {"image/png": {"alt": alt}},
        )
        self._markdown(f"{self._label('Figure', alt)} {caption}", "figure caption")

    def table(self, table: pd.DataFrame, *, caption: str, digits: int = 2) -> None:
        """Show a table, with its index if that has a name, and its floats to ``digits`` places."""
        if any(name is not None for name in table.index.names):
            table = table.reset_index()
        numeric = map(pd.api.types.is_numeric_dtype, table.dtypes)
        rows = [
            [literal(column) for column in table.columns],
            ["--:" if is_numeric else ":--" for is_numeric in numeric],
            *([_cell(value, digits) for value in row] for row in table.itertuples(index=False)),
        ]
        body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        self._markdown(f"{self._label('Table', caption)} {caption}\n\n{body}", "table")

    def record(self, **results: float | str) -> None:
        """Keep this run's headline results, which ``macbook rerun`` gathers in a table."""
        # They travel as metadata, which nbval does not compare: their last bits may differ.
        values = {name: np.asarray(value).item() for name, value in results.items()}
        values = {name: None if pd.isna(value) else value for name, value in values.items()}
        _display({"text/plain": f"Recorded: {', '.join(values)}"}, {"macbook": {"results": values}})

    def _label(self, kind: str, identity: str) -> str:
        """``**Figure 2.3.**``; running a cell again gives the same number."""
        seen = self._numbered[kind]
        if identity not in seen:
            seen.append(identity)
        return f"**{kind} {self._number}.{seen.index(identity) + 1}.**"

    def _markdown(self, text: str, role: str) -> None:
        _display({"text/markdown": text}, {"macbook": {"role": role}})


def _cell(value: object, digits: int) -> str:
    if pd.isna(value):
        return ""
    # The "z" turns -0.00 into 0.00, a difference that rests on the last bit.
    return f"{value:z.{digits}f}" if isinstance(value, float | np.floating) else literal(value)


def _display(bundle: dict[str, str], metadata: dict[str, Any]) -> None:
    from IPython.display import display  # Present wherever a notebook runs, but not in the wheel.

    display(bundle, metadata=metadata, raw=True)
