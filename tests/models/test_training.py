import numpy as np
import pytest

import mdidm
from mdidm import MPNN, InputError
from mdidm._generators import generate
from mdidm._models._training import cross_entropy, squared_error
from tests.models import plain

GRAPHS = [
    generate("block-model", k, nodes=10, p=0.9 - 0.02 * k, q=0.1 + 0.02 * k) for k in range(40)
]
MIXED = np.arange(40) >= 20


@pytest.mark.parametrize(
    ("kind", "activation", "loss"),
    [
        ({}, "relu", cross_entropy),
        (
            {"relations": "separate", "edge_features": True, "degree_floor": 0.3},
            "tanh",
            cross_entropy,
        ),
        ({"aggregation": "normalized-sum"}, "abs", squared_error),
        ({"aggregation": "sum", "message_map": True, "bias": True}, "tanh", squared_error),
        ({"aggregation": "sum", "bias": True}, "identity", cross_entropy),
    ],
)
def test_gradients_are_the_finite_differences(kind, activation, loss):
    graphs = plain.graphs_for(kind, np.random.RandomState(0), 4)
    model = MPNN.random(graphs, width=3, activation=activation, **kind)
    weights = model.fit(graphs, [0, 1, 0, 1], epochs=5, held_out=0).model._weights
    wiring, targets = model._architecture.matrices(graphs), np.eye(2)[[0, 1, 1, 1]]
    done = weights.forward(wiring)
    gradient = weights.backward(wiring, done, loss(done.output, targets)[1])
    for array, slope in zip(weights.arrays(), gradient.arrays(), strict=True):
        for at in np.ndindex(array.shape):
            values = []
            for step in (1e-6, -2e-6, 1e-6):
                array[at] += step
                values.append(loss(weights.forward(wiring).output, targets)[0].sum())
            assert np.isclose((values[0] - values[1]) / 2e-6, slope[at], rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("aggregation", ["mean", "normalized-sum", "sum"])
def test_training_learns_and_reports_an_honest_score(aggregation):
    seen, labels = [], np.where(MIXED, "mixed", "apart")
    start = MPNN.random(GRAPHS, aggregation)
    before = start(GRAPHS[0])
    training = start.fit(GRAPHS, labels, epochs=80, on_epoch=lambda *row: seen.append(row))
    said = [training.classes[training.model(GRAPHS[k]).argmax()] for k in training.held_out]
    assert training.score == np.mean(said == labels[training.held_out]) > training.baseline == 0.5
    assert np.array_equal(seen, np.column_stack([range(80), training.losses]))
    assert training.losses[-1, 0] < training.losses[0, 0] / 2
    assert (start(GRAPHS[0]) == before).all()
    assert training.model.bound(*GRAPHS[:2]) > 0


def test_a_gin_stays_a_gin():
    trained = MPNN.random(2, "sum", epsilon=0.5).fit(GRAPHS, MIXED, epochs=10).model
    for layer in trained._weights.layers:
        assert not layer.bias.any() and (layer.neighbours == 0.5 * np.eye(len(layer.own))).all()


def test_held_out_graphs_influence_nothing():
    first = MPNN.random(2).fit(GRAPHS, MIXED, epochs=10)
    changed = [GRAPHS[0] if k in first.held_out else g for k, g in enumerate(GRAPHS)]
    assert np.allclose(
        MPNN.random(2).fit(changed, MIXED, epochs=10).losses[:, 0], first.losses[:, 0]
    )


def test_regression_answers_in_the_labels_own_units():
    labels = np.array([1000.5 + 10 * g.n_edges for g in GRAPHS])
    training = MPNN.random(2, "sum").fit(GRAPHS, labels, epochs=150)
    errors = [training.model(GRAPHS[k])[0] - labels[k] for k in training.held_out]
    assert training.classes is None and training.score > 0.9
    assert np.isclose(
        training.score, 1 - np.mean(np.square(errors)) / labels[training.held_out].var()
    )


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "have none"),
        ([0, 1], "40 graphs"),
        ([1] * 40, "same label"),
        ([np.nan] * 40, "all of these are missing"),
        ([np.inf] + [0.5] * 39, "Graph 0"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(InputError, match=message):
        MPNN.random(2).fit(GRAPHS, labels)


def test_many_distinct_whole_numbers_are_amounts_unless_each_fills_a_class():
    graphs = [mdidm.Graph([[0]], [k / 60]) for k in range(60)]
    model = MPNN.random(graphs)
    training = model.fit(graphs, range(60))
    assert training.classes is None and training.score > 0.9
    assert np.abs(training.predict(graphs) - np.arange(60)).max() < 6
    assert len(model.fit(graphs * 5, [*range(60)] * 5, epochs=1).classes) == 60


@pytest.mark.parametrize("gap", [None, np.nan])
def test_graphs_without_a_label_are_left_out(gap):
    labels, model = [k % 2 for k in range(30)], MPNN.random(GRAPHS)
    whole, part = (
        model.fit(GRAPHS, [gap] * 10 + labels, epochs=5),
        model.fit(GRAPHS[10:], labels, epochs=5),
    )
    assert whole.classes == (0, 1) and np.array_equal(whole.held_out, part.held_out + 10)
    assert np.array_equal(whole.predict(GRAPHS), part.predict(GRAPHS))
    assert np.allclose(whole.losses, part.losses)
