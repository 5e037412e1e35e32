"""The labelling cycle in one object."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from macbook.aggregation import Aggregator
from macbook.answers import UNKNOWN, Answers
from macbook.campaign.batch import (
    check_request,
    expected_effort,
    next_batch,
    prices,
    usual_price,
    whole_task_batch,
)
from macbook.campaign.classifier import FeatureSource
from macbook.campaign.fitting import analyse, estimator
from macbook.campaign.invocation import Invocation
from macbook.campaign.last_round import LastRound, gain_between
from macbook.campaign.outlook import Outlook
from macbook.campaign.records import Records, read_records
from macbook.campaign.report import report_page, summary_facts
from macbook.campaign.result import Result
from macbook.campaign.summary import summarise
from macbook.errors import InputError, option
from macbook.io.checks import OWN_COLUMNS
from macbook.io.names import match_ids
from macbook.io.reading import Reading, as_names
from macbook.io.tables.headers import header_key
from macbook.models import Learner
from macbook.posterior import Posterior
from macbook.progress import working
from macbook.quality import (
    Estimate,
    Replacement,
    draw_audit,
    forecast_accuracy,
    replacement_test,
    soft_labels,
)
from macbook.quality.audit.draw import check_count
from macbook.quality.forecast import as_micro_f1


class Campaign:
    """A crowd's answers so far: their merged labels, the workers, and what to ask next.

    The inputs are the only state. They are read at once, and the model is fitted when first
    needed. For the next round, make a new campaign from the old answers and the new.

    Parameters
    ----------
    answers
        A path, DataFrame or array, or a list of them, in any layout that
        :func:`macbook.io.read_answers` takes. Batches from :meth:`suggest` are among those: their
        blank answers are pending. With no answers yet, give ``classes`` or ``labels``.
    features
        A path, DataFrame or array with a row for each task. Tasks that nobody has answered get
        predicted labels, and can be asked about. With ``text_column``, a column of text in this
        table gives the features.
    encoder
        For texts: a sentence-transformers model, as in :func:`macbook.datasets.text_features`.
    predictions
        A model's probabilities: a path or DataFrame with ``task`` and a column for each class or
        label, or a list with one for each model. They need not be calibrated, and count as far as
        they predict the answers. Tasks that nobody has answered get labels from them.
    gold
        True labels of some tasks, to learn from, or a list of such files. These tasks are not asked
        about. The table of :meth:`disagreements` serves, once some of it is filled in.
    train_on_gold
        Learn from the answers' own gold column too. By default it only scores the result.
    audit
        The rows of :meth:`draw_audit` as an expert has filled them in: a path or DataFrame, or a
        list with one for each round. They correct the labels, and measure their accuracy.
    score_against
        More true labels that only score the result.
    workers
        Who is available: a list of names, or a path or DataFrame with ``worker`` and optionally
        ``capacity`` (the most questions in one batch) and ``cost`` (of one answer). By default,
        everyone in the answers. A column ``group`` names workers who may err alike, such as
        language models, or who may see the tasks in their own way. A column ``account`` says what
        a labelling tool calls each worker.
    tasks
        Tasks to add to those in the answers and features: a list of names, a path or a DataFrame.
    show
        Columns of ``tasks``, such as a text or a link, to put beside each question in a batch,
        an audit, the disagreements or the report.
    by
        A column of ``tasks`` that sorts them into subgroups, for :meth:`subgroup_shares`.
    method
        ``"auto"``, ``"mv"``, ``"smoothed"``, ``"ds"``, ``"bcc"``, ``"cbcc"``, ``"mace"``,
        ``"glad"``, ``"ebcc"``, ``"mixed"``, ``"ordinal"``, an aggregator, or the class of one as
        ``"package.module:Class"``. With features it is the worker model of a
        :class:`macbook.models.Learner`, and may also be ``"cmac"`` or a whole learner.
    communities
        For ``"cbcc"``: how many, or ``"auto"`` to let the evidence choose.
    random_state
        Fixes the model's starts and the choice among equally good questions.
    progress
        Show on stderr what a long step is doing.
    **reading
        ``classes``, ``labels`` and the other options of :func:`macbook.io.read_answers`, and
        ``id_column``, ``text_column`` and ``decimal`` for the features.

    Examples
    --------
    >>> from macbook.campaign import Campaign
    >>> start = {"classes": ["cat", "dog"], "tasks": ["a", "b"], "workers": ["ann", "bob"]}
    >>> batch = Campaign(**start).suggest(4)
    >>> batch["answer"] = batch["task"].map({"a": "cat", "b": "dog"})
    >>> Campaign([batch], **start).labels_table()[["task", "label"]]
      task label
    0    a   cat
    1    b   dog
    """

    def __init__(
        self,
        answers: Any = None,
        *,
        features: Any = None,
        encoder: str | None = None,
        predictions: Any = None,
        gold: Any = None,
        train_on_gold: bool = False,
        audit: Any = None,
        score_against: Any = None,
        workers: Any = None,
        tasks: Any = None,
        show: Sequence[str] = (),
        by: str | None = None,
        method: str | Aggregator | Learner = "auto",
        communities: int | str = "auto",
        random_state: int | None = 0,
        progress: bool = False,
        **reading: Any,
    ) -> None:
        if not isinstance(random_state, int | np.integer | None) or (random_state or 0) < 0:
            raise InputError(f"random_state must be a whole number from 0, not {random_state!r}.")
        self._method = estimator(method, communities, random_state)
        if features is None and has_fit_parameter(self._method, "features"):
            raise InputError(f"{type(self._method).__name__} needs {option('features')}.")
        self.by, self._random_state, self._progress = by, random_state, progress
        inputs: dict[str, Any] = {
            "features": features,
            "encoder": encoder,
            "gold": gold,
            "train_on_gold": train_on_gold,
            "score_against": score_against,
            "workers": workers,
            "tasks": tasks,
            "show": as_names(show),
            "by": by,
            "audit": audit,
            "predictions": predictions,
        }
        settings = {"method": method, "communities": communities, "random_state": random_state}
        self._invocation = Invocation.of(answers, reading | inputs | settings)
        if self._method.takes_ratings:
            reading["ratings"] = True
            reading.setdefault("classes", self._method.classes)
        with working("Reading", progress), Reading(**reading) as options:
            self._records = read_records([] if answers is None else answers, options, **inputs)
        if self._method.takes_ratings:
            self._method.classes = options.classes or None
        if getattr(self._method, "groups", False) is None:
            self._method.set_params(groups=self._records.groups)

    @property
    def answers(self) -> Answers:
        """The answers that count, with every task, worker, label and class that is known."""
        return self._records.answers

    @property
    def aggregator(self) -> Any:
        """The fitted model of the workers, for their confusion matrices and communities."""
        return self._result.worker_model

    @property
    def classifier(self) -> Pipeline:
        """A fitted scikit-learn estimator for new tasks, which can be pickled.

        It takes features as this campaign was given them: a DataFrame with the same columns, an
        array, or texts. It has learned from the answers, the gold and any predictions, but not
        from an audit. Its last step is the :class:`macbook.models.Learner`.
        """
        return self._feature_source.pipeline(self._result.model)

    def predict(self, features: Any) -> pd.Series | pd.DataFrame:
        """The class of each new task, or in multi-label work a 0/1 table of tasks by labels.

        ``features`` is a path, or whatever :attr:`classifier` takes.
        """
        rows, tasks = self._feature_source.read(features)
        predicted = self.classifier.predict(rows)
        tasks = (pd.RangeIndex(len(predicted)) if tasks is None else tasks).rename("task")
        if self.answers.labels is None:
            return pd.Series(predicted, tasks, name="label")
        return pd.DataFrame(predicted, tasks, self.answers.labels.rename("label"))

    def labels_table(self) -> pd.DataFrame:
        """The merged labels of all tasks, as in :meth:`.Aggregator.labels_table`.

        If several columns together name a task, they come last, as they were typed.
        """
        table = self._result.final.labels_table()
        parts = self._records.task_columns
        return table.join(parts, on="task", rsuffix=" (given)") if parts.size else table

    def soft_labels(self) -> pd.DataFrame:
        """The chance of each answer from one more person; see :func:`macbook.quality.soft_labels`.

        The rows are those of :meth:`labels_table`, with a column ``soft_CLASS`` for each class, or
        in yes-or-no work one column, ``soft``.
        """
        answers = self.answers
        soft = soft_labels(self._result.final).to_numpy()
        soft = Posterior.from_array(answers, soft.reshape(answers.posterior_shape)).probabilities
        columns = {f"soft_{name}": soft[:, at] for at, name in enumerate(answers.classes)}
        table = pd.DataFrame({"soft": soft[:, 1]} if answers.yes_no else columns)
        return pd.concat([answers.question_names(), table], axis=1)

    def groups(self) -> pd.Series:
        """By worker, the groups that were named, or else any that were found to differ."""
        return self._result.viewpoints.groups.copy()

    def group_labels(self) -> pd.DataFrame:
        """Each group's own labels, in columns ``group_NAME``, and whether they are ``split``."""
        return self._result.viewpoints.labels.copy()

    def could_replace(
        self, candidate: Any, *, other_models: Sequence[Any] = (), margin: float = 0.1
    ) -> Replacement:
        """Could this worker replace an annotator? See :func:`macbook.quality.replacement_test`.

        The annotators are all workers but the candidate, its group and the ``other_models``.
        """
        workers, named = self.answers.workers, self._records.groups
        models = match_ids([candidate, *other_models], workers)
        if named is not None:
            models = models.append(named.index[named.isin(named[named.index.isin(models)])])
        people, scores = workers[~workers.isin(models)], self._result.model.scores_
        return replacement_test(
            self.answers, candidate, people=people, scores=scores, margin=margin
        )

    def workers_table(self) -> pd.DataFrame:
        """``worker, answers, accuracy`` and more; see :func:`macbook.quality.diagnose_workers`."""
        return self._result.workers.copy()

    def outlook(self) -> Outlook:
        """The estimated error of the labels, and the share of them in doubt."""
        self._check_probabilities()
        return self._result.outlook

    def error_range(self) -> Estimate:
        """The estimated error with its range, as in :func:`macbook.quality.error_range`."""
        self._check_probabilities()
        return self._result.error_range

    def accuracy(self) -> Estimate:
        """The accuracy of the labels as the audit measures it, with a 95% interval."""
        if self._result.audit is None:
            raise InputError(f"Measuring the accuracy needs checks, given with {option('audit')}.")
        return self._result.accuracy or self._result.audit.accuracy()

    def shares(self) -> pd.DataFrame:
        """The ``share`` of each class or label.

        After an audit it is the true share, with ``low`` and ``high``. Until then it is a count of
        the merged labels, without those that are mere guesses for lack of any answer.
        """
        return self._result.shares.copy()

    def subgroup_shares(self) -> pd.DataFrame:
        """The shares in each subgroup, as in :func:`macbook.quality.subgroup_shares`."""
        return _of_subgroups(self._result.subgroup_shares)

    def differences(self) -> pd.DataFrame:
        """How the subgroups' shares differ, as in :func:`macbook.quality.share_differences`."""
        return _of_subgroups(self._result.differences)

    def reliability(self) -> pd.DataFrame:
        """Observed agreement, κ and α, as in :func:`macbook.quality.reliability_table`."""
        return self._result.reliability.copy()

    def disagreements(self) -> pd.DataFrame:
        """The questions on which workers differ, least sure first, with each one's answer.

        Fill in the column ``settled`` as far as you like, and pass the table back as ``gold``.
        """
        return self._result.disagreements.copy()

    def scores(self) -> dict[str, float]:
        """How well the labels match the true ones that were not learned from; empty if none are."""
        return dict(self._result.held_out.scores)

    def summary(self, *, with_warnings: bool = True) -> str:
        """A few lines on how the files were read, what is in doubt, and how good the labels are."""
        lines = list(summarise(self._result))
        warnings = [f"Warning: {doubt}" for doubt in self._result.warnings]
        return "\n".join(lines + warnings * with_warnings)

    def facts(self) -> dict[str, Any]:
        """The summary's figures, as they are written to ``summary.json``."""
        return summary_facts(self._result)

    def report(self, folder: str = "results") -> str:
        """One page of HTML on the labels, the workers and what to do next. It needs no other file.

        The commands that it suggests take the results to lie in ``folder``.
        """
        return report_page(self._result, self._invocation, folder)

    def suggest(
        self,
        n: int | None = None,
        *,
        budget: float | None = None,
        open_worker: bool = False,
        whole_tasks: bool = False,
        available: Any = None,
    ) -> pd.DataFrame:
        """The next ``n`` questions, or all that are left, most useful first.

        With a ``budget``, the batch costs at most that much, and ``n`` may be left out.
        ``available`` says who may be asked about which task, as in :class:`macbook.selection.Pool`.

        The columns are ``task, worker``, in multi-label work ``label``, and an empty ``answer``.
        No worker gets a question that they have answered, declined or still hold, or that has
        gold or a check. The questions are those that reveal most about the labels, for their price.
        With ``"cmac"``, in multi-label work for named workers, they are those that
        teach the classifier most.

        With ``open_worker`` the worker is left blank and no question appears twice. A last column,
        ``answers_so_far``, lets a later round tell whether the question has been answered since.

        With ``whole_tasks`` the batch holds ``n // n_labels`` readings, in each of which one worker
        gets all the labels of a task that is new to them.
        """
        n = check_request(self._records, n, budget, open_worker, whole_tasks)
        self._check_probabilities()
        model = self._result.final
        choose: Any = whole_task_batch if whole_tasks else next_batch
        # Seeded by the round too, or each round would break its ties in the same way.
        rng = self._rng(len(self.answers))
        with working(f"Choosing {n:,} questions", self._progress):
            how = {"open_worker": open_worker, "to_teach": self._method.asks_to_teach, "rng": rng}
            how |= {"budget": np.inf if budget is None else budget, "available": available}
            batch = choose(model, self._records, model.gold_ != UNKNOWN, n, **how)
        return self._with_details(batch)

    def last_round(self) -> LastRound | None:
        """What the last of the answer files gained, found by fitting the model without it too.

        None if the answers do not come in rounds: in several files, or in one batch.
        """
        is_last, answers = self._records.last_round, self.answers
        if is_last is None or not is_last.any():
            return None
        self._check_probabilities()
        earlier = replace(self._records, answers=answers.take(~is_last))
        with warnings.catch_warnings(action="ignore"):
            before = self._fitted(earlier).model.beliefs_
        cost = prices(self._records).to_numpy()[answers.worker[is_last]].sum()
        gain = gain_between(before, self._result.model.beliefs_)
        return LastRound(int(is_last.sum()), float(cost), *gain)

    def cost(self, batch: pd.DataFrame) -> float:
        """What a batch costs at the workers' prices. A row with no worker costs the usual price."""
        price = batch["worker"].map(prices(self._records)).astype(float)
        return float(price.fillna(usual_price(self._records)).sum())

    def forecast(self, score: str = "accuracy") -> pd.DataFrame:
        """The table of :func:`macbook.quality.forecast_accuracy`, with the ``cost`` of each row.

        In multi-label work the ``score`` may be ``"micro_f1"``, which then takes the place of the
        accuracy.
        """
        self._check_probabilities()
        if score != "accuracy" and not (score == "micro_f1" and self.answers.yes_no):
            raise InputError("A forecast is of the accuracy or, in multi-label work, the micro-F1.")
        with working("Forecasting", self._progress):
            table = forecast_accuracy(
                self._result.final,
                effort=expected_effort(self._records),
                random_state=self._random_state,
            )
        if score == "micro_f1":
            table = as_micro_f1(table, self._result.posterior)
        return table.assign(cost=table["answers"] * usual_price(self._records))

    def draw_audit(self, n: int, *, whole_tasks: bool = False) -> pd.DataFrame:
        """``n`` questions for an expert to check, as in :func:`macbook.quality.draw_audit`.

        If the campaign has an ``audit`` already, this is the next round.
        """
        check_count(n, whole_tasks, self.answers)
        if taken := [name for name in self._records.details if header_key(name) in OWN_COLUMNS]:
            raise InputError(f"An audit has a column {taken[0]!r} of its own, so rename yours.")
        earlier = self._records.checks
        rng = self._rng(0 if earlier is None else len(earlier))
        drawn = draw_audit(
            self._result.final, n, earlier=earlier, whole_tasks=whole_tasks, random_state=rng
        )
        return self._with_details(drawn)

    @cached_property
    def _result(self) -> Result:
        return self._fitted(self._records)

    def _fitted(self, records: Records) -> Result:
        with working(f"Learning from {len(records.answers):,} answers", self._progress):
            return analyse(records, self._method, self._random_state)

    @property
    def _feature_source(self) -> FeatureSource:
        if self._records.feature_source is None:
            raise InputError(f"A classifier for new tasks needs {option('features')}.")
        return self._records.feature_source

    def _rng(self, turn: int) -> np.random.Generator:
        seed = None if self._random_state is None else [self._random_state, turn]
        return np.random.default_rng(seed)

    def _with_details(self, rows: pd.DataFrame) -> pd.DataFrame:
        details = self._records.details
        if details.columns.empty:
            return rows
        if lacking := rows["task"][~rows["task"].isin(details.index)].tolist():
            raise InputError(f"The list of tasks has nothing to show for task {lacking[0]!r}.")
        return rows.join(details, on="task")

    def _check_probabilities(self) -> None:
        if self._method.is_vote:
            raise InputError("A vote cannot say how sure it is; use another method, such as auto.")


def _of_subgroups(table: pd.DataFrame | None) -> pd.DataFrame:
    """A copy of a table that exists only if the tasks have subgroups."""
    if table is None:
        raise InputError(f"Subgroups need a column of the tasks, named with {option('by')}.")
    return table.copy()
