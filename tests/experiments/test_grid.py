from dataclasses import dataclass, replace

import pandas as pd
import pytest

from macbook.datasets import make_multilabel
from macbook.errors import InputError
from macbook.experiments import METHODS, Method, Settings, compare, grid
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


def test_the_table_is_the_same_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = compare(DATA, PAIR, SETTINGS, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 4
    assert_same(remote, compare(DATA, PAIR, SETTINGS))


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
