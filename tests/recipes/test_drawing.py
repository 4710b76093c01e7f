"""The recipe source that lists a graph in full."""

import pytest

import mdidm
from mdidm._recipes import build, of_source
from tests.recipes.test_script import graph_of_script

SOURCE = {
    "drawing": "Elbow",
    "positions": [[0, 0], [1, 0], [1, 1]],
    "edges": [[0, 1, 1], [2, 1, 0.5]],
    "attributes": {"type": ["a", "b", "a"], "size": [1, 2, 3.5]},
}


def test_a_drawing_gives_its_graph_its_name_and_its_layout():
    built = build(of_source(SOURCE))
    assert built.graph.name == "Elbow"
    assert built.graph.adjacency.toarray().tolist() == [[0, 1, 0], [1, 0, 0.5], [0, 0.5, 0]]
    columns = dict(zip(built.graph.feature_names, built.graph.features.T.tolist(), strict=True))
    assert columns == {"type=a": [1, 0, 1], "type=b": [0, 1, 0], "size": [1, 2, 3.5]}
    assert built.positions.tolist() == SOURCE["positions"]
    assert graph_of_script(of_source(SOURCE)).digest == built.graph.digest


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"drawing": 3}, "name must be text"),
        ({"positions": []}, "number of nodes .* from 1 to 500"),
        ({"positions": [[0], [1], [2]]}, r"must be \[x, y\]"),
        ({"edges": [[0, 3, 1]]}, "from 0 to 2"),
        ({"edges": [[0, 1, -1]]}, "weight must be"),
        ({"edges": None}, "node, node, weight"),
        ({"attributes": {}}, "number of attributes .* from 1 to 20"),
        ({"attributes": {"type": ["a"]}}, "one value for each node"),
        ({"attributes": {"type": ["a", 1, None]}}, "must be text"),
        ({"colour": "red"}, "unknown key"),
    ],
)
def test_a_damaged_drawing_is_refused_with_its_cause(damage, message):
    with pytest.raises(mdidm.InputError, match=message):
        of_source(SOURCE | damage)
