"""All that one analysis found. The terminal, the report and the files only render it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from macbook.aggregation import Aggregator, AutoAggregator
from macbook.aggregation.ordinal.scale import grade_scores, looks_like_scale
from macbook.aggregation.worker_model import WorkerModel
from macbook.campaign.batch import expected_effort
from macbook.campaign.confusions import Confusions
from macbook.campaign.disagreements import disagreements_table
from macbook.campaign.held_out import HeldOut, score_held_out
from macbook.campaign.outlook import SURE, Outlook
from macbook.campaign.records import Records
from macbook.campaign.viewpoints import Viewpoints
from macbook.errors import InputError, warn
from macbook.fitted import Fitted
from macbook.posterior import Posterior
from macbook.quality import (
    Audit,
    Estimate,
    diagnose_workers,
    error_range,
    forecast_accuracy,
    reliability_table,
    share_differences,
    subgroup_shares,
)
from macbook.quality.audit.gold import corrected_by_gold
from macbook.quality.scorecard import Scale, Scorecard
from macbook.quality.subgroups import counted_shares, has_basis


@dataclass(frozen=True, eq=False)
class Result:
    """A campaign's findings, each worked out once, when it is first needed.

    Attributes
    ----------
    records
    model
        It was fitted to the records without seeing any audit.
    worker_model
        The part of it that judges the workers, which without features is the whole.
    """

    records: Records
    model: Fitted
    worker_model: WorkerModel

    @cached_property
    def audit(self) -> Audit | None:
        """The audit, if any of its checks is filled in."""
        checks = self.records.checks
        if checks is None or checks["answer"].isna().all():
            return None
        return Audit(self.model, checks)

    @cached_property
    def final(self) -> Fitted:
        """What the labels are taken from: the model, corrected as far as checks or gold allow."""
        if self.audit is None and self.model is self.worker_model:
            return corrected_by_gold(self._aggregator) or self.model
        return self.audit or self.model

    @property
    def posterior(self) -> Posterior:
        """The final beliefs."""
        return self.final.beliefs_

    @cached_property
    def accuracy(self) -> Estimate | None:
        """As the audit measures it, if its checks are a random sample."""
        return self.audit.accuracy() if self.audit and self.audit.measures_ else None

    @cached_property
    def outlook(self) -> Outlook:
        """The model's own estimate."""
        confidence = self.posterior.confidence
        return Outlook(float(1 - confidence.mean()), float(np.mean(confidence < SURE)))

    @property
    def has_estimate(self) -> bool:
        """False for a plain vote, whose shares are no probabilities."""
        return self.accuracy is not None or not self.worker_model.is_vote

    @cached_property
    def error_range(self) -> Estimate:
        """How many of the final labels may be wrong, to judge by the model."""
        return error_range(self.final)

    @cached_property
    def forecast(self) -> pd.DataFrame | None:
        """The table of :func:`macbook.quality.forecast_accuracy`, unless the job is too large."""
        try:
            return forecast_accuracy(self.final, effort=expected_effort(self.records))
        except InputError:
            return None

    @cached_property
    def written(self) -> pd.DataFrame:
        """On how many tasks each class or label is written, leaving out mere guesses."""
        return counted_shares(self.posterior, has_basis(self.final))

    @cached_property
    def shares(self) -> pd.DataFrame:
        """The ``share`` of each class or label: as written or, with ``low`` and ``high``, true."""
        return self.audit.shares() if self.audit and self.accuracy else self.written[["share"]]

    @cached_property
    def subgroup_shares(self) -> pd.DataFrame | None:
        """The table of :func:`macbook.quality.subgroup_shares`, if the tasks have subgroups."""
        subgroups = self.records.subgroups
        return None if subgroups is None else subgroup_shares(self.final, subgroups)

    @cached_property
    def differences(self) -> pd.DataFrame | None:
        """The table of :func:`macbook.quality.share_differences`, likewise."""
        return None if self.subgroup_shares is None else share_differences(self.subgroup_shares)

    @cached_property
    def scale(self) -> Scale | None:
        """Where the classes lie, if the method takes them for grades or they behave as grades."""
        answers, scores = self.records.answers, self.model.scores_
        if scores is None and looks_like_scale(answers, self.records.is_ordered):
            scores = grade_scores(answers.classes, answers.classes)
        return None if answers.yes_no else Scale.of(scores)

    @cached_property
    def held_out(self) -> HeldOut:
        """How the labels fare against the true ones that were not learned from."""
        return score_held_out(self.posterior, self.records.truth, self.scale)

    @cached_property
    def scorecard(self) -> Scorecard | None:
        """The best-founded scores: an audit's, else those on held-out gold, else the model's."""
        if self.audit and self.accuracy:
            return Scorecard.from_audit(self.audit, self.scale)
        if self.held_out.scorecard or not self.has_estimate:
            return self.held_out.scorecard
        return Scorecard.from_model(self.posterior, self.scale)

    @property
    def is_fully_scored(self) -> bool:
        """Whether held-out gold covers every label that was inferred, and leaves no doubt."""
        card, n_open = self.scorecard, np.count_nonzero(~self.posterior.is_known)
        return card is not None and card.basis == "gold" and len(card.questions) == n_open

    @cached_property
    def confusions(self) -> Confusions:
        """The single answers, counted against the written labels."""
        return Confusions.of(self.posterior)

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        """The open questions on which the workers differ, for a person to settle."""
        return disagreements_table(self.posterior, self.records.shown)

    @cached_property
    def viewpoints(self) -> Viewpoints:
        """The groups of workers, named or found."""
        records = self.records
        return Viewpoints(records.answers, self._aggregator, records.groups, self.model.scores_)

    @cached_property
    def workers(self) -> pd.DataFrame:
        """The table of :func:`macbook.quality.diagnose_workers`."""
        table = diagnose_workers(self.final, self.error_range)
        return self.viewpoints.with_groups(table, has_truth=self.accuracy is not None)

    @cached_property
    def reliability(self) -> pd.DataFrame:
        """The table of :func:`macbook.quality.reliability_table`."""
        return reliability_table(self.records.answers, scores=self.model.scores_)

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """Krippendorff's α as ``value, low, high``, for each label that has one, lowest first."""
        name = "alpha" if self.model.scores_ is None else "interval_alpha"
        table = self.reliability.filter(regex=f"^{name}").set_axis(Estimate._fields, axis=1)
        labels = self.records.answers.labels
        table = table.set_axis([None] if labels is None else labels)
        return table.dropna().sort_values("value", kind="stable")

    @cached_property
    def warnings(self) -> list[str]:
        """Every reason for doubt, from the reading to the scoring. Each has been issued once."""
        of_groups = self.viewpoints.warning if len(self.records.answers) else None
        of_gold = self.held_out.refutation if self.has_estimate else None
        if of_gold:
            warn(of_gold)
        of_audit = self.audit.warnings_ if self.audit else ()
        found = [*self.records.report.warnings, *self.worker_model.warnings_, of_groups, *of_audit]
        return list(filter(None, [*found, of_gold]))

    @property
    def _aggregator(self) -> Aggregator:
        """A model that works without features. CMAC's worker model does not."""
        return self.worker_model.on_its_own() or AutoAggregator()
