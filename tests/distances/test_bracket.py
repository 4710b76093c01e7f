import numpy as np
import pytest

import mdidm
from mdidm._distances import SinkhornPair
from mdidm._generators import generate
from mdidm._transport._sinkhorn import Sinkhorn
from tests.random_graphs import SETTINGS, describe, random_graph, relabelled
from tests.reference import reference

OPTIONS = [metric for metric in SETTINGS if isinstance(metric, mdidm.MeanDIDM)]
BUDGETS = [(1e-300, 1), (1e-9, 300), (0.05, 1), (0.05, 2), (0.05, 100), (30.0, 7), (1e200, 3)]


def dense_pair(nodes=30, **params):
    return [generate("block-model", seed, nodes=nodes, **params) for seed in (0, 1)]


@pytest.mark.parametrize("metric", OPTIONS, ids=describe)
@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e6])
def test_contains_the_reference_and_the_engine_at_any_settings(metric, scale):
    rng = np.random.RandomState(1)
    for _ in range(4):
        g, h = (random_graph(rng, metric, scale) for _ in range(2))
        exact = reference(g, h, metric)[0], mdidm.distance(g, h, metric)
        for reg, max_iter in BUDGETS:
            lower, upper = mdidm.bracket(g, h, metric, reg=reg, max_iter=max_iter)
            assert 0 <= lower <= min(exact) <= max(exact) <= upper < np.inf


@pytest.mark.parametrize("metric", OPTIONS, ids=describe)
@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e6])
def test_is_narrow_for_every_option_and_scale(metric, scale):
    rng = np.random.RandomState(2)
    for _ in range(6):
        g, h = (random_graph(rng, metric, scale, largest=10) for _ in range(2))
        lower, upper = mdidm.bracket(g, h, metric, reg=0.01 * scale, max_iter=1000)
        assert upper - lower <= 0.01 * mdidm.distance(g, h, metric) + 0.005 * scale


@pytest.mark.parametrize(("depth", "nodes"), [(2, 30), (4, 16), (10, 12)])
@pytest.mark.parametrize(
    "params",
    [
        {"features": "one-hot"},
        {"features": "random"},
        {"features": "random", "dimensions": 1},
        {"features": "noisy", "noise": 0.01},
        {"features": "noisy", "noise": 0.1},
    ],
    ids=str,
)
def test_is_narrow_on_dense_graphs_even_at_distance_zero(params, depth, nodes):
    g, h = dense_pair(nodes, **params)
    for other in (h, relabelled(g, np.random.RandomState(0))):
        exact = mdidm.distance(g, other, depth=depth)
        lower, upper = mdidm.bracket(g, other, depth=depth, reg=0.01, max_iter=1000)
        assert lower <= exact <= upper
        assert upper - lower <= 0.01 * exact + 0.005


def test_depth_zero_is_exact_up_to_the_slack():
    g, h = dense_pair(features="random")
    assert mdidm.bracket(g, h, depth=0) == pytest.approx([mdidm.distance(g, h, depth=0)] * 2)


def test_quick_settings_do_not_depend_on_the_features_units():
    found = []
    for scale in (1.0, 2.0**-20):
        g, h = (mdidm.Graph(x.adjacency, x.features * scale) for x in dense_pair(features="random"))
        pair = SinkhornPair(g, h, mdidm.MeanDIDM())
        found.append(np.array(pair.bracket(pair.quick_settings())) / scale)
    assert found[0] == pytest.approx(found[1])


def test_the_uncertified_estimate_approaches_the_distance():
    pair = SinkhornPair(*dense_pair(16, features="random"), mdidm.MeanDIDM())
    ratios = [pair.estimate(Sinkhorn(reg, 1000)) / pair.distance() for reg in (1, 0.2, 0.01)]
    assert ratios[0] > ratios[1] > ratios[2] == pytest.approx(1, abs=0.005)


def test_estimated_work_favours_the_bracket_only_on_dense_graphs():
    def share(**params):
        pair = SinkhornPair(*dense_pair(300, features="random", **params), mdidm.MeanDIDM())
        return pair.bracket_effort(pair.quick_settings()).work / pair.effort.work

    assert share(p=0.9, q=0.5) < 1 < share(p=0.03, q=0.01)


def test_reports_progress_and_stops():
    g, h = dense_pair(60, features="random")
    seen = []
    mdidm.bracket(g, h, progress=seen.append)
    assert seen == sorted(seen)
    assert len(seen) > 4
    assert seen[-2] == pytest.approx(1) == seen[-1]

    def stop(done):
        if done > 0.1:
            raise TimeoutError(done)

    with pytest.raises(TimeoutError) as stopped:
        mdidm.bracket(g, h, progress=stop)
    assert stopped.value.args[0] < 0.6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"reg": 0}, "reg must be above 0"),
        ({"reg": float("nan")}, "reg must be a finite number"),
        ({"max_iter": 0}, "max_iter must be a whole number of at least 1"),
        ({"max_iter": 2.5}, "max_iter must be a whole number"),
        ({"metric": "tmd"}, "Only mean-DIDM"),
        ({"depth": -1}, "depth must be"),
    ],
)
def test_refuses_bad_settings(arguments, message):
    with pytest.raises(mdidm.InputError, match=message):
        mdidm.bracket(*dense_pair(4), **arguments)
