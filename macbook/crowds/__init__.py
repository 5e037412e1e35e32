"""Something that answers a query: simulated annotators, or a recorded crowd replayed."""

from macbook.crowds.awkward import AWKWARD_KINDS, simulate_awkward
from macbook.crowds.kinds import CROWD_KINDS, simulate_crowd
from macbook.crowds.protocols import Crowd
from macbook.crowds.recorded import RecordedCrowd
from macbook.crowds.simulated import SimulatedCrowd

__all__ = [
    "AWKWARD_KINDS",
    "CROWD_KINDS",
    "Crowd",
    "RecordedCrowd",
    "SimulatedCrowd",
    "simulate_awkward",
    "simulate_crowd",
]
