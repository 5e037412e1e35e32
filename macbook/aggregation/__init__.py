"""Answers to labels, without features."""

from macbook.aggregation.auto import AutoAggregator
from macbook.aggregation.base import Aggregator
from macbook.aggregation.bcc import BCC
from macbook.aggregation.community import CommunityBCC
from macbook.aggregation.dawid_skene import DawidSkene
from macbook.aggregation.votes import MajorityVote, VoteShares

__all__ = [
    "BCC",
    "Aggregator",
    "AutoAggregator",
    "CommunityBCC",
    "DawidSkene",
    "MajorityVote",
    "VoteShares",
]
