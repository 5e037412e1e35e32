import pytest

from macbook.book import Choice, Flag, Integer, ListOf, Number, Text
from macbook.errors import InputError

SIZES = ListOf([1], Integer(1, low=1))


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        (Number(1.0, above=0), "1e-3", 0.001),
        (Number(1.0), 2, 2.0),
        (Integer(1), "1e3", 1000),
        (Integer(None), "None", None),
        (Flag(True), "false", False),
        (Flag(False), "True", True),
        (Text(""), "007", "007"),
        (Text(None), "", None),
        (Choice("MAC", ["MAC", "CMAC"]), "cmac", "CMAC"),
        (Choice(1, [0.001, 1]), "1e-3", 0.001),
        (SIZES, "[10,20]", [10, 20]),
        (SIZES, "10, 20", [10, 20]),
        (SIZES, 10, [10]),
        (ListOf([], Text("")), "['a b', \"c\"]", ["a b", "c"]),
        (ListOf([], Text("")), "[]", []),
    ],
)
def test_what_papermill_passes_is_converted(kind, given, expected):
    value = kind.check("x", given)
    assert value == expected and type(value) is type(expected)


@pytest.mark.parametrize(
    ("kind", "given", "wanted"),
    [
        (Number(1.0, above=0), 0, "a number that is above 0"),
        (Number(1.0), "nan", "a number"),
        (Number(1.0), True, "a number"),
        (Integer(1, low=1, high=9), 10, "a whole number that is at least 1 and at most 9"),
        (Integer(1), "2.5", "a whole number"),
        (Integer(1), None, "a whole number"),
        (Flag(True), "maybe", "true or false"),
        (Text("collages"), "", "a name or a path"),
        (Choice("a", ["a", "b"]), "c", "one of a, b"),
        (SIZES, "[1, 0]", "a list, each item a whole number that is at least 1"),
        (SIZES, [], "a list"),
    ],
)
def test_a_bad_value_is_refused_by_name(kind, given, wanted):
    with pytest.raises(InputError, match=f"The parameter size must be {wanted}"):
        kind.check("size", given)
