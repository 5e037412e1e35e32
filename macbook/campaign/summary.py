"""A campaign in a few sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from macbook.aggregation import Aggregator, CommunityBCC
from macbook.aggregation.auto.doubts import refuted_estimate
from macbook.aggregation.labels import likeliest, ties
from macbook.aggregation.ordinal.scale import looks_like_scale
from macbook.answers import UNKNOWN
from macbook.campaign.findings import Findings
from macbook.campaign.outlook import SURE
from macbook.campaign.records import Records
from macbook.errors import option, warn
from macbook.io.tables.cells import show, show_all
from macbook.metrics import score_posterior
from macbook.models import Learner
from macbook.quality import Audit
from macbook.quality.beliefs import Fitted, question_beliefs

_SCORE_NAMES = {"nlpd": "NLPD", "micro_f1": "micro-F1", "average_recall": "average recall"}
# With fewer answers that meet another, the workers' accuracies are mostly the model's prior.
_LEAST_CHECKED = 60
# Beside a class with this many answers, a class with one stands out.
_COMMON = 20
_MOST_LABELS = 8


def counted(n: int, noun: str, plural: str | None = None) -> str:
    """``n`` and its noun.

    Examples
    --------
    >>> counted(1, "task"), counted(1200, "class", "classes")
    ('1 task', '1,200 classes')
    """
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def held_out_scores(model: Fitted, records: Records) -> tuple[dict[str, float], int]:
    """Scores against the true labels that the model has not seen, and on how many tasks."""
    if records.truth is None:
        return {}, 0
    answers, posterior = records.answers, model.posterior_
    truth, unseen = records.truth.reindex(answers.tasks), model.gold_ == UNKNOWN
    if answers.multilabel:
        truth = truth.reindex(columns=answers.labels).where(unseen)
    else:
        truth = truth.where(unseen[:, 0])
    if not answers.yes_no:
        # A true class that no worker used has probability zero.
        used = pd.Series(truth.to_numpy().ravel()).dropna().unique()
        unused = pd.Index(used).difference(answers.classes, sort=False)
        answers = answers.reindex(classes=answers.classes.append(unused))
        posterior = np.pad(posterior, [*[(0, 0)] * (posterior.ndim - 1), (0, len(unused))])
    if not (n_scored := len(truth.dropna(how="all"))):
        return {}, 0
    # A tie earns no share of the credit here: the label that was written is right or wrong.
    written = _written(model).to_numpy()
    if not answers.yes_no:
        written = answers.classes.get_indexer(written.ravel())[:, None] == np.arange(
            answers.n_classes
        )
    nlpd = score_posterior(posterior, answers, truth)["nlpd"]
    return score_posterior(written, answers, truth) | {"nlpd": nlpd}, n_scored


def reading_lines(records: Records) -> Iterator[str]:
    """What was read, and what was left out."""
    answers = records.answers
    kinds = counted(answers.n_classes, "class", "classes")
    n_active = int(np.count_nonzero(np.bincount(answers.worker)))
    yield (
        f"{counted(len(answers), 'answer')} from {counted(n_active, 'worker')} on "
        f"{counted(answers.n_tasks, 'task')}, with "
        f"{counted(answers.n_labels, 'label') if answers.multilabel else kinds}."
    )
    yield from (*records.report.readings, *records.report.lines())
    uses = np.bincount(answers.value, minlength=answers.n_classes)
    if not answers.multilabel and uses.max() >= _COMMON and (uses == 1).any():
        yield f"Given only once, so perhaps mistyped: {show_all(answers.classes[uses == 1], 3)}."


def summarise(found: Findings) -> Iterator[str]:
    """The lines of a summary."""
    yield from reading_lines(found.records)
    yield from _agreement_lines(found)
    yield from label_lines(found)
    if found.measured is not None:
        yield from _measured_lines(found, found.measured)


def label_lines(found: Findings) -> Iterator[str]:
    """How the labels were arrived at, and what the model and any held-out gold say of them."""
    records, model, final, outlook = found.records, found.model, found.final, found.outlook
    answers, known = records.answers, model.gold_ != UNKNOWN
    if known.any():
        yield f"Learned from the gold labels of {counted(known.any(axis=1).sum(), 'task')}."
    given = answers.counts().sum(axis=2)
    if len(answers) or known.any():
        yield from _model_lines(model, found.aggregator)
        yield from (f"Warning: {doubt}" for doubt in getattr(found.aggregator, "warnings_", ()))
        yield from _group_lines(found)
        if found.scores is None and looks_like_scale(answers, records.is_ordered):
            yield (
                "The classes look like a scale, as workers who differ are seldom far apart: try "
                f"{option('method', 'ordinal')}."
            )
        yield from _guess_lines(found, informed=(given > 0) | (final.gold_ != UNKNOWN))
    if outlook is not None:
        error = "{1:.1%} to {2:.1%}".format(*found.error_range)
        yield (
            f"Estimated error: {f'{outlook.error:.1%}' if found.measured else error} of labels. "
            f"Still in doubt (under {SURE:.0%} sure): {outlook.in_doubt:.1%} of "
            f"{'questions' if answers.multilabel else 'tasks'}."
        )
    if found.audit is not None:
        yield from _audit_lines(found, found.audit)
    elif outlook is not None and len(answers):
        checked = given[given + known > 1].sum()
        yield (
            "That is a rough range, as few answers can be checked against another yet."
            if checked < max(_LEAST_CHECKED, len(answers) / 2)
            else "Such a range holds for nine real crowds in ten; an audit measures the error."
        )
    scores, n_scored = held_out_scores(final, records)
    if scores:
        listed = ", ".join(f"{_SCORE_NAMES.get(k, k)} {value:.3f}" for k, value in scores.items())
        yield f"Against the gold labels of {counted(n_scored, 'task')}, not learned from: {listed}."
        if outlook is not None and (doubt := _refutation(final, records)):
            warn(doubt)
            yield f"Warning: {doubt}"
    elif records.truth is not None:
        yield "Nothing was scored: no task with a true label for scoring was left to infer."


def _group_lines(found: Findings) -> Iterator[str]:
    views, named = found.viewpoints, found.records.groups
    if named is not None and hasattr(found.aggregator, "group_correlation_"):
        correlations = found.aggregator.group_correlation_.nlargest(_MOST_LABELS)
        listed = "; ".join(f"{show(name)} {value:.2f}" for name, value in correlations.items())
        yield f"A group's answers count for less as far as its errors are correlated: {listed}."
    elif named is not None:
        yield "This method takes a group's workers to be independent; auto and ordinal do not."
    if views.warning:
        yield f"Warning: {views.warning}"
    elif len(views.groups):
        yield "No two of the groups clearly differ, beyond how careful they are."


def _audit_lines(found: Findings, audit: Audit) -> Iterator[str]:
    blank = f" ({audit.n_blank_:,} more still blank)" * (audit.n_blank_ > 0)
    changed = int((_written(audit) != _written(found.model)).to_numpy().sum())
    checks = counted(audit.n_checked_, "check")
    verb = "Learned from" if audit.measures_ else "Used"
    yield f"{verb} {checks}{blank}, which changed {counted(changed, 'label')}."
    yield from (f"Warning: {doubt}" for doubt in audit.warnings_)


def _measured_lines(found: Findings, audit: Audit) -> Iterator[str]:
    yield (
        "Accuracy, measured by the checks: {:.1%} (95% interval {:.1%} to {:.1%}). "
        "This is the figure to quote."
    ).format(*audit.accuracy())
    shares = found.shares.nlargest(_MOST_LABELS, "share")
    listed = "; ".join(
        f"{show(name)} {share:.1%} ({low:.1%} to {high:.1%})"
        for name, share, low, high in shares.itertuples()
    )
    rest = len(found.shares) - len(shares)
    yield f"True shares, with 95% intervals: {listed}{f'; {rest} more' * (rest > 0)}."


def _refutation(model: Fitted, records: Records) -> str | None:
    """What the held-out gold says of the estimated error, if it is far too hopeful."""
    answers, written = records.answers, pd.DataFrame(_written(model))
    truth = pd.DataFrame(records.truth).reindex(answers.tasks)
    truth = truth.reindex(columns=answers.labels) if answers.multilabel else truth
    scored = truth.notna().to_numpy() & (model.gold_ == UNKNOWN)
    p = model.posterior_
    confidence = question_beliefs(p, answers).max(axis=1).reshape(scored.shape)
    return refuted_estimate(confidence[scored], (written.to_numpy() == truth.to_numpy())[scored])


def _written(model: Fitted) -> pd.Series | pd.DataFrame:
    return likeliest(model.answers_.choices_frame(model.posterior_), model.answers_.multilabel)


def _agreement_lines(found: Findings) -> Iterator[str]:
    table, multilabel = found.agreement, found.records.answers.multilabel
    # In plain letters, which any console can print.
    name = f"Agreement (Krippendorff's alpha{', interval scale' * (found.scores is not None)})"
    shown = ["{:z.2f} (95% interval {:z.2f} to {:z.2f})".format(*row) for row in table.to_numpy()]
    if shown and not multilabel:
        yield f"{name}: {shown[0]}."
    elif shown:
        lowest = [f"{show(label)} {text}" for label, text in zip(table.index, shown, strict=True)]
        rest = f"; {len(lowest) - _MOST_LABELS} more, up to {table['value'].max():z.2f}"
        listed = "; ".join(lowest[:_MOST_LABELS]) + rest * (len(lowest) > _MOST_LABELS)
        yield f"{name} by label, lowest first: {listed}."


def _model_lines(model: Aggregator | Learner, aggregator: object) -> Iterator[str]:
    if isinstance(aggregator, CommunityBCC):
        counts = np.atleast_1d(aggregator.n_communities_)
        if counts.min() == counts.max():
            yield f"The workers form {counted(counts[0], 'community', 'communities')}."
        else:
            yield f"The workers form {counts.min()} to {counts.max()} communities, by label."
    if isinstance(model, Learner) and model.weight_ is not None:
        used, n_labels = np.count_nonzero(model.weight_.answered), len(model.weight_.answered)
        if used == 0:
            yield "The features do not clearly predict the answers yet, so they overrule none."
        else:
            some = "" if used == n_labels else f" on {used} of the {n_labels} labels"
            yield f"The features predict the answers{some}, and were used."
    if isinstance(model, Learner) and len(model.distrusted_):
        yield (
            f"{show_all(model.distrusted_, 3)} answered most questions, and may err where the "
            "features mislead, as a machine does. Those answers count only as far as they predict "
            "the other workers'."
        )
    if not (model.converged_ and getattr(aggregator, "converged_", True)):
        yield "The model stopped before converging, so its probabilities are approximate."


def _guess_lines(found: Findings, informed: np.ndarray) -> Iterator[str]:
    """What rests on no answer, and what rests on a tie. ``informed`` is (n_tasks, n_labels)."""
    model, posterior = found.model, found.final.posterior_
    if unanswered := (~informed.any(axis=1)).sum():
        predicted = isinstance(model, Learner) and (
            model.weight_ is None or model.weight_.unanswered.any()
        )
        how = "predicted from the features" if predicted else "only a guess"
        yield f"No answer yet for {counted(unanswered, 'task')}: labels there are {how}."
    if tied := (ties(model.answers_, posterior).reshape(informed.shape) & informed).sum():
        yield f"{counted(tied, 'tie')} between equally likely labels; see the column 'tie'."
