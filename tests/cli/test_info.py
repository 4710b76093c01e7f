import json
from pathlib import Path

import pytest

from mdidm._cli._main import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MDIDM_TU_URL", "disabled")
    Path("edges.csv").write_text("Source;Target\na;b\nb;c\n")
    Path("nodes.csv").write_text("Id;group\na;1\nb;1\nc;2\nd;2\n")
    Path("three.g6").write_text("A_\nBw\nC~\n")


@pytest.mark.parametrize("words", [["edges.csv", "nodes.csv"], ["nodes.csv+edges.csv"]])
def test_json_report(words, capsys):
    assert main(["info", *words, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [found[k] for k in ("graphs", "nodes", "edges", "isolated_nodes")] == [1, 4, 2, 1]
    assert found["features"] == ["group=1", "group=2"]


def test_flags_switch_a_reading(capsys):
    assert main(["info", "edges.csv", "--direction", "directed", "--features", "constant"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"directed yes", "features 'constant'", "nodes 3"} <= set(lines)


def sizes(word, capsys):
    assert main(["info", word, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    return found["graphs"], found["nodes"]


def test_choosing_graphs_of_a_collection(capsys):
    assert sizes("three.g6:1", capsys) == (1, 3)
    assert sizes("three.g6:1:", capsys) == (2, 7)
    assert main(["distance", "three.g6:1", "three.g6"]) == 2
    said = capsys.readouterr().err
    assert "degree" in said and "3 graphs. Choose one, as in three.g6:0" in said
    assert main(["info", "nodes.csv:0", "edges.csv"]) == 2
    assert "only the last" in capsys.readouterr().err


def test_a_path_that_exists_is_taken_as_it_is(capsys):
    Path("a+b.txt").write_text("x,y\ny,z\n")
    assert sizes("a+b.txt", capsys) == (1, 3)


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("missing.csv", "missing.csv: No such file"),
        ("three.g6:3", "0 to 2"),
        ("three.g6:2:1", "none of the 3"),
        ("signed.csv", "--negative relations"),
    ],
)
def test_bad_input_is_one_line(word, cause, capsys):
    Path("signed.csv").write_text("from,to,weight\na,b,-1\n")
    assert main(["info", word]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_what_is_unused_goes_to_standard_error(flags, capsys):
    Path("odd.json").write_text('{"nodes": [0, 1], "links": [[0, 1]], "odd": 3}')
    assert main(["info", "odd.json", *flags]) == 0
    assert "ignored: 'odd'" in capsys.readouterr().err
