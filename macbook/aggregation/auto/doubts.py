"""Signs that the answers alone cannot settle the labels. Each check gives a sentence, or None.

None of them changes a label or a probability.
"""

import numpy as np
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from macbook.aggregation.auto.abstention import FEWEST_ANSWERS
from macbook.aggregation.dependence import FALSE_ALARM, Dependence
from macbook.aggregation.questions import Questions
from macbook.answers import Answers
from macbook.arrays import Bools, Floats

CHECK = "check some labels against gold"


def copiers(dependence: Dependence, answers: Answers) -> str | None:
    """Two workers who agree too well look flawless, unless they are counted once."""
    if not len(pairs := dependence.copiers):
        return None
    first, second = answers.workers[pairs[0]].tolist()
    more = f", as do {len(pairs) - 1} more pairs" * (len(pairs) > 1)
    return (
        f"Workers {first!r} and {second!r} agree suspiciously often{more}. Answers that seem to "
        "be copies were counted about once."
    )


def uneven_routing(questions: Questions, class_shares: Floats, own_shares: Floats) -> str | None:
    """Workers who see different classes cannot be told from workers with different biases."""
    if own_shares is class_shares:
        return None
    usual = np.tile(class_shares, (questions.answers.n_tasks, 1))
    shift = np.abs(own_shares - usual).sum(axis=1)[questions.answers_per_question > 1] / 2
    if len(shift) < FEWEST_ANSWERS or shift.mean() < 0.2:
        return None
    by_worker = questions.matrix(questions.worker, questions.n_workers)
    links = sparse.block_array([[None, by_worker], [by_worker.T, None]])
    team = connected_components(links, directed=False)[1][questions.question]
    is_split = np.bincount(team).max() < 0.9 * len(team)
    cause = "Separate teams share no task, and" if is_split else "As if tasks were routed, workers"
    return (
        f"{cause} give very different mixes of classes. That was put down to their tasks and not "
        f"to bias; to tell which it is, give some tasks to random workers, or {CHECK}."
    )


def disagreement(first: Floats, second: Floats) -> str | None:
    """Two good models with posteriors (n_questions, n_classes) that choose different labels."""
    # A question counts only if the first model finds its own choice twice as likely.
    theirs = np.take_along_axis(first, second.argmax(axis=1, keepdims=True), axis=1)[:, 0]
    differs = theirs < first.max(axis=1) / 2
    if differs.sum() < FEWEST_ANSWERS / 2 or differs.mean() < 0.05:
        return None
    return (
        f"Two good models disagree on {differs.mean():.0%} of the labels, so the answers do not "
        f"settle which workers to trust: {CHECK}."
    )


def refuted_estimate(confidence: Floats, is_right: Bools) -> str | None:
    """Gold that finds too many wrong labels for their ``confidence``; both (n_questions,)."""
    expected, wrong, n = 1 - float(np.mean(confidence)), int(np.sum(~is_right)), len(is_right)
    # A binomial spreads wider than the true sum of unequal chances, so this test is cautious.
    if wrong < max(1.5 * n * expected, 5) or stats.binom.sf(wrong - 1, n, expected) > FALSE_ALARM:
        return None
    return (
        f"The gold labels refute the estimated error: {wrong / n:.1%} of {n:,} labels are wrong, "
        f"where the answers suggest {expected:.1%}. The workers share mistakes, or the gold "
        "follows other rules."
    )
