import networkx as nx
import pytest

import mdidm
from mdidm._recipes import Workspace, example_molecules_folder
from mdidm._recipes._recipe import build, generated, of_source, with_step
from mdidm._ui._script import python_script
from mdidm._ui._store import BrowserStorage
from mdidm._ui._visitor import Visitor, acting_for
from tests.graphs.samples import with_features

AWKWARD_TEXT = "'\"\\\n); raise SystemExit # {x} é"
SCALING = {"names": ["degree"], "shift": [1.0], "unit": [2.0]}


def graph_of_script(recipe):
    """Run the script of a recipe, and return its graph."""
    namespace = {}
    exec(python_script(g=recipe), namespace)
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
    assert graph_of_script(recipe) == build(recipe).graph


def test_the_code_reads_an_uploaded_file(tmp_path):
    path = str(tmp_path / "it's {a} graph.graphml")
    nx.write_graphml(nx.path_graph(4), path)
    loaded = mdidm.load_collection(path)
    recipe = with_step(of_source({"digest": loaded.digest}), "drop-edge")
    expected = build(recipe, {loaded.digest: loaded}).graph
    workspace = Workspace()
    with acting_for(Visitor(BrowserStorage(), workspace, "tab")):
        assert "put-that-file-here" in python_script(g=recipe)
        workspace.add(loaded, {"files": [path]})
        assert graph_of_script(recipe) == expected


def test_the_example_molecules_have_the_activities_of_rdkits_table():
    pytest.importorskip("rdkit")
    molecules = mdidm.example_molecules()
    rows = (example_molecules_folder() / "CHEMBL2321810_act.csv").read_text().split()[1:]
    activities = {row.split(",")[0]: float(row.split(",")[1]) for row in rows}
    assert len(molecules) == 1017
    assert [activities[graph.name] for graph in molecules] == molecules.labels.tolist()
    assert graph_of_script(of_source({"builtin": "chembl", "index": 5})) == molecules[5]
