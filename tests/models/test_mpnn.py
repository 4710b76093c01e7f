import pickle

import numpy as np
import pytest

import mdidm
from mdidm import MPNN, Graph, InputError
from mdidm._generators import generate
from mdidm._perturbations import apply, make_step
from tests.models import plain
from tests.random_graphs import relabelled

EDGE = [[0, 1], [1, 0]]


@pytest.mark.filterwarnings("ignore:The network has not seen")
@pytest.mark.parametrize("kind", plain.KINDS, ids=str)
def test_outputs_and_states_are_those_of_the_plain_twin(kind):
    rng = np.random.RandomState(1)
    graphs = plain.graphs_for(kind, rng, 8)
    model = MPNN.random(graphs[:2], width=3, activation="tanh", **kind)
    for graph, together in zip(graphs, model.outputs(graphs), strict=True):
        output, states = plain.run(model, graph)
        assert np.allclose([model(graph), together, model(relabelled(graph, rng))], output)
        assert all(map(np.allclose, model.hidden(graph), states))


@pytest.mark.parametrize("built", ["mean", "sum"])
@pytest.mark.parametrize("aggregation", ["mean", "normalized-sum", "sum"])
@pytest.mark.parametrize("readout", ["mean", "sum"])
def test_switching_keeps_the_weights_and_says_where_no_bound_is_proven(built, aggregation, readout):
    g, h = generate("block-model", nodes=6), generate("block-model", 1, nodes=8)
    original = MPNN.random(2, built, bias=False)
    model = original.switch(aggregation=aggregation).switch(readout=readout)
    assert model._weights is original._weights
    assert np.allclose(model(g), plain.run(model, g)[0])
    if (aggregation == "sum") == (readout == "sum"):
        assert 0 < np.linalg.norm(model(g) - model(h)) <= model.bound(g, h)
    else:
        with pytest.raises(InputError, match=f"No bound is proven .* a {readout} readout"):
            model.bound(g, h)


def test_norms_are_as_prescribed():
    model = MPNN.random(3, depth=3, norm=(0.5, 2.0))
    for layer in model._weights.layers:
        assert np.allclose([plain.norm(layer.own), plain.norm(layer.neighbours[0])], [0.5, 2])


def test_a_seed_fixes_the_network():
    g = generate("block-model")
    model = MPNN.random(2, seed=3)
    assert (pickle.loads(pickle.dumps(model))(g) == MPNN.random(2, seed=3)(g)).all()
    assert model.digest == MPNN.random(2, seed=3).digest != MPNN.random(2, seed=4).digest
    assert model.digest != model.switch(readout="sum").digest


@pytest.mark.parametrize("aggregation", ["mean", "normalized-sum"])
def test_masses_are_a_twin_blow_up(aggregation):
    heavy = Graph([[0, 1], [1, 0.5]], [[1, 0], [0, 1]], masses=[1, 2])
    twins = Graph([[0, 1, 1], [1, 0.5, 0.5], [1, 0.5, 0.5]], [[1, 0], [0, 1], [0, 1]])
    model = MPNN.random(2, aggregation)
    assert np.allclose(model(heavy), model(twins))
    with pytest.raises(InputError, match="unequal node masses"):
        model.switch(readout="sum")(heavy)


def test_features_are_matched_by_name_and_new_ones_reported():
    known = Graph(EDGE, [[1, 0], [0, 1]], feature_names=["atom=C", "atom=N"])
    swapped = Graph(EDGE, [[0, 1, 0], [1, 0, 0]], feature_names=["atom=N", "atom=C", "atom=S"])
    new = Graph(EDGE, [[1, 0], [0, 1]], feature_names=["atom=C", "atom=S"])
    model = MPNN.random([known])
    assert model.feature_names == ("atom=C", "atom=N")
    assert np.allclose(model(known), model(swapped))
    with pytest.warns(UserWarning, match="not seen 'atom=S'"):
        assert np.allclose(model(new), model(Graph(EDGE, [[1, 0], [0, 0]])))


def test_a_network_that_reads_by_position_claims_no_slope_where_names_disagree():
    g = Graph(EDGE, [[1, 0], [1, 0]], feature_names=["a", "b"])
    h = Graph(EDGE, [[0, 1], [0, 1]], feature_names=["b", "a"])
    model = MPNN.random(2)
    assert mdidm.distance(g, h) == 0 < np.linalg.norm(model(g) - model(h)) <= model.bound(g, h)
    assert model.lipschitz_constant(mdidm.MeanDIDM(), [g, h]) is None


@pytest.mark.parametrize("kind", [{"edge_features": True}, {"relations": "separate"}])
def test_only_a_network_that_uses_edge_labels_sees_them(kind):
    g = apply(generate("block-model"), make_step("label-edges")).graph
    h = apply(g, make_step("change-edge-labels")).graph
    blind, seeing = MPNN.random([g]), MPNN.random([g], **kind)
    assert np.allclose(blind(g), blind(h)) and blind.bound(g, h) < 1e-12
    assert 1e-4 < np.linalg.norm(seeing(g) - seeing(h)) <= seeing.bound(g, h)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"in_dim": 0}, "in_dim"),
        ({"aggregation": "max"}, "aggregation must be one of"),
        ({"depth": 11}, "depth"),
        ({"width": 1.5}, "width"),
        ({"norm": float("nan")}, "norm"),
        ({"norm": (1, 2, 3)}, "norm is one number"),
        ({"seed": -1}, "seed"),
        ({"bias": 1}, "bias"),
        ({"activation": "exp"}, "activation"),
        ({"aggregation": "sum", "lazy": 0.5}, "belong to mean aggregation"),
        ({"message_map": True}, "belong to sum aggregation"),
        ({"lazy": 0.5, "degree_floor": 0.1}, "cannot be combined"),
        ({"relations": "separate"}, "pass some graphs"),
        ({"in_dim": [Graph(EDGE)], "edge_features": True}, "none of these graphs"),
    ],
)
def test_bad_settings_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        MPNN.random(**{"in_dim": 2} | arguments)


def test_bad_graphs_are_named():
    with pytest.raises(InputError, match="takes 2 node features and the graph has 1"):
        MPNN.random(2)(Graph(EDGE, [0, 1]))
    with pytest.raises(InputError, match="Expected an mdidm"):
        MPNN.random(2)(EDGE)
