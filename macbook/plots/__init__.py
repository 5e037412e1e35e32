"""Tables and fitted models to matplotlib axes, in one style."""

from macbook.plots.benchmark import plot_benchmark
from macbook.plots.communities import plot_communities, plot_confusion, plot_evidence
from macbook.plots.curves import plot_curves, plot_references
from macbook.plots.style import PALETTE, method_style, plain_text, styled
from macbook.plots.tasks import plot_tasks
from macbook.plots.workers import plot_workers

__all__ = [
    "PALETTE",
    "method_style",
    "plain_text",
    "plot_benchmark",
    "plot_communities",
    "plot_confusion",
    "plot_curves",
    "plot_evidence",
    "plot_references",
    "plot_tasks",
    "plot_workers",
    "styled",
]
