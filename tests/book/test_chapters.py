"""What every stored chapter must hold. Nothing is executed here: nbval does that."""

import ast
import re
import shlex
from pathlib import Path

import yaml
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pybtex.database import parse_file

import macbook.book
from macbook.book.citations import citation
from macbook.book.exercises import rerun_commands
from macbook.book.notebooks import (
    failed_claims,
    outputs,
    parameter_names,
    read_notebook,
    recorded_results,
    role,
    tagged,
    tags,
)
from macbook.cli.rerun import _split, rerun
from macbook.studies import all_studies

ROOT = Path(__file__).parents[2]
REFERENCES = parse_file(ROOT / "chapters" / "references.bib").entries.values()


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def prose(notebook):
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


def markdown_outputs(notebook, *roles):
    return [output.data["text/markdown"] for output in outputs(notebook) if role(output) in roles]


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


def test_only_the_interactive_figure_and_real_tasks_are_exempt_from_nbval(notebook):
    for cell in code_cells(notebook):
        if re.search("nbval|raises-exception", f"{cell.source} {tags(cell)}", re.IGNORECASE):
            assert "real-task" in tags(cell) or "labelling-run" in cell.outputs[0].data["text/html"]
            assert "raises-exception" not in tags(cell) and ".claim(" not in cell.source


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
    assert "](http" in prose(notebook).split("## Further reading")[1]


def test_every_outside_link_cites_a_work_in_the_bibliography(notebook):
    known = {citation(entry, style) for entry in REFERENCES for style in "tp"}
    assert set(re.findall(r"\[[^\[\]]+\]\(http[^)]+\)", prose(notebook))) <= known


def test_markdown_reads_in_jupyter_too(notebook):
    assert not re.findall(r"```\{\w+|\{[\w:]+\}`", prose(notebook))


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


def test_algorithms_are_numbered_in_order(chapter, notebook):
    numbers = re.findall(r"^> \*\*Algorithm ([\d.]+\d)", prose(notebook), re.MULTILINE)
    assert numbers == [f"{int(chapter.stem[:2])}.{n + 1}" for n in range(len(numbers))]


def test_the_text_refers_to_every_figure(notebook):
    captions = markdown_outputs(notebook, "figure caption")
    text = " ".join([prose(notebook), *markdown_outputs(notebook, "prose", "claim")])
    mentions = re.findall(r"Figures?(?:,?\s+(?:and\s+|to\s+)?\d+\.\d+)+", text)
    mentioned = set(re.findall(r"\d+\.\d+", " ".join(mentions)))
    assert {re.search(r"\d+\.\d+", caption)[0] for caption in captions} <= mentioned


def test_every_stored_table_that_it_reads_is_named_with_the_numbers_that_it_feeds(notebook):
    source = "\n".join(cell.source for cell in code_cells(notebook))
    read = set(re.findall(r'"(\w+)"', source)) & set(all_studies())
    shown = " ".join(markdown_outputs(notebook, "figure caption", "table", "prose", "claim"))
    assert read <= set(re.findall(r"`(\w+)\.csv`", shown + prose(notebook)))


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


def test_its_rerun_commands_name_its_parameters_and_give_values_that_they_take(
    chapter, notebook, monkeypatch
):
    monkeypatch.chdir(chapter.parent)
    kinds = declared_kinds(notebook)
    commands = rerun_commands(prose(notebook))
    assert commands
    for command in commands:
        given = rerun.make_context("rerun", shlex.split(command, comments=True)[2:]).params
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


def test_says_how_to_open_it_in_jupyter_as_every_chapter_does(chapter, notebook):
    first = read_notebook(min(chapter.parent.glob("*.ipynb"))).cells[0].source
    steps = first[first.index("<details>") :].replace("01_noisy_answers", chapter.stem)
    assert notebook.cells[0].source.endswith(steps)
    assert steps.count(f"jupyter lab {chapter.name}") == 2 and "&&" not in steps


def test_has_a_quiz_of_five_questions_with_folded_answers(notebook):
    questions = tagged(notebook, "quiz")
    form = r"\*\*Question (\d)\.\*\* .+\n\n<details><summary>Answer</summary>\n\n.+\n\n</details>"
    found = [re.fullmatch(form, cell.source, re.DOTALL) for cell in questions]
    assert [match and match[1] for match in found] == list("12345")
    assert notebook.cells[notebook.cells.index(questions[0]) - 1].source.startswith("### Quiz")


def test_has_a_lectures_worth_of_slides_and_none_is_a_wall_of_text(notebook):
    cells = tagged(notebook, "slide")
    assert 12 <= len(cells) <= 40
    for cell in cells:
        assert not tags(cell) & {"solution", "real-task", "remove-cell"}
        if cell.cell_type == "markdown":
            words = re.sub(r"\$\$.*?\$\$|\$.*?\$|\(http.*?\)", "", cell.source, flags=re.DOTALL)
            assert len(re.findall(r"[^\W\d]{2,}", words)) <= 130, cell.source
        elif not {role(output) for output in cell.outputs} & {"figure caption", "table"}:
            assert len(cell.source.splitlines()) <= 20, cell.source
            assert not tags(cell) & {"hide-input", "remove-input"}, cell.source


def test_visible_code_uses_no_name_from_a_cell_that_the_site_removes(notebook):
    removed = set()
    for cell in code_cells(notebook):
        nodes = list(ast.walk(ast.parse(cell.source)))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        bound |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        bound |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
        if tags(cell) & {"remove-input", "remove-cell"}:
            removed |= bound
            continue
        own = bound | {node.arg for node in nodes if isinstance(node, ast.arg)}
        if "hide-input" not in tags(cell):
            assert not {name.id for name in names} & (removed - own), cell.source
        removed -= bound


def test_code_that_the_page_shows_fits_its_width(notebook):
    unseen = {"hide-input", "remove-input", "remove-cell"}
    shown = [cell for cell in code_cells(notebook) if not unseen & {*tags(cell)}]
    assert not [line for cell in shown for line in cell.source.splitlines() if len(line) > 80]


def test_the_page_does_not_show_what_is_recorded_for_a_sweep(notebook):
    recording = [cell for cell in code_cells(notebook) if "chapter.record(" in cell.source]
    assert recording
    assert all("remove-cell" in tags(cell) for cell in recording)
