"""Signs that the answers alone cannot settle the labels. Each check gives a sentence, or None.

None of them changes a label or a probability.
"""

import numpy as np
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from macbook.aggregation.confusion import normalised
from macbook.aggregation.questions import Questions
from macbook.answers import Answers
from macbook.arrays import Bools, Floats, Ints, totals

FALSE_ALARM = 0.01
FEWEST_ANSWERS = 20
MAX_PAIRS = 2_000_000
CHECK = "check some labels against gold"


def copying_pairs(questions: Questions) -> Ints:
    """Pairs of workers who differ far less than independent ones would, shape (n_pairs, 2).

    They differ at most 0.3 times as often as their agreement with others predicts, or a tenth as
    often as the crowd's answers do. Workers who always give the same answer are no copiers.
    """
    is_busy = questions.given.sum(axis=1) >= FEWEST_ANSWERS
    # A large job is sampled, as the work grows with the square of the answers per question.
    step = 1 + int(np.square(questions.answers_per_question).sum() // MAX_PAIRS)
    kept = is_busy[questions.worker] & (questions.question % step == 0)
    question, worker = questions.question[kept], questions.worker[kept]

    def coincidences(row: Ints) -> sparse.csr_array:
        rows = np.unique(row, return_inverse=True)[1]
        shape = (len(rows), questions.n_workers)
        answered = sparse.csr_array((np.ones(len(rows)), (rows, worker)), shape)
        return sparse.triu(answered.T @ answered, 1, "csr")

    met = coincidences(question).tocoo()
    if met.nnz == 0:
        return np.empty((0, 2), dtype=np.intp)
    alike = coincidences(question * questions.n_classes + questions.value[kept])
    differed = met.data - alike[met.row, met.col]
    usual = differed.sum() / met.data.sum()
    shares = normalised(questions.given.sum(axis=0))
    predicted = _predicted_difference(met, differed, by_chance=float(1 - shares @ shares))
    is_close = differed <= np.maximum(0.3 * predicted, usual / 10) * met.data
    close = np.flatnonzero(is_close & (met.data >= FEWEST_ANSWERS))
    least = np.maximum(predicted[close] / 2, usual / 3)
    is_sure = stats.binom.cdf(differed[close], met.data[close], least) < FALSE_ALARM / met.nnz
    pairs = np.column_stack([met.row[close], met.col[close]])[is_sure]
    first, second = (normalised(questions.given[who]) for who in pairs.T)
    return pairs[1 - np.vecdot(first, second) > usual / 2]


def _predicted_difference(met: sparse.coo_array, differed: Floats, by_chance: float) -> Floats:
    """How often each pair of workers that ``met`` would differ if independent; 0 if unknown.

    Then κ between two workers is the product of their reliabilities. So it is the product of their
    κs with third workers, over κ among those.
    """

    def with_others(by_pair: Floats) -> Floats:
        own = totals(met.row, by_pair, met.shape[0]) + totals(met.col, by_pair, met.shape[0])
        first, second = own[met.row] - by_pair, own[met.col] - by_pair
        return np.array([first, second, by_pair.sum() - by_pair - first - second])

    meetings = with_others(met.data)
    first, second, others = 1 - with_others(differed) / np.maximum(meetings * by_chance, 1e-12)
    is_known = (meetings >= FEWEST_ANSWERS).all(axis=0) & (others > 0.1)
    return is_known * by_chance * (1 - np.clip(first * second / np.maximum(others, 0.1), 0, 1))


def copiers(questions: Questions, answers: Answers) -> str | None:
    """Two workers who agree too well look flawless, and then overrule all the others."""
    if not len(pairs := copying_pairs(questions)):
        return None
    first, second = answers.workers[pairs[0]].tolist()
    more = f", as do {len(pairs) - 1} more pairs" * (len(pairs) > 1)
    return (
        f"Workers {first!r} and {second!r} agree suspiciously often{more}. They were taken to be "
        f"independent, and so very good; if one copies the other, leave one out, or {CHECK}."
    )


def uneven_routing(questions: Questions, class_shares: Floats, prior: Floats) -> str | None:
    """Workers who see different classes cannot be told from workers with different biases."""
    usual = np.repeat(class_shares, questions.n_tasks, axis=0)
    shift = np.abs(prior - usual).sum(axis=1)[questions.answers_per_question > 1] / 2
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
