"""The claims of the lessons on twins, copies and hubs, on graphons and on the degree floor."""

from functools import partial
from itertools import pairwise
from math import log, sqrt

import numpy as np
import pytest

import mdidm
from mdidm import from_recipe
from mdidm._models._mpnn import MPNN
from mdidm._ui._work import cached
from mdidm._ui.lessons import _floor, _graphons, _twins

NOTICED_BY = {
    "twins": {"tmd", "wl-histogram"},
    "copies": {"didm", "tmd"},
    "hubs": {"mean-didm", "didm", "tmd", "wl-histogram"},
}


@pytest.mark.parametrize("extra", _twins.EXTRA)
@pytest.mark.parametrize("change", NOTICED_BY)
def test_which_distance_notices_what(change, extra):
    found = _twins.changed(change, extra)
    for metric, value in zip(_twins.METRICS, found.distances, strict=True):
        assert value > 0.1 if metric.name in NOTICED_BY[change] else value < 1e-12


@pytest.mark.parametrize("extra", _twins.EXTRA)
def test_what_the_ringed_node_hears(extra):
    times = 1 + extra
    before, twin = _twins.changed("twins", extra).hearing
    assert before == _twins.Hearing(1, 1 / 2, 1 / 4)
    assert twin == _twins.Hearing(times, 1 / 2, 1 / 4)
    assert _twins.changed("copies", extra).hearing[1] == _twins.Hearing(1, 1 / 2, 1 / 4 / times)
    found = _twins.changed("hubs", extra)
    graph = from_recipe(found.recipes[1])
    assert graph.adjacency.toarray()[4:, :4].all()
    blue = 1 + graph.features[4:, 0].sum()
    assert found.hearing[1] == _twins.Hearing(blue, blue / (2 + extra), blue / (4 + extra))


sample = partial(cached, _graphons.sample)


def test_growing_samples_approach_their_graphons():
    means = [sample(n).to_model.mean() for n in _graphons.SIZES]
    assert all(after < 0.8 * before for before, after in pairwise(means))
    drawn, graphon = map(from_recipe, sample(128).first)
    assert (drawn.n_nodes, graphon.n_nodes) == (128, 2)
    assert sample(128).to_model[0] == mdidm.distance(drawn, graphon, depth=1)


@pytest.mark.parametrize("radius", _graphons.RADII)
def test_large_graphs_take_fewer_balls(radius):
    assert sample(128).cover.size(radius) < sample(16).cover.size(radius)


@pytest.mark.parametrize("nodes", _graphons.SIZES)
def test_the_balls_hold_every_graph_and_a_network_answers_alike_inside_one(nodes):
    found, graphs = sample(nodes), [from_recipe(drawn) for drawn, _ in _graphons.recipes(nodes)]
    centres = found.cover.centres[: found.cover.size(min(_graphons.RADII))]
    distances = mdidm.pairwise([graphs[k] for k in centres], graphs, depth=1)
    outputs = MPNN.random(graphs, depth=1).outputs(graphs)
    for radius in _graphons.RADII:
        balls = found.cover.size(radius)
        assert distances[:balls].min(axis=0).max() <= radius + 1e-12
        nearest = centres[distances[:balls].argmin(axis=0)]
        assert np.linalg.norm(outputs - outputs[nearest], axis=1).max() <= radius
        by_hand = 2 * radius + sqrt((2 * balls * 2 * log(2) + 2 * log(20)) / 60)
        assert found.cover.bound(radius) == pytest.approx(by_hand)


def jumps(remedy):
    return np.array(_floor.faint_edge(_floor.WEIGHTS[-1], remedy).lonely)


def test_a_lonely_nodes_edge_counts_in_full_however_faint():
    assert jumps("none").min() > 0.4
    assert np.ptp(jumps("none")) < 1e-3


@pytest.mark.parametrize("remedy", ["lazy", "teleport"])
def test_laziness_and_teleporting_shrink_the_jump_but_keep_it(remedy):
    assert (jumps(remedy) < jumps("none")).all()
    assert jumps(remedy)[-1] > 0.99 * jumps(remedy)[0] > 0.1


@pytest.mark.parametrize("remedy", _floor.REMEDIES)
def test_an_edge_fades_inside_the_ring_and_under_the_floor(remedy):
    inside = _floor.faint_edge(_floor.WEIGHTS[-1], remedy).inside
    for values in (inside, jumps("floor")):
        assert (np.array(values) < _floor.WEIGHTS).all()


@pytest.mark.parametrize("weight", _floor.WEIGHTS)
def test_the_attention_is_what_the_formula_says(weight):
    by_hand = {"none": 1, "lazy": 0.5, "teleport": 0.5 + 0.5 / 7, "floor": weight / 7 / 0.25}
    for remedy, share in by_hand.items():
        assert _floor.faint_edge(weight, remedy).attention == pytest.approx(share)


def test_only_a_network_with_the_floor_keeps_the_floors_bound():
    plain, floored = (MPNN.random(2, degree_floor=floor) for floor in (0.0, 0.25))
    for weight in _floor.WEIGHTS:
        found = _floor.faint_edge(weight, "floor")
        g, h = map(from_recipe, found.recipes)
        assert np.linalg.norm(floored(g) - floored(h)) <= found.lonely[-1]
    assert np.linalg.norm(plain(g) - plain(h)) > found.lonely[-1]
