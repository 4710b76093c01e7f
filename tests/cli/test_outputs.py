"""What holds for the output of every command."""

import csv
import io
import os
import sys
from pathlib import Path

import pytest

import mdidm
from mdidm._cli import main
from mdidm._distances._recursion import MatrixTile
from mdidm._models import load_callable

#: The words of each command around its input, and a suffix that it writes.
COMMANDS = {
    "matrix": ("matrix {}", ".csv"),
    "matrix, columns": ("matrix paths.zip {}", ".npy"),
    "nearest": ("nearest {} -k 1", ".csv"),
    "audit": ("audit {} --model edge_model.py:edges", ".csv"),
    "stability": ("stability {} --metric wl", ".json"),
    "report": ("report {}", ".json"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    load_callable.cache_clear()
    Path("edge_model.py").write_text("def edges(g):\n    return [g.n_edges, 1.5]\n")
    names = ["=1+1", "@Δ", "-x", "plain"]
    paths = [mdidm.generate("path", nodes=n).replace(name=name) for n, name in enumerate(names, 3)]
    mdidm.save(mdidm.Collection(paths), "paths.zip")


def run(command, data, output):
    return main([*COMMANDS[command][0].format(data).split(), "-o", output])


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("data", "output"),
    [
        ("set/in@", "./set/../set/in@"),
        ("set/in@:0:50", "set/in@"),
        ("set/in@:1", "set/in@"),
        ("paths.zip+set/in@", "set/in@"),
        ("set/in@+paths.zip:-2:", "set/in@"),
        ("set", "set/in@"),
        ("set/in@", "soft@"),
        ("soft@", "set/in@"),
        ("set", "hard@"),
        ("links", "set/in@"),
    ],
)
def test_an_input_is_never_overwritten(command, data, output, capsys):
    suffix = COMMANDS[command][1]
    precious = Path(f"set/in{suffix}")
    precious.parent.mkdir()
    precious.write_text("1,2\n2,3\n")
    Path(f"soft{suffix}").symlink_to(precious)
    Path(f"hard{suffix}").hardlink_to(precious)
    Path("links").mkdir()
    Path(f"links/in{suffix}").symlink_to(precious.resolve())
    assert run(command, data.replace("@", suffix), output.replace("@", suffix)) == 2
    assert "is the input" in capsys.readouterr().err
    assert precious.read_text() == "1,2\n2,3\n"


def test_an_output_does_not_join_the_input_folder(capsys):
    assert run("matrix", ".", "out.csv") == 2
    assert "inside the input" in capsys.readouterr().err


@pytest.mark.parametrize(
    "words",
    [
        "audit paths.zip --model edge_model.py:edges",
        "stability paths.zip --model edge_model:edges",
        "report paths.zip --split size --predictions edge_model.py",
    ],
)
def test_the_model_and_its_predictions_are_inputs_too(words, capsys):
    Path("out.json").symlink_to("edge_model.py")
    assert main([*words.split(), "-o", "out.json"]) == 2
    assert "is the input" in capsys.readouterr().err


@pytest.mark.parametrize("command", COMMANDS)
def test_a_replaced_file_keeps_its_mode_whatever_the_console(command, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    output = Path(f"out{COMMANDS[command][1]}")
    output.touch()
    output.chmod(0o640)
    assert run(command, "paths.zip", output.name) == 0
    assert output.stat().st_size
    assert output.stat().st_mode & 0o777 == 0o640


def test_a_read_only_file_is_left_alone(monkeypatch, capsys):
    Path("out.csv").write_text("kept")
    monkeypatch.setattr(os, "access", lambda *_: False)  # a mode would not stop root
    assert run("matrix", "paths.zip", "out.csv") == 2
    assert "read-only" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["audit", "nearest"])
def test_no_cell_is_a_formula(command):
    assert run(command, "paths.zip", "out.csv") == 0
    with open("out.csv", encoding="utf-8", newline="") as stream:
        names = [row["name"] for row in csv.DictReader(stream)]
    assert names == ["'=1+1", "'@Δ", "'-x", "plain"]


def test_a_console_in_cp1252_gets_escapes(monkeypatch):
    mdidm.save([mdidm.generate("path", nodes=3).replace(name="Δ9")], "one.zip")
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    assert run("audit", "one.zip", "out.html") == 0
    assert b"\\u03949" in console.buffer.getvalue()
    assert "Δ9" in Path("out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("second", ["matrix", "nearest"])
def test_a_second_run_leaves_the_first_alone(second, monkeypatch, capsys):
    solve = MatrixTile.solve
    statuses = []

    def solve_beside_another_run(tile, meter):
        monkeypatch.setattr(MatrixTile, "solve", solve)
        statuses.append(run(second, "paths.zip", "out.csv"))
        return solve(tile, meter)

    monkeypatch.setattr(MatrixTile, "solve", solve_beside_another_run)
    assert run("matrix", "paths.zip", "out.csv") == 0
    assert statuses == [2]
    assert "Another run is using" in capsys.readouterr().err
    assert len(Path("out.csv").read_text().splitlines()) == 4
    assert not Path("out.csv.checkpoint").exists()
