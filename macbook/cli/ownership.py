"""Which files a command may replace: empty ones, and its own output if nobody has worked on it.

A file is recognised by its contents alone, so that results can be copied, moved or checked in.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from zipfile import BadZipFile

import openpyxl
import pandas as pd
from PIL import Image

from macbook.errors import InputError
from macbook.io.tables.files import read_json
from macbook.io.writing import check_place

SOFTWARE = "macbook"
"""What a figure's metadata names as its maker."""

_CURVES = ["dataset", "method", "repeat", "queries", "micro_f1", "macro_f1", "answer_accuracy"]
_REFERENCES = ["dataset", "method", "repeat", "reference", "micro_f1", "macro_f1"]
_SCORES = {
    "dataset",
    "method",
    "accuracy",
    "nlpd",
    "estimated_error",
    "seconds",
    "warnings",
    "family",
    "group",
}
_WORKER_COLUMNS = (
    "community(_.*)?|sensitivity|specificity|accuracy_(low|high)|flags|(misses|false_alarms)_.*"
    "|group|leniency|precision"
)
_EXTRA_COLUMNS = "task(\0label)?((\0soft(_[^\0]*)?)+|(\0group_[^\0]*)+\0split)"
_BATCH_COLUMNS = "task,worker,(label,)?answer(,answers_so_far)?"
_AUDIT_COLUMNS = "task,(label,)?chance,(round,)?answer"
_BATCH_ENDINGS = (".csv", ".tsv", ".xlsx", ".json")
_FIGURES = re.compile(r"workers|(communities|evidence)(_\d+_.*)?")
_INTERFACE = re.compile(
    r'<View>\n(  <\w+ name="\w+" value="\$\w+"/>\n)+'
    r'  <Choices name="answer" toName="question" choice="single" required="true">\n'
    r"""(    <Choice value=("[^"]*"|'[^']*')/>\n)+  </Choices>\n</View>\n"""
)


def check(path: Path, inputs: Sequence[object], is_own: Callable[[Path], object]) -> None:
    """Refuse a ``path`` that cannot be written, or that holds anything but what ``is_own``."""
    try:
        is_free = not path.is_file() or path.stat().st_size == 0 or is_own(path)
    except (ValueError, OSError, LookupError, TypeError, AttributeError, BadZipFile):
        is_free = False
    check_place(path, inputs)
    if not is_free:
        raise InputError(
            f"{path} holds answers filled in, or something else that this command did not "
            "write, and would be lost: move it, or change --out."
        )


def check_results(folder: Path, inputs: list[Path]) -> None:
    """Check the files that ``aggregate`` always writes."""
    check(folder / "labels.csv", inputs, _is_labels)
    check(folder / "workers.csv", inputs, _is_workers)
    check(folder / "workers.png", inputs, own_figures(folder).__contains__)


def own_figures(folder: Path) -> list[Path]:
    """The figures that an earlier ``aggregate`` drew in a folder."""
    makers = {path: _maker(path) for path in folder.glob("*.png") if _FIGURES.fullmatch(path.stem)}
    own = {SOFTWARE, _unmarked(folder / "workers.png", folder / "workers.csv")} - {None}
    return [path for path, maker in makers.items() if maker in own]


def check_curves(folder: Path, inputs: Sequence[object]) -> None:
    """Check the files that ``compare`` writes."""
    table, figure = folder / "curves.csv", folder / "curves.png"
    check(table, inputs, lambda path: _header(path) == _CURVES)
    check(folder / "references.csv", inputs, lambda path: _header(path) == _REFERENCES)
    check(figure, inputs, lambda path: _maker(path) == SOFTWARE or _unmarked(path, table))


def check_scores(folder: Path) -> None:
    """Check the files that ``benchmark`` writes."""
    check(folder / "scores.csv", [], lambda path: set(_header(path)) - {"micro_f1"} == _SCORES)
    check(folder / "summary.csv", [], lambda path: _header(path)[-1] == "nlpd_gain_high")
    check(folder / "scores.png", [], lambda path: _maker(path) == SOFTWARE)


def check_reruns(folder: Path, chapter: Path, n_runs: int) -> None:
    """Check the files that ``rerun`` writes."""

    def is_table(path: Path) -> bool:
        table = pd.read_csv(path, dtype=str)
        return table.columns[0] == "notebook" and table["notebook"].str.endswith(".ipynb").all()

    def is_run(path: Path) -> bool:
        """papermill stamps each cell that it runs, so a cell without the stamp is a reader's."""
        return all("papermill" in cell["metadata"] for cell in read_json(path)["cells"])

    check(folder / "results.csv", [], is_table)
    for number in range(1, n_runs + 1):
        check(folder / f"{chapter.stem}-{number}.ipynb", [chapter], is_run)


