"""Writing tables, and refusing to overwrite what a user would miss."""

import csv

import openpyxl
import pandas as pd
import pytest

from macbook.errors import InputError
from macbook.io import read_answers, write_atomically, write_table
from macbook.io.writing import check_place

NAMES = ["=1+1", "'=1+1", "+x", "-1", "-x", "@me", "007", "NA", "1e5", 'a,"b"', "é$", "'q", "#N/A"]
TABLE = pd.DataFrame({"task": NAMES, "worker": NAMES[::-1], "label": NAMES})


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_names_read_back_unchanged(tmp_path, rows, suffix):
    write_table(TABLE, tmp_path / f"out{suffix}")
    assert rows(read_answers(tmp_path / f"out{suffix}", classes=NAMES)) == rows(TABLE)


def test_no_cell_of_a_csv_is_a_formula(tmp_path):
    write_table(pd.DataFrame({"=head": NAMES, "number": -0.5}), tmp_path / "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {cell for cell in cells if cell[0] in "=+-@"} == {"-1", "-0.5"}


def test_a_workbook_holds_text_cells_and_numbers(tmp_path):
    write_table(pd.DataFrame({"task": NAMES, "p": 0.5, "answer": None}), tmp_path / "out.xlsx")
    _, *body = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(row[0].value, row[0].data_type) for row in body] == [(name, "s") for name in NAMES]
    assert {(row[1].value, row[2].value, row[2].number_format) for row in body} == {
        (0.5, None, "@")
    }


def test_a_failed_write_leaves_the_old_file(save, tmp_path):
    path = save(b"old", "out.xlsx")
    with pytest.raises(InputError, match="cannot hold"):
        write_table(pd.DataFrame({"task": ["bell\a"]}), path)
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_unwritable_places(save, tmp_path):
    with pytest.raises(InputError, match="must end in"):
        write_table(TABLE, tmp_path / "out.doc")
    for path in (tmp_path, save("") / "out.csv"):
        with pytest.raises(InputError, match="folder"):
            check_place(path, [])
    with pytest.raises(InputError, match="cannot be written"):
        write_table(TABLE, save("") / "out.csv")


def test_an_input_is_never_an_output_under_any_name(save, tmp_path):
    source = save("id,x\na,1\n")
    (tmp_path / "link.csv").symlink_to(source)
    (tmp_path / "twin.csv").hardlink_to(source)
    for name in ("answers.csv", "link.csv", "twin.csv"):
        with pytest.raises(InputError, match="also an input"):
            check_place(tmp_path / name, [None, TABLE, str(source)])
