"""A file as people save it gives what a clean one gives, or a message that names the cause."""

import datetime

import openpyxl
import pytest

from macbook.errors import InputError
from macbook.io import read_answer_files, read_answers

CLEAN = "task,worker,label\n007,NA,oak\n7,NA,None\n007,bob,Café\n"
EXPECTED = [("007", "NA", "oak"), ("007", "bob", "Café"), ("7", "NA", "None")]
HEADER, BODY = CLEAN.split("\n", 1)

ORDINARY = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "header case": " Task , WORKER,Label\u00a0\n" + BODY,
    "other headers": "Item ID,annotator,class\n" + BODY,
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Bird survey, week 2\n\n" + CLEAN,
    "padded title": "Task list,,\nExported,2024-05-01,\n,,\n" + CLEAN,
    "title with commas": "One, two, three, four, five\n" + CLEAN.replace(",", ";"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "index column": f",{HEADER}\n" + "".join(f"{n},{r}\n" for n, r in enumerate(BODY.split())),
    "comments": f"{HEADER},comment\n" + BODY.replace("\n", ',"hard, very\nhard"\n'),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "totals": CLEAN + "Total,,3\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "pasted twice": CLEAN + CLEAN,
    "remark below": CLEAN + "\nThree answers\n",
}


@pytest.mark.parametrize("text", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_text_files_read_as_the_clean_one(save, rows, text):
    answers = read_answers(save(text))
    assert rows(answers) == EXPECTED
    assert list(answers.tasks) == ["007", "7"]


@pytest.mark.parametrize(
    ("yes", "no"),
    [("1", "0"), ("+1", "-1"), ("1.0", "0.0"), ("TRUE", "false"), ("Yes", " no"), ("y", "N")],
)
def test_spellings_of_yes_and_no(save, rows, yes, no):
    text = f"task,worker,label,answer\na,u,cat,{yes}\na,u,dog,{no}\n"
    assert rows(read_answers(save(text))) == [("a", "u", "cat", 1), ("a", "u", "dog", 0)]


def test_minus_one_beside_zero_is_ambiguous(save, rows):
    path = save("task,worker,label,answer\na,u,x,1\na,u,y,0\na,u,z,-1\n")
    with pytest.raises(InputError, match=r"row 4, column 'answer'.*missing"):
        read_answers(path)
    assert rows(read_answers(path, missing="-1")) == [("a", "u", "x", 1), ("a", "u", "y", 0)]


@pytest.mark.parametrize(
    ("typed", "classes"),
    [
        (["sea lion", "Sea  Lion", "sea lion", "dog"], ["dog", "sea lion"]),
        (["cat", "cat", "Cat.", "ｃａｔ"], ["cat"]),
        (["1", "1.0", "1", "2"], ["1", "2"]),
        (["yes", "yes", "1", "no", "no", "FALSE"], ["no", "yes"]),
    ],
)
def test_spellings_of_one_class_are_merged_and_reported(save, typed, classes):
    text = HEADER + "".join(f"\nt{n},u,{name}" for n, name in enumerate(typed))
    files = read_answer_files(save(text))
    assert list(files.answers.classes) == classes
    assert any(line.startswith("Read ") for line in files.report.lines())


@pytest.mark.parametrize("typed", [["-1", "0", "1"], ["1.1", "1.10"], ["07", "7"], ["C", "C#"]])
def test_different_classes_stay_apart(save, typed):
    text = HEADER + "".join(f"\nt{n},u,{name}" for n, name in enumerate(typed))
    assert sorted(read_answers(save(text)).classes) == typed


def test_listed_classes_may_differ_in_case_and_bar_others(save):
    path = save(f"{HEADER}\nt,u,a\nt,v,A\n")
    assert read_answers(path, classes=["b", "a", "A"]).value.tolist() == [1, 2]
    with pytest.raises(InputError, match="row 2: 'a' is not among the classes"):
        read_answers(path, classes=["b", "c"])


@pytest.mark.parametrize("text", ["t,Ann,a\nu,ann,a\n", "07,ann,a\n7,bob,a\n"])
def test_ids_that_look_alike_stop_the_reading_unless_they_are_exact(save, text):
    path = save(f"{HEADER}\n{text}")
    with pytest.raises(InputError, match=r"look alike.*exact_ids=True"):
        read_answers(path)
    answers = read_answers(path, exact_ids=True)
    assert (answers.n_tasks, answers.n_workers) == (2, 2)


def test_lookalikes_who_answer_the_same_tasks_are_two_workers(save):
    assert read_answers(save(f"{HEADER}\nt,Ann,a\nt,ann,a\n")).n_workers == 2


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_option(save, rows, encoding):
    path = save(CLEAN.encode(encoding))
    with pytest.raises(InputError, match=r"not UTF-8.*encoding"):
        read_answers(path)
    assert rows(read_answers(path, encoding=encoding)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (CLEAN + "8,ann,sea,lion\n", "row 5: there are more cells"),
        (CLEAN + BODY * 50 + "8,ann,a,b,c,d\n", "row 155: there are more cells"),
        (CLEAN + '8,ann,"cat\n9,ann,dog\n', "row 5: a quotation mark is never closed"),
        (CLEAN + '8,ann,"cat\n9,ann,"dog\n', "stray quotation mark"),
        ("Title\n\n" + CLEAN + "\n,ann,cat\n", "row 8, column 'task': the task is blank"),
        (CLEAN + "8,,cat\n", "row 5, column 'worker'"),
        ("task,worker,label,answer\na,u,cat,maybe\n", "row 2, column 'answer': 'maybe' is not"),
        ("task,worker,label,answer\na,u,,1\n", "row 2, column 'label'"),
        ("task,worker,label,Label\na,u,x,y\n", "rival columns"),
    ],
)
def test_bad_files_get_one_sentence_with_the_place(save, text, message):
    with pytest.raises(InputError, match=message) as caught:
        read_answers(save(text))
    assert "answers.csv" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_paths_that_hold_no_table(save, tmp_path):
    for path, message in [
        (tmp_path / "absent.csv", "no file"),
        (tmp_path, "is a folder"),
        (save(b"\x80\x04.", "answers.pkl"), "not read"),
        (save(b"PK not really", "answers.xlsx"), "damaged"),
        (save("[{", "answers.json"), "not valid JSON at line 1"),
    ]:
        with pytest.raises(InputError, match=message):
            read_answers(path)


