import json
from pathlib import Path

import numpy as np
import pytest

import mdidm
from mdidm._cli import _datasets
from mdidm._cli._main import main


def points(values, labels=None):
    """Graphs of one node, between which every distance is the difference of the features."""
    return mdidm.Collection([mdidm.Graph([[0]], [value]) for value in values], labels)


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mdidm.save(points(range(8), [-1, 1] * 4), "train.zip")
    mdidm.save(points([7, 20, 21, 22], [1, 1, -1, -1]), "test.zip")
    Path("guesses.csv").write_text("prediction\n1\n1.0\n1\n1\n")


def report(capsys, *words, status=0):
    assert main(["shift", *words, "--json"]) == status
    return json.loads(capsys.readouterr().out)


def test_the_report(capsys):
    found = report(capsys, "train.zip", "test.zip", "--predictions", "guesses.csv")
    assert found.keys() >= {
        *("metric", "settings", "train", "test", "wasserstein", "random_splits", "p_value"),
        *("nearest", "leaks", "outliers", "error"),
    }
    assert found["wasserstein"] == pytest.approx(4 * (17.5 - 3.5))  # each layer doubles the cost
    assert found["nearest"][1].items() >= {"test": 1, "train": 7, "distance": 4 * 13}.items()
    assert (found["leaks"], found["outliers"]) == ([0], [1, 2, 3])
    assert [band["mean"] for band in found["error"]["bands"]] == [0, 0, 1, 1]
    assert len(found["random_splits"]) == 999


def test_the_exit_status_needs_a_threshold(capsys):
    assert report(capsys, "train.zip", "test.zip", "--alpha", "0.05", status=1)["p_value"] < 0.02
    assert report(capsys, "train.zip", "train.zip", "--alpha", "0.05")["p_value"] == 1
    assert main(["shift", "train.zip", "test.zip", "--predictions", "guesses.csv"]) == 0
    name = mdidm.load_collection("test.zip")[0].name or "#0"
    assert f"Leaks\n  1 test graph: {name!r}" in capsys.readouterr().out


def test_a_sample_is_taken_when_asked_for_or_when_the_matrix_does_not_fit(capsys, monkeypatch):
    def refuse(*_):
        raise mdidm.InputError("No room.")

    monkeypatch.setattr(_datasets, "_SAMPLE", 4)
    both = "train.zip", "test.zip"
    assert report(capsys, *both)["sampled"] == {"train": 8, "test": 4}
    assert report(capsys, *both, "--sample", "6")["sampled"] == {"train": 3, "test": 3}
    monkeypatch.setattr(_datasets, "require_memory", refuse)
    assert main(["shift", *both]) == 0
    assert "sample of 2 training and 2 test graphs" in capsys.readouterr().err


def test_files_read_together_give_the_two_sets(capsys):
    together, apart = report(capsys, "train.zip+test.zip"), report(capsys, "train.zip", "test.zip")
    assert (together["train"], together["test"], together["split"]) == (8, 4, "column")
    assert together["wasserstein"] == apart["wasserstein"]


def test_collections_without_a_common_feature_are_refused(capsys):
    for name in "xy":
        mdidm.save([mdidm.Graph([[0]], [1], feature_names=[name])] * 2, f"{name}.zip")
    assert main(["shift", "x.zip", "x.zip", "--permutations", "9"]) == 0
    for command in ["shift"], ["nearest", "-k", "1", "-o", "out.csv"]:
        assert main([*command, "x.zip", "y.zip"]) == 2
        assert "the first are 'x', and those of the second are 'y'" in capsys.readouterr().err


def test_a_split_keeps_the_numbers_of_the_graphs(capsys):
    Path("all.txt").write_text("1\n" * 8)
    words = ["--split", "random", "--test-share", "0.4", "--depth", "0", "--predictions", "all.txt"]
    found = report(capsys, "train.zip", *words)
    assert (found["train"], found["test"]) == (5, 3)
    assert all(row["distance"] == abs(row["test"] - row["train"]) for row in found["nearest"])
    assert found["error"]["mean"] == np.mean([row["test"] % 2 == 0 for row in found["nearest"]])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train.zip", "either a TEST collection or --split"),
        ("train.zip test.zip --split size", "either a TEST collection or --split"),
        ("train.zip test.zip --test-share 0.5", "goes with --split"),
        ("train.zip --split size --test-share 1", "below 1"),
        ("train.zip:0 --split size", "at least two graphs"),
        ("train.zip test.zip --alpha 0.01 --permutations 19", "never be reached"),
        ("train.zip test.zip --alpha nan", "alpha must be"),
        ("train.zip test.zip --permutations 0", "permutations must be"),
        ("test.zip train.zip --predictions guesses.csv", "4 predictions for 8 graphs"),
        ("train.zip test.zip --predictions absent.csv", "absent.csv"),
    ],
)
def test_bad_input(capsys, words, cause):
    assert main(["shift", *words.split()]) == 2
    assert cause in capsys.readouterr().err
