"""Graphical models and factor graphs, drawn from a description."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, Patch, Rectangle

_RADIUS = 0.3
_PLATE_MARGIN = 0.48
_INCHES_PER_UNIT = 0.85


def draw_model(
    nodes: Mapping[str, tuple[float, float, str, str]],
    edges: Sequence[tuple[str, str]],
    plates: Sequence[tuple[str, Sequence[str]] | tuple[str, Sequence[str], float]] = (),
) -> Figure:
    """Draw a directed graphical model, or a factor graph with arrows for the generative flow.

    Parameters
    ----------
    nodes
        ``name: (x, y, label, kind)``, with neighbours about 1.2 apart. The kind is ``"latent"``
        (open circle), ``"observed"`` (shaded circle), ``"fixed"`` (bare label) or ``"factor"``
        (black square, labelled at its upper right).
    edges
        ``(parent, child)`` pairs of names.
    plates
        ``(label, names)``: a rectangle around those nodes. A third item widens it by that much, to
        keep it clear of a plate that it contains or crosses.
    """
    figure, axes = plt.subplots(layout="constrained")
    places = {name: (x, y) for name, (x, y, _, _) in nodes.items()}
    shapes = {name: _draw_node(axes, *node) for name, node in nodes.items()}
    for parent, child in edges:
        arrow = FancyArrowPatch(
            places[parent],
            places[child],
            patchA=shapes[parent],
            patchB=shapes[child],
            arrowstyle="-" if nodes[child][3] == "factor" else "-|>",
            mutation_scale=13,
            shrinkA=0,
            shrinkB=0,
            color="black",
        )
        axes.add_artist(arrow)
    for label, names, *extra in plates:
        _draw_plate(axes, label, np.array([places[name] for name in names]), sum(extra))
    (left, bottom), (right, top) = axes.dataLim.padded(0.3).get_points()
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()
    figure.set_size_inches((right - left) * _INCHES_PER_UNIT, (top - bottom) * _INCHES_PER_UNIT)
    return figure


def _draw_node(axes: Axes, x: float, y: float, label: str, kind: str) -> Patch:
    if kind == "factor":
        axes.text(x + 0.12, y + 0.1, label, fontsize=8, ha="left", va="bottom")
        return axes.add_patch(Rectangle((x - 0.08, y - 0.08), 0.16, 0.16, color="black"))
    face, edge = {
        "latent": ("white", "black"),
        "observed": ("#CCCCCC", "black"),
        "fixed": ("none", "none"),
    }[kind]
    axes.text(x, y, label, fontsize=12, ha="center", va="center")
    return axes.add_patch(Circle((x, y), _RADIUS, facecolor=face, edgecolor=edge))


def _draw_plate(axes: Axes, label: str, places: np.ndarray, extra: float) -> None:
    left, bottom = places.min(axis=0) - _PLATE_MARGIN - extra
    right, top = places.max(axis=0) + _PLATE_MARGIN + extra
    bottom -= 0.14  # Room for the label.
    size = (right - left, top - bottom)
    axes.add_patch(Rectangle((left, bottom), *size, fill=False, edgecolor="#777777", zorder=0))
    axes.text(right - 0.06, bottom + 0.04, label, fontsize=9, ha="right", va="bottom")