@pytest.mark.parametrize("size", [300, 5000])
def test_free_text_taken_for_the_label_is_refused(save, size):
    text = HEADER + "".join(f"\nt{n},u,remark {n}" for n in range(size))
    with pytest.raises(InputError, match=r"free text.*label_column"):
        read_answers(save(text))


@pytest.mark.parametrize(
    ("limit", "name"),
    [
        ("tables.files.MAX_BYTES", "answers.csv"),
        ("tables.delimited.MAX_CELLS", "answers.csv"),
        ("tables.delimited.MAX_COLUMNS", "answers.csv"),
        ("tables.workbook.MAX_CELLS", "answers.xlsx"),
        ("codes.MAX_ANSWERS", "answers.csv"),
    ],
)
def test_limits(save, monkeypatch, limit, name):
    monkeypatch.setattr(f"macbook.io.{limit}", 2)
    contents = CLEAN if name.endswith("csv") else [line.split(",") for line in CLEAN.split()]
    with pytest.raises(InputError, match="limit of 2"):
        read_answers(save(contents, name))


def test_a_workbook_reads_as_it_shows(save, rows):
    sheet = [
        ["Survey"],
        [],
        [None, "Task ", "Worker", "Label"],
        [None, 7, "ann", True, None, "a remark in the margin"],
        [None, "007", 12.0, "oak"],
        [None, datetime.datetime(2024, 5, 1), "ann", 2.5],
        [None, 8, "ann", "oak"],
    ]
    path = save({"read me": [["Thanks for helping"]], "data": sheet}, "answers.xlsx")
    book = openpyxl.load_workbook(path)
    book["data"]["B7"].number_format = "000"
    book.save(path)
    assert rows(read_answers(path, exact_ids=True)) == [
        ("007", "12", "oak"),
        ("008", "ann", "oak"),
        ("2024-05-01", "ann", "2.5"),
        ("7", "ann", "TRUE"),
    ]


def test_two_sheets_of_answers_need_the_option(save, rows):
    header = HEADER.split(",")
    path = save({"May": [header, ["a", "u", "x"]], "June": [header, ["b", "u", "y"]]}, "a.xlsx")
    with pytest.raises(InputError, match=r"'May', 'June'.*sheet"):
        read_answers(path)
    assert rows(read_answers(path, sheet="june")) == [("b", "u", "y")]


def test_a_formula_without_a_result_is_not_taken_for_a_blank(save):
    with pytest.raises(InputError, match=r"cell C2.*never calculated"):
        read_answers(save([HEADER.split(","), ["a", "u", "=1+1"]], "a.xlsx"))
