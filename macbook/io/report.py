"""What reading left out or took a view on."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadReport:
    """What was left out while reading answers, and what was assumed.

    Attributes
    ----------
    repeats : int
        Answers that repeat another exactly, and were counted once.
    conflicts : int
        Questions that one worker answered in several ways. All those answers were left out.
    skipped, rejected : int
        Rows that the worker skipped or left blank, and rows that the requester rejected.
    pending : int
        Questions that were asked and still await an answer.
    notes : tuple of str
        A sentence for each other thing that the user should know.
    """

    repeats: int = 0
    conflicts: int = 0
    skipped: int = 0
    rejected: int = 0
    pending: int = 0
    notes: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        """The report as sentences, of which there are none for a clean file."""
        counts = [
            (self.repeats, "exact repeat", "counted once"),
            (self.conflicts, "question", "with conflicting answers from one worker left out"),
            (self.skipped, "skipped or blank answer", "left out"),
            (self.rejected, "rejected answer", "left out"),
            (self.pending, "question", "still pending"),
        ]
        return [
            f"{count:,} {noun}{'' if count == 1 else 's'} {fate}."
            for count, noun, fate in counts
            if count
        ] + list(self.notes)
