"""The stored runs on planted communities meet the targets that the book states."""

import pytest

from macbook.experiments.statistics import paired_interval
from macbook.studies import load_table


@pytest.mark.parametrize("planted", [1, 2, 3, 4])
def test_evidence_and_memberships_recover_the_communities(planted):
    runs = load_table("planted_recovery").query("planted == @planted")
    assert len(runs) == 10
    assert (runs["chosen"] == planted).sum() >= 9
    assert runs["rand_index"].min() >= 0.9


@pytest.mark.parametrize("rival", ["BCC", "Dawid-Skene", "One community"])
def test_communities_win_with_five_answers_a_worker(rival):
    runs = load_table("planted_sparse_workers").query("workers == 1200")
    accuracy = runs.pivot(index="seed", columns="method", values="accuracy")
    assert len(accuracy) == 10
    assert paired_interval(accuracy["Community BCC"], accuracy[rival]).low > 0
