import csv
import json

import pytest

import mdidm
from mdidm._cli._main import main


def info(capsys, *paths):
    assert main(["info", *map(str, paths), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("molecules", [False, True])
def test_published_files_have_their_stated_counts(molecules, real_data, capsys):
    if molecules:
        pytest.importorskip("rdkit")
    with (real_data / "files" / "manifest.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    rows = [r for r in rows if r["attributes"].startswith(("element", "SMILES")) == molecules]
    assert rows
    for row in rows:
        found = info(capsys, real_data / "files" / row["file"], "--hydrogens=keep")
        found["undirected_simple_edges"] = found["edges"]
        for key in ("nodes", "undirected_simple_edges", "self_loops", "isolated_nodes"):
            assert found[key] == int(row[key]), (row["file"], key)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("MUTAG", [188, 3371, 3721, 0]),
        ("PROTEINS", [1113, 43471, 81044, 5]),
        ("ENZYMES", [600, 19580, 37282, 106]),
        ("IMDB-BINARY", [1000, 19773, 96531, 0]),
    ],
)
def test_tu_data_sets_have_their_stated_counts(name, counts, real_data, capsys):
    found = info(capsys, real_data / "tu" / f"{name}.zip")
    assert [found[key] for key in ("graphs", "nodes", "edges", "isolated_nodes")] == counts
    assert (found["directed"], found["weighted"], found["labelled"]) == (False, False, True)


def test_published_node_tables_give_features(real_data):
    files = real_data / "files"
    quakers = mdidm.load(files / "quaker-edges.csv", files / "quaker-nodes.csv")
    assert quakers.feature_names == ("gender=female", "gender=male", "birthdate", "deathdate")
    labels = files / "email-Eu-core-department-labels.txt.gz"
    email = mdidm.load(files / "email-Eu-core.txt.gz", labels)
    assert (email.features.shape, email.adjacency.nnz) == ((1005, 42), 25571)


def test_cora_has_its_labels_and_its_split(real_data):
    cora = mdidm.load(real_data / "cora.npz")
    assert (cora.n_edges, cora.n_features, len(set(cora.node_labels))) == (5278, 1433, 7)
    parts = cora.node_splits.tolist()
    assert [parts.count(part) for part in ("train", "val", "test")] == [140, 500, 1000]


def test_a_network_that_lists_each_edge_twice_has_no_weights(real_data):
    with pytest.warns(UserWarning, match="exactly twice"):
        assert not mdidm.load(real_data / "files" / "jazz.net").weighted
