import networkx as nx
import pytest

import mdidm
from mdidm._recipes import example_molecules_folder
from mdidm._recipes._recipe import build, generated, of_source, with_step
from mdidm._recipes._script import graph_lines
from tests.graphs.samples import with_features

AWKWARD_TEXT = "'\"\\\n); raise SystemExit # {x} é"
SCALING = {"names": ["degree"], "shift": [1.0], "unit": [2.0]}


def run(code):
    namespace = {"mdidm": mdidm}
    exec(code, namespace)
    return namespace["g"]


@pytest.mark.parametrize(
    "recipe",
    [
        generated("block-model", 3, features="noisy"),
        with_step(of_source({"builtin": "mixed", "index": 7}), "rewire", 2, share=0.5),
        with_step(generated("path", features="degree"), "drop-edge") | {"scaling": SCALING},
        with_features(of_source({"example": "florentine"}), ["degree"], ["degree"]),
        with_step(with_step(generated("star"), "blow-up"), "add-node", node_name=AWKWARD_TEXT),
    ],
)
def test_the_code_rebuilds_the_graph(recipe):
    assert run(graph_lines("g", recipe)) == build(recipe).graph


def test_the_code_reads_an_uploaded_file(tmp_path):
    path = str(tmp_path / "it's {a} graph.graphml")
    nx.write_graphml(nx.path_graph(4), path)
    loaded = mdidm.load_collection(path)
    recipe = with_step(of_source({"digest": loaded.digest}), "drop-edge")
    expected = build(recipe, {loaded.digest: loaded}).graph
    assert run(graph_lines("g", recipe, [path])) == expected
    assert "put-your-file-here" in graph_lines("g", recipe)


def test_the_example_molecules_have_the_activities_of_rdkits_table():
    pytest.importorskip("rdkit")
    molecules = mdidm.example_molecules()
    rows = (example_molecules_folder() / "CHEMBL2321810_act.csv").read_text().split()[1:]
    activities = {row.split(",")[0]: float(row.split(",")[1]) for row in rows}
    assert len(molecules) == 1017
    assert [activities[graph.name] for graph in molecules] == molecules.labels.tolist()
    assert run(graph_lines("g", of_source({"builtin": "chembl", "index": 5}))) == molecules[5]
