"""Any test that asks for ``chapter`` runs on every chapter."""

from pathlib import Path

import pytest

from macbook.book.notebooks import read_notebook, tagged

CHAPTERS = sorted((Path(__file__).parents[2] / "chapters").glob("*.ipynb"))


@pytest.fixture(params=CHAPTERS, ids=lambda path: path.stem)
def chapter(request):
    return request.param


@pytest.fixture
def notebook(chapter):
    return read_notebook(chapter)


@pytest.fixture
def tiny(notebook):
    """The small parameters that the chapter declares for tests."""
    return dict(tagged(notebook, "parameters")[0].metadata.tiny)
