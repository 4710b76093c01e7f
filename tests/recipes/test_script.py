import networkx as nx
import pytest

import mdidm
from mdidm._recipes._recipe import build, generated, of_source, with_features, with_step
from mdidm._recipes._script import graph_code

AWKWARD_TEXT = "'\"\\\n); raise SystemExit # {x} é"


def run(code):
    namespace = {"mdidm": mdidm}
    exec(code, namespace)
    return namespace["g"]


@pytest.mark.parametrize(
    "recipe",
    [
        generated("block-model", 3, features="noisy"),
        with_features(of_source({"example": "florentine"}), ["degree"], ["degree"]),
        with_step(with_step(generated("star"), "blow-up"), "add-node", node_name=AWKWARD_TEXT),
    ],
)
def test_the_code_rebuilds_the_graph(recipe):
    assert run(graph_code("g", recipe)) == build(recipe).graph


def test_the_code_reads_an_uploaded_file(tmp_path):
    path = str(tmp_path / "it's {a} graph.graphml")
    nx.write_graphml(nx.path_graph(4), path)
    loaded = mdidm.load_collection(path)
    recipe = with_step(of_source({"digest": loaded.digest}), "drop-edge")
    expected = build(recipe, {loaded.digest: loaded}).graph
    assert run(graph_code("g", recipe, path)) == run(graph_code("g", recipe, [path])) == expected
    assert "put the name of the graph's file here" in graph_code("g", recipe)


@pytest.mark.parametrize("variable", ["a b", "class", ""])
def test_the_variable_must_be_a_name(variable):
    with pytest.raises(mdidm.InputError, match="Python variable"):
        graph_code(variable, generated("path"))
