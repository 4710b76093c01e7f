import json
from pathlib import Path

import pytest

import mdidm
from mdidm._distances._registry import METRICS
from tests.reference import reference

KNOWN = json.loads((Path(__file__).parents[1] / "data" / "known-values.json").read_text())
GRAPHS = {name: mdidm.Graph(**arguments) for name, arguments in KNOWN["graphs"].items()}


def cases(name):
    found = [case for case in KNOWN["cases"] if case["metric"] == name]
    assert found
    for case in found:
        metric = METRICS[name](**case["options"])
        yield GRAPHS[case["a"]], GRAPHS[case["b"]], metric, pytest.approx(case["value"], 0, 1e-9)


@pytest.mark.parametrize("name", sorted({case["metric"] for case in KNOWN["cases"]}))
def test_the_engine_gives_the_known_values(name):
    for g, h, metric, value in cases(name):
        assert mdidm.distance(g, h, metric) == value, metric
        result = mdidm.compare(g, h, metric)
        assert result.distance == value, metric
        assert (result.plan * result.costs[-1]).sum() == value, metric


@pytest.mark.parametrize("name", METRICS)
def test_the_reference_gives_the_known_values(name):
    for g, h, metric, value in list(cases(name))[::3]:
        assert reference(g, h, metric)[0] == value, metric


def test_mutag_graphs_0_and_1(real_data):
    g, h = mdidm.load_collection(real_data / "tu" / "MUTAG.zip")[:2]
    expected = [0.679377103, 0.297129773, 64.727922061, 0.167472659, 0.968325792, 0.325920614]
    assert [mdidm.distance(g, h, name) for name in METRICS] == pytest.approx(expected, abs=1e-9)
