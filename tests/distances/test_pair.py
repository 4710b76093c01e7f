import dataclasses

import numpy as np
import pytest

import mdidm
from mdidm import Graph, InputError, _limits
from mdidm._generators import generate

EDGE = [[0, 1], [1, 0]]
G = Graph(EDGE, [0, 1])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: mdidm.distance(G, G, depth=11), "depth must be a whole number from 0 to 10"),
        (lambda: mdidm.distance(G, G, depth=-1), "depth"),
        (lambda: mdidm.distance(G, G, depth=1.5), "depth"),
        (lambda: mdidm.distance(G, G, "emd"), "Unknown distance 'emd'"),
        (lambda: mdidm.distance(G, G, mdidm.TMD), "Unknown distance"),
        (lambda: mdidm.distance(G, np.eye(2)), "Expected an mdidm.Graph"),
        (lambda: mdidm.distance(G, Graph(EDGE, np.eye(2))), "different widths"),
        (lambda: mdidm.distance(G, Graph(EDGE, [0, 1], masses=[1, 2]), "tmd"), "unequal"),
        (lambda: mdidm.distance(G, Graph([[0]], [1]), mdidm.MeanDIDM(isolated="drop")), "no edges"),
        (lambda: mdidm.MeanDIDM(lazy=0.7, teleport=0.7), "at most 1"),
        (lambda: mdidm.MeanDIDM(lazy=0.1, degree_floor=0.1), "cannot be combined"),
        (lambda: mdidm.MeanDIDM(lazy=float("nan")), "lazy"),
        (lambda: mdidm.MeanDIDM(isolated="keep"), "isolated"),
        (lambda: mdidm.DIDM(mass_penalty=0), "mass_penalty"),
        (lambda: mdidm.TMD(weights=[1, 2, 3]), "as many weights"),
        (lambda: mdidm.TMD(weights=-1), "weights"),
        (lambda: mdidm.TMD(weights="fibonacci"), "pascal"),
        (lambda: mdidm.pairwise([]), "empty"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_settings_are_frozen_and_hashable():
    assert {mdidm.TMD(weights=[1, 2]), mdidm.TMD(weights="1, 2")} == {mdidm.TMD(weights=(1.0, 2))}
    with pytest.raises(dataclasses.FrozenInstanceError):
        mdidm.WL().lazy = 0


def test_a_depth_argument_overrides_the_settings_object():
    h = Graph(EDGE, [0, 0])
    assert mdidm.distance(G, h, mdidm.MeanDIDM(3)) == 4
    assert mdidm.distance(G, h, mdidm.MeanDIDM(3), depth=1) == 1


def test_named_features_are_matched_by_name():
    g = Graph(EDGE, [[1, 0], [0, 1]], feature_names=["a", "b"])
    same = Graph(EDGE, [[0, 0, 1], [1, 0, 0]], feature_names=["b", "c", "a"])
    assert mdidm.distance(g, same) == 0


def test_dropped_nodes_have_no_row():
    g = Graph([[0, 0, 1], [0, 0, 0], [1, 0, 0]], [0, 9, 1])
    result = mdidm.compare(g, G, mdidm.MeanDIDM(isolated="drop"))
    assert (result.rows.tolist(), result.distance) == ([0, 2], 0)


def dense_pair():
    return [generate("block-model", seed, nodes=80, features="random") for seed in (0, 1)]


@pytest.mark.parametrize("function", [mdidm.distance, mdidm.compare])
def test_one_pair_reports_progress_in_many_steps(function):
    seen = []
    function(*dense_pair(), progress=seen.append)
    assert len(seen) > 5
    assert seen == sorted(seen)
    assert seen[-2] == pytest.approx(1, abs=0.01)
    assert seen[-1] == 1


def test_an_exception_from_the_callback_stops_the_work():
    seen = []

    def stop(done):
        seen.append(done)
        if done > 0.2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mdidm.distance(*dense_pair(), depth=6, progress=stop)
    assert seen[-1] < 0.5
    assert mdidm.distance(G, G) == 0


def test_memory_is_checked_before_it_is_spent(monkeypatch):
    monkeypatch.setattr(_limits, "_free_memory", lambda: 10**8)
    g = generate("path", nodes=3000, features="random")
    with pytest.raises(InputError, match=r"needs about .* GB"):
        mdidm.distance(g, g)


def test_a_feature_that_one_graph_lacks_is_noted():
    def graph(*names):
        return mdidm.Graph([[0]], np.ones((1, len(names))), feature_names=names)

    (note,) = mdidm.compare(graph("age", "atom=C"), graph("atom=N")).notes
    assert "Only the first graph has the feature 'age'" in note
    assert "features 'age', 'atom'" in mdidm.compare(graph("age", "atom=C"), graph("size")).notes[0]
    assert not mdidm.compare(graph("age", "atom=C"), graph("age", "atom=N")).notes


def test_the_layer_weights_of_tmd():
    assert mdidm.TMD(3, weights=[3, 2, 1]).at_depth(2).layer_weights() == [3, 2]
    assert mdidm.TMD(3).layer_weights() == [1 / 3, 1, 3]
