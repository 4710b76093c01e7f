import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import mdidm
from mdidm._cli import _matrix
from mdidm._cli._main import main
from mdidm._distances import Tiling
from mdidm._distances._recursion import MatrixTile
from mdidm._distances._registry import METRICS
from tests.random_graphs import random_graph

#: The command with small tiles, which gets SIGKILL just before it renames its nth file.
DOOMED = """
import functools, itertools, os, signal, sys
from mdidm._cli import _main, _matrix
_matrix.Tiling = functools.partial(_matrix.Tiling, classes=20)
calls = itertools.count(1)
def watch(event, arguments):
    if event == "os.rename" and "out.csv" in arguments[0] and next(calls) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
_main.main(sys.argv[2:])
"""
WORDS = ["matrix", "data.zip", "-o", "out.csv"]


@pytest.fixture
def graphs(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(mdidm.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_matrix, "Tiling", partial(Tiling, classes=20))
    rng = np.random.RandomState(3)
    drawn = [random_graph(rng) for _ in range(12)]
    mdidm.save([mdidm.Graph(g.adjacency, g.features) for g in drawn], "data.zip")
    return mdidm.load_collection("data.zip")


@pytest.fixture
def solved(monkeypatch):
    """The tiles that this process solves."""
    tiles, solve = [], MatrixTile.solve
    monkeypatch.setattr(
        MatrixTile, "solve", lambda tile, meter: tiles.append(tile) or solve(tile, meter)
    )
    return tiles


def files():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("name", METRICS)
def test_both_formats_hold_every_digit(graphs, name, capsys):
    for out in ("out.npy", "out.csv"):
        assert main(["matrix", "data.zip", "--metric", name, "--depth", "1", "-o", out]) == 0
    assert (np.load("out.npy") == np.loadtxt("out.csv", delimiter=",")).all()
    expected = mdidm.pairwise(graphs, metric=name, depth=1)
    np.testing.assert_allclose(np.load("out.npy"), expected, rtol=1e-12, atol=1e-13)
    assert files() == ["data.zip", "out.csv", "out.npy"]
    assert not capsys.readouterr().out


def test_a_rectangle_with_an_option(graphs):
    words = ["data.zip:0:5", "data.zip:3:12", "--set", "mean-didm.lazy=0.5", "-o", "out.npy"]
    assert main(["matrix", *words]) == 0
    expected = mdidm.pairwise(graphs[:5], graphs[3:], mdidm.MeanDIDM(lazy=0.5))
    np.testing.assert_allclose(np.load("out.npy"), expected, rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize("moment", ["saving a tile", "putting the output in place"])
def test_a_killed_run_resumes_and_only_with_the_same_data_and_settings(graphs, solved, moment):
    total = len(Tiling(graphs, None, mdidm.MeanDIDM(), classes=20).tiles)
    saved = 2 if moment == "saving a tile" else total
    Path("out.csv").write_text("an earlier result")
    killed = subprocess.run([sys.executable, "-c", DOOMED, str(saved + 1), *WORDS], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert Path("out.csv").read_text() == "an earlier result"

    def check(words, expected):
        solved.clear()
        assert main(words) == 0
        np.testing.assert_allclose(np.loadtxt("out.csv", delimiter=","), expected, atol=1e-12)
        return len(solved)

    check([*WORDS, "--depth", "1"], mdidm.pairwise(graphs, depth=1))
    shutil.move("data.zip", "kept")
    mdidm.save(graphs[::-1], "data.zip")
    check(WORDS, mdidm.pairwise(graphs[::-1]))
    shutil.move("kept", "data.zip")
    assert check(WORDS, mdidm.pairwise(graphs)) == total - saved
    assert files() == ["data.zip", "out.csv", "out.csv.rows.csv"]  # since the reversed run


def test_ctrl_c_keeps_the_finished_tiles(graphs, solved, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Tiling, "place", interrupt)
        assert main(WORDS) == 3
    assert files() == ["data.zip", "out.csv.checkpoint"]
    assert main(WORDS) == 0
    assert "Resuming with 1 of" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["data.zip", "-o", "out.txt"], ".npy or .csv"),
        (["data.zip", "-o", "nowhere/out.npy"], "folder does not exist"),
        (["edges.csv", "-o", "./edges.csv"], "is the input"),
        (["data.zip"], "--output"),
    ],
)
def test_bad_input(graphs, capsys, words, cause):
    assert main(["matrix", *words]) == 2
    assert cause in capsys.readouterr().err
    assert files() == ["data.zip"]


def test_a_disk_that_is_too_small(graphs, monkeypatch, capsys):
    usage = shutil.disk_usage(".")._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert main(WORDS) == 2
    assert "of disk" in capsys.readouterr().err
