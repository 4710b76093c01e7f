"""The claims of the lessons on twins, copies and hubs, on graphons and on the degree floor."""

from itertools import pairwise
from math import sqrt

import numpy as np
import pytest

import mdidm
from mdidm import from_recipe
from mdidm._lessons import _graphons, _invariances, _isolated_node
from mdidm._models._mpnn import MPNN

NOTICED_BY = {
    "twins": {"tmd", "wl-histogram"},
    "copies": {"didm", "tmd"},
    "hubs": {"mean-didm", "didm", "tmd", "wl-histogram"},
}


@pytest.mark.parametrize("extra", _invariances.EXTRA)
@pytest.mark.parametrize("change", NOTICED_BY)
def test_a_distance_is_above_0_exactly_when_what_its_tile_shows_has_changed(change, extra):
    base, changed = _invariances.BASE, _invariances.CHANGES[change](extra)
    for metric in _invariances.METRICS:
        notices = metric.name in NOTICED_BY[change]
        value = mdidm.distance(base.graph, changed.graph, metric)
        assert value > 0.1 if notices else value < 1e-12
        before, after = (_invariances.seen_by(each)[metric.name] for each in (base, changed))
        assert (before != after) == notices


@pytest.mark.parametrize("extra", _invariances.EXTRA)
def test_what_the_ringed_node_sees(extra):
    times = 1 + extra
    blue_degree_nodes = {
        "twins": (times, 2 * times, 4 * times),
        "copies": (1, 2, 4 * times),
        "hubs": (1, 2 + extra, 4 + extra),
    }
    for change, (blue, degree, nodes) in blue_degree_nodes.items():
        seen = _invariances.seen_by(_invariances.CHANGES[change](extra)).values()
        expected = [[blue / degree], [blue / nodes], [degree, nodes], [degree]]
        assert [list(each.values()) for each in seen] == expected


sample = _graphons.sample


def test_growing_samples_approach_their_graphons():
    means = [sample(n).to_graphon.mean() for n in _graphons.SIZES]
    assert all(after < 0.8 * before for before, after in pairwise(means))
    drawn, graphon = map(from_recipe, sample(128).first)
    assert (drawn.n_nodes, graphon.n_nodes) == (128, 2)
    assert sample(128).to_graphon[0] == mdidm.distance(drawn, graphon, depth=1)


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


@pytest.mark.parametrize("radius", _graphons.RADII)
def test_the_examples_needed_are_the_fewest_that_bring_the_bound_down_to_the_slack(radius):
    cover = sample(16).cover
    needed = _graphons.examples_needed(cover.size(radius))
    at_60 = cover.bound(radius) - 2 * radius  # this term falls as the root of the sample's size
    assert at_60 * sqrt(60 / needed) <= 0.1 < at_60 * sqrt(60 / (needed - 1))


def test_the_balls_are_tried_on_new_graphs():
    found = sample(16)
    old, new = ([from_recipe(drawn) for drawn, _ in _graphons.recipes(16, k)] for k in (0, 1))
    assert not {graph.digest for graph in old} & {graph.digest for graph in new}
    centres = [old[k] for k in found.cover.centres[: found.cover.size(0.2)]]
    inside = [any(mdidm.distance(c, graph, depth=1) <= 0.2 for c in centres) for graph in new]
    assert found.held(0.2) == np.mean(inside)


def jumps(remedy):
    return np.array(_isolated_node.distances(_isolated_node.ISOLATED, remedy))


def test_an_isolated_nodes_edge_counts_in_full_however_faint():
    assert jumps("none").min() > 0.4
    assert np.ptp(jumps("none")) < 1e-3


@pytest.mark.parametrize("remedy", ["lazy", "teleport"])
def test_laziness_and_teleporting_shrink_the_jump_but_keep_it(remedy):
    assert (jumps(remedy) < jumps("none")).all()
    assert jumps(remedy)[-1] > 0.99 * jumps(remedy)[0] > 0.1


@pytest.mark.parametrize("remedy", _isolated_node.REMEDIES)
def test_an_edge_fades_inside_the_ring_and_under_the_floor(remedy):
    inside = _isolated_node.distances(_isolated_node.IN_RING, remedy)
    for values in (inside, jumps("floor")):
        assert (np.array(values) < _isolated_node.WEIGHTS).all()


@pytest.mark.parametrize("weight", _isolated_node.WEIGHTS)
def test_the_fraction_is_what_the_formula_says(weight):
    by_hand = {"none": 1, "lazy": 0.5, "teleport": 0.5 + 0.5 / 7, "floor": weight / 7 / 0.25}
    for remedy, share in by_hand.items():
        assert _isolated_node.partner_mass(weight, remedy) == pytest.approx(share)


def test_only_a_network_with_the_floor_keeps_the_floors_bound():
    plain, floored = (MPNN.random(2, degree_floor=floor) for floor in (0.0, 0.25))
    for weight, bound in zip(_isolated_node.WEIGHTS, jumps("floor"), strict=True):
        g, h = (
            _isolated_node.BASE.graph,
            _isolated_node.joined(_isolated_node.ISOLATED, weight).graph,
        )
        assert np.linalg.norm(floored(g) - floored(h)) <= bound
    assert np.linalg.norm(plain(g) - plain(h)) > bound
