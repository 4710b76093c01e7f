"""Release 0.1.0 sorted one-hot columns as text. What it saved of a set with 12 labels still works.

That release wrote the workspace, the checkpoint and the answers in twelve-labels-v1.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import mdidm
from mdidm._cli import main
from mdidm._graphs import aligned_node_features, select_shared_features
from mdidm._migrations import earlier_graph_digests, had_digest
from mdidm._recipes import Workspace, build, check_recipe, with_step

FOLDER = Path(__file__).parent / "twelve-labels-v1"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
LABELS = tuple(f"label={label}" for label in range(13))


@pytest.fixture(scope="module")
def twelve():
    return mdidm.load_collection(FOLDER / "TWELVE.zip")


def test_columns_are_those_of_pyg(twelve, tmp_path):
    assert twelve[0].feature_names == LABELS
    datasets = pytest.importorskip("torch_geometric.datasets")
    shutil.unpack_archive(FOLDER / "TWELVE.zip", tmp_path / "TWELVE" / "raw")
    for graph, data in zip(
        twelve, datasets.TUDataset(tmp_path, "TWELVE", use_edge_attr=True), strict=True
    ):
        np.testing.assert_array_equal(graph.features, data.x)
        np.testing.assert_array_equal(graph.edge_features, data.edge_attr)


def test_columns_are_in_numeric_order_wherever_they_are_made_or_united():
    def graph(*labels):
        made = mdidm.Graph(np.eye(len(labels)), node_attributes={"label": labels, "x": labels})
        return select_shared_features([made], ["label", "x"], ["label"])[0]

    assert graph(10, -1, 2).feature_names == ("label=-1", "label=2", "label=10", "x")
    assert aligned_node_features([graph(10, 1), graph(2)])[1][:3] == (
        "label=1",
        "label=2",
        "label=10",
    )
    changed = mdidm.perturb(graph(1, 10), "set-label", node=0, label="2")
    assert changed.feature_names == ("label=1", "label=2", "x", "label=10")
    assert changed.features.tolist() == [[0, 1, 1, 0], [0, 0, 10, 1]]
    wide = [
        mdidm.Graph([[0]], [range(n)], feature_names=[f"x[{k}]" for k in range(n)]) for n in (2, 12)
    ]
    assert aligned_node_features(wide)[1] == wide[1].feature_names


def test_digests_are_the_released_ones(twelve):
    released = ANSWERS["digests"]["TWELVE.zip"]
    assert twelve.digest != released
    assert had_digest(twelve, released)
    assert not had_digest(twelve[1:], released)
    workspace = Workspace()
    workspace.add(twelve)
    (reopened,) = Workspace.from_bytes(workspace.to_bytes()).data.values()
    assert had_digest(reopened, released)
    pytest.importorskip("rdkit")
    assert had_digest(
        mdidm.load_collection(FOLDER / "three.csv", features="element"),
        ANSWERS["digests"]["three.csv"],
    )
    named = mdidm.load_collection(FOLDER / "three.smi", features="element")
    assert named[0].name == "ethanol"
    assert had_digest(named, ANSWERS["digests"]["three.smi"])


def test_a_link_finds_a_table_that_was_labelled_by_its_row_numbers():
    pytest.importorskip("rdkit")
    with pytest.warns(UserWarning, match="guessed to be the column 'p_np'"):
        table = mdidm.load_collection(FOLDER / "numbered.csv", features="element")
    released = "615dea22d0ebe88f33041972708181b16e37ec01afc2690b1292b845d5a2c35a"
    recipe = {"version": 1, "source": {"digest": released, "index": 2}}
    assert build(recipe, {table.digest: table}).graph.name == "glycine"


def test_a_skipped_label_that_is_put_to_use_counts(twelve):
    table = twelve[0].features.copy()
    table[0, 5] = 1
    graphs = [twelve[0], twelve[0].replace(), twelve[0].replace(features=table)]
    original, copy, changed = earlier_graph_digests(graphs)[1]
    assert original == copy != changed


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", ANSWERS["recipes"])
def test_released_recipes_give_the_graphs_that_they_gave(case, twelve):
    recipe, old = case["recipe"], Workspace.from_bytes((FOLDER / "workspace.mdidm").read_bytes())
    for graph in (
        build(recipe, {twelve.digest: twelve}).graph,
        build(recipe, old.data).graph,
        mdidm.from_recipe(recipe, twelve if "digest" in recipe["source"] else None),
    ):
        for key in ("features", "edge_features"):
            if case[key] is not None:
                names = getattr(graph, key.removesuffix("s") + "_names")
                columns = zip(names, getattr(graph, key).T, strict=True)
                found = {name: column for name, column in columns if column.any()}
                assert found.keys() == case[key].keys()
                for name, column in found.items():
                    np.testing.assert_allclose(column, case[key][name], atol=1e-11)


def test_a_released_checkpoint_is_resumed(twelve, tmp_path):
    (tile,) = shutil.copytree(FOLDER / "checkpoint", tmp_path / "m.npy.checkpoint").iterdir()
    with np.load(tile) as saved:
        arrays = dict(saved)
    np.testing.assert_allclose(arrays["values"], mdidm.pairwise(twelve[:3]))
    np.savez(tile, **(arrays | {"values": 2 * arrays["values"]}))  # to tell it from fresh work
    assert main(["matrix", f"{FOLDER / 'TWELVE.zip'}:0:3", "-o", str(tmp_path / "m.npy")]) == 0
    np.testing.assert_allclose(np.load(tmp_path / "m.npy"), 2 * arrays["values"])


@pytest.mark.parametrize(("name", "node"), [("set-features", "node"), ("add-node", "like")])
def test_an_old_steps_values_keep_their_columns_whatever_the_source(name, node):
    source = {"generator": "block-model", "params": {"nodes": 12, "blocks": 12}}
    params = {node: 0, "values": "0 0 1" + " 0" * 9}
    old = {"version": 1, "source": source, "steps": [{"perturbation": name, "params": params}]}
    new = with_step(old | {"steps": []}, name, **params)
    for recipe, column in ((old, "block=10"), (check_recipe(old), "block=10"), (new, "block=2")):
        graph = mdidm.from_recipe(recipe)
        assert graph.feature_names[graph.features[0 if node == "node" else -1].argmax()] == column
