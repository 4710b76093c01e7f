"""After a skipped SMILES, each result still points to the right row of the user's table."""

import numpy as np
import pandas as pd
import pytest

import mdidm
from mdidm import analysis
from mdidm._cli import main

pytest.importorskip("rdkit")
pytestmark = pytest.mark.filterwarnings("ignore:Line .* was skipped")

SMILES = ["CCO", "C(", "CCN", "c1ccccc1", "", "CCCl", "CC=O", "C1CC1", "CCCC"]


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"smiles": SMILES, "y": np.arange(9) % 2}).to_csv("m.csv", index=False)
    return pd.read_csv("m.csv")


@pytest.mark.parametrize(
    "result",
    [
        analysis.neighbours,
        analysis.embed,
        analysis.cross_validate,
        lambda graphs: analysis.cluster(graphs[::-1], 2),
        lambda graphs: analysis.embed(analysis.distance_matrix(graphs, sample=4), "mds"),
    ],
)
def test_results_and_their_frames(table, result):
    found = result(mdidm.load_collection("m.csv"))
    assert table.smiles[found.rows].tolist() == found.names.tolist()
    frame = found.to_frame()
    assert table.smiles[frame.row].tolist() == frame.name.tolist()


@pytest.mark.parametrize("perturbation", [None, "chemical-edits"])
def test_the_pairs_of_stability(table, perturbation):
    graphs = mdidm.load_collection("m.csv")
    options = {"perturbation": perturbation, "sample": 5}
    frame = mdidm.stability(lambda g: [g.n_edges], graphs, "mean-didm", **options).to_frame()
    for side in "AB":
        names = frame[side].str.replace(r"^copy \d+ of | \(chemical.*", "", regex=True)
        assert table.smiles[frame[f"row of {side}"]].tolist() == names.tolist()


def test_the_neighbours_of_the_command(table):
    assert main(["nearest", "m.csv:0:3", "m.csv:2:7", "-k", "2", "-o", "out.csv"]) == 0
    found = pd.read_csv("out.csv")
    assert table.smiles[found.row].tolist() == found.name.tolist()
    assert table.smiles[found.neighbour_row].tolist() == found.neighbour_name.tolist()


def test_a_matrix_comes_with_its_rows_and_never_with_those_of_an_earlier_run(table):
    assert main(["matrix", "m.csv:0:3", "m.csv", "-o", "out.npy"]) == 0
    listed = pd.read_csv("out.npy.rows.csv").groupby("axis").row.agg(list)
    assert listed.to_dict() == {"rows": [0, 2, 3], "columns": [0, 2, 3, 5, 6, 7, 8]}
    assert np.load("out.npy").shape == (3, 7)
    assert main(["matrix", "m.csv:0:1", "-o", "out.npy"]) == 0
    assert pd.read_csv("out.npy.rows.csv").row.tolist() == [0, 0]
