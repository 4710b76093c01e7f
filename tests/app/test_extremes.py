"""Every registered generator, perturbation and distance, at the ends of its settings.

The library calls behind the pages either answer, or give one of the refusals named here. The pages
add the widgets, which must take every such value.
"""

import math
import re
from functools import cache

import pytest
from streamlit.testing.v1 import AppTest

import mdidm
from mdidm import analysis, plots
from mdidm._distances import METRICS
from mdidm._generators import EXAMPLES, GENERATORS
from mdidm._perturbations import PERTURBATIONS, strength_of
from mdidm._recipes import build, generated, of_source, with_step
from mdidm._ui._settings import TYPED, field
from mdidm._ui.graphs._overview import adjacency_chart, degree_chart
from tests.app.driving import ask, errors_of, rerun, simulate, with_visitor

MOST_NODES = 120
TOO_LARGE = r"The graph would have [\d,]+ nodes, and the limit is 120\."
NO_NODE = r"There is no node [\d,]+: the nodes are 0 to 7\."
#: By generator or perturbation. The others refuse nothing.
REFUSALS = {
    **{name: [TOO_LARGE] for name in GENERATORS if name != "step-graphon"},
    "block-model": [TOO_LARGE, r"more blocks \(\d+\) than nodes \(20\)"],
    "hubs": [TOO_LARGE, r"more hubs \([\d,]+\) than nodes \(20\)"],
    "regular": [TOO_LARGE, r"A degree of [\d,]+ needs more than 20 nodes"],
    **{name: [TOO_LARGE] for name in ("blow-up", "copies")},
    **{f"{verb}-node": [NO_NODE] for verb in ("add", "drop", "move")},
    **{name: [NO_NODE] for name in ("drop-edge", "set-label")},
    "set-features": [NO_NODE, r"There is no feature \d+: the columns are 0 to 1\."],
    "add-edge": [NO_NODE, r"There is no edge from node .* to copy"],
}
AT_ODDS = "lazy and teleport .* at most 1"

SWEPT = [name for name, each in PERTURBATIONS.items() if each.strength]


def ends(params):
    """All settings low, all high, then each choice; numbers also high one at a time."""
    numbers = [p for p in params if type(p.default) in (int, float)]
    low, high = (
        {p.name: type(p.default)(getattr(p, end)) for p in numbers} for end in ("low", "high")
    )
    found = [low, high, *({name: value} for name, value in high.items())]
    found += [{p.name: choice} for p in params for choice in p.choices if choice != p.default]
    found += [{p.name: not p.default} for p in params if isinstance(p.default, bool)]
    return [each for k, each in enumerate(found) if each not in found[:k]]


def own_params(generator):
    """The settings on features are the same for all, so one generator covers them."""
    return generator.params if generator.name == "block-model" else generator.params[:-3]


def graph_of(recipe):
    return build(recipe, max_nodes=MOST_NODES).graph


def why(g, h, metric):
    breakdown = analysis.take_apart(g, h, metric)
    return plots.cell(breakdown)


def by_depth(g, h, metric):
    return plots.growth(analysis.growth(g, h, metric))


@cache
def separated(g, h, depth):
    model = analysis.separation(g, h, mdidm.MeanDIDM(depth)).model
    return plots.hidden_states(analysis.hidden_states(model, g, h))


def by_model(g, h, metric):
    if g.n_edges + h.n_edges < 500:  # beyond that, the page waits for a click
        separated(g, h, metric.depth)


def numbers(g, h, metric):
    return analysis.overview(mdidm.compare(g, h, metric)).to_frame()


VIEWS = [why, by_depth, by_model, numbers]


def answer(a, b, metrics, turn):
    """Compute what Compare shows of two recipes, with each of its views in turn."""
    g, h = graph_of(a), graph_of(b)
    metrics = [metric for metric in metrics if metric.accepts([g, h])]
    assert all(math.isfinite(mdidm.distance(g, h, metric)) for metric in metrics)
    assert not re.search(r"[:,\[] ?NaN[,}\]]", mdidm.view(g, h, metrics[0]).to_html())
    VIEWS[turn % len(VIEWS)](g, h, metrics[0])


def assert_refusals(cases, expected):
    """Each pattern in `expected` must match some refusal, and each refusal one of them."""
    refusals = set()
    for turn, case in enumerate(cases):
        try:
            answer(*case, turn)
        except mdidm.InputError as error:
            refusals.add(str(error))
    assert [text for text in refusals if not any(re.search(p, text) for p in expected)] == []
    assert [p for p in expected if not any(re.search(p, text) for text in refusals)] == []


def rewired(a, metrics):
    return a, with_step(a, "rewire", share=0.3), metrics


