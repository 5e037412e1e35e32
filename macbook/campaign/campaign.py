"""The labelling cycle in one object."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from macbook.aggregation import BY_NAME, Aggregator, VoteShares
from macbook.answers import Answers
from macbook.campaign.batch import check_request, next_batch
from macbook.campaign.outlook import Outlook, estimate_outlook
from macbook.campaign.records import read_records
from macbook.campaign.summary import held_out_scores, summarise
from macbook.errors import InputError, option
from macbook.io.reading import Reading, as_names
from macbook.models import CommunityMAC, Learner
from macbook.models.aggregator_workers import AggregatorWorkers
from macbook.progress import working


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
    gold
        True labels of some tasks, to learn from. These tasks are not asked about.
    train_on_gold
        Learn from the answers' own gold column too. By default it only scores the result.
    score_against
        More true labels that only score the result.
    workers
        Who is available: a list of names, or a path or DataFrame with ``worker`` and optionally
        ``capacity`` (the most questions in one batch) and ``cost`` (of one answer). By default,
        everyone in the answers.
    tasks
        Tasks to add to those in the answers and features: a list of names, a path or a DataFrame.
    show
        Columns of ``tasks``, such as a text or a link, to put beside each question in a batch.
    method
        ``"auto"``, ``"mv"``, ``"smoothed"``, ``"ds"``, ``"bcc"``, ``"cbcc"``, ``"mace"``,
        ``"glad"``, ``"ebcc"``, ``"mixed"``, or an aggregator. With features it is the worker
        model of a :class:`macbook.models.Learner`, and may also be ``"cmac"`` or a whole learner.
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
        gold: Any = None,
        train_on_gold: bool = False,
        score_against: Any = None,
        workers: Any = None,
        tasks: Any = None,
        show: Sequence[str] = (),
        method: str | Aggregator | Learner = "auto",
        communities: int | str = "auto",
        random_state: int | None = 0,
        progress: bool = False,
        **reading: Any,
    ) -> None:
        if not isinstance(random_state, int | np.integer | None) or (random_state or 0) < 0:
            raise InputError(f"random_state must be a whole number from 0, not {random_state!r}.")
        self._method = _estimator(method, communities, random_state)
        if features is None and isinstance(self._method, Learner):
            raise InputError(f"{type(self._method).__name__} needs {option('features')}.")
        self._random_state, self._progress = random_state, progress
        with working("Reading", progress), Reading(**reading) as options:
            self._records = read_records(
                [] if answers is None else answers,
                options,
                features=features,
                encoder=encoder,
                gold=gold,
                train_on_gold=train_on_gold,
                score_against=score_against,
                workers=workers,
                tasks=tasks,
                show=as_names(show),
            )

    @property
    def answers(self) -> Answers:
        """The answers that count, with every task, worker, label and class that is known."""
        return self._records.answers

    @property
    def aggregator(self) -> Any:
        """The fitted model of the workers, for their confusion matrices and communities."""
        workers = getattr(self._model, "workers_", self._model)
        return workers.aggregator if isinstance(workers, AggregatorWorkers) else workers

    def labels_table(self) -> pd.DataFrame:
        """The merged labels of all tasks, as in :meth:`.Aggregator.labels_table`."""
        return self._model.labels_table()

    def workers_table(self) -> pd.DataFrame:
        """``worker, answers, accuracy``, and ``community`` if the model has communities."""
        return self._model.workers_table()

    def outlook(self) -> Outlook:
        """The estimated error of the labels, and the share of tasks in doubt."""
        self._check_probabilities()
        return estimate_outlook(self._model.posterior_, self.answers.multilabel)

    def scores(self) -> dict[str, float]:
        """How well the labels match the true ones that were not learned from; empty if none are."""
        return held_out_scores(self._model, self._records)[0]

    def summary(self) -> str:
        """A few lines on how the files were read, what is in doubt, and how good the labels are."""
        return "\n".join(summarise(self._model, self.aggregator, self._records))

    def suggest(self, n: int, *, open_worker: bool = False) -> pd.DataFrame:
        """The next ``n`` questions, or all that are left, most useful first.

        The columns are ``task, worker``, in multi-label work ``label``, and an empty ``answer``.
        No worker gets a question that they have answered, declined or still hold. The questions are
        those that reveal most about the tasks' own labels. With ``"cmac"``, in multi-label work
        for named workers, they are those that teach the classifier most.

        With ``open_worker`` the worker is left blank and no question appears twice. A last column,
        ``answers_so_far``, lets a later round tell whether the question has been answered since.
        """
        check_request(self._records, n, open_worker)
        self._check_probabilities()
        # Seeded by the round too, or each round would break its ties in the same way.
        seed = None if self._random_state is None else [self._random_state, len(self.answers)]
        model, rng = self._model, np.random.default_rng(seed)
        with working(f"Choosing {n:,} questions", self._progress):
            batch = next_batch(model, self._records, n, open_worker=open_worker, rng=rng)
        details = self._records.details
        if details.columns.empty:
            return batch
        if lacking := batch["task"][~batch["task"].isin(details.index)].tolist():
            raise InputError(f"The list of tasks has nothing to show for task {lacking[0]!r}.")
        return batch.join(details, on="task")

    @cached_property
    def _model(self) -> Aggregator | Learner:
        records, model = self._records, self._method
        with working(f"Learning from {len(self.answers):,} answers", self._progress):
            if isinstance(model, Aggregator):
                if records.features is None:
                    return model.fit(records.answers, records.gold)
                model = Learner(workers=model, random_state=self._random_state)
            features = pd.DataFrame(records.features, records.answers.tasks, copy=False)
            return model.fit(features, records.answers, records.gold)

    def _check_probabilities(self) -> None:
        if isinstance(self._method, VoteShares):
            raise InputError("A vote cannot say how sure it is; use another method, such as auto.")


def _estimator(method: Any, communities: int | str, seed: int | None) -> Aggregator | Learner:
    if isinstance(method, Aggregator | Learner):
        return clone(method)
    known: dict[str, Any] = {**BY_NAME, "cmac": CommunityMAC}
    if method not in known:
        raise InputError(f"There is no method {method!r}; choose from {', '.join(known)}.")
    model = known[method]()
    settings = {"communities": communities, "random_state": seed}
    if communities != "auto" and "communities" not in model.get_params():
        raise InputError(f"{option('communities')} is for cbcc, as {method} has no communities.")
    return model.set_params(
        **{name: settings[name] for name in settings.keys() & model.get_params()}
    )
