"""Groups of workers who err alike, and how many independent answers theirs are worth."""

from macbook.aggregation.dependence.likeness import ALONE, group_codes, group_names
from macbook.aggregation.dependence.weights import Dependence, find_dependence

__all__ = ["ALONE", "Dependence", "find_dependence", "group_codes", "group_names"]
