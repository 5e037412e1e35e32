"""From answers and features to a classifier."""

from macbook.models.cmac import CommunityMAC
from macbook.models.community_workers import CommunityWorkers
from macbook.models.kernel.classifier import KernelClassifier
from macbook.models.kernel.features import KernelFeatures
from macbook.models.learner import Learner
from macbook.models.mac.em import LabelData, Weights, e_step, log_posterior, m_step, plain_em
from macbook.models.mac.label_code import LabelCode
from macbook.models.mac.model import CrowdClassifier
from macbook.models.mac.vote import VoteClassifier

__all__ = [
    "CommunityMAC",
    "CommunityWorkers",
    "CrowdClassifier",
    "KernelClassifier",
    "KernelFeatures",
    "LabelCode",
    "LabelData",
    "Learner",
    "VoteClassifier",
    "Weights",
    "e_step",
    "log_posterior",
    "m_step",
    "plain_em",
]
