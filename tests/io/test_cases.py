"""Small files in the layouts in which people keep graph data. `expected.tsv` has their counts."""

import csv
import json
import warnings
from pathlib import Path

import pytest

import mdidm
from mdidm import InputError
from mdidm._cli import main
from mdidm._graphs import is_molecule

CASES = Path(__file__).parents[1] / "data" / "cases"
with (CASES / "expected.tsv").open() as table:
    EXPECTED = {row["file"]: row for row in csv.DictReader(table, delimiter="\t")}
MOLECULES = ("label-", "drug-", "bad-smiles", "smi-", "assay-", "sdf-", "split-", "cxsmiles")
#: The files that get a question: the cause that it names, and the right answer.
ASKED = {
    "time-first.dat": ("time", {"ends": "2,3"}),
    "pandas-header.csv": ("header.*pandas", {"header": "yes"}),
}


def load(name, **options):
    """The graphs, and the warnings as one text."""
    if name.startswith(MOLECULES):
        pytest.importorskip("rdkit")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        graphs = mdidm.load_collection(CASES / name, options=options)
    return graphs, " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - {"dot-missed.dot"}))
def test_the_counts(name):
    row, (cause, answer) = EXPECTED[name], ASKED.get(name, (None, {}))
    if cause:
        assert "name the cause" in row["outcome"]
        with pytest.raises(InputError, match=cause):
            load(name)
    graphs, _ = load(name, **answer)
    counts = [len(graphs), sum(g.n_nodes for g in graphs), sum(g.n_edges for g in graphs)]
    assert counts == [int(row[key]) for key in ("graphs", "nodes", "edges")]
    width, _, kind = row["feature_columns"].partition(" ")
    if is_molecule(graphs[0]):  # their count is that of the element's columns
        graphs, _ = load(name, features="element")
    assert {graph.n_features for graph in graphs} == {int(width)}
    assert (graphs[0].feature_names == ("degree",)) == (kind == "(degree)")
    assert not any(graph.directed for graph in graphs)


def test_dot_is_refused_by_name():
    with pytest.raises(InputError, match="This is DOT"):
        load("dot-missed.dot")


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("label-column.csv", [0, 1, 0, 1, 0]),
        ("drug-column.tab", [0, 1, 0, 1, 0]),
        ("label-gap.csv", [1.1, -0.3, -1.0, -1.7]),
        ("assay-export.csv", [4.25, 6.35, 4.95, 7.05, 5.65]),
        ("sdf-empty-record.sdf", [0, 1, 0, 1, 0]),
        ("sdf-side-table", [4.25, 6.35, 4.95, 7.05, 5.65]),
        ("sdf-side-rows", [4.25, 6.35, 4.95, 7.05, 5.65]),
        ("jsonl.jsonl", [0, 1, 0]),
        ("ogb-raw", [0, 1, 0]),
        ("gin-text.txt", [0, 1, 0]),
    ],
)
def test_the_labels_of_graphs(name, labels):
    graphs, _ = load(name)
    assert graphs.labels[graphs.labelled].tolist() == labels


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("vector-cell", [0, 1, 0, 1, 0, 1, 0]),
        ("class-as-feature", ["Optics", "Algebra", "Botany", "Optics", "Algebra"]),
        ("npz-side-pickle.npz", [0, 1, 0, 1, 0]),
    ],
)
def test_the_labels_of_nodes(name, labels):
    assert load(name)[0][0].node_labels.tolist() == labels


@pytest.mark.parametrize(
    ("name", "options", "told"),
    [
        ("class-as-feature", {}, "'class' is the nodes' label"),
        ("code-page.csv", {}, "read as cp1252, as in"),
        ("dangling-cite", {}, "'999'"),
        ("bad-smiles-row.csv", {}, "ine 4"),
        ("sdf-empty-record.sdf", {}, "Record 3 was skipped"),
        ("npz-side-pickle.npz", {}, "never opened: 'idx_to_class'"),
        ("time-first.dat", {"ends": "2,3"}, "'column 4', 'column 5'"),
    ],
)
def test_the_warnings(name, options, told):
    assert told in load(name, **options)[1]


def test_the_splits_and_names_of_molecules():
    splits = load("split-train-val")[0].attributes["split"]
    assert sorted(splits) == ["test"] * 2 + ["train"] * 3
    assert main(["shift", str(CASES / "split-train-val")]) == 0
    splits = load("split-column-name.csv")[0].attributes["split"]
    assert splits.tolist() == ["train", "train", "val", "test", "test"]
    assert [graph.name for graph in load("cxsmiles-spaces.smi")[0]] == ["id0", "id1", "id2", "id3"]


def test_the_values():
    assert load("code-page.csv", encoding="gbk")[0][0].node_names[:2] == ("北京", "上海")
    assert load("tuple-nodes.edgelist")[0][0].node_names[:2] == ("(0, 0)", "(1, 0)")
    assert load("features-by-row")[0][0].features[3].tolist() == [0.522, 0.206, 0.985]
    assert load("graph-id-nodes")[0][1].features[3].tolist() == [0.43, 0.79]
    assert load("ogb-raw")[0][1].features[0].tolist() == [4, 4, 0]
    coded = load("ogb-raw", codes="categories")[0][1]
    hot = [name for name, x in zip(coded.feature_names, coded.features[0], strict=True) if x]
    assert hot == ["x[0]=4", "x[1]=4", "x[2]=0"]
    assert load("json-features.json")[0][0].features.argmax(axis=1).tolist() == [0, 1, 2, 0, 1]
    assert load("gin-text.txt")[0][0].feature_names == ("label=0", "label=1")
    assert load("dimacs-missed.gr")[0][0].adjacency[2, 4] == 8


def test_the_codes_of_ogbs_molecules_are_categories(tmp_path):
    """Chlorine is as far from sulphur as from iodine, whatever their numbers."""
    lines = [
        {"edge_index": [[0, 1], [1, 0]], "node_feat": [[5] + [0] * 8, [code] + [0] * 8]}
        for code in (16, 15, 52)
    ]
    (tmp_path / "molecules.jsonl").write_text("\n".join(map(json.dumps, lines)))
    matrix = mdidm.pairwise(mdidm.load_collection(tmp_path / "molecules.jsonl"))
    assert matrix[0, 1] == pytest.approx(matrix[0, 2]) and matrix[0, 1] > 0
