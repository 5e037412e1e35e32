"""All that is known of a campaign's labels and workers, each part worked out when first needed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from macbook.aggregation import Aggregator, AutoAggregator, OrdinalModel, VoteShares
from macbook.arrays import Floats
from macbook.campaign.outlook import Outlook, estimate_outlook
from macbook.campaign.records import Records
from macbook.campaign.viewpoints import Viewpoints
from macbook.models import Learner
from macbook.models.aggregator_workers import AggregatorWorkers
from macbook.quality import Audit, Estimate, diagnose_workers, error_range, krippendorff_alpha
from macbook.quality.audit.corrected import Corrected
from macbook.quality.audit.gold import corrected_by_gold
from macbook.quality.beliefs import choice_names, question_beliefs


@dataclass(frozen=True, eq=False)
class Findings:
    """A campaign's records, and a model that was fitted to them without seeing any audit."""

    records: Records
    model: Aggregator | Learner

    @property
    def aggregator(self) -> Any:
        """The model without its features."""
        workers = getattr(self.model, "workers_", self.model)
        return workers.aggregator if isinstance(workers, AggregatorWorkers) else workers

    @cached_property
    def audit(self) -> Audit | None:
        """The audit, if any of its checks is filled in."""
        checks = self.records.checks
        if checks is None or checks["answer"].isna().all():
            return None
        return Audit(self.model, checks)

    @property
    def measured(self) -> Audit | None:
        """The audit, if its checks are a random sample."""
        return self.audit if self.audit is not None and self.audit.measures_ else None

    @cached_property
    def error_range(self) -> Estimate:
        """How many of the final labels may be wrong, to judge by the model."""
        return error_range(self.final)

    @cached_property
    def final(self) -> Aggregator | Learner | Corrected:
        """What the labels are taken from: the model, corrected as far as checks or gold allow."""
        if self.audit is None and isinstance(self.model, Aggregator):
            return corrected_by_gold(self.model) or self.model
        return self.audit or self.model

    @property
    def outlook(self) -> Outlook | None:
        """None for a plain vote, whose shares are no probabilities."""
        if self.measured is None and isinstance(self.aggregator, VoteShares):
            return None
        return estimate_outlook(self.final.posterior_, self.records.answers.yes_no)

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Each class's or label's ``share`` and, after an audit, its ``low`` and ``high``."""
        if self.measured is not None:
            return self.measured.shares()
        means = self.final.posterior_.mean(axis=0).ravel()
        return pd.DataFrame({"share": means}, choice_names(self.records.answers))

    @property
    def scores(self) -> Floats | None:
        """Where each class lies, if the model takes them for a scale."""
        return self.aggregator.scores_ if isinstance(self.aggregator, OrdinalModel) else None

    @cached_property
    def viewpoints(self) -> Viewpoints:
        """The groups of workers, named or found."""
        method = self.aggregator if isinstance(self.aggregator, Aggregator) else AutoAggregator()
        return Viewpoints(self.records.answers, method, self.records.groups, self.scores)

    @cached_property
    def beliefs(self) -> Any:
        """The final beliefs, shape (n_questions, n_classes)."""
        return question_beliefs(self.final.posterior_, self.records.answers)

    @cached_property
    def workers(self) -> pd.DataFrame:
        """The table of :func:`macbook.quality.diagnose_workers`."""
        table = diagnose_workers(self.final, self.error_range)
        return self.viewpoints.with_groups(table, self.measured is not None)

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """Krippendorff's α as ``value, low, high``, for each label that has one, lowest first."""
        answers = self.records.answers
        labels = [None] if answers.labels is None else answers.labels
        parts, scale = list(answers.by_label()), "nominal"
        if self.scores is not None:
            names = pd.Index(self.scores)
            parts, scale = [replace(part, classes=names) for part in parts], "interval"
        table = pd.DataFrame([krippendorff_alpha(part, scale) for part in parts], labels)
        return table.dropna().sort_values("value", kind="stable")
