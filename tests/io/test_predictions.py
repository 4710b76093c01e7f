"""Tables of a model's outputs and predictions, as people and their tools save them."""

import gzip
import io

import pandas as pd
import pytest

from mdidm import InputError
from mdidm._io import read_output_table, read_predictions

NAMES = ["one", "big two", "three"]


def workbook(text):
    pd.read_csv(io.StringIO(text)).to_excel(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


SAVED = {
    "clean": str.encode,
    "trailing separator": lambda text: text.replace("\n", ",\n").encode(),
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n").encode(),
    "title": lambda text: f"My model, of May\n\n{text}".encode(),
    "no header": lambda text: text.partition("\n")[2].encode(),
    "semicolons": lambda text: text.replace(",", ";").replace(".", ",").encode(),
    "UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "pandas": lambda text: pd.read_csv(io.StringIO(text)).to_csv().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "Excel": workbook,
    "Parquet": lambda text: pd.read_csv(io.StringIO(text)).to_parquet(),
}


@pytest.mark.parametrize("form", SAVED)
def test_outputs(form):
    data = SAVED[form]("id,name,yes,no\ng1,Bo,1.5,-2\ng0,Al,0.25,4\n")
    assert read_output_table(data, ["g0", "g1"], ["g0", "g1"]).tolist() == [[0.25, 4], [1.5, -2]]


@pytest.mark.parametrize(
    ("header", "expected"),
    [("id,p10,p2", [2, 1]), ("id,y[1],y[0]", [2, 1]), ("id,1,0", [2, 1]), ("id,top5,r2", [1, 2])],
)
def test_numbered_headings_order_the_outputs(header, expected):
    assert read_output_table(f"{header}\ng,1,2\n".encode(), ["g"], ["g"]).tolist() == [expected]


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize(
    ("text", "classes", "expected"),
    [
        ("name,guess\nthree,3\none,0.5\nbig two,-1.5\n", (), ["0.5", "-1.5", "3"]),
        ("smiles,guess\nCCO,0.5\nCC,-1.5\nCN,3\n", (), ["0.5", "-1.5", "3"]),
        ("guess,name\nno,one\nnot sure,big two\nno,three\n", ("no", "not sure"), None),
    ],
)
def test_predictions_with_a_name_beside_each(form, text, classes, expected):
    found = read_predictions(SAVED[form](text), NAMES, [0, 1, 2], classes)
    assert found == (expected or ["no", "not sure", "no"])


@pytest.mark.parametrize(
    "text",
    [
        "1\n0\n1",
        "Run 3 of 5\n\npredicted\n1.0\n\n0.0\n1.0\n",
        "1;\n0;\n1;\n",
        ",0\n0,1\n1,0\n2,1\n",
        "three 1\nbig two 0\none 1\n",
        "truth,y_pred\n0,1\n0,0\n1,1\n",
    ],
)
def test_a_column_of_predictions(text):
    assert read_predictions(text.encode(), NAMES, [0, 1, 2], ("0", "1")) == ["1", "0", "1"]


def test_classes_may_hold_spaces():
    text = b"guess\nnot sure\nno\nnot sure\n"
    found = read_predictions(text, NAMES, [0, 1, 2], ("no", "not sure"))
    assert found == ["not sure", "no", "not sure"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.1,0.9\n0.8,0.2\n0.5,0.5\n", "2 columns that may hold"),
        ("one,1\nthree,0\nfour,1\n", "Missing ids .*'big two'.*Unknown ids .*'four'"),
        ("guess\n0,5\n1,5\n2,5\n", "Line 2 has 2 fields"),
    ],
)
def test_predictions_that_cannot_be_placed_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_predictions(text.encode(), NAMES, [0, 1, 2], ())


@pytest.mark.parametrize(
    ("header", "classes", "expected"),
    [
        ("yes,no", ["no", "yes"], [2, 1]),
        ("P(No),P(Yes)", ["no", "yes"], [1, 2]),
        ("p_not_active,p_active", ["active", "not active"], [2, 1]),
        ("second,first", ["no", "yes"], [1, 2]),
        ("a,b", ["+", "-"], [1, 2]),
    ],
)
def test_headings_that_name_the_classes_order_the_outputs(header, classes, expected):
    data = f"id,{header}\ng,1,2\n".encode()
    assert read_output_table(data, ["g"], ["g"], classes).tolist() == [expected]


@pytest.mark.parametrize("text", ["name\none\nthree\n", "name,prediction\none,\nthree,\n"])
def test_names_are_not_taken_for_predictions(text):
    with pytest.raises(InputError, match="no prediction"):
        read_predictions(text.encode(), NAMES, [0, 2], ["no", "yes"])
