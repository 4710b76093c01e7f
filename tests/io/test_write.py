import csv
import io
import json
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mdidm
from mdidm import Collection, Graph, InputError
from mdidm._disk import write_atomically
from mdidm._io._write import graph_bytes, table_csv, tu_zip

DATA = Path(__file__).parents[1] / "data"
SAVED = Graph(
    [[0, 0.1, 0], [0.1, 0, 3], [0, 3, 0]],
    [[1 / 3, 1], [2e-9, 0], [-4, 1]],
    masses=[1, 1, 2],
    feature_names=["score", "kind=a"],
    node_names=["Zoë", "=1+1", "007"],
    node_attributes={"group": ["1", None, "2"], "age": [30, 41.5, None]},
    edge_features=[5, 5, 6, 6],
    relations=["x", "x", "y", "y"],
    name="saved",
)


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("kind", ["graphml", "json", "csv"])
def test_a_graph_reads_back_exactly(kind, read_one, random_graph):
    for graph in map(random_graph, range(80)):
        assert read_one(graph_bytes(graph, kind)).collection[0] == graph


@pytest.mark.parametrize("labels", [None, [-1, 1, 1], [0.5, 2.0, np.inf], ["a", "=b", "a"]])
def test_a_collection_reads_back_exactly(labels, read_one, random_graph):
    for seed in range(0, 45, 3):
        graphs = [random_graph(seed + index) for index in range(3)]
        attributes = {"note": ["1", None, "x"], "size": [1, None, 2.5]}
        collection = Collection(graphs, labels, attributes=attributes, name="my / set")
        assert read_one(tu_zip(collection)).collection.digest == collection.digest


@pytest.mark.parametrize("name", ["graph.graphml", "graph.json", "graph.csv.zip", "tu.zip"])
def test_exports_of_version_1_still_open(name):
    assert mdidm.load(DATA / f"export-v1-{name}") == SAVED


def test_a_later_version_is_refused(read_one):
    with pytest.raises(InputError, match=r"version 2.*Upgrade"):
        read_one(graph_bytes(SAVED, "json").replace(b'"version": 1', b'"version": 2'))


def test_exports_serve_without_their_record(read_one):
    expected = SAVED.adjacency.toarray()
    for graph in (
        nx.parse_graphml(graph_bytes(SAVED, "graphml")),
        nx.node_link_graph(json.loads(graph_bytes(SAVED, "json"))),
    ):
        assert (nx.to_numpy_array(graph) == expected).all()
    tables = {k: v for k, v in members(graph_bytes(SAVED, "csv")).items() if k.endswith("csv")}
    plain = read_one(tables).collection[0]
    assert (plain.adjacency.toarray() == expected).all()
    assert (plain.feature_names, plain.features.tolist()) == (
        SAVED.feature_names,
        SAVED.features.tolist(),
    )
    parts = {k: v for k, v in members(tu_zip(Collection([SAVED]))).items() if k.endswith("txt")}
    assert (read_one(parts).collection[0].features == SAVED.features).all()


def test_features_can_be_chosen_again_from_an_export(read_one):
    graph = read_one(graph_bytes(SAVED, "json"), features="group").collection[0]
    assert graph.feature_names == ("group=1", "group=2")


def test_text_is_no_formula_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=h": ["=1+1", "@a", "ok"], "x": [-1.5, np.nan, 1 / 3]}, ["-r", "s", "t"])
    assert list(csv.reader(io.StringIO(table_csv(frame).decode()))) == [
        ["", "'=h", "x"],
        ["'-r", "'=1+1", "-1.5"],
        ["s", "'@a", ""],
        ["t", "ok", repr(1 / 3)],
    ]
    assert table_csv(pd.DataFrame({"n": [-2]})) == b"n\r\n-2\r\n"
    assert b",'=1+1," in members(graph_bytes(SAVED, "csv"))["nodes.csv"]


def test_graphml_refuses_what_xml_cannot_hold():
    with pytest.raises(InputError, match="Use JSON"):
        graph_bytes(Graph([[0]], node_names=["\x07"]), "graphml")


def test_save_and_load(tmp_path):
    for name in ("g.graphml", "g.json", "g.zip"):
        mdidm.save(SAVED, tmp_path / name)
        assert mdidm.load(tmp_path / name) == SAVED
    assert list(mdidm.load_collection(tmp_path)) == [SAVED] * 3
    mdidm.save([Graph([[0]]), SAVED], tmp_path / "two.zip")
    assert mdidm.load(tmp_path / "two.zip", index=1) == SAVED
    with pytest.raises(InputError, match=r"2 graphs.*index"):
        mdidm.load(tmp_path / "two.zip")
    with pytest.raises(InputError, match=r"\.graphml"):
        mdidm.save(SAVED, tmp_path / "g.xyz")


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "a", b"old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(InputError, match="No space"):
        write_atomically(tmp_path / "a", b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_objects_of_other_libraries_are_saved_and_loaded(tmp_path):
    paths = [nx.path_graph(n) for n in (2, 3)]
    paths[0].graph["label"], paths[1].graph["label"] = "short", "long"
    mdidm.save(paths[1], tmp_path / "g.json")
    assert mdidm.load(tmp_path / "g.json") == mdidm.load(paths, index=-1)
    mdidm.save(paths, tmp_path / "all.zip")
    for graphs in (tmp_path / "all.zip", paths, iter(paths)):
        assert mdidm.load_collection(graphs).labels.tolist() == ["short", "long"]
    assert mdidm.load_collection(paths, features="constant").labels.tolist() == ["short", "long"]
    chem = pytest.importorskip("rdkit.Chem")
    mdidm.save(chem.MolFromSmiles("CCO"), tmp_path / "m.graphml")
    assert mdidm.load(tmp_path / "m.graphml") == mdidm.load(chem.MolFromSmiles("CCO"))
