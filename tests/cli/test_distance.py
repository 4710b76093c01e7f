import json

import pytest

import mdidm
from mdidm._cli._main import main
from mdidm._distances._registry import METRICS
from mdidm._generators import generate

G, H = generate("block-model", 0), generate("block-model", 1)


@pytest.fixture
def files(tmp_path):
    paths = [str(tmp_path / name) for name in ("g.graphml", "h.json")]
    for graph, path in zip((G, H), paths, strict=True):
        mdidm.save(graph, path)
    return paths


def test_it_gives_the_librarys_numbers(files, capsys):
    assert main(["distance", *files, "--json", "--depth", "3"]) == 0
    found = json.loads(capsys.readouterr().out)["distances"]
    assert found == {name: mdidm.distance(G, H, name, 3) for name in METRICS}


def test_options_of_a_distance(files, capsys):
    flags = ["--metric", "tmd", "--set", "tmd.weights=0.5,2", "--set", "tmd.normalized=true"]
    assert main(["distance", *files, *flags]) == 0
    name, value = capsys.readouterr().out.split()
    expected = mdidm.distance(G, H, mdidm.TMD(weights=[0.5, 2], normalized=True))
    assert (name, float(value)) == ("tmd", pytest.approx(expected, rel=1e-10))


def test_a_zero_is_explained_on_standard_error(files, capsys):
    assert main(["distance", files[0], files[0], "--metric", "wl"]) == 0
    output = capsys.readouterr()
    assert output.out.split() == ["wl", "0"]
    assert "wl is 0" in output.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--depth", "11"], "depth"),
        (["--metric", "emd"], "emd"),
        (["--set", "lazy=1"], "METRIC.OPTION=VALUE"),
        (["--set", "wl.speed=1"], "no option 'speed'"),
        (["--set", "wl.lazy=much"], "lazy must be"),
    ],
)
def test_bad_input_is_one_line_and_status_2(files, capsys, flags, cause):
    assert main(["distance", *files, *flags]) == 2
    output = capsys.readouterr()
    assert not output.out
    assert cause in output.err
    assert len(output.err.splitlines()) == 1
