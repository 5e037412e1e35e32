import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from macbook import InputError, InputWarning
from macbook.aggregation import AutoAggregator, DawidSkene, MajorityVote
from macbook.answers import Answers
from macbook.crowds import simulate_awkward
from macbook.models import Learner
from macbook.quality import Audit, draw_audit
from macbook.quality.audit.correction import Correction, Priors
from macbook.quality.audit.draw import drawing_chances, systematic_sample
from macbook.quality.audit.gold import corrected_by_gold
from macbook.quality.audit.sample import Sample
from macbook.quality.intervals import wilson

pytestmark = pytest.mark.filterwarnings("ignore:Two good models|Workers .* agree|The gold labels")


def fooled_crowd(n_tasks=1200, seed=0):
    """Four in five workers take class 2 for class 0 on most of its tasks."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, n_tasks, p=[0.1, 0.4, 0.5])
    is_hard = (truth == 2) & (rng.random(n_tasks) < 0.6)
    task, worker = np.repeat(np.arange(n_tasks), 3), rng.random((n_tasks, 20)).argsort(1)[:, :3]
    seen = np.where(is_hard[task] & (worker.ravel() >= 4), 0, truth[task])
    said = np.where(rng.random(len(task)) < 0.1, rng.integers(3, size=len(task)), seen)
    return pd.DataFrame({"task": task, "worker": worker.ravel(), "label": said}), truth


@pytest.fixture(scope="module")
def fooled():
    table, truth = fooled_crowd()
    return AutoAggregator().fit(table), truth


def filled(checks, truth):
    return checks.assign(answer=truth[checks["task"]])


def accuracy_of(model, truth):
    return np.mean(model.posterior_.argmax(axis=1) == truth)


@pytest.mark.parametrize(("k", "n"), [(0, 10), (3, 7), (80, 100), (50, 50)])
def test_wilsons_interval_is_scipys(k, n):
    theirs = stats.binomtest(k, n).proportion_ci(0.9, "wilson")
    assert wilson(k / n, n, 0.9) == pytest.approx(theirs)


@pytest.mark.parametrize("n", [1, 5, 11, 12])
def test_each_question_is_drawn_as_often_as_its_chance_says(n):
    chances = drawing_chances(np.array([0, 0, 0, 0, 1, 1, 1, 2, 3, 5, 20, 90.0]), n)
    assert chances.sum() == pytest.approx(n) and 0 < chances.min() <= chances.max() <= 1
    rng = np.random.default_rng(0)
    draws = np.array([systematic_sample(chances, rng) for _ in range(4000)])
    assert all(len(set(draw)) == n for draw in draws)
    assert np.bincount(draws.ravel(), minlength=12) / 4000 == pytest.approx(chances, abs=0.03)


def test_a_draw_favours_doubt_and_tells_nothing_of_the_answers(fooled):
    model, _ = fooled
    checks, sure = draw_audit(model, 200), model.posterior_.max(axis=1)
    assert list(checks) == ["task", "chance", "draw", "answer"] and checks["answer"].isna().all()
    assert sure[checks["task"]].mean() < sure.mean() - 0.02
    assert abs(stats.spearmanr(checks.index, checks["chance"]).statistic) < 0.25
    assert checks.equals(draw_audit(model, 200))
    assert not checks.equals(draw_audit(model, 200, random_state=1))


@pytest.mark.parametrize("n_labels", [1, 3])
def test_the_correction_minimises_its_stated_objective(n_labels):
    rng = np.random.default_rng(0)
    n_classes, n = (3, 30) if n_labels == 1 else (2, 30 * n_labels)
    kind = {"classes": 3} if n_labels == 1 else {"labels": n_labels}
    question, worker = np.nonzero(rng.random((n, 4)) < 0.6)
    value, beliefs = rng.integers(n_classes, size=len(worker)), rng.dirichlet([1] * n_classes, n)
    answers = Answers.empty(30, 4, **kind).with_rows(
        task=question // n_labels, label=question % n_labels, worker=worker, value=value
    )
    checked, truth = np.arange(0, n, 2), rng.integers(n_classes, size=n // 2)

    def logs(theta):
        matrices = theta[5:].reshape(-1, n_classes, n_classes)
        scores = (1 + 0.5 * theta[0]) * np.log(0.997 * beliefs + 0.003 / n_classes)
        for i in range(n):
            own = matrices[1 + i % n_labels] if n_labels > 1 else 0
            scores[i] += 2 * beliefs[i] @ (matrices[0] + own)
        for i, j, c in zip(question, worker, value, strict=True):
            scores[i, c] += 0.7 * theta[1 + j] / np.sqrt(np.sum(question == i))
        return log_softmax(scores, axis=1)

    start = np.zeros(5 + (1 + n_labels) * n_classes**2)
    best = minimize(lambda theta: theta @ theta / 2 - logs(theta)[checked, truth].sum(), start).x
    ours = Correction(beliefs, answers, Priors(0.5, 2.0, 0.7)).fit(checked, truth)
    np.testing.assert_allclose(ours.predict(np.arange(n)), np.exp(logs(best)), atol=1e-3)


def test_the_weights_give_the_worked_example():
    chance = np.repeat([50 / 800, 50 / 200], 50)
    is_wrong = np.r_[np.arange(50) < 2, np.arange(50) < 20]
    rows = pd.DataFrame({"question": range(100), "chance": chance, "round": 1, "truth": is_wrong})
    sample = Sample(rows, 1000, 1)
    assert sample.among_unchecked(0.0, is_wrong).value == pytest.approx(90 / 900)


def one_round(model, truth, seed):
    return filled(draw_audit(model, 100, random_state=seed), truth)


def half_filled(model, truth, seed):
    checks = filled(draw_audit(model, 160, random_state=seed), truth)
    return checks.assign(answer=checks["answer"].where(checks.index < 80))


def two_rounds(model, truth, seed):
    first = filled(draw_audit(model, 40, random_state=seed), truth)
    second = draw_audit(Audit(model, first), 80, earlier=first, random_state=1000 + seed)
    assert not second["task"].isin(first["task"]).any() and (second["round"] == 2).all()
    return pd.concat([first, filled(second, truth)])


def two_draws_unaware_of_each_other(model, truth, seed):
    draws = [draw_audit(model, 60, random_state=[seed, each]) for each in (0, 1)]
    return filled(pd.concat(draws), truth)


@pytest.mark.filterwarnings("error::macbook.InputWarning")
@pytest.mark.parametrize(
    "way", [one_round, half_filled, two_rounds, two_draws_unaware_of_each_other]
)
def test_the_interval_covers_although_the_model_is_far_too_sure(fooled, way):
    model, truth = fooled
    assert model.posterior_.max(axis=1).mean() > accuracy_of(model, truth) + 0.1
    misses, covered, shares = [], [], []
    for seed in range(60):
        audit = Audit(model, way(model, truth, seed))
        true, (value, low, high) = accuracy_of(audit, truth), audit.accuracy()
        misses.append(value - true)
        covered.append(low <= true <= high)
        table, true_shares = audit.shares(), np.bincount(truth) / len(truth)
        shares.append((table["low"] <= true_shares) & (true_shares <= table["high"]))
        assert high - low < 0.3
    assert np.mean(covered) >= 0.87 and np.mean(shares) >= 0.88 and abs(np.mean(misses)) < 0.02


@pytest.mark.parametrize("method", [AutoAggregator(), MajorityVote(), DawidSkene()])
def test_checks_mend_labels_that_nobody_checked(method):
    table, truth = fooled_crowd()
    model = method.fit(table)
    checks = one_round(model, truth, 0)
    audit = pickle.loads(pickle.dumps(Audit(model, checks)))
    is_right = [each.labels_table()["label"] == truth for each in (model, audit)]
    assert is_right[1][checks["task"]].all()
    assert (is_right[1].astype(int) - is_right[0]).drop(checks["task"]).mean() > 0.03
    np.testing.assert_allclose(audit.posterior_.sum(axis=1), 1)
    np.testing.assert_allclose(audit.confusion(0, 0).sum(axis=2), 1)


def test_a_learner_can_be_audited():
    table, truth = fooled_crowd(300)
    features = np.eye(3)[truth] + np.random.default_rng(0).normal(0, 1, (300, 3))
    model = Learner(LogisticRegression()).fit(pd.DataFrame(features), table)
    assert accuracy_of(Audit(model, one_round(model, truth, 0)), truth) > accuracy_of(model, truth)


def test_checking_everything_leaves_no_doubt(fooled):
    model, truth = fooled
    checks = draw_audit(model, 5000)
    assert len(checks) == len(truth) and (checks["chance"] == 1).all()
    audit = Audit(model, filled(checks, truth))
    assert audit.accuracy() == (1, 1, 1)
    assert audit.shares()["high"].tolist() == pytest.approx(np.bincount(truth) / len(truth))
    with pytest.raises(InputError, match="Nothing is left"):
        draw_audit(audit, 5)


def test_a_flawless_sample_still_has_an_interval_as_wide_as_wilsons():
    table = pd.DataFrame([(t, w, t % 2) for t in range(5000) for w in "abc"])
    model = DawidSkene().fit(table.set_axis(["task", "worker", "label"], axis=1))
    audit = Audit(model, filled(draw_audit(model, 50), np.arange(5000) % 2))
    assert audit.accuracy().low == pytest.approx(wilson(1.0, 50)[0], abs=0.01)


def test_one_check_is_enough_to_run_and_says_little(fooled):
    model, truth = fooled
    _, low, high = Audit(model, filled(draw_audit(model, 1), truth)).accuracy()
    assert high - low > 0.6


def test_a_file_given_twice_counts_once(fooled):
    model, truth = fooled
    checks = one_round(model, truth, 0)
    once, twice = Audit(model, checks), Audit(model, pd.concat([checks, checks]))
    assert twice.accuracy() == pytest.approx(once.accuracy())


@pytest.mark.parametrize("whole_tasks", [False, True])
def test_multi_label_intervals_cover(whole_tasks):
    rng = np.random.default_rng(0)
    truth = (rng.random((500, 4)) < [0.1, 0.2, 0.4, 0.5]).astype(int)
    audible = truth * (rng.random((500, 1)) < 0.6)
    task, label, worker = np.indices((500, 4, 3)).reshape(3, -1)
    value = audible[task, label] ^ (rng.random(len(task)) < 0.08)
    rows = {"task": task, "label": label, "worker": worker, "value": value}
    model = AutoAggregator().fit(Answers.empty(500, 3, labels=4).with_rows(**rows))
    covered = []
    for seed in range(40):
        checks = draw_audit(model, 162, whole_tasks=whole_tasks, random_state=seed)
        assert (checks["task"].value_counts() == 4).all() == whole_tasks
        audit = Audit(model, checks.assign(answer=truth[checks["task"], checks["label"]]))
        (_, low, high), shares = audit.accuracy(), audit.shares()
        of_shares = (shares["low"] <= truth.mean(axis=0)) & (truth.mean(axis=0) <= shares["high"])
        covered.append(
            [low <= np.mean((audit.posterior_ > 0.5) == truth) <= high, of_shares.mean()]
        )
    assert np.mean(covered, axis=0).min() >= 0.85


def without_record(checks):
    return checks.drop(columns="draw")


def only_top_filled(checks):
    return checks.assign(answer=checks["answer"].head(50))


@pytest.mark.parametrize(
    ("spoil", "doubt"),
    [
        (lambda c: c.assign(answer=c["answer"].where(c.index % 3 > 0)), "skipped or sorted"),
        (lambda c: only_top_filled(c.sort_values("chance")), "skipped or sorted"),
        (lambda c: only_top_filled(without_record(c).sort_values("chance")), "skipped or sorted"),
        (lambda c: c.drop(index=[40]), "deleted from the audit, 1 of the 100 drawn"),
        (lambda c: without_record(c.iloc[::2]), "rows were deleted or tasks were added"),
        (lambda c: pd.concat([c, c.head(1).assign(task=5, answer=None)]), "Rows were added"),
        (lambda c: c.assign(round=2), "pass those too"),
    ],
)
def test_an_unfair_sample_settles_its_own_labels_and_measures_nothing(fooled, spoil, doubt):
    model, truth = fooled
    checks = spoil(one_round(model, truth, 0))
    with pytest.warns(InputWarning, match=doubt):
        audit = Audit(model, checks)
    assert len(audit.warnings_) == 1 and not audit.measures_
    checked = checks.dropna(subset="answer")["task"]
    assert (audit.posterior_[checked, truth[checked]] == 1).all()
    assert (np.delete(audit.posterior_ - model.posterior_, checked, axis=0) == 0).all()
    for measure in (audit.accuracy, audit.shares):
        with pytest.raises(InputError, match=doubt):
            measure()


def test_rows_typed_in_by_hand_count_as_gold_and_leave_the_sample_alone(fooled):
    model, truth = fooled
    checks = one_round(model, truth, 0)
    wrong = np.setdiff1d(np.flatnonzero(model.predict() != truth), checks["task"])[:5]
    typed = filled(pd.DataFrame({"task": wrong, "chance": 0.1}), truth)
    with pytest.warns(InputWarning, match="Rows were added"):
        audit = Audit(model, pd.concat([checks, typed]))
    assert audit.n_checked_ == 105
    assert audit.accuracy() == pytest.approx(Audit(model, checks).accuracy(), abs=0.01)


@pytest.mark.filterwarnings("error::macbook.InputWarning")
@pytest.mark.parametrize("form", [lambda c: c, without_record])
def test_repeats_sorting_and_a_blank_end_cut_off_change_nothing(fooled, form):
    model, truth = fooled
    checks = form(one_round(model, truth, 0))
    expected = Audit(model, checks).accuracy()
    for same in (pd.concat([checks, checks[:30]]), checks.sort_values("answer")):
        assert Audit(model, same).accuracy() == pytest.approx(expected)
    if "draw" in checks:
        half = Audit(model, only_top_filled(checks)).accuracy()
        assert Audit(model, checks.head(50)).accuracy() == pytest.approx(half)


@pytest.mark.filterwarnings("ignore:The checks say nothing")
def test_the_interval_covers_when_the_expert_skips_the_rows_that_the_crowd_got_wrong(fooled):
    model, truth = fooled
    checks = one_round(model, truth, 0)
    skipped = checks.index[model.predict()[checks["task"]].to_numpy() != checks["answer"]][:8]
    audit = Audit(model, checks.assign(answer=checks["answer"].drop(skipped)))
    assert audit.n_unreached_ > 0
    assert audit.accuracy().low <= Audit(model, checks).accuracy().low
    assert audit.accuracy().low < accuracy_of(audit, truth) < audit.accuracy().high


@pytest.mark.filterwarnings("ignore:The checks say nothing")
def test_the_interval_covers_after_tasks_are_added_and_a_new_round_narrows_it():
    table, truth = fooled_crowd(900)
    is_new = table["task"] >= 600
    before = AutoAggregator().fit(table[~is_new])
    guesses = table[is_new].assign(label=np.random.default_rng(1).integers(3, size=is_new.sum()))
    after = AutoAggregator().fit(pd.concat([table[~is_new], guesses]))
    for seed in range(5):
        first = one_round(before, truth, seed)
        audit = Audit(after, first)
        assert audit.n_unreached_ == 300
        assert audit.accuracy().low < accuracy_of(audit, truth) < audit.accuracy().high
        shares = audit.shares()
        assert pd.Series(np.bincount(truth) / 900).between(shares["low"], shares["high"]).all()
    second = filled(draw_audit(audit, 100, earlier=first), truth)
    both = Audit(after, pd.concat([first, second]))
    assert both.n_unreached_ == 0 and np.ptp(both.accuracy()) < 0.6 * np.ptp(audit.accuracy())


@pytest.mark.parametrize(("n", "form"), [(10, lambda c: c), (100, without_record)])
def test_another_jobs_audit_is_refused(fooled, n, form):
    table, truth = fooled_crowd(seed=1)
    checks = filled(draw_audit(AutoAggregator().fit(table), n), truth)
    with pytest.raises(InputError, match="no better than chance"):
        Audit(fooled[0], form(checks))


@pytest.mark.filterwarnings("error::macbook.InputWarning:macbook.quality")
def test_an_audit_outlives_more_answers_and_a_worker_who_is_left_out(fooled):
    table, truth = fooled_crowd()
    checks = one_round(AutoAggregator().fit(table.groupby("task").head(2)), truth, 0)
    for later in (table, table[table["worker"] > 5], table.assign(worker=table["worker"] + 50)):
        model = AutoAggregator().fit(Answers.from_frame(later).reindex(tasks=range(1200)))
        assert Audit(model, checks).measures_ and Audit(model, without_record(checks)).measures_


def test_a_few_checks_do_not_wreck_the_other_labels():
    crowd = simulate_awkward("hard_tasks", 400)
    model, truth = AutoAggregator().fit(crowd.answers), crowd.gold.to_numpy()
    for n, seed in product([3, 10, 20], range(10)):
        audit = Audit(model, filled(draw_audit(model, n, random_state=seed), truth))
        assert accuracy_of(audit, truth) > accuracy_of(model, truth) - 0.01


def test_tasks_that_could_not_be_drawn_are_not_corrected(fooled):
    model, truth = fooled
    among = range(600)
    audit = Audit(model, filled(draw_audit(model, 100, among=among), truth), among=among)
    assert (audit.posterior_[600:] == model.posterior_[600:]).all()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda c: c.drop(columns="chance"), "column 'chance'"),
        (lambda c: c.assign(chance=0), "above 0"),
        (lambda c: c.assign(answer=7), "class 7"),
        (lambda c: c.assign(draw="17"), "put back what was written"),
        (lambda c: c.assign(task=-1), "task -1"),
        (lambda c: c.assign(answer=None), "No check"),
        (lambda c: pd.concat([c, c.assign(answer=(c["answer"] + 1) % 3)]), "two different"),
    ],
)
def test_bad_checks_are_refused(fooled, spoil, cause):
    model, truth = fooled
    with pytest.raises(InputError, match=cause):
        Audit(model, spoil(one_round(model, truth, 0)))


def test_gold_is_never_drawn_and_may_not_be_contradicted():
    table, truth = fooled_crowd(200)
    model = AutoAggregator().fit(table, pd.Series(truth[:100]))
    assert draw_audit(model, 150)["task"].min() == 100
    with pytest.raises(InputError, match="disagree about task 0"):
        Audit(model, pd.DataFrame({"task": [0], "chance": 0.5, "answer": (truth[0] + 1) % 3}))


def test_gold_corrects_only_when_it_cannot_mislead_much():
    crowd = simulate_awkward("ordinary", 3000)
    truth = crowd.gold
    is_wrong = AutoAggregator().fit_predict(crowd.answers) != truth
    for gold in (truth.head(20), truth[truth == 1].head(100), truth[is_wrong].head(100)):
        assert corrected_by_gold(AutoAggregator().fit(crowd.answers, gold)) is None
    assert corrected_by_gold(MajorityVote().fit(crowd.answers, truth.head(100))) is None
    model = AutoAggregator().fit(crowd.answers, truth.head(100))
    corrected = corrected_by_gold(model)
    assert (corrected.posterior_[:100] == model.posterior_[:100]).all()
    assert accuracy_of(corrected, truth) > accuracy_of(model, truth) - 0.01
