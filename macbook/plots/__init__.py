"""Tables and fitted models to matplotlib axes, in one style."""

from macbook.plots.style import PALETTE, method_style, plain_text, styled

__all__ = [
    "PALETTE",
    "method_style",
    "plain_text",
    "styled",
]