@pytest.mark.parametrize("name", GENERATORS)
def test_generators(name):
    recipes = [generated(name, **each) for each in ends(own_params(GENERATORS[name]))]
    metrics = [kind(2) for kind in METRICS.values()]
    assert_refusals((rewired(a, metrics) for a in recipes), REFUSALS.get(name, []))
    for chart in adjacency_chart, degree_chart:
        figure, text = chart(graph_of(recipes[0]))
        assert figure.data and "nan" not in text


USUAL = [mdidm.MeanDIDM(), mdidm.DIDM(), mdidm.TMD(), mdidm.WL()]


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name):
    assert_refusals([rewired(of_source({"example": name}), USUAL)], [])


@pytest.mark.parametrize("name", PERTURBATIONS)
def test_perturbations(name):
    start, lonely = generated("block-model", nodes=8), generated("path", nodes=1)
    variants = ends(PERTURBATIONS[name].params)
    starts = [*((start, each) for each in variants), (lonely, variants[0])]
    cases = ((a, with_step(a, name, **each), USUAL) for a, each in starts)
    assert_refusals(cases, REFUSALS.get(name, []))


@pytest.mark.parametrize("name", METRICS)
def test_distances(name):
    sparse = with_step(generated("erdos-renyi", nodes=8, p=0.2, features="random"), "label-edges")
    kind = METRICS[name]
    metrics = [kind(depth) for depth in (0, 10) for _ in VIEWS]
    for options in ends(kind.info.params):
        if options.get("lazy", 0) + options.get("teleport", 0) > 1:
            with pytest.raises(mdidm.InputError, match=AT_ODDS):
                kind(2, **options)
        else:
            metrics.append(kind(2, **options))
    assert_refusals((rewired(sparse, [metric]) for metric in metrics), [])
    graphs = mdidm.example_collection()[::6]
    for metric in metrics[2 * len(VIEWS) :][:2]:
        assert plots.embedding(analysis.embed(analysis.neighbours(graphs, metric), "tsne")).data


@pytest.mark.parametrize("name", SWEPT)
def test_sweeps_and_perturbed_families(name):
    graph = mdidm.generate("block-model", nodes=6)
    model = mdidm.MPNN.random([graph])
    strength = strength_of(name)
    low = type(strength.default)(strength.low)
    high = type(strength.default)(min(strength.high, MOST_NODES // 6))
    report = mdidm.stability(model, [graph], "mean-didm", perturbation=name, strength=low, sample=6)
    assert plots.stability(report).data
    assert plots.sweep(analysis.sweep(model, graph, name, "mean-didm", strength=high, seeds=1)).data


@pytest.mark.parametrize("is_typed", [False, True])
def test_every_widget_takes_the_ends_of_its_setting(is_typed):
    owners = [*GENERATORS.values(), *PERTURBATIONS.values(), *(k.info for k in METRICS.values())]
    params = {param for owner in owners for param in owner.params}
    cases = [(p, each[p.name]) for p in params for each in ends([p]) if p.name in each]

    def page():
        for k, (param, value) in enumerate(cases):
            field(param, str(k), value, print)

    script = "import streamlit as st; st.session_state.page()"
    app = with_visitor(AppTest.from_string(script), {TYPED.key: is_typed})
    app.session_state["page"] = page
    rerun(app)
    widgets = [*app.slider, *app.number_input, *app.toggle, *app.selectbox]
    shown = {int(widget.key.split(":")[1]): widget.value for widget in widgets}
    assert shown == {k: value for k, (_, value) in enumerate(cases)}


@pytest.mark.parametrize("view", ["picture", "depth", "network", "numbers"])
def test_compare_takes_one_node_at_the_least_and_the_greatest_depth(view):
    for depth in (0, 10):
        app = simulate(
            settings={"a": generated("path", nodes=1), "compare.view": view, "depth": depth}
        )
        assert errors_of(app) == []
        assert {each["value"] for each in ask(app, "distances")["solution"].values()} == {0}


@pytest.mark.parametrize(
    ("page", "settings", "refusal"),
    [
        ("compare", {"a": generated("path", nodes=121)}, TOO_LARGE),
        ("graphs", {"graphs.recipe": generated("path", nodes=121)}, TOO_LARGE),
        ("map", {"mean-didm.lazy": 0.9, "mean-didm.teleport": 0.9}, AT_ODDS),
        (
            "stability",
            {"a": generated("block-model", nodes=30), "stability.graphs": "a"}
            | {"stability.model": "one", "stability.view": "sweeps", "stability.sweep": "copies"},
            r"graph of \d+ nodes.*limit is 120",
        ),
    ],
)
def test_a_page_shows_the_refusal(page, settings, refusal, monkeypatch):
    monkeypatch.setenv("MDIDM_MAX_NODES", str(MOST_NODES))
    assert any(re.search(refusal, text) for text in errors_of(simulate(page, settings)))
