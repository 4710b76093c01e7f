"""Follow a change of a graph in the PyG tensors that it came from."""

import numpy as np

from mdidm._graphs._columns import entries_of, match_edges
from mdidm._graphs._graph import Graph
from mdidm._graphs._source import with_edited_source
from mdidm._graphs._storage import with_tensors
from mdidm._graphs._tensors import Tensors, is_index
from mdidm._transport import ranges
from mdidm._types import Ints


def with_edited_tensors(before: Graph, after: Graph, origin: Ints) -> Graph:
    """Return `after` with the tensors of `before`, changed alike.

    Node i of `after` was node `origin[i]` of `before`.

    Edges that stay keep their rows and their order. A new edge comes last, as a copy of an edge
    with the same features. What would have to be invented is recorded as lost instead.
    """
    after = with_edited_source(before, after, origin)
    old = before._tensors
    if old is None or (after._tensors is old and (origin == np.arange(len(origin))).all()):
        return after
    nodes = {}
    whole = dict(old.whole)
    lost = dict(old.lost)
    for name, table in old.nodes.items():
        if name == "x":  # only its type and shape, since the values are the graph's features
            nodes[name] = table
        elif (origin < 0).any():
            lost[name] = "a new node has no value for it"
        else:
            nodes[name] = table[origin]
    if not np.array_equal(origin, np.arange(before.n_nodes)):
        for name in filter(is_index, old.whole):
            del whole[name]
            lost[name] = "it numbers nodes, and those have changed"

    rows, entries, stays, edge_index = _edge_rows(old, before, after, origin)
    edges = {}
    attr = after.edge_features
    for name, table in old.edges.items():
        if (rows >= 0).all():
            edges[name] = table[rows]
        elif name == "edge_attr" and attr is not None and attr.shape[1] == np.prod(table.shape[1:]):
            edges[name] = attr[entries].reshape(-1, *table.shape[1:]).astype(table.dtype)
            edges[name][rows >= 0] = table[rows[rows >= 0]]
        elif name != old.weight_name:
            lost[name] = "a new edge has no value for it"

    # Parallel edges share the weight of their entry in the proportions that they had.
    given = old.edges.get(old.weight_name, np.ones(old.edge_index.shape[1], np.float32))
    weights = np.append(after.weights, 0.0)[entries]
    was = before.weights[entries_of(before, *old.edge_index[:, rows[stays]])]
    weights[stays] = given.ravel()[rows[stays]] * (weights[stays] / was)
    if old.weight_name in old.edges or (weights != 1).any():
        exact = given.dtype.kind == "f" or (weights % 1 == 0).all()
        shaped = weights.reshape(-1, *given.shape[1:])
        edges[old.weight_name] = shaped.astype(given.dtype if exact else np.float32)
    return with_tensors(after, Tensors(after.n_nodes, edge_index, nodes, edges, whole, lost))


def copied_row(graph: Graph, entry: int) -> int:
    """Return the row of the edges' tensors that a new edge like this stored entry copies."""
    if graph._tensors is None:
        return entry
    like = match_edges(graph, graph, np.full(graph.n_nodes, -1))[1][entry]
    return int(np.argmax(entries_of(graph, *graph._tensors.edge_index) == like))


def _edge_rows(
    old: Tensors, before: Graph, after: Graph, origin: Ints
) -> tuple[Ints, Ints, Ints, Ints]:
    """Return the new `edge_index`, last, and before it three arrays about its columns.

    They are each one's row in the old tables, or -1 if no edge was like it; its entry in `after`,
    or -1 if it has weight 0; and the positions of those that were there before.
    """
    entry_of_row = entries_of(before, *old.edge_index)
    order = np.argsort(entry_of_row, kind="stable")
    start = np.searchsorted(entry_of_row[order], np.arange(len(before.weights) + 1))
    order = np.append(order, -1)  # which the entry -1 leads to

    own, like = match_edges(before, after, origin)
    same = (own >= 0) & (like == own)
    counts = np.where(same, start[own + 1] - start[own], 1)
    entries = np.repeat(np.arange(len(own)), counts)
    rows = order[ranges(start[like], counts)]
    place = np.where(own < 0, len(order), order[start[own]])[entries]
    place = np.where(same[entries], rows, place)

    # The graph has no entry for an edge of weight 0, yet a layer without weights follows it.
    now = np.full(before.n_nodes + 1, -1)
    now[origin[::-1]] = np.arange(len(origin))[::-1]
    unseen = np.flatnonzero((entry_of_row < 0) & (now[old.edge_index] >= 0).all(axis=0))
    ends = np.hstack([np.array(after.edges)[:, entries], now[old.edge_index[:, unseen]]])
    final = np.argsort(np.r_[place, unseen], kind="stable")
    stays = np.flatnonzero(np.r_[same[entries], np.zeros(len(unseen), bool)][final])
    entries = np.r_[entries, np.full(len(unseen), -1)]
    return np.r_[rows, unseen][final], entries[final], stays, ends[:, final]
