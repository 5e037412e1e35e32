"""The mixed-membership model. Start at ``model``; ``inference`` has the updates."""

from macbook.aggregation.mixed_membership.model import MixedMembership

__all__ = ["MixedMembership"]
