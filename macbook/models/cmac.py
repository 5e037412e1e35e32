"""CMAC: the learner with the kernel classifier and communities of workers."""

from collections.abc import Collection

from macbook.errors import InputError
from macbook.models.community_workers import CommunityWorkers
from macbook.models.kernel.classifier import KernelClassifier
from macbook.models.learner import Learner

PARTS = (
    "kernel",
    "adaptive prior",
    "label count",
    "label code",
    "F1 threshold",
    "communities",
    "worker differences",
)
"""The parts of the model that ``without`` can switch off."""


class CommunityMAC(Learner):
    """Community MAC: a :class:`KernelClassifier`, learned together with :class:`CommunityWorkers`.

    The regularisation and the communities are learned from the answers, so there is nothing to
    tune, and neither gold nor answers are needed to start. Features may be on any scales. The
    methods and attributes are those of :class:`Learner`.

    Parameters
    ----------
    n_components
        The most kernel components. An answer costs time in proportion, a refit its square.
    without
        Parts to switch off, in order to see what they are worth: ``"kernel"``, ``"adaptive
        prior"``, ``"label count"``, ``"label code"``, ``"F1 threshold"``, ``"communities"`` and
        ``"worker differences"``.
    tol, max_iter, random_state
        As in :class:`Learner`.

    Examples
    --------
    >>> import numpy as np
    >>> from macbook import Answers
    >>> from macbook.models import CommunityMAC
    >>> features = np.linspace(0, 100, 21)[:, None]
    >>> asked = np.arange(0, 21, 2)
    >>> answers = Answers.empty(tasks=21, workers=1, labels=1).with_rows(
    ...     task=asked, worker=0 * asked, label=0 * asked, value=asked > 10
    ... )
    >>> CommunityMAC().fit(features, answers).predict([[7.0], [93.0]]).ravel()
    array([0, 1])
    """

    # While answers are few, a classifier with no weight could not steer the choice of queries.
    weigh_features = False
    asks_to_teach = True

    def __init__(
        self,
        n_components: int = 200,
        *,
        without: Collection[str] = (),
        tol: float = 0.01,
        max_iter: int = 100,
        random_state: int | None = 0,
    ) -> None:
        self.n_components = n_components
        self.without = without
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    @property
    def threshold_(self) -> float:
        """The probability above which :meth:`predict` says yes."""
        return 0.5 if "F1 threshold" in self.without else super().threshold_

    def _parts(self) -> tuple[KernelClassifier, CommunityWorkers]:
        off = set(self.without)
        if strangers := sorted(off - {*PARTS}):
            raise InputError(f"CMAC has no part {strangers[0]!r}; choose from {', '.join(PARTS)}.")
        classifier = KernelClassifier(
            self.n_components,
            linear="kernel" in off,
            adapt_prior="adaptive prior" not in off,
            count_labels="label count" not in off,
            label_code="label code" not in off,
            random_state=self.random_state,
        )
        workers = CommunityWorkers(
            individual="worker differences" not in off, random_state=self.random_state
        )
        if off & {"communities", "worker differences"}:
            workers.set_params(communities=1)
        return classifier, workers
