"""One small data set, in each format that a user may bring."""

from xml.sax.saxutils import quoteattr

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from macbook.datasets import load_dataset
from macbook.errors import InputError

X = np.array([[1.5, 0, 2], [0, 3, 0], [4, 5, 6], [0, 0, 7]])
Y = np.array([[1, 0], [0, 1], [1, 1], [0, 0]])
FEATURES = "@attribute a numeric\n@attribute 'b c' REAL\n@ATTRIBUTE\td\tnumeric\n"
LABELS = "@attribute sea {0,1}\n@attribute sun {0,1}\n"
DENSE = "1.5,0,2,1,0\n0,3,0,0,1\n4,5,6,1,1\n0,0,7,0,0\n"
SPARSE = "{0 1.5,2 2,3 1}\n{1 3,4 1}\n{0 4,1 5,2 6,3 1,4 1}\n{2 7}\n"
FIRST = "1,0,1.5,0,2\n0,1,0,3,0\n1,1,4,5,6\n0,0,0,0,7\n"
XML = """<labels xmlns="http://mulan.sourceforge.net/labels">
<label name="sun"/><label name="sea"/></labels>"""
CSV = "a,b,d,sea,sun\n" + DENSE


def arff(relation, attributes=FEATURES + LABELS, rows=DENSE):
    return f"% A comment\n@relation '{relation}'\n\n{attributes}\n@data\n{rows}"


def load(folder, name, text, **options):
    (folder / name).write_text(text, encoding="utf-8", newline="")
    return load_dataset(folder / name, **options)


def check(data, names=("sea", "sun")):
    np.testing.assert_array_equal(data.features, X)
    np.testing.assert_array_equal(data.labels, Y)
    assert data.label_names == names


@pytest.mark.parametrize("rows", [DENSE, SPARSE])
@pytest.mark.parametrize(
    "name",
    [
        f"toy{suffix}.arff"
        for suffix in (
            "",
            "-train",
            "-test-sparse",
            "-sparse",
            "_Train2",
            "-sparse-train",
            "-fold3-test",
        )
    ],
)
def test_mulans_xml_outranks_the_relation_name(tmp_path, name, rows):
    (tmp_path / "toy.xml").write_text(XML)
    check(load(tmp_path, name, arff("toy: -C 2", rows=rows)))


@pytest.mark.parametrize(
    "text",
    [
        arff("toy: -C -2"),
        arff("toy: -c -2"),
        arff("toy-c 1: -c 1 -C -2"),
        arff("toy: -C -2", rows=SPARSE),
        arff("toy: -C 2 -split 3", LABELS + FEATURES, FIRST),
        arff("toy: -C -2", FEATURES + LABELS.replace("0,1", "1, 0")),
        "\ufeff" + arff("toy: -C -2").replace("\n", "\r\n"),
        arff(
            "toy: -C -2",
            "@attribute id string\n" + FEATURES + LABELS,
            "p," + "\nq,".join(DENSE.split()),
        ),
    ],
)
def test_meka(tmp_path, text):
    check(load(tmp_path, "toy.arff", text))


@pytest.mark.parametrize(
    ("written", "name"),
    [
        (r"'Swainson\'s Thrush' ", "Swainson's Thrush"),
        (r"'the Joneses\'' ", "the Joneses'"),
        (r'"a \"big\" one" ', 'a "big" one'),
        ('"\'tis"\t', "'tis"),
        (r"'5\% a\\b'", r"5% a\b"),
    ],
)
def test_quoted_names(tmp_path, written, name):
    (tmp_path / "toy.xml").write_text(XML.replace('"sea"', quoteattr(name)))
    labels = f"@attribute {written}{{'0', '1'}}\n@attribute sun {{0,1}}\n"
    check(load(tmp_path, "toy.arff", arff("toy", FEATURES + labels)), (name, "sun"))


def test_the_xml_with_the_longest_name_is_used(tmp_path):
    (tmp_path / "toy.xml").write_text(XML.replace("sea", "sky"))
    (tmp_path / "toy-2.xml").write_text(XML)
    check(load(tmp_path, "toy-2-test-sparse.arff", arff("toy")))


@pytest.mark.parametrize(("name", "text"), [("toy.arff", arff("toy")), ("toy", CSV)])
def test_a_path_may_start_at_home(tmp_path, monkeypatch, name, text):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / name).write_text(text)
    check(load_dataset(f"~/{name}", label_columns=-2))


