"""Every chapter through papermill, with its tiny parameters."""

import pytest

from macbook.book.notebooks import outputs, read_notebook, recorded_results, role, tagged
from macbook.book.rerun import rerun_chapter


def test_other_parameters_give_other_results(chapter, notebook, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = rerun_chapter(chapter, tmp_path / "runs", parameters=tiny)
    executed = read_notebook(tmp_path / "runs" / table["notebook"].item())

    assert recorded_results(executed)
    assert recorded_results(executed) != pytest.approx(recorded_results(notebook))
    assert "rerun" in map(role, outputs(executed))
    for check in tagged(executed, "check"):
        assert check.outputs[-1].text.endswith("Correct.\n")
    assert [path.name for path in tmp_path.iterdir()] == ["runs"], "The chapter left files behind."
