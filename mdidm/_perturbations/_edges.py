"""Perturbations of a graph's edges."""

from dataclasses import replace

import numpy as np

from mdidm._drafts import one_hot
from mdidm._errors import InputError
from mdidm._generators import (
    Stream,
    below,
    first_of_each,
    isin_sorted,
    pair_keys,
    propose_swaps,
    require_edges,
    round_half_up,
    substream,
)
from mdidm._graphs import Graph, draw_order
from mdidm._limits import require_memory
from mdidm._params import Param
from mdidm._perturbations._edge_table import EdgeTable, induced, rebuild
from mdidm._perturbations._registry import (
    Perturbed,
    edges_changed,
    node_param,
    perturbation,
    pick_node,
    same_nodes,
    unchanged,
)
from mdidm._text import count as counted
from mdidm._types import Ints

#: A degree that equals the floor up to rounding counts as on it.
_SLACK = 1 - 1e-9
#: Among this many edges, trying every swap is quicker than guessing on.
_FEW = 100

_ENDS = (
    node_param("source", "From node", "One end"),
    node_param("target", "To node", "The other end"),
)
_ONE_WAY = Param("one_way", "One way", False, help="Leave the reverse edge alone.")


def _share(help: str, high: float = 1) -> Param:
    return Param("share", "Fraction of edges", 0.2, 0, high, (0, 1), 0.01, help=help)


def _positive(name: str, default: float, help: str) -> Param:
    return Param(name, name.title(), default, 1e-6, 1e6, (0.1, 4), 0.1, help=help)


def _is_stuck(pairs: Ints, taken: Ints, n: int, directed: bool) -> bool:
    """Return whether every swap of two edges would make a self-loop or an edge in `taken`."""
    ends = pairs if directed else np.vstack([pairs, pairs[:, ::-1]])
    crossed = np.stack(np.meshgrid(ends[:, 0], ends[:, 1]), axis=-1)
    free = (crossed[..., 0] != crossed[..., 1]) & ~isin_sorted(
        pair_keys(crossed, n, directed), taken
    )
    return not (free & free.T).any()


