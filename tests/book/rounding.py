"""Disturbs the numbers that a chapter's runs start from. It is run in the chapter's kernel."""

from dataclasses import replace

import numpy as np

from macbook.aggregation import Aggregator, Questions
from macbook.datasets import multilabel


def disturb(size, seed=0):
    """Shrink each number by its own random share of up to ``size``, from now on.

    Returns a list, which gains an entry whenever an array is disturbed.
    """
    rng, disturbed = np.random.default_rng(seed), []

    def shrunk(values):
        disturbed.append(values.shape)
        # Never upwards, so that no probability passes one.
        return values * (1 - size * rng.random(values.shape))

    def with_shrunk_posterior(model):
        model.beliefs_ = replace(model.beliefs_, probabilities=shrunk(model.beliefs_.probabilities))
        return model

    def after(owner, name, change):
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **kwargs: change(original(*args, **kwargs)))

    after(multilabel, "make_collages", lambda data: replace(data, features=shrunk(data.features)))
    # Answers are whole numbers, but what aggregators and their selectors start from is not.
    after(Questions, "vote_shares", shrunk)
    after(Aggregator, "fit", with_shrunk_posterior)
    after(Aggregator, "partial_fit", with_shrunk_posterior)
    return disturbed
