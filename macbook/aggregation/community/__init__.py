"""Community BCC. Start at ``model``; ``inference`` has the updates, and ``search`` the restarts."""

from macbook.aggregation.community.model import CommunityBCC

__all__ = ["CommunityBCC"]
