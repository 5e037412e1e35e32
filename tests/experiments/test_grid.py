import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

from macbook.datasets import load_dataset, make_multilabel
from macbook.errors import InputError, InputWarning
from macbook.experiments import METHODS, Method, Settings, compare, grid, make_trial, run_grid
from macbook.selection import StagedSelector

DATA = make_multilabel(200, 4, 2, random_state=0)
SETTINGS = Settings(queries=20, every=10, repeats=2, n_neighbors=3)
PAIR = ["MAC", "MV+RD"]


def assert_same(first, second):
    pd.testing.assert_frame_equal(first, second, check_exact=True)


@pytest.fixture
def started(monkeypatch):
    """The runs that were really computed. The third one is interrupted."""
    runs, original = [], grid.learning_curve

    def counted(method, trial, settings):
        runs.append((method.name, trial.repeat))
        if len(runs) == 3:
            raise KeyboardInterrupt
        return original(method, trial, settings)

    monkeypatch.setattr(grid, "learning_curve", counted)
    return runs


def test_the_table_is_the_same_for_any_number_of_jobs():
    assert_same(compare(DATA, PAIR, SETTINGS, jobs=2), compare(DATA, PAIR, SETTINGS))


@pytest.mark.integration
def test_the_table_is_the_same_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = compare(DATA, PAIR, SETTINGS, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 4
    assert_same(remote, compare(DATA, PAIR, SETTINGS))


def test_a_scheduler_without_workers_says_so(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("macbook.experiments.parallel.WAIT_SECONDS", 3)
    empty = distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None)
    with empty, pytest.raises(InputError, match="has no workers"):
        compare(DATA, PAIR, SETTINGS, scheduler=empty.scheduler_address)


def test_a_killed_grid_resumes(tmp_path, started):
    with pytest.raises(KeyboardInterrupt):
        compare(DATA, PAIR, SETTINGS, cache=tmp_path)
    resumed = compare(DATA, PAIR, SETTINGS, cache=tmp_path)
    assert started[3:] == [("MV+RD", 0), ("MV+RD", 1)]
    assert_same(resumed, compare(DATA, PAIR, SETTINGS))
    assert_same(resumed, compare(DATA, PAIR, SETTINGS, cache=tmp_path))


def test_runs_with_other_settings_data_or_selectors_are_never_reused(tmp_path):
    @dataclass(frozen=True)
    class Tuned(StagedSelector):
        knob: int = 0

    one = replace(SETTINGS, repeats=1)
    changes = [{}, {"alpha": 1.0}, {"seed": 1}, {"noise": 0.1}, {"queries": 10}, {"batch_size": 2}]
    cases = [(DATA, "MV+RD", replace(one, **change)) for change in changes]
    cases.append((replace(DATA, features=DATA.features[::-1]), "MV+RD", one))
    for knob in (1, 2):
        cases.append(
            (DATA, Method("mine", METHODS["MV+RD"].model, lambda _, k=knob: Tuned(knob=k)), one)
        )
    for count, case in enumerate(cases, start=1):
        compare(*case, cache=tmp_path)
        assert len(list(tmp_path.iterdir())) == count
    compare(DATA, "MV+RD", SETTINGS, cache=tmp_path)
    assert len(list(tmp_path.iterdir())) == len(cases) + 1


def test_two_methods_may_not_share_a_name():
    with pytest.raises(InputError, match="different name"):
        compare(DATA, ["MAC", replace(METHODS["MV+RD"], name="MAC")], SETTINGS)


def edited(change):
    return lambda saved: json.dumps(change(json.loads(saved))).encode()


DAMAGE = {
    "truncated": lambda saved: saved[: len(saved) // 2],
    "empty": lambda saved: b"",
    "garbage": lambda saved: bytes(range(128, 256)),
    "not a table": lambda saved: b"[1, 2]",
    "no columns": lambda saved: b"{}",
    "wrong columns": lambda saved: saved.replace(b"micro_f1", b"score"),
    "too few rows": edited(
        lambda run: {key: v[:-1] if isinstance(v, list) else v for key, v in run.items()}
    ),
    "other numbers": edited(lambda run: run | {"micro_f1": [2.0, 2.0, 2.0]}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_run_is_recomputed(tmp_path, damage):
    expected = compare(DATA, "MV+RD", SETTINGS, cache=tmp_path)
    path = min(tmp_path.iterdir())
    saved = path.read_bytes()
    path.write_bytes(DAMAGE[damage](saved))
    assert_same(compare(DATA, "MV+RD", SETTINGS, cache=tmp_path), expected)
    assert path.read_bytes() == saved


def test_the_cache_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    compare(DATA, "MV+RD", SETTINGS, cache="~/runs")
    assert [path.parent for path in tmp_path.rglob("*.json")] == [tmp_path / "home" / "runs"] * 2


def test_k_is_lowered_to_the_size_of_the_initial_set():
    with pytest.warns(InputWarning, match="initial set has 5 tasks") as caught:
        lowered = compare(DATA, "MAC", replace(SETTINGS, n_neighbors=6))
    assert len(caught) == 1
    pd.testing.assert_frame_equal(lowered, compare(DATA, "MAC", replace(SETTINGS, n_neighbors=5)))


ENDLESS = """
import os
from macbook.datasets import make_multilabel
from macbook.experiments import METHODS, Method, Settings, compare

class Endless:
    def fit(self, *data):
        print(os.getpid(), flush=True)
        while True:
            pass

    partial_fit = predict = fit

data = make_multilabel(200, 4, 2, random_state=0)
method = Method("endless", Endless, METHODS["MV+RD"].selector)
compare(data, method, Settings(repeats=1), jobs=2)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
@pytest.mark.integration
def test_a_terminated_grid_leaves_no_busy_or_idle_worker(name):
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, start_new_session=True
    ) as parent:
        try:
            assert int(parent.stdout.readline()) != parent.pid
            parent.send_signal(getattr(signal, name))
            # The pipe closes only when every process that inherited it has ended.
            assert parent.communicate(timeout=60)[0] == b""
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)
            raise


class Tiring:
    """Each worker errs more, the more they have answered."""

    available, n_workers = None, 3

    def __init__(self, truth):
        self.truth, self.done, self.rng = truth, np.zeros(3), np.random.default_rng(0)

    def answer(self, task, label, worker):
        np.add.at(self.done, worker, 1)
        return self.truth[task, label] ^ (self.rng.random(len(task)) < self.done[worker] / 200)


def test_each_run_gets_its_own_copy_of_a_crowd_that_tires():
    settings = Settings(queries=100, every=100, repeats=1, batch_size=50, alpha=1.0)
    trial, vote = make_trial(load_dataset("collages"), settings), METHODS["MV+RD"]
    trial = replace(trial, crowd=Tiring(trial.truth))
    curves = run_grid(
        [trial], [Method(name, vote.model, vote.selector) for name in "ABC"], settings
    )
    assert (curves.query("queries == 100")[["micro_f1", "answer_accuracy"]].nunique() == 1).all()
    assert not trial.crowd.done.any()
