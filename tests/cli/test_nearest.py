import csv
import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import mdidm
from mdidm._cli import _matrix
from mdidm._cli._main import main
from mdidm._distances._nearest import NeighbourSearch
from tests.random_graphs import random_graph

WORDS = ["nearest", "data.zip", "-k", "3", "-o", "out.csv"]


@pytest.fixture
def graphs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_matrix, "NeighbourSearch", partial(NeighbourSearch, classes=8))
    rng = np.random.RandomState(3)
    drawn = enumerate(random_graph(rng) for _ in range(12))
    mdidm.save(
        [mdidm.Graph(g.adjacency, g.features, name=f'é, "{i}"') for i, g in drawn], "data.zip"
    )
    return mdidm.load_collection("data.zip")


def check(graphs, others=None, metric="mean-didm"):
    with open("out.csv", newline="", encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    distances, indices = mdidm.nearest(graphs, others, metric, k=3)
    assert [(int(r["graph"]), int(r["rank"]) - 1) for r in rows] == list(np.ndindex(indices.shape))
    assert [int(row["neighbour"]) for row in rows] == indices.ravel().tolist()
    assert [float(row["distance"]) for row in rows] == pytest.approx(distances.ravel(), abs=1e-12)
    assert rows[-1]["name"] == graphs[-1].name
    assert rows[-1]["neighbour_name"] == (others or graphs)[indices[-1, -1]].name
    assert sorted(os.listdir()) == ["data.zip", "out.csv"]


def test_it_writes_the_neighbours_with_their_names(graphs, capsys):
    assert main(WORDS) == 0
    check(graphs)
    words = ["data.zip:0:5", "data.zip:3:12", "--metric", "tmd", "--set", "tmd.weights=0.5"]
    assert main(["nearest", *words, *WORDS[2:]]) == 0
    check(graphs[:5], graphs[3:], mdidm.TMD(weights=0.5))
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("error", "status", "cause"),
    [
        (OSError(28, "No space left"), 2, ".npz cannot be written: No space"),
        (KeyboardInterrupt, 3, "stopped"),
    ],
)
def test_a_run_that_ends_early_says_so_and_resumes(
    graphs, monkeypatch, capsys, error, status, cause
):
    def fail(_):
        if len(list(Path("out.csv.checkpoint").glob("*.npz"))) == 3:
            raise error

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        assert main(WORDS) == status
    said = capsys.readouterr().err
    assert cause in said
    assert "again to resume" in said
    min(Path("out.csv.checkpoint").iterdir()).write_bytes(b"damaged")
    assert main([*WORDS, "-k", "2"]) == 0
    assert "other data or settings" in capsys.readouterr().err
    assert main(WORDS) == 0
    assert "Resuming with 2 of" in capsys.readouterr().err
    check(graphs)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-o", "out.npy"], "end in .csv"),
        (["-o", "no/out.csv"], "folder"),
        (["-k", "12"], "11 other"),
    ],
)
def test_bad_input(graphs, capsys, words, cause):
    assert main([*WORDS, *words]) == 2
    assert cause in capsys.readouterr().err
    assert os.listdir() == ["data.zip"]
