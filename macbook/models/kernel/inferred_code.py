"""CMAC's label code: what the inferred labels of an instance's closest neighbours add."""

import numpy as np
from scipy import optimize
from scipy.special import logit
from sklearn.neighbors import NearestNeighbors

from macbook.arrays import Floats
from macbook.models.kernel.label_count import coupled_probability

_N_NEIGHBOURS = 5
_MAX_TASKS = 5000
_MAX_WEIGHT = 6.0


class InferredLabelCode:
    """Equation (9.9): a local correction, since a few smooth components miss near-duplicates.

    The code of an instance sums, over its five nearest answered tasks, their closeness times the
    gap between their inferred label and the classifier's view of the instance. Closeness is 1 for
    a copy and 0 at the distance of the sixth. One weight, fitted to the answers by leaving each
    task out in turn, says how far the code moves the log odds. It may be 0.

    Parameters
    ----------
    points : array (n_tasks, n_features)
        The scaled features of tasks with answers or gold. At most 5000, evenly spaced, are used.
    prior, evidence : arrays (n_tasks, n_labels)
        The classifier's leave-one-out log odds, and the answers' log likelihood ratios.
    preference : array (3,)
        For none, one and several labels.
    """

    def __init__(self, points: Floats, prior: Floats, evidence: Floats, preference: Floats) -> None:
        self.weight, self.preference = 0.0, preference
        if len(points) <= _N_NEIGHBOURS + 1:
            return
        some = slice(None, None, -(-len(points) // _MAX_TASKS))
        prior, evidence = prior[some], evidence[some]
        self._index = NearestNeighbors(n_neighbors=_N_NEIGHBOURS + 1).fit(points[some])
        self._labels = coupled_probability(prior + evidence, preference)
        self._is_answered = evidence != 0
        code, evidence = self._code(None, prior), evidence.clip(-30, 30)

        def loss(weight: float) -> float:
            odds = logit(coupled_probability(prior + weight * code, preference)).clip(-30, 30)
            return weight**2 / 8 + (np.logaddexp(0, odds) - np.logaddexp(0, odds + evidence)).sum()

        best = optimize.minimize_scalar(loss, bounds=(0, _MAX_WEIGHT), options={"xatol": 0.05})
        self.weight = float(best.x)

    def corrected(self, points: Floats, prior: Floats) -> Floats:
        """The classifier's log odds (n, n_labels) for new ``points``, with their code added."""
        return prior + self.weight * self._code(points, prior) if self.weight else prior

    def _code(self, points: Floats | None, prior: Floats) -> Floats:
        """With no points, the codes of the tasks themselves, each without itself."""
        distance, nearest = self._index.kneighbors(points)
        closeness = 1 - distance / np.maximum(distance[:, -1:], 1e-12)
        gaps = self._labels[nearest] - coupled_probability(prior, self.preference)[:, None]
        return np.einsum("ik,ikl->il", closeness, gaps * self._is_answered[nearest])
