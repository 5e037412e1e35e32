"""From answers and features to a classifier."""

from macbook.models.community_mac import CommunityMAC
from macbook.models.crowd import CrowdClassifier
from macbook.models.em import LabelData, Weights, e_step, log_posterior, m_step, plain_em
from macbook.models.kernel_features import KernelFeatures
from macbook.models.label_code import LabelCode
from macbook.models.vote import VoteClassifier

__all__ = [
    "CommunityMAC",
    "CrowdClassifier",
    "KernelFeatures",
    "LabelCode",
    "LabelData",
    "VoteClassifier",
    "Weights",
    "e_step",
    "log_posterior",
    "m_step",
    "plain_em",
]
