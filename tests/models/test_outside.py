import itertools

import numpy as np
import pytest

import mdidm
from mdidm import InputError
from mdidm._generators import generate
from mdidm._models import read_outputs

GRAPHS = [generate("block-model", k, nodes=5 + k, features="noisy") for k in range(6)]


def on_graph_3(bad):
    return lambda g: bad(g) if g.n_nodes == 8 else g.features.mean(axis=0)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (lambda g: 1 / 0, r"failed on graph 3\b.*ZeroDivisionError"),
        (lambda g: [np.nan, 0], "NaN on graph 3"),
        (lambda g: [np.inf, 0], "infinite .* on graph 3"),
        (lambda g: g.features, r"shape \(8, 2\) on graph 3"),
        (lambda g: None, "on graph 3 .* returned None"),
        (lambda g: ["1", "2"], "real numbers, and on graph 3"),
        (lambda g: [[1], [1, 2]], "real numbers, and on graph 3"),
    ],
)
def test_a_failing_model_gets_a_message_that_names_the_graph(bad, message):
    with pytest.raises(InputError, match=message):
        mdidm.stability(on_graph_3(bad), GRAPHS)


def test_a_model_must_be_a_function_of_the_graph():
    calls = itertools.count()
    with pytest.raises(InputError, match=r"a second call .* dropout"):
        mdidm.stability(lambda g: next(calls), GRAPHS)
    with pytest.raises(InputError, match=r"relabelling .* the nodes' order"):
        mdidm.stability(lambda g: g.features[0], GRAPHS)
    notes = mdidm.stability(lambda g: g.features[0], GRAPHS, "wl", strict=False).notes
    assert "not a function of the graph" in notes[0]


def test_a_model_may_reuse_its_buffer():
    buffer = np.zeros(2)
    report = mdidm.stability(lambda g: np.mean(g.features, axis=0, out=buffer), GRAPHS, "wl")
    assert np.allclose(report.outputs, [g.features.mean(axis=0) for g in GRAPHS])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,1\na,2\nz,3", "Missing .*'b'.* Repeated .*'a'.* Unknown .*'z'"),
        ("id,out", "Missing ids"),
        ("id,out\na,1\nb,nan", "b has 'nan'"),
        ("a,1\nb,", "b has ''"),
        ("a,1\nb,1,2", "b has 2 outputs and a has 1"),
    ],
)
def test_faults_in_a_table_of_outputs_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read_outputs(text.encode(), "AB", "ab")


def test_a_spreadsheets_table_is_read():
    found = read_outputs("\ufeffGraph name;x;y\r\nb;1,5;2\r\na;-3;4e-1\r\n".encode(), "AB", "ab")
    assert found.table.tolist() == [[-3, 0.4], [1.5, 2]]


def test_a_row_that_is_not_needed_may_be_left_out():
    for text in (b"a,1\nb,2", b"a,1\nc,3\nb,2"):
        found = read_outputs(text, ["A", "B", ""], "abc")
        assert found.outputs(GRAPHS[:2], "BA").tolist() == [[2], [1]]


def test_columns_that_are_headed_by_the_classes_come_in_their_order():
    found = read_outputs(b"id,yes,no\na,0.9,0.1\nb,0.3,0.7", "AB", "ab", ["no", "yes"])
    assert found.table.tolist() == [[0.1, 0.9], [0.7, 0.3]]
