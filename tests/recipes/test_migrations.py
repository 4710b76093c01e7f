"""What the first two releases stored gives the graphs that it gave them.

Each release wrote a link, a workspace and its own account of the graphs into `stored`.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

import mdidm
from mdidm._distances import Checkpoint
from mdidm._recipes import (
    Workspace,
    build,
    check_recipe,
    decode_link,
    with_step,
)
from tests.recipes.test_script import graph_of_script

pytest.importorskip("rdkit")
pytestmark = pytest.mark.filterwarnings("ignore:.*(label|hydrogens)")

STORED = Path(__file__).parent / "stored"
FILES = ("listed.sdf", "table.csv")
RELEASES = pytest.mark.parametrize("release", ["first", "second"])


def stored(release):
    found = json.loads((STORED / f"{release}.json").read_text())
    return decode_link(found["link"]), found["graphs"]


def told(graph):
    names, (sources, targets) = graph.feature_names, graph.edges
    return {
        "nodes": list(graph.node_names),
        "edges": [[a, b] for a, b in zip(sources, targets, strict=True) if a < b],
        "features": [
            {name: value for name, value in zip(names, row, strict=True) if value}
            for row in graph.features.tolist()
        ],
    }


@RELEASES
def test_a_workspace_keeps_its_graphs_also_once_it_is_saved_again(release):
    graphs = stored(release)[1]
    opened = Workspace.from_bytes((STORED / f"{release}.mdidm").read_bytes())
    opened.settings = {key: check_recipe(opened.settings[key]) for key in graphs}
    again = Workspace.from_bytes(opened.to_bytes())
    assert {key: told(build(again.settings[key], again.data).graph) for key in graphs} == graphs


@RELEASES
def test_a_link_keeps_its_graphs_once_its_files_are_read_again(release):
    settings, graphs = stored(release)
    former = {"features": "element", "hydrogens": "keep"}
    files = [mdidm.load_collection(STORED / name, options=former) for name in FILES]
    data = {collection.digest: collection for collection in files}
    assert {key: told(build(settings[key], data).graph) for key in graphs} == graphs


@RELEASES
def test_a_recipe_in_python_gets_the_features_that_its_file_had(release):
    settings, graphs = stored(release)
    table, listed = (
        mdidm.load_collection(STORED / name, options={"features": "element,ring"} | more)
        for name, more in (("table.csv", {}), ("listed.sdf", {"hydrogens": "fold"}))
    )
    assert told(mdidm.from_recipe(settings["table"], table)) == graphs["table"]
    with pytest.warns(UserWarning, match="not the ones that the recipe was made from"):
        mdidm.from_recipe(settings["a"], listed)


@RELEASES
@pytest.mark.filterwarnings("ignore:rewire")
def test_copied_python_gives_the_same_graphs(release):
    settings, graphs = stored(release)
    for key in graphs.keys() - {"a", "b", "table"}:
        assert told(graph_of_script(settings[key])) == graphs[key]


@RELEASES
def test_a_molecule_of_an_old_workspace_follows_a_new_edit(release):
    opened = Workspace.from_bytes((STORED / f"{release}.mdidm").read_bytes())
    phenol = opened.settings["table"] | {"steps": []}
    opened_ring = build(with_step(phenol, "drop-edge", source=1, target=2), opened.data).graph
    assert opened_ring.node_attributes["hydrogens"].tolist() == [1, 1, 2, 1, 1, 1, 1]
    assert opened_ring.feature_names == ("element=C", "element=N", "element=O")


def test_values_have_one_order_in_perturb_and_in_a_recipe():
    graph = mdidm.Graph([[0]], [[1, 0]], feature_names=["label=2", "label=10"])
    step = {"perturbation": "set-features", "params": {"values": "5, 7"}}
    recipe = {"version": 2, "source": {"dataset": "given"}, "steps": [step]}
    assert mdidm.perturb(graph, "set-features", values="5, 7").features.tolist() == [[5, 7]]
    assert mdidm.from_recipe(recipe, graph).features.tolist() == [[5, 7]]
    assert mdidm.from_recipe(recipe | {"version": 1}, graph).features.tolist() == [[7, 5]]


@RELEASES
def test_the_options_of_an_old_workspace_read_its_files_as_it_has_them(release):
    opened = Workspace.from_bytes((STORED / f"{release}.mdidm").read_bytes())
    for digest, note in opened.notes.items():
        again = mdidm.load_collection(STORED / note["files"][0], options=note["options"])
        assert list(map(told, again)) == list(map(told, opened.data[digest]))


def test_a_map_that_had_all_atom_features_switched_on_waits_for_its_file_and_keeps_them():
    old = json.loads((STORED / "map.json").read_text())
    saved = Workspace.from_bytes((STORED / "map.mdidm").read_bytes())
    linked = Workspace(decode_link(old["link"]))
    linked.migrate_settings()
    for digest, collection in saved.data.items():
        linked.add(collection, saved.notes[digest])
    for workspace in saved, linked:
        workspace.migrate_settings()
        digest = workspace.settings["collection.digest"]
        options = workspace.notes[digest]["options"]
        again = mdidm.load_collection(STORED / "table.csv", options=options)
        for graphs in workspace.data[digest], again:
            distance = mdidm.distance(*graphs, mdidm.MeanDIDM(edge_cost=1))
            assert distance == pytest.approx(old["distance"])
        assert "map.atoms" not in workspace.settings


@RELEASES
def test_the_settings_of_an_old_workspace_name_its_collections_by_their_digests(release):
    opened = Workspace.from_bytes((STORED / f"{release}.mdidm").read_bytes())
    digests = {collection.digest for collection in opened.data.values()}
    assert set(re.findall(r"[0-9a-f]{64}", json.dumps(opened.settings))) == digests
    assert opened.data.keys() == opened.notes.keys() == digests


@RELEASES
def test_a_checkpoint_of_a_run_on_molecules_is_found_only_for_the_same_graphs(release, tmp_path):
    folder = shutil.copytree(STORED / f"{release}-checkpoint", tmp_path / "saved")
    elements = mdidm.load_collection(STORED / "table.csv", features="element")
    (piece,) = Checkpoint.of(folder, elements, None, mdidm.MeanDIDM()).load()
    assert piece.values == pytest.approx(mdidm.pairwise(elements))
    others = mdidm.load_collection(STORED / "table.csv")
    assert not Checkpoint.of(folder, others, None, mdidm.MeanDIDM()).files()
