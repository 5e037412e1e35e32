"""Ratings on a scale: a latent value per task, and a bias and a precision per rater."""

from macbook.aggregation.ordinal.model import OrdinalModel

__all__ = ["OrdinalModel"]
