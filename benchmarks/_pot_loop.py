"""The baseline: the textbook program, with one POT call for each pair of nodes and each layer."""

import numpy as np
import ot
from scipy.spatial.distance import cdist

from mdidm import Graph
from mdidm._graphs import aligned_node_features
from mdidm._types import Floats, Ints


def _neighbours(graph: Graph) -> list[Ints]:
    return [np.flatnonzero(column) for column in graph.adjacency.toarray().T]


def mean_didm(g: Graph, h: Graph, depth: int) -> float:
    """For unweighted graphs with uniform masses."""
    laws = []
    for graph in (g, h):
        heard = [n if len(n) else np.array([i]) for i, n in enumerate(_neighbours(graph))]
        laws.append([(nodes, np.full(len(nodes), 1 / len(nodes))) for nodes in heard])
    cost = cdist(*aligned_node_features([g, h])[0])
    for _ in range(depth):
        cost = cost + np.array(
            [[ot.emd2(p, q, cost[np.ix_(us, vs)]) for vs, q in laws[1]] for us, p in laws[0]]
        )
    return float(ot.emd2(g.masses, h.masses, cost))


def _matching(mine: Ints, theirs: Ints, cost: Floats) -> float:
    size = max(len(mine), len(theirs))
    if not size:
        return 0.0
    rows, columns = np.full(size, -1), np.full(size, -1)
    rows[: len(mine)], columns[: len(theirs)] = mine, theirs
    return float(ot.emd2(np.ones(size), np.ones(size), cost[np.ix_(rows, columns)]))


def tmd(g: Graph, h: Graph, depth: int) -> float:
    """With Pascal weights. The blank is the last row and column."""
    mine, theirs = ([*_neighbours(graph), np.zeros(0, np.int64)] for graph in (g, h))
    first = cost = cdist(*(np.vstack([x, 0 * x[0]]) for x in aligned_node_features([g, h])[0]))
    for t in range(1, depth + 1):
        matched = np.array([[_matching(us, vs, cost) for vs in theirs] for us in mine])
        cost = first + t / (depth - t + 1) * matched
    return _matching(np.arange(g.n_nodes), np.arange(h.n_nodes), cost)
