"""The constants of the default aggregator. Chapter 9 measures what each is worth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    """One set of constants for all data. Only the ablation and its kin use other values.

    Attributes
    ----------
    belief
        How often a worker is taken to be right before any answer can be checked.
    strength
        How many answers a prior on accuracy is worth, until the answers say otherwise.
    class_strength
        How many answers it takes to show that a class is easier or harder than the rest.
    shares_strength
        How many tasks' worth of weight pulls the class shares towards the answers' own shares.
    correlation
        How alike two answers to one task are taken to be, given its class, in a crowd whose
        answers are not independent.
    detail
        The weight of the finest habits in such a crowd, where they partly reflect which tasks a
        worker happened to meet. In an independent crowd it is 1.
    skill, by_class, mistakes, leave_out, learn_strengths, test_independence
        Switches for the parts of the model.
    """

    belief: float = 0.7
    strength: float = 10.0
    class_strength: float = 100.0
    shares_strength: float = 20.0
    correlation: float = 0.35
    detail: float = 0.5
    skill: bool = True
    by_class: bool = True
    mistakes: bool = True
    leave_out: bool = True
    learn_strengths: bool = True
    test_independence: bool = True
