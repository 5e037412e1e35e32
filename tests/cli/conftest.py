import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from macbook.cli import main

CASES = Path(__file__).parents[1] / "cases/files"


@pytest.fixture
def case(tmp_path):
    """Copies the files of one case to the folder in which the commands run."""
    return lambda name: shutil.copytree(CASES / name, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def macbook(tmp_path, monkeypatch):
    """Runs a command line in an empty folder and returns what it printed.

    With ``fails=True`` it checks that the command ended with one line and no traceback.
    After a success, ``macbook.warnings`` lists the lines of warning.
    """
    monkeypatch.chdir(tmp_path)

    def run(line, *more, fails=False):
        result = CliRunner().invoke(main, [*shlex.split(line), *more], catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        if fails:
            assert result.stderr.splitlines()[-1].startswith("Error: "), result.stderr
            return result.stderr.splitlines()[-1]
        run.warnings = [one for one in result.stderr.splitlines() if one.startswith("Warning: ")]
        return result.stdout

    return run
