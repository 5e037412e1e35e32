"""The wheel works outside the checkout, beside its declared dependencies and nothing else."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest
from build import ProjectBuilder
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[1]
pytestmark = [pytest.mark.integration, pytest.mark.xdist_group("wheel")]

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]


def run(*command, cwd, check=True):
    environment = {**os.environ, "MACBOOK_OFFLINE": "1", "PYTHONPATH": ""}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def build_wheel(source, folder):
    run(*PIP, "wheel", "--no-index", "--no-deps", "--no-build-isolation", source, cwd=folder)
    (wheel,) = folder.glob("macbook-*.whl")
    return wheel


def dependencies(distribution, found):
    """Add to ``found`` all that ``distribution`` needs without any extra, directly or not."""
    for requirement in map(Requirement, distribution.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            needed = metadata.distribution(requirement.name)
            if needed.name not in found:
                found[needed.name] = needed
                dependencies(needed, found)
    return found


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(ROOT, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    """The commands of a new environment. Its dependencies are links, to need no network."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=True)
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    run(*PIP, "--python", home, "install", "--no-index", "--no-deps", wheel, cwd=home)
    (installed,) = metadata.distributions(path=[paths["purelib"]])
    for needed in dependencies(installed, {}).values():
        for name in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
            link = Path(paths["purelib"], name)
            if not link.exists():
                link.symlink_to(needed.locate_file(name))
    return Path(paths["scripts"])


def test_the_library_imports_without_the_books_toolchain(scripts, tmp_path):
    packages = [f"macbook.{path.parent.name}" for path in ROOT.glob("macbook/*/__init__.py")]
    script = (
        f"import importlib.util, sys, {', '.join(packages)}\n"
        "assert macbook.__file__.startswith(sys.prefix)\n"
        "assert not any(map(importlib.util.find_spec, ['IPython', 'sphinx', 'distributed']))"
    )
    run(scripts / "python", "-c", script, cwd=tmp_path)


def test_the_commands_run(scripts, tmp_path):
    compare = "compare --dataset collages --method MAC --queries 20 --repeats 1 --jobs 1 --out runs"
    run(scripts / "macbook", *compare.split(), cwd=tmp_path)
    assert pd.read_csv(tmp_path / "runs" / "curves.csv")["queries"].max() == 20

    rows = [f"{task},{worker},{task}" for task in ("cat", "dog") for worker in "abc"]
    (tmp_path / "answers.csv").write_text("\n".join(["task,worker,label", *rows]))
    run(scripts / "macbook", "aggregate", "answers.csv", "--out", "merged", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "merged" / "labels.csv")["label"].tolist() == ["cat", "dog"]


def test_rerun_says_what_to_install(scripts, tmp_path):
    chapter = min(ROOT.glob("chapters/*.ipynb"))
    done = run(scripts / "macbook", "rerun", chapter, cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert "pip install papermill" in done.stderr and "Traceback" not in done.stderr


def test_a_git_url_gives_the_same_files_and_each_commit_a_newer_version(wheel, tmp_path):
    repository = tmp_path / "repository"
    for folder in ("macbook", "data/results"):
        shutil.copytree(ROOT / folder, repository / folder)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in ("init", "add .", "commit --no-gpg-sign --message test"):
        run(*git, *command.split(), cwd=repository)
    from_git = build_wheel(f"git+{repository.as_uri()}", tmp_path)
    with zipfile.ZipFile(from_git) as first, zipfile.ZipFile(wheel) as second:
        names = [{re.sub(r"^macbook-.*?/", "", n) for n in z.namelist()} for z in (first, second)]
    assert names[0] == names[1]

    run(*git, *["commit", "--no-gpg-sign", "--allow-empty", "--message", "next"], cwd=repository)
    (later := tmp_path / "later").mkdir()
    from_archive = build_wheel(ProjectBuilder(repository).build("sdist", later), later)
    before, after = (Version(path.name.split("-")[1]) for path in (from_git, from_archive))
    assert Version("0.1.0") < before < after
