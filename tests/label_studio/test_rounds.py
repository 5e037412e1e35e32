"""Three rounds on a real Label Studio, whose exports `make label-studio` has stored."""

from pathlib import Path

import pandas as pd
import pytest

from macbook import InputError
from macbook.campaign import Campaign

FOLDER = Path(__file__).parents[1] / "cases/label_studio"
LOG = pd.read_csv(FOLDER / "log.csv", dtype=str)
ACCOUNT = pd.read_csv(FOLDER / "workers.csv", dtype=str).set_index("worker")["account"]
OPTIONS = {"classes": ["cat", "dog", "bird"], "tasks": FOLDER / "tasks.csv"}


def files(rounds, kinds=("batch", "export")):
    return [FOLDER / f"{kind}{turn}.json" for turn in range(1, rounds + 1) for kind in kinds]


def triples(table):
    return set(table[["task", "worker", "label"]].itertuples(index=False, name=None))


def test_the_queue_ignores_the_batchs_names_and_a_filter_keeps_to_them():
    kept_to_name = (LOG["asked"] == LOG["worker"]).groupby(LOG["round"]).all()
    assert kept_to_name.tolist() == [False, True, True]
    assert LOG["round"].value_counts().tolist() == [12, 12, 12]


def test_with_the_filter_nobody_got_a_question_again():
    assert not LOG.duplicated(["task", "worker"])[LOG["round"] != "1"].any()


@pytest.mark.parametrize("kinds", [("batch", "export"), ("export",)])
@pytest.mark.parametrize("rounds", [1, 2, 3])
@pytest.mark.parametrize("is_named", [True, False])
def test_answers_go_to_who_gave_them_and_are_not_asked_for_again(rounds, kinds, is_named):
    workers = FOLDER / "workers.csv" if is_named else None
    campaign = Campaign(files(rounds, kinds), workers=workers, **OPTIONS)
    said = LOG[LOG["round"].astype(int) <= rounds]
    assert campaign.answers.n_workers == 3
    if not set(campaign.answers.workers) & set(ACCOUNT.index):
        assert not is_named
        said = said.assign(worker=said["worker"].map(ACCOUNT))
    assert triples(campaign.answers.to_frame()) == triples(said)
    batch = campaign.suggest(100)
    assert batch[["task", "worker"]].merge(said).empty
    assert len(batch) == 3 * campaign.answers.n_tasks - len(triples(said))


def test_names_without_accounts_are_refused_beside_accounts_without_names():
    with pytest.raises(InputError, match="columns worker and account"):
        Campaign(files(1), workers=["ann", "bob", "cy"], **OPTIONS)
