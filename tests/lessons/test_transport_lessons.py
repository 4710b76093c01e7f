"""The claims of the lessons on moving mass, computation trees and the layers of mean-DIDM."""

from itertools import combinations, groupby, product

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

from mdidm._lessons import _layers, _transport, _trees
from mdidm._models._mpnn import MPNN


def least_cost(costs):
    """Transport between uniform measures, by a general solver."""
    n, m = costs.shape
    sums = np.vstack([np.kron(np.eye(n), np.ones(m)), np.tile(np.eye(m), n)])
    return linprog(costs.ravel(), A_eq=sums, b_eq=[1 / n] * n + [1 / m] * m).fun


@pytest.mark.parametrize("position", _transport.POSITIONS)
def test_both_plans_move_all_the_sand_and_none_is_cheaper_than_the_cheapest(position):
    costs, plans = _transport.plans(position)
    holes = _transport.holes(position).graph.features
    assert holes[0, 0] == position
    assert costs == pytest.approx(cdist(_transport.PILES.graph.features, holes))
    for plan in plans.values():
        assert plan.min() >= 0
        assert plan.sum(axis=1) == pytest.approx([1 / 3] * 3)
        assert plan.sum(axis=0) == pytest.approx([1 / 2] * 2)
    assert (costs * plans["cheapest"]).sum() == pytest.approx(least_cost(costs))
    waste = (costs * plans["greedy"]).sum() / least_cost(costs) - 1
    answer = _transport.LESSON.slide("greedy", position).answer
    assert (f"costs {waste:.1%} more" in answer) == (waste > 1e-6)


@pytest.mark.parametrize("position", _transport.POSITIONS)
def test_the_rule_skips_a_move_only_once_shorter_ones_have_made_it_impossible(position):
    costs, plans = _transport.plans(position)
    for i, j in np.ndindex(costs.shape):
        so_far = plans["greedy"] * (costs <= costs[i, j])
        assert np.isclose(so_far[i].sum(), 1 / 3) or np.isclose(so_far[:, j].sum(), 1 / 2)


def test_the_rule_is_sometimes_best_and_otherwise_forced_into_long_moves():
    wasteful = 0
    for costs, plans in map(_transport.plans, _transport.POSITIONS):
        extra = plans["greedy"] - plans["cheapest"]
        if (costs * extra).sum() > 1e-9:
            wasteful += 1
            assert costs[extra > 1e-9].max() > costs[extra < -1e-9].max()
    assert 0 < wasteful < len(_transport.POSITIONS)


def shape(walks):
    """The shape of the tree that these walks from one node make."""
    branches = groupby((walk[1:] for walk in walks if walk[1:]), key=lambda rest: rest[0])
    return sorted(shape(list(own)) for _, own in branches)


@pytest.mark.parametrize("rounds", _trees.LAYERS)
def test_nodes_share_a_colour_exactly_when_their_trees_have_one_shape(rounds):
    graph, colours = nx.Graph(_trees.KITE.graph.adjacency), _trees.colours()[rounds]

    def unrolled(node, depth):
        return sorted(unrolled(other, depth - 1) for other in graph[node]) if depth else []

    for node in graph:
        assert shape(_trees.walks(node, rounds)) == unrolled(node, rounds)
    for i, j in combinations(graph, 2):
        assert (colours[i] == colours[j]) == (unrolled(i, rounds) == unrolled(j, rounds))


def test_nodes_3_and_5_part_in_round_3_and_the_mirror_images_never():
    assert (_trees.first_difference(3, 5), _trees.first_difference(5, 6)) == (3, None)
    mirror, adjacency = [0, 1, 2, 3, 4, 6, 5], _trees.KITE.graph.adjacency.toarray()
    assert (adjacency[np.ix_(mirror, mirror)] == adjacency).all()


@pytest.mark.parametrize("aggregation", ["mean", "normalized-sum", "sum"])
def test_a_network_gives_nodes_of_one_colour_one_state(aggregation):
    states = MPNN.random(1, aggregation, depth=_trees.LAYERS[-1]).hidden(_trees.KITE.graph)
    for colours, state in zip(_trees.colours(), states, strict=True):
        assert cdist(state, state)[colours[:, None] == colours].max() < 1e-12


def paid(matches):
    return sum(match.mass * match.cost for match in matches)


def test_every_cell_is_its_own_cost_plus_its_neighbours_transport():
    costs, near = np.abs(np.subtract.outer([0.0, 1, 0], [0.0, 0, 1])), [[1], [0, 2], [1]]
    assert least_cost(costs) == pytest.approx(0)
    for layer in _layers.LAYERS:
        heard = np.array([[least_cost(costs[np.ix_(a, b)]) for b in near] for a in near])
        for i, j in product(range(3), repeat=2):
            result, neighbours, final = _layers.worked(layer, i, j)
            assert paid(neighbours) == pytest.approx(heard[i, j])
            assert {match.i for match in neighbours} == set(near[i])
            assert {match.j for match in neighbours} == set(near[j])
        assert result.costs[-2] == pytest.approx(costs)
        assert (result.costs[-1] >= result.costs[-2]).all()
        costs = costs + heard
        assert result.costs[-1] == pytest.approx(costs)
        assert costs[2] == pytest.approx(costs[0])  # why the control leaves node 2 out
        assert paid(final) == pytest.approx(least_cost(costs))
        assert result.distance == pytest.approx(least_cost(costs))
        assert result.distance > 0


def test_the_pencil_question_has_the_answer_3():
    assert [each.graph.features.ravel().tolist() for each in (_layers.A, _layers.B)] == [
        [0, 1, 0],
        [0, 0, 1],
    ]
    assert _layers.worked(2, 1, 1)[0].costs[2][1, 1] == pytest.approx(1.5 + (1 + 2) / 2)
