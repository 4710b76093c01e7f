import json
import sys

import pytest

import mdidm
from mdidm._cli._main import main
from mdidm._generators._registry import generate
from mdidm._models._outside import load_callable
from mdidm._perturbations._registry import apply_perturbation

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
"""
GRAPHS = [generate("block-model", k, nodes=5 + k, features="noisy") for k in range(6)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_models.py").write_text(MODELS)
    mdidm.save([*GRAPHS, apply_perturbation(GRAPHS[0], "copies").graph], "graphs.zip")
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
        (["-o", "report.pdf"], ".html or .json"),
    ],
)
def test_bad_input_exits_with_2(words, message, capsys):
    assert run(*words) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