def check_batch(path: Path, inputs: list[Path], shown: Sequence[str]) -> None:
    """Check the files that ``suggest`` writes. ``shown`` are the batch's columns of the user's."""
    check(path, inputs, lambda path: _is_blank_batch(path, shown))
    if path.suffix.lower() not in _BATCH_ENDINGS:
        raise InputError(f"--out must end in {', '.join(_BATCH_ENDINGS)}, unlike {path}.")
    if path.suffix.lower() == ".json":
        check(interface_of(path), inputs, lambda xml: _INTERFACE.fullmatch(xml.read_text("utf-8")))


def check_audit(path: Path, inputs: list[Path], shown: Sequence[str]) -> None:
    """Check the file that ``audit`` writes."""
    if path.suffix.lower() not in _BATCH_ENDINGS[:-1]:
        raise InputError(f"--out must end in {', '.join(_BATCH_ENDINGS[:-1])}, unlike {path}.")
    check(path, inputs, lambda path: _is_blank_table(path, shown, _AUDIT_COLUMNS))


def is_extra(path: Path) -> bool:
    """Whether a report or summary names this program, or a further table has only its columns."""
    if path.suffix == ".csv":
        return bool(re.fullmatch(_EXTRA_COLUMNS, "\0".join(_header(path))))
    if path.suffix == ".json":
        return read_json(path)["generator"] == SOFTWARE
    return f'<meta name="generator" content="{SOFTWARE}">' in path.read_text(encoding="utf-8")


def interface_of(batch: Path) -> Path:
    """Where the labelling interface of a Label Studio import goes."""
    return batch.with_suffix(".interface.xml")


def _header(path: Path) -> list[str]:
    return pd.read_csv(path, nrows=0).columns.tolist()


def _is_workers(path: Path) -> bool:
    columns = _header(path)
    is_own = all(re.fullmatch(_WORKER_COLUMNS, column, re.DOTALL) for column in columns[3:])
    return is_own and columns[:3] == ["worker", "answers", "accuracy"]


def _is_labels(path: Path) -> bool:
    """Whether these are merged labels, each still the likeliest: one that is not was corrected."""
    columns = _header(path)
    if columns[-3:] == ["expected", "expected_low", "expected_high"]:
        columns = columns[:-3]
    if columns == ["task", "label", "answer", "probability", "tie"]:
        table = pd.read_csv(path, usecols=["answer", "probability"], dtype=float)
        return bool(((table["answer"] - table["probability"]).abs() < 0.5 + 1e-6).all())
    classes = pd.Index([column[2:] for column in columns if column.startswith("p_")])
    start = ["task", "label", *["answer"] * ("answer" in columns)]
    if columns != [*start, "confidence", *("p_" + classes), "tie"]:
        return False
    kept = columns[len(start) - 1 : -1]
    table = pd.read_csv(path, dtype={start[-1]: str}, usecols=kept, keep_default_na=False)
    table = table.rename(columns={"answer": "label"})
    label = table["label"].where(table["label"].isin(classes), table["label"].str.removeprefix("'"))
    at, probabilities = classes.get_indexer(label), table.iloc[:, 2:].to_numpy(dtype=float)
    return bool(((at >= 0) & (probabilities[table.index, at] > table["confidence"] - 1e-6)).all())


def _is_blank_batch(path: Path, shown: Sequence[str]) -> bool:
    if path.suffix.lower() == ".json":
        keys = {"question", "worker", "task"}
        extras = keys | {"label", "answers_so_far", *shown}
        items = read_json(path)
        return isinstance(items, list) and all(
            list(item) == ["data"] and keys <= set(item["data"]) <= extras for item in items
        )
    return _is_blank_table(path, shown, _BATCH_COLUMNS)


def _is_blank_table(path: Path, shown: Sequence[str], columns: str) -> bool:
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        if len(book.sheetnames) > 1 or any(
            cell.comment for row in book.worksheets[0] for cell in row
        ):
            return False
        header, *rows = book.worksheets[0].values
    else:
        separator = "\t" if suffix == ".tsv" else ","
        header, *rows = pd.read_csv(
            path, sep=separator, header=None, dtype=str, keep_default_na=False
        ).values
    own = ",".join(str(name) for name in header if name not in shown)
    if not re.fullmatch(columns, own):
        return False
    answer = list(header).index("answer")
    return all(row[answer] in (None, "") for row in rows)


def _maker(figure: Path) -> str | None:
    try:
        with Image.open(figure) as image:
            return image.info.get("Software")
    except OSError:
        return None


def _unmarked(figure: Path, table: Path) -> str | None:
    """The maker of a figure from format version 1, which is known only by the table beside it."""
    maker = _maker(figure) or ""
    return maker if maker.startswith("Matplotlib") and table.is_file() else None
