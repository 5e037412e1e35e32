"""Answers to labels, without features."""

from macbook.aggregation.auto import AutoAggregator
from macbook.aggregation.base import Aggregator
from macbook.aggregation.bcc import BCC
from macbook.aggregation.community import CommunityBCC
from macbook.aggregation.dawid_skene import DawidSkene
from macbook.aggregation.ebcc import EBCC
from macbook.aggregation.glad import GLAD
from macbook.aggregation.mace import MACE
from macbook.aggregation.mixed_membership import MixedMembership
from macbook.aggregation.ordinal import OrdinalModel
from macbook.aggregation.questions import Questions
from macbook.aggregation.votes import MajorityVote, SmoothedVote, VoteShares
from macbook.aggregation.worker_model import WorkerFit

BY_NAME: dict[str, type[Aggregator]] = {
    "auto": AutoAggregator,
    "mv": MajorityVote,
    "smoothed": SmoothedVote,
    "ds": DawidSkene,
    "bcc": BCC,
    "cbcc": CommunityBCC,
    "mace": MACE,
    "glad": GLAD,
    "ebcc": EBCC,
    "mixed": MixedMembership,
    "ordinal": OrdinalModel,
}

__all__ = [
    "BCC",
    "EBCC",
    "GLAD",
    "MACE",
    "Aggregator",
    "AutoAggregator",
    "CommunityBCC",
    "DawidSkene",
    "MajorityVote",
    "MixedMembership",
    "OrdinalModel",
    "Questions",
    "SmoothedVote",
    "VoteShares",
    "WorkerFit",
]
