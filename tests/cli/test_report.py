import json
from pathlib import Path

import pytest

import mdidm
from mdidm._cli._main import main

TRAP = "<img src=x>"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("test").mkdir()
    train = [mdidm.Graph([[0]], [x]) for x in (1, 1, 2, 3, 4, 5, 6, 7)]
    mdidm.save(mdidm.Collection(train, [0, 1, 0, 0, 1, 1, 1, 1]), "train.zip")
    for name, x in {"test_copy": 2, "test_odd": 50, "test_far": 60, "test_trap": 70}.items():
        graph = mdidm.Graph([[0]], [x], name=TRAP if x == 70 else name)
        mdidm.save(graph, f"test/{name}.json")


def test_both_files_hold_the_summary_and_the_shift_test(capsys):
    assert main(["report", "train.zip", "test", "-o", "r.html", "-o", "r.json"]) == 0
    found, page = json.loads(Path("r.json").read_text()), Path("r.html").read_text()
    assert found["summary"]["text"] in capsys.readouterr().out
    counts = {"graphs": 8, "indistinguishable": 2, "copies": 1, "disagreeing": 2}
    assert found["summary"].items() >= (counts | {"best_accuracy": 7 / 8}).items()
    assert (found["conflicts"][0]["first"], found["conflicts"][0]["second"]) == (0, 1)
    assert main(["shift", "train.zip", "test", "--permutations", "199", "--json"]) == 0
    shift = json.loads(capsys.readouterr().out)
    assert found["shift"] == shift
    assert shift["nearest"][shift["copies"][0]["test"]]["test_name"] == "test_copy"
    for text in (shift["verdict"], f"{shift['p_value']:.4g}", f"{shift['wasserstein']:.4g}"):
        assert f"<dd>{text}" in page
    assert found["summary"]["text"] in page and "<td>test_odd</td>" in page
    assert TRAP not in page and "&lt;img src=x&gt;" in page


def test_one_collection_gets_the_summary_alone_and_a_threshold_sets_the_status(capsys):
    assert main(["report", "test", "--json", "-o", "r.html"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["shift"], found["conflicts"], found["summary"]["best_accuracy"]) == (None,) * 3
    assert "Not tested" in Path("r.html").read_text()
    assert main(["report", "train.zip", "test", "--alpha", "0.1"]) == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent.zip -o r.pdf", "must end in .html or .json"),
        ("absent.zip -o nowhere/r.html", "folder does not exist"),
        ("test/test_odd.json -o test/test_odd.json", "is the input"),
        ("train.zip --alpha 0.05", "TEST collection or --split"),
    ],
)
def test_bad_input_is_refused_before_the_work(capsys, words, cause):
    assert main(["report", *words.split()]) == 2
    assert cause in capsys.readouterr().err
