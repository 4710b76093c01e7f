"""What differs between a graph and a perturbed one, for highlighting."""

from dataclasses import dataclass

import numpy as np

from mdidm._errors import InputError
from mdidm._generators import among, first_of_each, pair_keys
from mdidm._graphs import Graph, aligned_edge_features, aligned_node_features, in_columns
from mdidm._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Changes:
    """Nodes are indices and edges are rows of (source, target).

    What was removed is numbered as in the graph before, all else as in the graph after. An edge
    comes once, with source ≤ target, unless one of the graphs is directed.
    """

    added_nodes: Ints
    removed_nodes: Ints
    changed_nodes: Ints  # their features differ
    added_edges: Ints
    removed_edges: Ints
    reweighted_edges: Ints
    relabelled_edges: Ints  # their features or relations differ


def changes(before: Graph, after: Graph, origin: Ints) -> Changes:
    """Compare two graphs, where node i of `after` comes from node `origin[i]` of `before`.

    Of several nodes with one origin, all but the first count as added, and so do their edges.
    """
    origin = np.asarray(origin, dtype=np.int64)
    n = before.n_nodes
    if origin.shape != (after.n_nodes,) or not ((origin >= -1) & (origin < n)).all():
        raise InputError("origin must hold, for each node after, a node before or -1.")
    known = origin >= 0
    added = ~(known & first_of_each(origin))
    (old_features, new_features), _ = aligned_node_features([before, after])
    changed = known & (new_features != old_features[origin]).any(axis=1)

    old = np.column_stack(before.edges)
    new = np.column_stack(after.edges)
    old_keys = pair_keys(old, n, True)
    new_keys = pair_keys(origin[new], n, True)
    inherited = known[new].all(axis=1) & among(new_keys, old_keys)
    rows = np.searchsorted(old_keys, new_keys[inherited])
    reweighted = before.weights[rows] != after.weights[inherited]
    old_looks, new_looks = _edge_looks(before, after)
    relabelled = ~np.isclose(old_looks[rows], new_looks[inherited], rtol=1e-12, atol=0).all(axis=1)
    directed = before.directed or after.directed

    def once(pairs: Ints) -> Ints:
        return pairs if directed else pairs[pairs[:, 0] <= pairs[:, 1]]

    return Changes(
        added_nodes=np.flatnonzero(added),
        removed_nodes=np.setdiff1d(np.arange(n), origin),
        changed_nodes=np.flatnonzero(changed),
        added_edges=once(new[~inherited | added[new].any(axis=1)]),
        removed_edges=once(np.delete(old, rows, axis=0)),
        reweighted_edges=once(new[inherited][reweighted]),
        relabelled_edges=once(new[inherited][relabelled]),
    )


def _edge_looks(*graphs: Graph) -> list[Floats]:
    """Return each edge's features and shares of the relations, in columns common to `graphs`."""
    relations = tuple(sorted({name for graph in graphs for name in graph.relation_names}))
    looks = []
    for graph in graphs:
        shares = graph.relation_weights / graph.weights[:, None]
        looks.append(in_columns(shares, graph.relation_names, relations))
    try:
        features, _ = aligned_edge_features(graphs)
    except InputError:  # columns that cannot be matched: every edge has changed
        features = [np.full((len(table), 1), float(side)) for side, table in enumerate(looks)]
    return [np.hstack(both) for both in zip(features, looks, strict=True)]
