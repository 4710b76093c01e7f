import json
import sys

import pytest

import mdidm
from mdidm import generate, perturb
from mdidm._cli import main
from mdidm._models import load_callable

MODELS = """
print("loading")
def mean(g):
    print("running")
    return 2 * g.features.mean(axis=0)
def size(g):
    return g.n_nodes
def first(g):
    return g.features[0]
def broken(g):
    raise SystemExit(0)
number = 3
import mdidm
deep = mdidm.MPNN.random(2, "sum", depth=3)
"""
GRAPHS = [generate("block-model", seed=k, nodes=5 + k, features="noisy") for k in range(6)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_models.py").write_text(MODELS)
    mdidm.save([*GRAPHS, perturb(GRAPHS[0], "copies")], "graphs.zip")
    yield
    sys.modules.pop("own_models", None)
    load_callable.cache_clear()


def run(*words):
    return main(["stability", "graphs.zip", *words])


def test_the_report_is_written_and_the_ratio_guarded(tmp_path, capsys):
    words = "--model", "own_models:mean", "--json", "-o", "r.html", "-o", "r.json", "--max-ratio"
    assert run(*words, "2") == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == json.loads((tmp_path / "r.json").read_text()) and not printed["exceeded"]
    assert "Stability of own_models:mean" in (tmp_path / "r.html").read_text()
    largest = printed["metrics"]["mean-didm"]["largest_ratio"]
    assert run(*words, str(largest)) == 0
    assert run(*words, str(0.99 * largest)) == 1
    assert "exceeds" in capsys.readouterr().err


def test_a_gap_at_distance_0_exceeds_any_ratio(capsys):
    assert run("--model", "own_models.py:size", "--max-ratio", "1e9") == 1
    assert "1 pair at distance 0" in capsys.readouterr().err
    assert run("--model", "own_models.py:size", "--max-ratio", "1e9", "--metric", "tmd") == 0


def test_the_gate_uses_the_models_own_distance_and_says_when_another_does_not_fit(capsys):
    words = "--model", "own_models:deep", "--json", "--max-ratio", "1"
    assert run(*words, "--metric", "mean-didm", "--depth", "2") == 1
    printed = capsys.readouterr()
    assert "mean-DIDM at depth 2 does not fit" in printed.err and "--metric" in printed.err
    assert any("does not fit" in note for note in json.loads(printed.out)["notes"])
    assert run(*words, "--fitted") == 0
    assert list(json.loads(capsys.readouterr().out)["settings"]["distances"]) == ["tmd"]
    assert run(*words) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["settings"]["distances"]["tmd"]["depth"] == 3
    assert "does not fit" not in printed.err and "inflated most by" in printed.err


def test_our_own_network_on_perturbed_copies(capsys):
    words = "--perturbation", "blow-up", "--strength", "3", "--sample", "8", "--network", "sum"
    assert run(*words, "--metric", "tmd", "--max-ratio", "1") == 0
    assert "8 pairs" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--model", "own_models"], "module:callable"),
        (["--model", "no_such_module:f"], "No module named"),
        (["--model", "own_models:absent"], "has no 'absent'"),
        (["--model", "own_models:number"], "cannot be called"),
        (["--model", "own_models:broken"], "failed on graph 0"),
        (["--model", "own_models:first"], "not a function of the graph"),
        (["--max-ratio", "nan"], "--max-ratio must be"),
        (["--model", "own_models:size", "--fitted"], "No distance is known to fit"),
        (["--fitted", "--metric", "tmd"], "takes no --metric"),
        (["-o", "nowhere/report.html"], "folder does not exist"),
        (["-o", "report.pdf"], ".html or .json"),
    ],
)
def test_bad_input_exits_with_2(words, message, capsys):
    assert run(*words) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
