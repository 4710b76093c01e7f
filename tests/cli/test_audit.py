import json
import sys
from pathlib import Path

import pytest

import mdidm
from mdidm._cli import main
from mdidm._models import load_callable

MODELS = """
print("loading")
def edges(g):
    return [g.n_edges, 1.5]
def tied(g):
    return [g.n_edges, 3]
def degrees(g):
    return [[d, 1.5] for d in g.degrees]
"""
TORCH = """
import torch
class Net(torch.nn.Module):
    def forward(self, x, edge_index, batch):
        edges = torch.bincount(batch[edge_index[0]], minlength=int(batch.max()) + 1) / 2
        return torch.stack([edges, torch.full_like(edges, 1.5)], 1)
net = Net()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    load_callable.cache_clear()
    Path("models.py").write_text(MODELS)
    paths = [mdidm.generate("path", nodes=n) for n in (3, 5, 6, 7)]
    splits = {"split": ["test", "test", "train", "train"]}
    mdidm.save(mdidm.Collection(paths, [0, 0, 0, 0], attributes=splits), "paths.zip")


def run(*words, model="models.py:edges", data="paths.zip"):
    return main(["audit", data, "--model", model, *words])


def test_the_gate(capsys):
    assert run("--max-flip-rate", "0.25") == 0
    assert capsys.readouterr().out.startswith("1 of 4 predictions flips when one edge is removed")
    assert run("--max-flip-rate", "0.24") == 1
    assert "1 of 4 are not proved safe" in capsys.readouterr().err
    assert run("--max-flip-rate", "0.25", "--split", "test") == 1
    assert run("--max-flip-rate", "0", "--keep", "connected") == 0


def test_what_is_unknown_does_not_pass_the_gate():
    assert run("--max-flip-rate", "0", model="models.py:tied") == 1
    assert run("--max-flip-rate", "0.5", "--limit", "3") == 1


def test_reports(capsys):
    files = ["-o", "a.html", "-o", "a.json", "-o", "a.csv"]
    assert run("--json", "--edits", "drop-edge,drop-node", "--training", "By rule", *files) == 0
    record = json.loads(capsys.readouterr().out)
    assert record == json.loads(Path("a.json").read_text())
    assert record["settings"]["edits"] == ["drop-edge", "drop-node"]
    assert (record["facts"]["Model"], record["facts"]["Data"]) == ("models.py:edges", "paths.zip")
    assert "By rule" in Path("a.html").read_text()
    assert len(Path("a.csv").read_text().splitlines()) == 5


def test_chosen_nodes(capsys):
    assert run("--nodes", "0,2", model="models.py:degrees", data="paths.zip:1") == 0
    assert "node 2: removing the edge between" in capsys.readouterr().out


def test_a_bare_torch_module(capsys):
    pytest.importorskip("torch_geometric")
    Path("nets.py").write_text(TORCH)
    assert run("--json", "--classes", "1,0", model="nets.py:net") == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["flip_rate"], record["accuracy"]) == (0.25, 0)
    assert "one edited graph to a call" in record["facts"]["Run"]  # its forward cannot be traced


PIPELINE = """
import torch
from torch_geometric.data import Data
from torch_geometric.utils import degree
class Net(torch.nn.Module):
    def forward(self, leaves):
        return torch.stack([torch.tensor(3.5), leaves.sum()])[None], leaves
net = Net()
def mark_leaves(data):
    return Data((degree(data.edge_index[0], data.num_nodes) == 1) * 1.0, data.edge_index)
def call(net, batch):
    return net(batch.x)[0]
"""


def test_a_transform_and_a_forward(capsys):
    """Only a path of four or more nodes can be cut into two with four leaves."""
    pytest.importorskip("torch_geometric")
    Path("pipeline.py").write_text(PIPELINE)
    flags = "--transform", "pipeline.py:mark_leaves", "--forward", "pipeline.py:call"
    assert run("--json", *flags, model="pipeline.py:net") == 0
    record = json.loads(capsys.readouterr().out)
    assert [verdict["status"] for verdict in record["verdicts"]] == ["safe"] + ["flips"] * 3
    assert "mark_leaves computed again" in record["summary"]


def test_a_target_and_a_local_budget(capsys):
    assert run("--json", "--budget", "3", "--local-budget", "1", "--target-class", "1") == 0
    record = json.loads(capsys.readouterr().out)
    # The path of 5 would flip without three of its four edges, but two of those share a node.
    assert [verdict["status"] for verdict in record["verdicts"]] == ["flips"] + ["safe"] * 3
    assert "to class 1" in record["summary"] and "at most 1 edit at" in record["summary"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "a.txt"], "must end in .html or .json or .csv"),
        (["-o", "nowhere/a.json"], "folder does not exist"),
        (["--max-flip-rate", "5"], "from 0 to 1"),
        (["--edits", "rewire"], "An edit must be"),
        (["--split", "val"], "'test', 'train'"),
        (["--classes", "a,b"], "The labels are numbers"),
    ],
)
def test_bad_input(words, message, capsys):
    assert run(*words) == 2
    assert message in capsys.readouterr().err
