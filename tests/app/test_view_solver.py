"""The view's JavaScript beside the library: the same distances, costs, notes and edits."""

import json

import numpy as np
import pytest

import mdidm
from mdidm import DIDM, TMD, WL, MeanDIDM, generate, perturb
from mdidm._distances import METRICS, zero_reason
from mdidm._graphs import rescaled_together, select_features
from mdidm._view import check_edits, script
from tests.random_graphs import random_graph

SETTINGS = [
    *(metric(depth) for metric in METRICS.values() for depth in (0, 3)),
    MeanDIDM(lazy=0.3),
    MeanDIDM(lazy=0.2, teleport=0.15),
    MeanDIDM(lazy=0.5, isolated="blank"),
    MeanDIDM(degree_floor=0.4),
    DIDM(mass_penalty=0.3),
    TMD(weights=0.5),
    TMD(weights=(0.5, 2.0)),
    TMD(epsilon=0.4, normalized=True),
    WL(lazy=0.0),
]
_SOLVE = """text => JSON.parse(text).map(({graphs, distances, state, scaling}) => {
    const features = sharedFeatures(graphs, scaling)
    const steps = solveAll(graphs, features, distances, state.depth)
    let step = steps.next()
    while (!step.done) step = steps.next()
    const {costs, takeApart, ...solved} = step.value[state.metric]
    const [i, j] = costs.moves[0]
    return JSON.stringify({
        ...solved, ...costs, layers: costs.layers.map(layer => [...layer]),
        cell: takeApart([state.depth, i, j]).value,
    })
})"""


@pytest.fixture(scope="module")
def page(chromium):
    page = chromium.new_page()
    page.add_script_tag(content=script())
    yield page
    page.close()


def solve(page, pairs, metric, scaling="none"):
    pictures = [mdidm.view(g, h, metric, distances=[]) for g, h in pairs]
    scenes = [picture._content.scene(picture._state) | {"scaling": scaling} for picture in pictures]
    return [json.loads(text) for text in page.evaluate(_SOLVE, json.dumps(scenes))]


def agree(found, g, h, metric):
    exact = mdidm.compare(g, h, metric)
    close = {"rel": 1e-9, "abs": 1e-9}
    assert found["value"] == pytest.approx(exact.distance, **close)
    rows, columns = found["nodes"]
    for layer, costs in zip(found["layers"], exact.costs, strict=True):
        assert layer == pytest.approx(costs[np.ix_(rows, columns)].ravel(), **close)
    i, j, mass, cost = np.array(found["moves"]).T
    plan = np.zeros(exact.plan.shape)
    np.add.at(plan, (i.astype(int), j.astype(int)), mass)
    for axis in (0, 1):
        assert plan.sum(axis=axis) == pytest.approx(exact.plan.sum(axis=axis), **close)
    assert (plan * exact.costs[-1]).sum() == pytest.approx(exact.distance, **close)
    assert found["cell"] == pytest.approx(cost[0], **close)
    assert found["caveats"] == metric.caveats([g, h])
    assert found["zero"] == (zero_reason(g, h, metric) if exact.distance < 1e-9 else "")


@pytest.mark.parametrize("metric", SETTINGS, ids=repr)
def test_the_two_solvers_agree_on_awkward_graphs(page, metric):
    rng = np.random.RandomState(SETTINGS.index(metric))
    pairs = [(random_graph(rng, metric), random_graph(rng, metric)) for _ in range(25)]
    graphs = [graph for pair in pairs for graph in pair]
    assert any(g.directed for g in graphs) and any(g.weighted for g in graphs)
    assert any(not g.degrees.all() for g in graphs) and TMD.accepts(graphs) == metric._counts
    for found, pair in zip(solve(page, pairs, metric), pairs, strict=True):
        agree(found, *pair, metric)


@pytest.mark.parametrize("name", METRICS)
def test_they_agree_on_larger_graphs_and_on_why_a_distance_is_zero(page, name):
    g = generate("block-model", nodes=40, features="noisy")
    cycle, star = (generate(kind, features="constant") for kind in ("cycle", "star"))
    hubs = generate("hubs")
    pairs = [(g, generate("block-model", 1, nodes=33)), (cycle, star), (hubs, hubs)]
    pairs += [(hubs, perturb(hubs, change)) for change in ("blow-up", "copies", "relabel")]
    for found, pair in zip(solve(page, pairs, METRICS[name]()), pairs, strict=True):
        agree(found, *pair, METRICS[name]())


@pytest.mark.parametrize("scaling", ["standard", "range"])
def test_they_scale_the_features_alike(page, scaling):
    pair = generate("hubs", features="degree"), generate("grid", features="degree")
    (found,) = solve(page, [pair], TMD(), scaling)
    agree(found, *rescaled_together(pair, scaling), TMD())


def random_edits(rng, graph):
    ids = list(range(graph.n_nodes))
    names = graph.feature_names or ("feature 0",)
    stem, sign, _ = names[0].partition("=")
    edits = []
    for number in range(1, 16):
        u, v = rng.choice(ids, 2).tolist()
        kinds = [
            {"do": "edge", "nodes": [u, v], "weight": float(rng.choice([1, 2.5]))},
            {"do": "edge", "nodes": [u, v], "weight": 0.0},
            {"do": "drop", "nodes": [u]},
            {"do": "add", "nodes": [u][: rng.randint(2)], "id": -number},
        ]
        if not sign:
            kinds.append({"do": "number", "nodes": [u], "name": stem, "value": rng.randn()})
        elif stem != "degree":
            kinds.append({"do": "label", "nodes": [u], "name": stem, "label": str(rng.randint(4))})
        edits.append(kinds[rng.randint(len(kinds))] | {"side": 0})
        ids += [-number] if edits[-1]["do"] == "add" else []
    return check_edits(edits)


def test_an_edit_gives_the_same_graph_in_the_browser_and_in_python(page):
    rng = np.random.RandomState(0)
    degrees = generate("hubs", nodes=7, features="degree")
    one_hot = select_features(
        degrees.replace(node_attributes={"degree": degrees.degrees}), ["degree"], ["degree"]
    )
    special = [
        degrees,
        perturb(degrees, "feature-noise"),
        one_hot,
        generate("block-model", nodes=6),
    ]
    for graph in special * 5 + [random_graph(rng, MeanDIDM()) for _ in range(40)]:
        picture = mdidm.view(graph, graph)
        start = picture._content.scene(picture._state)["graphs"][0]
        edits = random_edits(rng, graph)
        assert not start["needsPython"]
        code = "text => JSON.stringify(edited(...JSON.parse(text)))"
        mine = json.loads(page.evaluate(code, json.dumps([start, edits])))
        theirs = picture._content.answer("graphs", picture._state | {"edits": edits})["graphs"][0]
        theirs = json.loads(json.dumps(theirs))
        for part in ("ids", "names", "edges"):
            assert mine[part] == theirs[part], (part, edits)
        equal = [1 / len(mine["ids"])] * len(mine["ids"])
        assert (mine["masses"] or equal) == pytest.approx(theirs["masses"] or equal)
        assert columns_of(mine) == pytest.approx(columns_of(theirs))


def columns_of(data):
    names = data["columns"] or range(len(data["features"][0]))
    rows = enumerate(data["features"])
    return {(node, names[k]): x for node, row in rows for k, x in enumerate(row) if abs(x) > 1e-12}
