"""The stored ten-seed campaigns against their targets. Another test keeps the table fresh."""

import pytest

from macbook.studies import load_table
from macbook.studies.campaign import JOBS, N_SEEDS


def final_means(work, job):
    table = load_table("campaign_cycle").query("work == @work and job == @job")
    last = table[table["answers"] == table["answers"].max()].groupby("questions")
    assert last.size().to_dict() == dict.fromkeys(["even", "random", "suggested"], N_SEEDS)
    return last["error"].mean(), last["estimated_error"].mean()


@pytest.mark.parametrize(("work", "job"), list(JOBS))
def test_the_cycle_leaves_a_fifth_fewer_wrong_labels_than_random_questions(work, job):
    error, _ = final_means(work, job)
    assert error["suggested"] <= 0.8 * error["random"]


MISSED = pytest.mark.xfail(strict=True, reason="The estimate is 1.3%, and the true error 0.8%.")


@pytest.mark.parametrize(
    ("work", "job"),
    [
        pytest.param(*job, marks=[MISSED] * (job == ("single-label", "with features")))
        for job in JOBS
    ],
)
def test_the_estimated_error_is_within_a_factor_of_one_and_a_half(work, job):
    error, estimate = final_means(work, job)
    assert 1 / 1.5 <= estimate["suggested"] / error["suggested"] <= 1.5
