"""A folder holds one run's results, and loses nothing that somebody has worked on."""

import errno
import hashlib
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from macbook.errors import InputError, InputWarning
from macbook.io import write_atomically
from macbook.io.drafts import draft_folder, remove_dead_drafts
from macbook.io.output_folder import MANIFEST, OutputFolder
from macbook.io.writing import write_together

OLD = {"a": "old a", "b": "old b", "stale": "old stale"}
NEW = {"a": "new a", "b": "new b", "added": "new added"}
OTHER = {"other": "another command's"}
RENAMES = 7
"""From OLD to NEW, three files move out, and the manifest and three files move in."""

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes or POSIX signals")


def writers(texts):
    return {name: lambda path, text=text: path.write_text(text) for name, text in texts.items()}


def write(folder, texts, command="first", inputs=()):
    OutputFolder(folder, command, inputs).write(writers(texts))


def visible(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def hidden(folder):
    return [path.name for path in folder.glob(".*")]


@pytest.fixture
def out(tmp_path):
    write(tmp_path / "out", OLD)
    write(tmp_path / "out", OTHER, "second")
    return tmp_path / "out"


def at_rename(monkeypatch, step, action):
    """Call ``action`` just before the rename of that number."""
    steps, replace = itertools.count(), os.replace

    def counted(source, destination):
        if os.path.lexists(source) and next(steps) == step:
            action()
        replace(source, destination)

    monkeypatch.setattr(os, "replace", counted)


def fail():
    raise OSError(errno.EACCES, "Permission denied")


def test_a_moved_folder_is_replaced_and_other_files_stay(out):
    moved = out.rename(out.with_name("moved"))
    shutil.copy(moved / "a", moved / "copy")
    write(moved, NEW)
    assert visible(moved) == NEW | OTHER | {"copy": "old a"}
    assert hidden(moved) == [MANIFEST]
    manifest = json.loads((moved / MANIFEST).read_text())
    assert manifest["first"]["a"] == hashlib.sha256(b"new a").hexdigest()
    write(moved, {"other": "again"}, "second")


@pytest.mark.parametrize("name", NEW)
def test_somebodys_file_stops_the_whole_write_unless_it_is_empty(out, name):
    (out / name).write_text("mine")
    with pytest.raises(InputError, match=f", {name} would be lost, as it was"):
        write(out, NEW)
    assert visible(out) == OLD | OTHER | {name: "mine"}
    (out / name).write_text("")
    write(out, NEW)
    assert visible(out) == NEW | OTHER


def test_another_commands_file_is_not_replaced(out):
    with pytest.raises(InputError, match="other would be lost"):
        write(out, {"other": "new"})


def test_an_edit_made_while_the_drafts_are_written_is_kept(out):
    def slow(path):
        path.write_text("new")
        (out / "a").write_text("mine")

    with pytest.raises(InputError, match="a would be lost"):
        OutputFolder(out, "first").write(writers(NEW) | {"last": slow})
    assert visible(out) == OLD | OTHER | {"a": "mine"}


def test_a_stale_file_stays_if_it_is_edited_or_an_input(out):
    (out / "stale").write_text("mine")
    with pytest.warns(InputWarning, match="stale is from an earlier run"):
        write(out, {"a": "new a"}, inputs=[None, out / "b"])
    assert visible(out) == OTHER | {"a": "new a", "b": "old b", "stale": "mine"}


@pytest.mark.parametrize(
    "text",
    [b"", b"{", b"[]", b"\xff", b'{"first": 1}', b'{"first": {"a": []}}', b"[" * 100_000],
    ids=lambda text: repr(text[:24]),
)
def test_a_damaged_manifest_claims_nothing(out, text):
    (out / MANIFEST).write_bytes(text)
    with pytest.raises(InputError, match="a and b would be lost"):
        write(out, NEW)
    write(out, {"added": "new"})
    assert visible(out) == OLD | OTHER | {"added": "new"}


def test_no_name_in_a_manifest_leads_out_of_the_folder(out):
    (outside := out.with_name("outside")).write_text("mine")
    names = ["../outside", str(outside), "..", "", "\0"]
    claims = dict.fromkeys(names, hashlib.sha256(b"mine").hexdigest())
    (out / MANIFEST).write_text(json.dumps({"first": claims}))
    write(out, {"added": "new"})
    assert outside.read_text() == "mine"


@posix
def test_a_link_in_the_folder_is_never_written_through(out):
    outside = (out / "a").rename(out.with_name("outside"))
    (out / "a").symlink_to(outside)
    with pytest.raises(InputError, match="a would be lost"):
        write(out, NEW)
    (out / "a").unlink()
    manifest = (out / MANIFEST).rename(out.with_name("manifest"))
    (out / MANIFEST).symlink_to(manifest)
    before = manifest.read_text()
    write(out, NEW)
    assert (outside.read_text(), manifest.read_text()) == ("old a", before)


@posix
def test_a_link_in_place_of_the_drafts_is_not_cleared(out):
    with draft_folder(out / MANIFEST) as drafts:
        home = drafts.parent
    home.symlink_to(out.parent)
    with pytest.raises(InputError, match="in the way"):
        write(out, NEW)
    assert visible(out) == OLD | OTHER


@posix
def test_files_keep_their_permissions(out):
    (out / "a").chmod(0o600)
    (out / "b").chmod(0o664)
    write(out, NEW)
    assert [(out / name).stat().st_mode & 0o777 for name in "ab"] == [0o600, 0o664]


def test_a_run_adds_to_its_files_until_another_run_replaces_them(out):
    run = OutputFolder(out, "first")
    run.write(writers({"one": "1", "table": "1"}))
    run.write(writers({"two": "2", "table": "1 2"}))
    assert visible(out) == OTHER | {"one": "1", "two": "2", "table": "1 2"}
    write(out, NEW)
    with pytest.raises(InputError, match="Another run"):
        run.write(writers({"three": "3"}))
    assert visible(out) == NEW | OTHER


def test_a_failed_draft_is_named_and_changes_nothing(out):
    with pytest.raises(InputError) as refusal:
        OutputFolder(out, "first").write(writers(NEW) | {"last": lambda path: fail()})
    assert str(refusal.value) == f"{out / 'last'} cannot be written: Permission denied."
    assert (visible(out), hidden(out)) == (OLD | OTHER, [MANIFEST])


@pytest.mark.parametrize("step", range(RENAMES))
def test_a_failure_at_any_step_of_the_swap_is_undone(out, monkeypatch, step):
    manifest = (out / MANIFEST).read_text()
    at_rename(monkeypatch, step, fail)
    with pytest.raises(InputError, match="cannot be written: Permission denied"):
        write(out, NEW)
    assert (visible(out), hidden(out)) == (OLD | OTHER, [MANIFEST])
    assert (out / MANIFEST).read_text() == manifest


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("step", range(RENAMES))
def test_a_signal_takes_effect_when_the_swap_has_finished(out, monkeypatch, step, stop):
    seen = []
    at_rename(monkeypatch, step, lambda: signal.raise_signal(stop))
    handler = signal.signal(stop, lambda *_: seen.append(visible(out)))
    try:
        write(out, NEW)
    finally:
        signal.signal(stop, handler)
    assert seen == [NEW | OTHER]


def states_during(action, folder, monkeypatch):
    """Copies of ``folder`` before each change that ``action`` makes: what a kill there leaves."""
    copies, is_copying = [], False

    def copying_first(change):
        def changed(*arguments, **keywords):
            nonlocal is_copying
            if not is_copying:
                is_copying = True
                copy = folder.with_name(f"killed{len(copies)}")
                copies.append(shutil.copytree(folder, copy))
                is_copying = False
            return change(*arguments, **keywords)

        return changed

    with monkeypatch.context() as patch:
        for name in ("replace", "mkdir", "unlink", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        action()
    return copies


@posix
def test_a_kill_at_any_step_leaves_no_mixture_and_the_next_run_recovers(out, monkeypatch):
    states = states_during(lambda: write(out, NEW), out, monkeypatch)
    assert len({frozenset(visible(state).items()) for state in states}) == RENAMES
    for state in states:
        left = visible(state).items()
        assert left <= (OLD | OTHER).items() or left <= (NEW | OTHER).items()
        write(state, {"a": "next"})
        write(state, {"other": "next"}, "second")
        assert (visible(state), hidden(state)) == ({"a": "next", "other": "next"}, [MANIFEST])


KILLED = """
import os, pathlib, sys
from macbook.io.output_folder import OutputFolder

def replace(source, destination, replace=os.replace):
    replace(source, destination)
    if pathlib.Path(destination).name == "a":
        os.kill(os.getpid(), int(sys.argv[2]))

os.replace = replace
writers = {name: lambda path: path.write_text("new " + path.name) for name in ("a", "b", "added")}
OutputFolder(pathlib.Path(sys.argv[1]), "first").write(writers)
"""


@posix
@pytest.mark.parametrize(("name", "left"), [("SIGTERM", NEW), ("SIGKILL", {"a": "new a"})])
def test_a_process_that_dies_in_the_swap_does_not_hold_up_the_next(out, name, left):
    stop = getattr(signal, name).value
    assert subprocess.run([sys.executable, "-c", KILLED, out, str(stop)]).returncode == -stop
    assert visible(out) == left | OTHER
    write(out, OLD)
    assert (visible(out), hidden(out)) == (OLD | OTHER, [MANIFEST])


def test_commands_that_write_at_once_keep_each_others_records(tmp_path):
    def run(command):
        for number in range(10):
            write(tmp_path, {command: f"{command} {number}"}, command)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(run, "xyz"))
    assert visible(tmp_path) == {command: f"{command} 9" for command in "xyz"}
    assert hidden(tmp_path) == [MANIFEST]


def test_only_the_drafts_of_dead_runs_are_removed(tmp_path):
    with write_atomically(tmp_path / "live/file") as draft:
        draft.write_text("half")
        shutil.copytree(tmp_path / "live", tmp_path / "dead", ignore=lambda *_: ["lock"])
        for name in ("live", "dead"):
            assert hidden(tmp_path / name)
            remove_dead_drafts(tmp_path / name)
    assert visible(tmp_path / "live") == {"file": "half"}
    assert hidden(tmp_path / "live") == hidden(tmp_path / "dead") == []


def write_pair(folder, text, check=lambda: None):
    write_together(writers({folder / "batch": text, folder / "interface": text}), check)


def write_one(folder, text):
    with write_atomically(folder / "batch") as draft:
        draft.write_text(text)


@posix
@pytest.mark.parametrize("action", [write_one, write_pair])
def test_the_next_write_of_a_file_clears_what_a_kill_left(tmp_path, monkeypatch, action):
    action(out := tmp_path / "out", "old")
    states = states_during(lambda: action(out, "new"), out, monkeypatch)
    assert any(map(hidden, states))
    for state in states:
        assert set(visible(state).values()) == {(state / "batch").read_text()}
        action(state, "next")
        assert (set(visible(state).values()), hidden(state)) == ({"next"}, [])


@pytest.mark.parametrize("step", range(3))
def test_a_pair_of_files_is_replaced_together_or_not_at_all(tmp_path, monkeypatch, step):
    write_pair(tmp_path, "old")
    at_rename(monkeypatch, step, fail)
    with pytest.raises(InputError, match="cannot be written"):
        write_pair(tmp_path, "new")
    assert (visible(tmp_path), hidden(tmp_path)) == ({"batch": "old", "interface": "old"}, [])


@posix
def test_a_loop_of_links_is_one_sentence(tmp_path):
    Path(tmp_path, "batch").symlink_to("batch")
    with pytest.raises(InputError, match="batch cannot be written"):
        write_one(tmp_path, "new")