@perturbation("Rewire edges", _share("The share of the edges to move, keeping every degree."))
def rewire(graph: Graph, rng: Stream, share: float) -> Perturbed:
    """Move edges, two at a time, to pairs that had none. Degrees and self-loops stay."""
    edges = EdgeTable.of(graph)
    n = graph.n_nodes
    pairs = edges.pairs.copy()
    taken = edges.sorted_keys(n)
    waiting = np.flatnonzero(pairs[:, 0] != pairs[:, 1])
    asked = min(2 * round_half_up(share * len(waiting) / 2), len(waiting))
    achieved = 0
    checked = -1
    for _ in range(int(np.clip(4_000_000 // (len(edges) + 1), 2, 300))):
        if asked - achieved < 2:
            break
        couples, ends = propose_swaps(pairs[waiting], taken, n, edges.directed, rng)
        if not len(couples):
            if checked < achieved and len(waiting) <= _FEW:
                if _is_stuck(pairs[waiting], taken, n, edges.directed):
                    break
                checked = achieved
            continue
        swaps = (asked - achieved) // 2
        moved = couples[:swaps].ravel()
        ends = ends[:swaps].reshape(-1, 2)
        pairs[waiting[moved]] = ends
        taken = np.sort(np.r_[taken, pair_keys(ends, n, edges.directed)], kind="stable")
        waiting = np.delete(waiting, moved)
        achieved += len(moved)
    result = rebuild(graph, replace(edges, pairs=pairs))
    reason = "no further swap that keeps degrees was found"
    return edges_changed(result, "Rewired", share, asked, achieved, reason)


def _spare_edges(graph: Graph, edges: EdgeTable, order: Ints, count: int, floor: float) -> Ints:
    """Return the first `count` edges in `order` that can go without taking a node below `floor`."""
    room = (graph.adjacency.T @ graph.masses - floor * _SLACK).tolist()
    source, target = edges.pairs[order].T
    at_target = edges.weights[order] * graph.masses[source]
    at_source = edges.weights[order] * graph.masses[target]
    at_source[edges.directed | (source == target)] = 0
    spare: list[int] = []
    columns = (order, source, target, at_source, at_target)
    for row, u, v, from_u, from_v in zip(*(c.tolist() for c in columns), strict=True):
        if len(spare) == count:
            break
        if room[v] >= from_v and (not from_u or room[u] >= from_u):
            room[u] -= from_u
            room[v] -= from_v
            spare.append(row)
    return np.array(spare, dtype=np.int64)


def _core(graph: Graph, floor: float) -> Ints:
    """Drop the node of lowest normalised degree until all reach `floor`. Return the nodes left."""
    matrix = graph.adjacency
    masses = graph.masses
    degrees = matrix.T @ masses
    mass = 1.0
    for _ in range(graph.n_nodes):
        node = int(degrees.argmin())
        if degrees[node] >= floor * mass * _SLACK:  # dropping nodes scales the other masses up
            break
        row = slice(matrix.indptr[node], matrix.indptr[node + 1])
        degrees[matrix.indices[row]] -= matrix.data[row] * masses[node]
        degrees[node] = np.inf
        mass -= masses[node]
    return np.flatnonzero(np.isfinite(degrees))


_FLOOR = "The least normalised degree; 0 is off."
_MODE = "Keep the edges that a node needs, or prune the nodes that fall below."


@perturbation(
    "Sparsify",
    _share("The share of the edges to remove."),
    Param("floor", "Degree floor", 0.0, 0, 1e6, (0, 0.5), 0.01, help=_FLOOR),
    Param("mode", "At the floor", "keep", choices=("keep", "prune"), help=_MODE),
)
def sparsify(graph: Graph, rng: Stream, share: float, floor: float, mode: str) -> Perturbed:
    """Remove a random fraction of the edges, perhaps down to a floor on the normalised degrees."""
    edges = EdgeTable.of(graph)
    asked = round_half_up(share * len(edges))
    order = rng.permutation(len(edges))
    gone = order[:asked]
    if floor and mode == "keep":
        gone = _spare_edges(graph, edges, order, asked, floor)
    thinned = rebuild(graph, edges.without(gone))
    if not floor or mode == "keep":
        reason = "the degree floor needs the rest"
        return edges_changed(thinned, "Removed", share, asked, len(gone), reason)
    core = _core(thinned, floor)
    removed = f"Removed {counted(asked, 'edge')}"
    if not len(core):
        note = "pruning to the degree floor would leave no node, so none was pruned"
        return same_nodes(thinned, f"{removed}; {note}.", fell_short=True)
    summary = f"{removed}, then {counted(graph.n_nodes - len(core), 'node')} below the floor."
    return Perturbed(induced(thinned, core), core, summary)


def _absent_pairs(edges: EdgeTable, n: int, count: int, rng: Stream) -> Ints:
    """Return the first `count` pairs of distinct nodes without an edge, in a random order."""
    taken = edges.sorted_keys(n)
    if n <= 3000 or n * n <= 8 * len(edges):  # here guessing could miss too often
        require_memory(24 * n * n, "Listing the absent edges", "Use a smaller graph.")
        absent = ~(np.eye(n, dtype=bool) if edges.directed else np.tri(n, dtype=bool))
        absent.flat[taken] = False
        keys = rng.permutation(np.flatnonzero(absent))
    else:
        keys = np.zeros(0, dtype=np.int64)
        while len(keys) < count:
            pairs = below(rng, n, (2 * count, 2))
            drawn = pair_keys(pairs[pairs[:, 0] != pairs[:, 1]], n, edges.directed)
            keys = np.r_[keys, drawn[~isin_sorted(drawn, taken)]]
            keys = keys[first_of_each(keys)]
    return np.column_stack(np.divmod(keys[:count], n))


@perturbation(
    "Add random edges",
    _share("New edges for each present one, or for each node if there is none.", high=10),
)
def add_edges(graph: Graph, rng: Stream, share: float) -> Perturbed:
    """Add random edges, as a fraction of the present number."""
    edges = EdgeTable.of(graph)
    n = graph.n_nodes
    label_rng = substream(rng)
    asked = round_half_up(share * (len(edges) or n))
    present = int((edges.pairs[:, 0] != edges.pairs[:, 1]).sum())
    count = min(asked, n * (n - 1) // (1 if edges.directed else 2) - present)
    require_edges(count, edges.n_columns)
    result = rebuild(graph, edges + edges.imitate(_absent_pairs(edges, n, count, rng), label_rng))
    return edges_changed(result, "Added", share, asked, count, "every pair of nodes is now joined")


def _between(graph: Graph, edges: EdgeTable, source: int, target: int) -> str:
    first = graph.node_names[source]
    second = graph.node_names[target]
    return f"from {first} to {second}" if edges.directed else f"between {first} and {second}"


@perturbation("Drop an edge", *_ENDS, _ONE_WAY)
def drop_edge(graph: Graph, rng: Stream, source: int, target: int, one_way: bool) -> Perturbed:
    """Remove the edge with these ends, or a random one of those with the given end."""
    pick_node(graph, max(source, target, 0), rng)
    edges = EdgeTable.of(graph, directed=one_way)
    rows = edges.rows(source, target)
    if not len(rows):
        return unchanged(graph, "there is no such edge")
    row = rows[below(rng, len(rows), 1)[0]]
    summary = f"Dropped the edge {_between(graph, edges, *edges.pairs[row])}."
    return same_nodes(rebuild(graph, edges.without(row)), summary)


@perturbation(
    "Add an edge",
    *_ENDS,
    _positive("weight", 1.0, "An edge that is already there gets this weight."),
    _ONE_WAY,
    node_param("like_source", "Like the edge from", "One end of the edge whose features it takes"),
    node_param("like_target", "Like the edge to", "That edge's other end"),
)
def add_edge(
    graph: Graph,
    rng: Stream,
    source: int,
    target: int,
    weight: float,
    one_way: bool,
    like_source: int,
    like_target: int,
) -> Perturbed:
    """Join two nodes, or set the weight of the edge that joins them."""
    pick_node(graph, max(source, target, 0), rng)
    edges = EdgeTable.of(graph, directed=one_way)
    n = graph.n_nodes
    if min(source, target) < 0:
        if max(source, target) < 0:
            free = _absent_pairs(edges, n, 1, rng)
        else:
            free = np.column_stack([np.arange(n) if e < 0 else [e] * n for e in (source, target)])
            joined = isin_sorted(pair_keys(free, n, edges.directed), edges.sorted_keys(n))
            free = rng.permutation(free[~joined & (free[:, 0] != free[:, 1])])
        if not len(free):
            return unchanged(graph, "there is no pair left to join")
        source, target = free[0].tolist()
    rows = edges.rows(source, target)
    where = _between(graph, edges, source, target)
    if len(rows):
        new = edges[rows]
        summary = f"Set the weight of the edge {where} to {weight:g}."
        if new.weights[0] == weight:
            return unchanged(graph, f"the edge {where} is already there")
    else:
        templates = edges[edges.rows(like_source, like_target)]
        if max(like_source, like_target) >= 0 and not len(templates):
            raise InputError(f"There is no edge from node {like_source} to {like_target} to copy.")
        new = templates.imitate(np.array([[source, target]]), rng)
        summary = f"Added an edge {where}."
    result = rebuild(graph, edges.without(rows) + new.with_weights(np.array([weight])))
    return same_nodes(result, summary)


@perturbation("Scale weights", _positive("factor", 2.0, "Every edge weight is multiplied by this."))
def scale_weights(graph: Graph, rng: Stream, factor: float) -> Perturbed:
    """Multiply every edge weight by `factor`."""
    edges = EdgeTable.of(graph, directed=True)
    if not len(edges):
        return unchanged(graph, "the graph has no edges")
    scaled = replace(edges, weights=edges.weights * factor, relations=edges.relations * factor)
    return same_nodes(rebuild(graph, scaled), f"Multiplied every edge weight by {factor:g}.")


@perturbation(
    "Label edges at random",
    Param("labels", "Labels", 2, 1, 20, (1, 6), 1, help="The number of kinds of edge."),
)
def label_edges(graph: Graph, rng: Stream, labels: int) -> Perturbed:
    """Replace the edges' features and relations by one random label each."""
    edges = EdgeTable.of(graph)
    if not len(edges):
        return unchanged(graph, "the graph has no edges")
    require_memory(96 * len(edges) * labels, "Labelling these edges", "Ask for fewer labels.")
    used, position = np.unique(below(rng, labels, len(edges)), return_inverse=True)
    rows, names = one_hot("label", used)
    table = rows[position]
    labelled = replace(edges, features=table, relations=table * edges.weights[:, None])
    relations = [name.removeprefix("label=") for name in names]
    result = rebuild(graph, labelled, relation_names=relations, edge_feature_names=names)
    summary = f"Gave {counted(len(edges), 'edge')} one of {counted(labels, 'label')} at random."
    return same_nodes(result, summary)


@perturbation("Change edge labels", _share("The share of the edges that get another label."))
def change_edge_labels(graph: Graph, rng: Stream, share: float) -> Perturbed:
    """Give some edges the features and relation of an edge of another kind."""
    edges = EdgeTable.of(graph)
    asked = round_half_up(share * len(edges))
    features = edges.features[:, draw_order(graph, of_edges=True)]
    labels = np.hstack([features, edges.relations / edges.weights[:, None]])
    if not (labels != labels[:1]).any():
        reason = "the edges do not differ in their labels"
        return edges_changed(graph, "Relabelled", share, asked, 0, reason)
    order = np.lexsort(labels.T)
    is_first = np.r_[True, (np.diff(labels[order], axis=0) != 0).any(axis=1)]
    templates = order[is_first]
    kind = (np.cumsum(is_first) - 1)[np.argsort(order)]
    chosen = rng.permutation(len(edges))[:asked]
    other = (kind[chosen] + 1 + below(rng, len(templates) - 1, asked)) % len(templates)
    changed = replace(edges[templates[other]], pairs=edges.pairs[chosen])
    result = rebuild(graph, edges.without(chosen) + changed.with_weights(edges.weights[chosen]))
    return edges_changed(result, "Relabelled", share, asked, asked, "")
