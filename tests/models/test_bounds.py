"""Attempts to break every bound."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import mdidm
from mdidm import MPNN, Graph, InputError, analysis
from mdidm._generators import generate
from mdidm._models._separation import best_activation, separate
from mdidm._perturbations import apply, make_step
from tests.models import plain
from tests.random_graphs import SETTINGS, describe, random_graph
from tests.reference import reference, wasserstein

pytestmark = pytest.mark.filterwarnings("ignore:The network has not seen")
MEAN = [kind for kind in plain.KINDS if "aggregation" not in kind]


def assert_bounded(model, graphs):
    """Returns the largest share of a bound that is reached."""
    outputs, bounds = model.outputs(graphs), model.bounds(graphs)
    gaps = cdist(outputs, outputs)
    assert (gaps <= bounds * (1 + 1e-9) + 1e-11).all()
    slope = model.lipschitz_constant(model.metric, graphs)
    if model._architecture.mean.relations != "separate":
        assert slope is not None
    if slope is not None:
        looser = slope * mdidm.pairwise(graphs, metric=model.metric)
        assert (bounds <= looser * (1 + 1e-9) + 1e-11).all()
    return (gaps[bounds > 1e-9] / bounds[bounds > 1e-9]).max()


@pytest.mark.parametrize("kind", plain.KINDS, ids=str)
def test_no_bound_breaks_for_narrow_wide_or_trained_networks(kind):
    rng = np.random.RandomState(2)
    graphs = plain.graphs_for(kind, rng, 30)
    narrow = [
        MPNN.random(graphs[:3], depth=1 + k % 3, seed=k, width=1, activation=activation, **kind)
        for k, activation in enumerate(plain.SIGMA)
    ]
    wide = MPNN.random(graphs, **kind)
    trained = narrow[2].fit(graphs, rng.randint(2, size=30), epochs=40).model
    shares = [assert_bounded(model, graphs) for model in (*narrow, wide, trained)]
    assert max(shares) > 0.3  # or the attempt would be too feeble to count


@pytest.mark.parametrize("kind", MEAN, ids=str)
def test_the_model_aware_bound_is_that_of_the_plain_twin_node_by_node(kind):
    rng = np.random.RandomState(3)
    g, h, other = plain.graphs_for(kind, rng, 3)
    model = MPNN.random([g, other], width=2, **kind)
    model = model.fit([g, h], [0, 1], epochs=30, held_out=0).model  # so that all norms differ
    bound, costs = plain.aware_bound(model, g, h)
    layers = analysis.hidden_states(model, g, h)
    assert np.allclose([model.bound(g, h), layers.bound], bound)
    at = np.ix_(*(np.argsort(np.argsort(side.nodes)) for side in (layers.rows, layers.columns)))
    for t, (a, b) in enumerate(zip(model.hidden(g), model.hidden(h), strict=True)):
        assert (cdist(a, b) <= costs[t] + 1e-12).all()
        assert np.allclose(layers.states[t], cdist(a, b)[at])
        assert np.allclose(layers.bounds[t], costs[t][at])


def test_the_other_bounds_are_those_of_the_definitions():
    g, h = generate("block-model", nodes=6), generate("hubs", nodes=7)
    gin = MPNN.random(2, "sum", norm=1.3, epsilon=0.4)
    assert np.isclose(gin.bound(g, h), 1.3**2 * reference(g, h, mdidm.TMD(epsilon=0.4))[0])
    model, constant = MPNN.random(2, "normalized-sum", norm=(3.0, 4.0)), 1.0
    for a, b in list(zip(model.hidden(g), model.hidden(h), strict=True))[:-1]:
        largest = np.linalg.norm(np.vstack([a, b]), axis=1).max()
        constant = max(3 * constant, 4 * max(constant, largest))
    assert np.isclose(model.bound(g, h), constant * reference(g, h, mdidm.DIDM())[0])


@pytest.mark.parametrize("aggregation", ["mean", "normalized-sum", "sum"])
def test_a_slope_is_claimed_only_where_it_holds(aggregation):
    rng = np.random.RandomState(4)
    graphs = plain.graphs_for({"aggregation": "sum", "isolated": "drop"}, rng, 20)
    model = MPNN.random(graphs, aggregation, width=1, activation="identity")
    outputs, claimed = model.outputs(graphs), []
    others = [mdidm.TMD(3, epsilon=0.2), mdidm.TMD(epsilon=0), mdidm.DIDM(3, mass_penalty=0.05)]
    for metric in [*SETTINGS, *others, model.metric.at_depth(1)]:
        if (slope := model.lipschitz_constant(metric, graphs)) is not None:
            claimed.append(metric)
            limits = slope * mdidm.pairwise(graphs, metric=metric)
            assert (cdist(outputs, outputs) <= limits * (1 + 1e-9) + 1e-11).all()
    assert len(claimed) >= 2 and {type(m) for m in claimed} == {type(model.metric)}
    assert min(metric.depth for metric in claimed) == 2


def test_a_gin_with_biases_has_no_bound_and_would_break_it():
    g, h = Graph([[0]], [1]), Graph(np.zeros((2, 2)), [1, 0.01])
    model = MPNN.random(1, "sum", 1, width=1, out_dim=1, activation="identity", bias=True)
    model = replace(
        model,
        _weights=model._weights.with_arrays([np.ones(a.shape) for a in model._weights.arrays()]),
    )
    assert np.isclose(abs(model(g) - model(h)), 1.01)
    assert np.isclose(mdidm.distance(g, h, "tmd", 1), 0.01)
    with pytest.raises(InputError, match="with biases"):
        model.bound(g, h)


def test_no_bound_breaks_on_mutag(real_data):
    graphs = mdidm.load_collection(real_data / "tu" / "MUTAG.zip")
    for kind in ({"relations": "pooled", "edge_features": True}, {"aggregation": "sum"}):
        training = MPNN.random(graphs, **kind).fit(graphs, epochs=150)
        assert training.score > training.baseline
        assert_bounded(training.model, graphs)


@pytest.mark.parametrize(
    "metric", [m for m in SETTINGS if isinstance(m, mdidm.MeanDIDM)], ids=describe
)
def test_a_separation_network_stays_below_the_distance(metric):
    rng = np.random.RandomState(5)
    g, h = random_graph(rng, metric), random_graph(rng, metric)
    found = separate(g, h, metric, width=4, steps=60, starts=1)
    assert np.allclose(
        [found.gap, found.curve[-1]], np.linalg.norm(found.model(g) - found.model(h))
    )
    knots, values = found.model._weights.last_activation
    assert (np.abs(np.diff(values, axis=0)) <= np.diff(knots, axis=0) + 1e-12).all()
    assert found.random_gaps.max() < found.gap <= found.model.bound(g, h) * (1 + 1e-9)
    assert found.model.bound(g, h) <= reference(g, h, metric)[0] * (1 + 1e-9)


def test_separation_reaches_most_of_the_distance_and_nothing_at_0():
    g = generate("block-model")
    names = ("rewire", "sparsify", "add-edges")
    assert (
        np.median([separate(g, apply(g, make_step(n)).graph, starts=1).share for n in names]) > 0.6
    )
    copies = separate(g, apply(g, make_step("copies")).graph, steps=20)
    assert copies.share is None and copies.gap < 1e-12


def test_the_best_activation_gives_the_transport_cost_and_its_gradient():
    rng = np.random.RandomState(0)
    values, p, q = rng.randn(7, 2), rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(4))
    signed, nudge = np.append(p, -q), 1e-7 * rng.randn(7, 2)
    gaps, slope, bends = best_activation(values, signed)
    costs = [wasserstein(p, q, np.abs(unit[:3, None] - unit[3:])) for unit in values.T]
    assert np.allclose([gaps, signed @ bends(values)], costs)
    change = best_activation(values + nudge, signed)[0] - gaps
    assert np.allclose(change, (slope * nudge).sum(axis=0), rtol=1e-5, atol=0)


def test_at_depth_0_separation_is_the_distance_between_the_means():
    g, h = Graph([[0]], [[0, 0]]), Graph([[0]], [[3, 4]])
    assert separate(g, h, mdidm.MeanDIDM(0)).share == 1
