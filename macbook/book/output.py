"""Cell outputs as Markdown and PNG, which read the same in the built book and in Jupyter."""

import base64
import io
import re
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

_UNBROKEN = "\N{NO-BREAK SPACE}"
_DOTS_PER_INCH = 120


def literal(text: object) -> str:
    """A user's text, such that Markdown shows it as typed."""
    return re.sub(r"([\\`*_{}\[\]<>#!|$&~:@])", r"\\\1", " ".join(str(text).splitlines()))


def listed(values: pd.Series, digits: int = 2) -> str:
    """Each name and its number, for use in a sentence.

    Examples
    --------
    >>> import pandas as pd
    >>> from macbook.book import listed
    >>> listed(pd.Series({"vote": 0.8, "model": 0.876}))
    'vote 0.80; model 0.88'
    """
    return "; ".join(f"{literal(name)} {value:z.{digits}f}" for name, value in values.items())


def with_interval(interval: tuple[float, float, float], digits: int = 3) -> str:
    """A mean difference and its 95% interval, for use in a sentence or a table.

    A bound that would round to zero gets up to two more digits, since its sign decides whether
    the difference is shown.

    Examples
    --------
    >>> from macbook.book import with_interval
    >>> with_interval((0.02, -0.004, 0.044))
    '+0.020 (-0.004 to +0.044)'
    >>> with_interval((0.02, -0.0003, 0.04)), with_interval((0, -1e-17, 0))
    ('+0.020 (-0.0003 to +0.040)', '+0.000 (+0.000 to +0.000)')
    """

    def bound(value: float) -> str:
        places = next((n for n in range(digits, digits + 3) if round(value, n)), digits)
        return f"{value:+z.{places}f}"

    mean, low, high = interval
    return f"{mean:+z.{digits}f} ({bound(low)} to {bound(high)})"


def data_line(names: Sequence[str]) -> str:
    """The end of a caption, which names stored tables. The site links each to its file."""
    return f" Data: {', '.join(f'`{name}.csv`' for name in names)}." if names else ""


def markdown_table(table: pd.DataFrame, digits: int = 2, bold: pd.DataFrame | None = None) -> str:
    """A table, with its index if that has a name, and its floats to ``digits`` places.

    A value is in bold where ``bold``, matched by row and column, is true.
    """
    marked = np.zeros(table.shape, dtype=bool)
    if bold is not None:
        marked = bold.reindex(table.index, columns=table.columns, fill_value=False).to_numpy(bool)
    if any(name is not None for name in table.index.names):
        marked = np.pad(marked, ((0, 0), (table.index.nlevels, 0)))
        table = table.reset_index()
    numeric = map(pd.api.types.is_numeric_dtype, table.dtypes)
    rows = [
        [literal(column) for column in table.columns],
        ["--:" if is_numeric else ":--" for is_numeric in numeric],
    ]
    for values, marks in zip(table.itertuples(index=False), marked, strict=True):
        cells = zip((_cell(value, digits) for value in values), marks, strict=True)
        rows.append([f"**{text}**" if is_marked and text else text for text, is_marked in cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(value: object, digits: int) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        # The "z" turns -0.00 into 0.00, a difference that rests on the last bit.
        return f"{value:z.{digits}f}"
    # A narrow column should not break the line between two numbers that belong together.
    return re.sub(r"(?<=\d) (to|±|/) (?=[-+]?\d)", rf"{_UNBROKEN}\1{_UNBROKEN}", literal(value))


def show(bundle: dict[str, str], metadata: dict[str, Any]) -> None:
    """Add one output, given by media type, to the running cell."""
    from IPython.display import display  # Present wherever a notebook runs, but not in the wheel.

    display(bundle, metadata=metadata, raw=True)


def show_markdown(text: str, role: str = "prose") -> None:
    """Show Markdown, marked with its role so that tests can tell a claim from a caption."""
    show({"text/markdown": text}, {"macbook": {"role": role}})


def show_figure(figure: Figure, *, caption: str, alt: str) -> None:
    """Show a figure and its caption, and close it. The alt text is the image's plain-text form."""
    drawn, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, format="png", dpi=_DOTS_PER_INCH, facecolor="white")
    plt.close(figure)
    # A palette of 256 colours takes a third of the bytes. This way of choosing them keeps the
    # white and the colours of thin lines true.
    image = Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    image.save(packed, format="png", optimize=True)
    alt = " ".join(alt.split())
    show(
        {"image/png": base64.b64encode(packed.getvalue()).decode(), "text/plain": alt},
        {"image/png": {"alt": alt}},
    )
    show_markdown(caption, "figure caption")
