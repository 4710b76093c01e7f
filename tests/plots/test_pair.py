import networkx as nx
import numpy as np
import pytest

import mdidm
from mdidm import analysis, generate, plots
from tests.random_graphs import SETTINGS, describe, random_graph


@pytest.mark.parametrize("metric", SETTINGS, ids=describe)
def test_the_figures_of_a_comparison_hold_its_numbers(metric):
    rng = np.random.RandomState(2)
    g, h = random_graph(rng, metric), random_graph(rng, metric)
    result = mdidm.compare(g, h, metric)
    for trace, costs in zip(plots.costs(result).data, result.costs, strict=True):
        np.testing.assert_allclose(np.sort(trace.z, None), np.sort(costs, None), 1e-6, 1e-9)
    paid = [float(text.rpartition("= ")[2]) for text in plots.plan(result).data[-1].link.customdata]
    assert sum(paid) == pytest.approx(result.distance, rel=1e-3)
    for layer in range(metric.depth + 1):
        cell = analysis.take_apart(g, h, metric, layer, result.rows[0], result.columns[0])
        drawn, frame = plots.cell(cell).data[-1], cell.to_frame()
        if drawn.type == "sankey":
            assert sorted(drawn.link.value) == sorted(frame["mass"][: len(drawn.link.value)])
        else:
            assert frame.empty and list(drawn.y) == cell.parts[-1].vectors[1].tolist()
        assert f"at layer {layer}" in cell.summary


def test_increments_add_up_to_the_last_layer():
    result = mdidm.compare(generate("hubs"), generate("grid"), "wl", 3)
    added = sum(trace.z for trace in plots.costs(result, increment=True).data)
    np.testing.assert_allclose(added, plots.costs(result, 3).data[0].z, atol=1e-6)


def test_networkx_graphs_are_taken_as_they_are():
    g, h = nx.path_graph(3), nx.star_graph(3)
    assert plots.graph(g).layout.annotations[0].text.endswith("3 nodes, 2 edges")
    assert analysis.take_apart(g, h).value > 0
    assert analysis.growth(g, h).values[-1] == mdidm.distance(g, h)
    assert len(analysis.yardstick([g, h, g]).distances) == 3
    found = analysis.separation(g, h, steps=5)
    assert analysis.hidden_states(found.model, g, h).gap == pytest.approx(found.gap)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: plots.costs(0.5), "result of mdidm.compare"),
        (lambda g: plots.costs(mdidm.compare(g, g), 3), "layer"),
        (lambda g: analysis.take_apart(g, g, row=0), "both a row and a column"),
        (lambda g: analysis.take_apart(g, g, row=0, column=99), "Node 99"),
        (lambda g: analysis.separation(g, g, "tmd"), "not for TMD"),
        (lambda g: analysis.hidden_states(len, g, g), "mean networks only"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(mdidm.InputError, match=message):
        call(generate("cycle"))
