"""The default aggregator. Start at ``model``, which averages ``pooled`` and mixed membership."""

from macbook.aggregation.auto.model import AutoAggregator

__all__ = ["AutoAggregator"]
