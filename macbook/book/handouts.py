"""Students' notebooks, made from the chapters. Needs the ``book`` extra."""

import hashlib
import re
from pathlib import Path

from nbformat import NotebookNode
from pybtex.database import Entry, parse_file

from macbook.book.notebooks import outputs, read_notebook, tags, write_notebook
from macbook.errors import InputError


def make_handout(chapter: Path) -> NotebookNode:
    """A chapter without its solutions and outputs, in Markdown that Jupyter can show."""
    notebook = read_notebook(chapter)
    entries = parse_file(chapter.with_name("references.bib")).entries
    notebook.cells = [cell for cell in notebook.cells if "solution" not in tags(cell)]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        else:
            text = _spell_out_citations(cell.source, entries)
            # The reference pages are not handed out, and an experiment reruns the handout itself.
            text = re.sub(r"\[([^\[\]]+)\]\((?:reference/|index\.md)[^)]*\)", r"\1", text)
            cell.source = text.replace("macbook rerun chapters/", "macbook rerun ")
        if "check" in tags(cell):
            # "Run all" then carries on past an exercise that is not done yet.
            cell.metadata.tags.append("raises-exception")
    return notebook


def write_handout(chapter: Path, folder: Path) -> Path:
    """Write a chapter's handout to ``folder``, unless someone has worked in the one there."""
    path = folder / chapter.name
    if path.exists() and path.stat().st_size and not _is_untouched(read_notebook(path)):
        raise InputError(f"{path} was run or edited and may hold someone's work; move it away.")
    handout = make_handout(chapter)
    handout.metadata["macbook"] = {"handout": _fingerprint(handout)}
    write_notebook(handout, path)
    return path


def _fingerprint(notebook: NotebookNode) -> str:
    return hashlib.sha256("\0".join(cell.source for cell in notebook.cells).encode()).hexdigest()


def _is_untouched(notebook: NotebookNode) -> bool:
    mark = notebook.metadata.get("macbook", {}).get("handout")
    return mark == _fingerprint(notebook) and not outputs(notebook)


def _spell_out_citations(text: str, entries: dict[str, Entry]) -> str:
    def spell_out(role: re.Match[str]) -> str:
        cited = [entries[key.strip()] for key in role["keys"].split(",")]
        works = [(_authors(entry), entry.fields["year"]) for entry in cited]
        if role["style"] == "t":
            return "; ".join(f"{authors} ({year})" for authors, year in works)
        return f"({'; '.join(f'{authors}, {year}' for authors, year in works)})"

    return re.sub(r"\{cite:(?P<style>[tp])\}`(?P<keys>[^`]+)`", spell_out, text)


def _authors(entry: Entry) -> str:
    names = [str(person.rich_last_names[0]) for person in entry.persons["author"]]
    return f"{names[0]} et al." if len(names) > 2 or "others" in names else " and ".join(names)
