"""Where to draw the nodes. Positions lie in the square from -1 to 1."""

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial.distance import pdist, squareform

from mdidm._graphs import Graph
from mdidm._types import Floats, Ints

_REFINED, _PIVOTS = 300, 40


def _hops(graph: Graph, sources: Ints) -> Floats:
    """Path lengths; other components are just beyond the furthest reachable node."""
    hops = csgraph.shortest_path(graph.adjacency, directed=False, unweighted=True, indices=sources)
    return np.asarray(np.minimum(hops, hops[np.isfinite(hops)].max() + 1.5))


def _fitted(points: Floats) -> Floats:
    points = points - points.mean(axis=0)
    axes = np.linalg.eigh(points.T @ points)[1][:, ::-1]  # the long direction lies across
    points = points @ axes
    points *= np.where(points[0] > 0, -1, 1)
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    return np.asarray(points / max(np.abs(points).max(), 1e-9))


def layout(graph: Graph) -> Floats:
    """Classical scaling from a few pivots, then stress majorisation if the graph is small."""
    n, rng = graph.n_nodes, np.random.RandomState(0)
    if n < 3:
        return np.array([[0.0, 0.0]] if n == 1 else [[-0.6, 0.0], [0.6, 0.0]])
    hops = _hops(graph, np.arange(n) if n <= _REFINED else rng.choice(n, _PIVOTS, replace=False))
    squares = hops**2 - (hops**2).mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    points = squares.T @ np.linalg.eigh(squares @ squares.T)[1][:, -2:]
    points = points / max(points.std(), 1e-9) + rng.normal(0, 0.03, (n, 2))  # parts twins
    if n > _REFINED:
        return _fitted(points)
    weight = 1 / np.maximum(hops, 1) ** 2 - np.eye(n)
    inverse = np.linalg.inv(np.diag(weight.sum(axis=1)) - weight + 1 / n)
    for _ in range(60):
        pull = weight * hops / np.maximum(squareform(pdist(points)), 1e-6)
        points = inverse @ (pull.sum(axis=1)[:, None] * points - pull @ points)
    return _fitted(points)


def inherited(before: Floats, origin: Ints, graph: Graph) -> Floats:
    """The layout of a perturbed graph, in which node i comes from `origin[i]`, or from none."""
    points, turn = before[origin], np.zeros(len(origin))
    copies = np.bincount(origin + 1)[origin + 1]
    order = np.argsort(origin, kind="stable")
    turn[order] = np.arange(len(origin)) - np.searchsorted(origin[order], origin[order])
    angle = 2 * np.pi * turn / copies
    ring = np.column_stack([np.cos(angle), np.sin(angle)])
    twins = (origin >= 0) & (copies > 1)
    if twins.any():
        # Twins have the same neighbours and huddle together; copies go side by side.
        source, target = graph.edges
        if len(source) and (turn[source] == turn[target])[twins[source] & twins[target]].all():
            columns = int(np.ceil(np.sqrt(turn[twins].max() + 1)))
            shift = np.column_stack([turn % columns, -(turn // columns)]) * 2.3
            points = points + np.where(twins[:, None], shift, 0)
            points = (points - (points.max(axis=0) + points.min(axis=0)) / 2) / (1.15 * columns)
        else:
            points[twins] += min(0.16, 0.45 / np.sqrt(len(before))) * ring[twins]
    new = origin < 0
    points[new] = 1.05 * ring[new] @ np.array([[0.6, 0.8], [-0.8, 0.6]])
    return np.asarray(points)
