"""The claims of the lessons on moving mass, computation trees and the layers of mean-DIDM."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

from mdidm._lessons import _layers, _mass, _trees
from mdidm._models._mpnn import MPNN


def least_cost(costs):
    """Transport between uniform measures, by a general solver."""
    n, m = costs.shape
    sums = np.vstack([np.kron(np.eye(n), np.ones(m)), np.tile(np.eye(m), n)])
    return linprog(costs.ravel(), A_eq=sums, b_eq=[1 / n] * n + [1 / m] * m).fun


@pytest.mark.parametrize("position", _mass.POSITIONS)
def test_both_plans_move_all_the_sand_and_none_is_cheaper_than_the_cheapest(position):
    sand = _mass.sand(position)
    assert sand.holes[0, 0] == position
    assert sand.costs == pytest.approx(cdist(sand.piles, sand.holes))
    for plan in (sand.greedy, sand.cheapest):
        assert plan.min() >= 0
        assert plan.sum(axis=1) == pytest.approx([1 / 3] * 3)
        assert plan.sum(axis=0) == pytest.approx([1 / 2] * 2)
    least = least_cost(sand.costs)
    assert sand.cost(sand.cheapest) == pytest.approx(least)
    assert sand.cost(sand.greedy) == pytest.approx(least * (1 + sand.waste()))


@pytest.mark.parametrize("position", _mass.POSITIONS)
def test_the_rule_skips_a_move_only_once_shorter_ones_have_made_it_impossible(position):
    sand = _mass.sand(position)
    for i, j in np.ndindex(sand.costs.shape):
        so_far = sand.greedy * (sand.costs <= sand.costs[i, j])
        assert np.isclose(so_far[i].sum(), 1 / 3) or np.isclose(so_far[:, j].sum(), 1 / 2)


def test_the_rule_is_sometimes_best_and_otherwise_forced_into_long_moves():
    every = [_mass.sand(position) for position in _mass.POSITIONS]
    wasteful = [sand for sand in every if sand.waste()]
    assert 0 < len(wasteful) < len(every)
    for sand in wasteful:
        extra = sand.greedy - sand.cheapest
        assert sand.costs[extra > 1e-9].max() > sand.costs[extra < -1e-9].max()


def shape(tree):
    return sorted(map(shape, tree.children))


@pytest.mark.parametrize("rounds", _trees.LAYERS)
def test_nodes_share_a_colour_exactly_when_their_trees_have_one_shape(rounds):
    graph, colours = nx.Graph(_trees.KITE.graph.adjacency), _trees.colours()[rounds]

    def unrolled(node, depth):
        return sorted(unrolled(other, depth - 1) for other in graph[node]) if depth else []

    for node in graph:
        assert shape(_trees.tree(node, rounds)) == unrolled(node, rounds)
    for i, j in combinations(graph, 2):
        assert (colours[i] == colours[j]) == (unrolled(i, rounds) == unrolled(j, rounds))


def test_nodes_3_and_5_part_in_round_3_and_the_mirror_images_never():
    assert (_trees.parting(3, 5), _trees.parting(5, 6)) == (3, None)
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
            worked = _layers.worked(layer, i, j)
            assert worked.own == pytest.approx(costs[i, j])
            assert paid(worked.neighbours) == pytest.approx(heard[i, j])
            assert {match.i for match in worked.neighbours} == set(near[i])
            assert {match.j for match in worked.neighbours} == set(near[j])
            assert worked.value == pytest.approx(costs[i, j] + heard[i, j])
        before, costs = costs, costs + heard
        assert worked.comparison.costs[layer] == pytest.approx(costs)
        assert (worked.comparison.costs[layer] >= before).all()
        assert costs[2] == pytest.approx(costs[0])  # why the control leaves node 2 out
        assert paid(worked.final) == pytest.approx(least_cost(costs))
        assert worked.comparison.distance == pytest.approx(least_cost(costs))
        assert worked.comparison.distance > 0


def test_the_pencil_question_has_the_answer_3():
    assert [each.graph.features.ravel().tolist() for each in (_layers.A, _layers.B)] == [
        [0, 1, 0],
        [0, 0, 1],
    ]
    assert _layers.worked(2, 1, 1).value == pytest.approx(1.5 + (1 + 2) / 2)
