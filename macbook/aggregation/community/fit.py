"""From Community BCC's variational parameters to the quantities that a user reads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from macbook.aggregation.bayesian import BayesianFit
from macbook.aggregation.community.inference import State
from macbook.aggregation.community.score_posterior import ScorePosterior
from macbook.aggregation.community.score_prior import expected_softmax
from macbook.aggregation.community.search import Run
from macbook.aggregation.confusion import diagonals, normalised
from macbook.arrays import Floats


@dataclass(kw_only=True)
class CommunityFit(BayesianFit):
    """A label's fit. :class:`macbook.aggregation.CommunityBCC` describes the fields."""

    n_communities: int
    noise_precision: float
    memberships: Floats
    community_sizes: Floats
    community_scores: Floats
    score_covariance: Floats
    community_confusion: Floats
    evidence_curve: pd.DataFrame
    state: State
    answers_at_search: int

    def about_workers(self) -> State:
        """The state, less its part about tasks and answers."""
        state = self.state
        return state._replace(
            posterior=state.posterior[:0].copy(), messages=state.messages[:, :0].copy()
        )


def summarise(
    run: Run, evidence_curve: pd.DataFrame, answers_at_search: int, *, by_accuracy: bool
) -> CommunityFit:
    """The posterior means of a finished run, with the communities in order ``by_accuracy``."""
    problem, state = run.problem, run.state
    posterior, memberships, scores = state.posterior, state.memberships, state.scores
    prior = problem.score_prior
    class_concentration = problem.class_concentration(posterior)
    class_shares = normalised(class_concentration)
    posterior[~problem.questions.informed] = class_shares

    is_active = problem.is_active
    sizes = problem.community_prior + memberships @ is_active
    memberships = np.where(is_active, memberships, normalised(sizes)[:, None])

    mean, covariance = scores.community_mean, scores.community_covariance
    community_confusion = expected_softmax(mean, covariance)
    new_member = expected_softmax(mean, covariance + np.eye(mean.shape[-1]) / prior.noise)
    newcomer = np.tensordot(normalised(sizes), new_member, axes=1)
    confusion = np.einsum("gj,gcaj->jca", memberships, ScorePosterior(scores, prior).confusion)
    confusion[~is_active] = newcomer

    accuracy = diagonals(community_confusion) @ class_shares
    order = np.argsort(-accuracy) if by_accuracy else np.arange(len(sizes))
    return CommunityFit(
        posterior=posterior,
        class_shares=class_shares,
        confusion=confusion,
        newcomer=newcomer,
        class_concentration=class_concentration,
        bounds=run.bounds,
        converged=run.converged,
        n_communities=len(sizes),
        noise_precision=prior.noise,
        memberships=memberships[order].T,
        community_sizes=sizes[order],
        community_scores=mean[order],
        score_covariance=covariance[order],
        community_confusion=community_confusion[order],
        evidence_curve=evidence_curve,
        state=state,
        answers_at_search=answers_at_search,
    )
