"""The constants of the default aggregator. Chapter 9 measures what each is worth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    """One set of constants for all data. Only the ablation and its kin use other values.

    Attributes
    ----------
    knows
        Before any answer can be checked, a worker is taken to know the truth this often, and
        otherwise to guess as the crowd answers.
    strength
        How many answers a prior on accuracy is worth, until the answers say otherwise.
    class_strength
        How many answers it takes to show that a class is easier or harder than the rest.
    correlation
        How alike two answers to one task are taken to be, given its class, in a crowd whose
        answers are not independent.
    detail
        The weight that a wary model gives the finest habits, which partly reflect the tasks that a
        worker happened to meet.
    lopsidedness
        With two classes, a wary model keeps a worker's odds of being right on either class above
        their overall odds divided by this, or by a third of the answers a task if that is more.
    anchor_shares, skill, favourites, by_class, mistakes, leave_out, learn_strengths
        Switches for the parts of the model.
    test_independence
        If false, every crowd is taken to be dependent.
    """

    knows: float = 0.6
    strength: float = 10.0
    class_strength: float = 100.0
    correlation: float = 0.35
    detail: float = 0.5
    lopsidedness: float = 2.0
    anchor_shares: bool = True
    skill: bool = True
    favourites: bool = True
    by_class: bool = True
    mistakes: bool = True
    leave_out: bool = True
    learn_strengths: bool = True
    test_independence: bool = True
