"""What every stored chapter must hold. Nothing is executed here: nbval does that."""

import ast
import re
import shlex
from pathlib import Path

import yaml
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

import macbook.book
from macbook.book.notebooks import (
    failed_claims,
    outputs,
    parameter_names,
    recorded_results,
    role,
    tagged,
    tags,
)
from macbook.cli.rerun import _split, rerun

ROOT = Path(__file__).parents[2]
EXERCISES = {"exercise-paper", "exercise-code", "exercise-experiment"}


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def prose(notebook):
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


def exercises(notebook):
    """Each exercise's cells, up to the next heading."""
    found, is_open = [], False
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and re.match("#{2,3} ", cell.source):
            is_open = bool(tags(cell) & EXERCISES)
            found += [[]] * is_open
        if is_open:
            found[-1].append(cell)
    return found


def declared_kinds(notebook):
    """The keywords of the notebook's call to ``Chapter``, as syntax."""
    (call,) = [
        node
        for cell in code_cells(notebook)
        for node in ast.walk(ast.parse(cell.source))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Chapter"
    ]
    return {keyword.arg: keyword.value for keyword in call.keywords}


def test_the_contents_list_every_page():
    contents = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    listed = [entry["file"] for part in contents["parts"] for entry in part["chapters"]]
    pages = [
        path.relative_to(ROOT).with_suffix("").as_posix()
        for pattern in ("*.ipynb", "*.md", "reference/*.md")
        for path in (ROOT / "chapters").glob(pattern)
    ]
    assert sorted([contents["root"], *listed]) == sorted(pages)


def test_stored_with_the_outputs_of_one_clean_default_run(notebook):
    # nbval passes a cell that was stored unexecuted, having compared nothing.
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    assert recorded_results(notebook)
    for output in outputs(notebook):
        assert output.output_type != "error"
        assert output.get("name") != "stderr", output.text
        assert role(output) != "rerun", "The parameters cell and Chapter(...) disagree."


def test_only_the_interactive_figure_is_exempt_from_nbval(notebook):
    for cell in code_cells(notebook):
        if re.search("nbval|raises-exception", f"{cell.source} {tags(cell)}", re.IGNORECASE):
            assert tags(cell) == {"remove-input", "nbval-ignore-output"}
            (output,) = cell.outputs
            assert "labelling-run" in output.data["text/html"]


def test_is_small(chapter):
    assert chapter.stat().st_size <= 600_000


def test_outputs_show_no_path_or_object_address(notebook):
    for output in outputs(notebook):
        data = output.get("data", {})
        text = output.get("text") or data.get("text/markdown") or data.get("text/plain", "")
        assert not re.search(r"(?<![\w.])/(tmp|home|root|work|Users)/| at 0x|<Figure|<Axes", text)


def test_parameters_are_explained_checked_and_used(notebook, tiny):
    (cell,) = tagged(notebook, "parameters")
    names = parameter_names(notebook)
    for statement in ast.parse(cell.source).body:
        ast.literal_eval(statement.value)  # A derived value would keep its default in papermill.
        assert "  # " in cell.source.splitlines()[statement.end_lineno - 1]
    assert sorted(declared_kinds(notebook)) == sorted(names)
    read = {
        node.id
        for cell in code_cells(notebook)
        for node in ast.walk(ast.parse(cell.source))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }
    assert set(names) <= read
    assert tiny and set(tiny) <= set(names)


def test_has_the_common_outline(notebook):
    assert notebook.cells[0].source.startswith("# ")
    assert "you will be able to" in " ".join(notebook.cells[0].source.lower().split())
    sections = re.findall("^## (.*)", prose(notebook), re.MULTILINE)
    assert sections[-3:] == ["Exercises", "Take-aways", "Further reading"]
    assert "{cite:" in prose(notebook).split("## Further reading")[1]


def test_markdown_reads_in_jupyter_too(notebook):
    assert not re.findall(r"```\{\w+|\{(?!cite:[tp]\})[\w:]+\}`", prose(notebook))


def test_no_formula_is_broken_by_markdown(notebook):
    # A line of a formula that starts with "- " becomes a list item.
    blocks = MarkdownIt().enable("table").use(dollarmath_plugin).parse(prose(notebook))
    texts = [
        part.content for block in blocks for part in block.children or () if part.type == "text"
    ]
    assert not [text for text in texts if re.search(r"\\[a-z]", text)]


def test_equations_are_numbered_in_order(chapter, notebook):
    numbers = re.findall(r"\\tag\{(.*?)\}", prose(notebook))
    assert numbers == [f"{int(chapter.stem[:2])}.{n + 1}" for n in range(len(numbers))]


def test_every_stored_claim_holds(notebook):
    # One that fails in a fresh run changes its output, and so fails in nbval.
    assert any(role(output) == "claim" for output in outputs(notebook))
    assert not failed_claims(notebook)


def test_a_run_that_is_only_an_illustration_makes_no_claim(notebook):
    # `make claims` skips these cells.
    for cell in tagged(notebook, "illustration"):
        assert not re.search(r"\.claim\(|\bassert\b", cell.source)


def test_figures_have_alt_text_and_captions_and_folded_code(notebook):
    n_figures = 0
    for cell in code_cells(notebook):
        for output, following in zip(cell.outputs, [*cell.outputs[1:], {}], strict=False):
            if any(kind.startswith("image/") for kind in output.get("data", ())):
                n_figures += 1
                assert role(following) == "figure caption", "Show it with chapter.figure."
                assert len(output.data["text/plain"].split()) >= 6
                assert tags(cell) & {"hide-input", "remove-input", "solution"}
    assert n_figures >= 2


def test_has_each_kind_of_exercise_with_its_solution(chapter, notebook):
    found = exercises(notebook)
    assert {tag for cells in found for tag in tags(cells[0])} >= EXERCISES
    for number, (statement, *cells) in enumerate(found, start=1):
        assert statement.source.startswith(f"### Exercise {int(chapter.stem[:2])}.{number} (")
        order = " ".join(
            tag for cell in cells for tag in tags(cell) & {"blank", "solution", "check"}
        )
        if "exercise-code" in tags(statement):
            assert re.fullmatch("blank( solution)+ check( solution)*", order)
        else:
            assert re.fullmatch("solution( solution)*", order)
        if "exercise-experiment" in tags(statement):
            assert "macbook rerun" in statement.source
            assert any(cell.cell_type == "code" and "solution" in tags(cell) for cell in cells)


def test_its_rerun_commands_name_its_parameters_and_give_values_that_they_take(
    chapter, notebook, monkeypatch
):
    monkeypatch.chdir(ROOT)
    kinds = declared_kinds(notebook)
    commands = re.findall("^macbook rerun (.*)", prose(notebook).replace("\\\n", " "), re.MULTILINE)
    assert commands
    for command in commands:
        given = rerun.make_context("rerun", shlex.split(command, comments=True)).params
        assert given["chapter"].name == chapter.name
        swept = [(name, value) for name, values in given["sweep"] for value in _split(values)]
        for name, value in [*given["parameter"], *swept]:
            kind = eval(ast.unparse(kinds[name]), imported_names(notebook))
            kind.check(name, value)


def imported_names(notebook):
    """What the notebook imports, since a ``Choice`` may take its options from the library."""
    names = dict(vars(macbook.book))
    for cell in code_cells(notebook):
        for statement in ast.parse(cell.source).body:
            if isinstance(statement, ast.ImportFrom):
                exec(ast.unparse(statement), names)
    return names
