"""One look for every figure, and one colour for each method."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from cycler import cycler

# Okabe and Ito's colours, with two of Paul Tol's: both sets are made for colour-blind readers.
PALETTE = {
    "blue": "#0072B2",
    "vermilion": "#D55E00",
    "green": "#009E73",
    "orange": "#E69F00",
    "wine": "#882255",
    "sky": "#56B4E9",
    "pink": "#CC79A7",
    "olive": "#999933",
    "grey": "#777777",
    "black": "#000000",
}

RC: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=list(PALETTE.values())),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    # An opaque background keeps a figure legible on a dark page.
    "figure.facecolor": "white",
    "figure.figsize": (6.4, 3.4),
    "font.size": 10,
    "grid.color": "#E5E5E5",
    "image.cmap": "Blues",
    "legend.fontsize": "small",
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
}

# Colour is never the only cue: random selection is dashed, and a family shares a marker.
_STYLES = {
    ("mac",): ("vermilion", "-", "o"),
    ("mcr+rd",): ("orange", "--", "o"),
    ("mv+act",): ("blue", "-", "s"),
    ("mv+rd",): ("sky", "--", "s"),
    ("scr+act",): ("green", "-", "^"),
    ("scr+rd",): ("olive", "--", "^"),
    ("smv+act",): ("wine", "-", "v"),
    ("smv+rd",): ("pink", "--", "v"),
    ("cmac",): ("black", "-", "D"),
    ("default",): ("vermilion", "-", "*"),
    ("activelab",): ("blue", "-", "s"),
    ("scikitactiveml",): ("green", "-", "^"),
    ("iethresh",): ("olive", "-.", "v"),
    ("audi",): ("wine", "-.", "p"),
    ("margin",): ("orange", "-.", "o"),
    ("oneanswer",): ("sky", "--", "P"),
    ("threevotes",): ("pink", "--", "X"),
    ("mv", "majorityvote"): ("blue", ":", "s"),
    ("shares", "voteshares"): ("sky", ":", "P"),
    ("ds", "dawidskene"): ("orange", "-.", "^"),
    ("bcc",): ("green", "--", "v"),
    ("cbcc", "communitybcc"): ("vermilion", "-", "o"),
    ("onecommunity",): ("wine", "--", "X"),
    ("smoothed", "smoothedvote"): ("sky", "--", "P"),
    ("mace",): ("olive", "-.", "<"),
    ("glad",): ("pink", "-.", ">"),
    ("ebcc",): ("wine", "-", "p"),
    ("mixed", "mixedmembership"): ("blue", "-", "h"),
    ("ordinal", "ordinalmodel"): ("green", "-", "*"),
    ("auto", "autoaggregator"): ("black", "-", "D"),
    ("cleanlabels", "ceiling", "truth", "random"): ("grey", ":", ""),
}
_BY_NAME = {name: style for names, style in _STYLES.items() for name in names}


def method_style(name: str) -> dict[str, Any]:
    """The colour, line style and marker of a method, as keywords for ``Axes.plot``.

    Case, spaces and hyphens in the name do not count. A name that the book does not use gets a
    style of its own, the same in every figure and every run.

    Examples
    --------
    >>> from macbook.plots import method_style
    >>> method_style("Dawid-Skene") == method_style("ds")
    True
    """
    key = re.sub(r"[\s_\-–]", "", str(name)).casefold()
    # Python's own hash of a string changes from run to run.
    number = zlib.crc32(key.encode())
    colour, line, marker = _BY_NAME.get(key) or (
        list(PALETTE)[number % len(PALETTE)],
        (0, (4, 1, 1, 1, 1, 1)),
        "X*<>phP"[number % 7],
    )
    return {"color": PALETTE[colour], "linestyle": line, "marker": marker}


def plain_text(name: object) -> str:
    """A user's name for something, such that matplotlib draws it as typed."""
    text = str(name).replace("$", r"\$")
    # A legend leaves out labels that start with an underscore; a zero-width space keeps them in.
    return f"\u200b{text}" if text.startswith("_") else text


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the book's style, inside a ``with styled():`` block or a ``@styled()`` function."""
    with matplotlib.rc_context(RC):
        yield
