"""What the stored tables must show of the defaults. `test_stale` ties the tables to the code."""

import pytest

from macbook.quality.audit.correction import Priors
from macbook.quality.unaudited import MISJUDGEMENT
from macbook.studies import load_table
from macbook.studies.audit import best_priors, held_out_ranges, misjudgement


def test_the_default_cycle_learns_from_texts():
    runs = load_table("race_own").query("dataset == 'news, TF-IDF' and method == 'default'")
    accuracy = runs.groupby("queries")["labels_accuracy"].mean()
    assert accuracy[200] >= 0.78 and accuracy[500] >= 0.86


def test_a_machine_costs_little_and_helps_where_the_features_are_weak():
    means = load_table("news_machine").groupby(["features", "size"]).mean()
    gain = means["accuracy"] - means["accuracy"].xs(0, level="size")
    assert gain.min() >= -0.01 and gain["weak"].drop(0).min() > 0.1
    weak = means.loc["weak"].drop(0)
    error = 1 - weak["accuracy"]
    assert error.between(weak["low"], weak["high"]).all()
    assert (weak["estimated"] - error)[weak["machine"] > 0.75].abs().max() <= 0.06


@pytest.mark.xfail(strict=True, reason="With a machine under 70% right, it is up to 0.09 too low.")
def test_with_weak_features_the_estimated_error_is_within_0_06_for_every_machine():
    weak = load_table("news_machine").query("features == 'weak' and size > 0").groupby("size")
    assert (weak["estimated"].mean() + weak["accuracy"].mean() - 1).abs().max() <= 0.06


def test_few_checks_do_no_harm_and_a_hundred_do_good():
    few = load_table("audit_few_checks")
    assert few["worst"].min() >= -0.03 and few.groupby("checks")["change"].mean().min() > -1e-4
    hundred = load_table("audit_checks").query("checks == 100 and dataset != 'sonyc'")
    assert (hundred["accuracy"] - hundred["auto_accuracy"]).mean() >= 0.0165


def test_the_range_of_the_error_holds_on_families_that_did_not_set_it():
    ranges = held_out_ranges(load_table("unaudited_error"))
    assert ranges["true"].between(ranges["low"], ranges["high"]).sum() >= 18
    assert (ranges["high"] - ranges["low"]).mean() <= 0.25


def test_the_workers_intervals_cover_on_every_crowd():
    assert load_table("audit_workers")["covered"].min() >= 0.7


def test_the_librarys_constants_are_those_that_the_tables_give():
    assert misjudgement(load_table("unaudited_error")) == pytest.approx(MISJUDGEMENT, abs=0.005)
    assert best_priors(load_table("audit_constants")) == Priors()