def test_nominal_features_get_a_column_for_each_value(tmp_path):
    attributes = "@attribute sea {NO,YES}\n@attribute colour {red,green,blue}\n"
    data = load(tmp_path, "toy.arff", arff("toy: -C 1", attributes, "YES,blue\nNO,red\n"))
    assert (data.features.tolist(), data.labels.tolist()) == ([[0, 0, 1], [1, 0, 0]], [[1], [0]])


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("toy.arff", arff("toy"), {"label_columns": "s*"}),
        ("toy.csv", CSV, {"label_columns": "Sea, sun"}),
        ("toy.csv", CSV, {"label_columns": ["sun", "sea"]}),
        ("toy.csv", CSV, {"label_columns": "-2"}),
        ("toy.csv", "Toy\n\n" + CSV.replace(",", ";").replace(".", ","), {"label_columns": -2}),
        ("toy.csv", "id,sea,sun,a,b,d\n9," + "\n8,".join(FIRST.split()), {"label_columns": 2}),
        ("toy.tsv", CSV.replace("1,0\n", "yes,no\n").replace(",", "\t"), {"label_columns": -2}),
    ],
)
def test_named_label_columns(tmp_path, name, text, options):
    check(load(tmp_path, name, text, **options))


def test_tables_that_need_no_option_or_have_no_header(tmp_path):
    check(load(tmp_path, "toy.csv", "a,b,d,label_1,label_2\n" + DENSE), ("label_1", "label_2"))
    check(load(tmp_path, "toy.csv", DENSE, label_columns=-2), ("4", "5"))


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("toy.arff", arff("toy"), {}, r"toy\.xml.*label_columns"),
        ("toy.arff", arff("toy: -C 5"), {}, "one feature"),
        ("toy.arff", arff("toy: -C -2", rows="1,2,3,0,1\n1,?,3,0,1"), {}, "'b c'.* row 2"),
        ("toy.arff", arff("toy: -C -2", rows="1,2"), {}, "not valid ARFF at line 11"),
        ("toy.arff", arff("toy: -C -2", rows=""), {}, "no rows"),
        ("toy.arff", arff("toy: -C 2"), {}, "not 0 or 1"),
        ("toy.arff", CSV, {}, "not valid ARFF"),
        ("toy.csv", CSV, {}, "'sea', 'sun' hold only yes or no.*label_columns"),
        ("toy.csv", CSV, {"label_columns": "sky"}, "'sky'"),
        ("toy.csv", CSV + "1,nan,1,0,0\n", {"label_columns": -2}, "row 6, column 'b'"),
        ("toy.csv", CSV + "x,1,1,0,0\n", {"label_columns": -2}, "row 6, column 'a'"),
        ("toy.csv", CSV + "1,1,1,0,\n", {"label_columns": -2}, "row 6, column 'sun'"),
        ("toy.mat", CSV, {}, "not a MATLAB file"),
        ("toy.npz", CSV, {}, "not a NumPy file"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, name, text, options, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, name, text, **options)


def store(folder, suffix, variables):
    path = folder / f"toy.{suffix}"
    savemat(path, variables) if suffix == "mat" else np.savez(path, **variables)
    return path


@pytest.mark.parametrize("suffix", ["mat", "npz"])
@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "Y": Y},
        {"data": X, "target": 2 * Y.T - 1},
        {"pixels": X.T, "tags": Y.T.astype(bool)},
        {"train_data": X[:3], "test_data": X[3:], "train_target": Y[:3].T, "test_target": Y[3:].T},
    ],
)
def test_matrices(tmp_path, suffix, variables):
    data = load_dataset(store(tmp_path, suffix, {**variables, "label_names": ["sea", "sun"]}))
    check(data)


def test_a_sparse_matrix_and_a_named_one(tmp_path):
    path = store(tmp_path, "mat", {"X": sparse.csc_array(X), "mine": Y, "yours": 1 - Y})
    with pytest.raises(InputError, match="label_columns"):
        load_dataset(path)
    check(load_dataset(path, label_columns="mine"), ("label_1", "label_2"))


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"X": X, "Y": np.ones((5, 2))}, "disagree on the number of instances"),
        ({"X": X * np.nan, "Y": Y}, "NaN"),
        ({"X": X.astype(object), "Y": Y}, "pickled"),
    ],
)
def test_bad_matrices(tmp_path, variables, message):
    with pytest.raises(InputError, match=message):
        load_dataset(store(tmp_path, "npz", variables))
