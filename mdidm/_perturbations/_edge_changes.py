"""Perturbations of a graph's edges."""

from dataclasses import replace

import numpy as np

from mdidm._drafts import one_hot
from mdidm._errors import InputError
from mdidm._generators import (
    Stream,
    among,
    below,
    branch,
    first_of_each,
    nearest,
    pair_keys,
    propose_swaps,
    require_edges,
)
from mdidm._graphs import Graph, draw_order
from mdidm._limits import require_memory
from mdidm._perturbations._editing import (
    Edges,
    Perturbed,
    induced,
    pick_node,
    rebuild,
    same_nodes,
)
from mdidm._text import count as counted
from mdidm._types import Floats, Ints

#: A degree that equals the floor up to rounding counts as on it.
_SLACK = 1 - 1e-9
#: Among this many edges, trying every swap is quicker than guessing on.
_FEW = 100


def _report(graph: Graph, verb: str, asked: int, achieved: int, reason: str) -> Perturbed:
    summary = f"{verb} {counted(achieved, 'edge')}"
    if achieved < asked:
        summary += f" of the {asked:,} asked for: {reason}"
    return same_nodes(graph, asked, achieved, summary + ".")


def _is_stuck(pairs: Ints, taken: Ints, n: int, directed: bool) -> bool:
    """Return whether every swap of two edges would make a self-loop or an edge in `taken`."""
    ends = pairs if directed else np.vstack([pairs, pairs[:, ::-1]])
    crossed = np.stack(np.meshgrid(ends[:, 0], ends[:, 1]), axis=-1)
    free = (crossed[..., 0] != crossed[..., 1]) & ~among(pair_keys(crossed, n, directed), taken)
    return not (free & free.T).any()


def rewire(graph: Graph, rng: Stream, share: float) -> Perturbed:
    """Move edges, two at a time, to pairs that had none. Degrees and self-loops stay."""
    edges = Edges.of(graph)
    n = graph.n_nodes
    pairs = edges.pairs.copy()
    taken = np.sort(edges.keys(n))
    waiting = np.flatnonzero(pairs[:, 0] != pairs[:, 1])
    asked = 2 * nearest(share * len(waiting) / 2)
    achieved = 0
    asked = min(asked, len(waiting))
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
    return _report(
        result, "Rewired", asked, achieved, "no further swap that keeps degrees was found"
    )


def _normalised_degrees(graph: Graph) -> Floats:
    return np.asarray(graph.adjacency.T @ graph.masses)


def _spare_edges(graph: Graph, edges: Edges, order: Ints, count: int, floor: float) -> Ints:
    """Return the first `count` edges in `order` that can go without taking a node below `floor`."""
    room = (_normalised_degrees(graph) - floor * _SLACK).tolist()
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
    """Drop the node of lowest degree until all reach `floor`, and return the nodes left."""
    matrix = graph.adjacency
    degrees = _normalised_degrees(graph)
    mass = 1.0
    for _ in range(graph.n_nodes):
        node = int(degrees.argmin())
        if degrees[node] >= floor * mass * _SLACK:  # dropping nodes scales the other masses up
            break
        row = slice(matrix.indptr[node], matrix.indptr[node + 1])
        degrees[matrix.indices[row]] -= matrix.data[row] * graph.masses[node]
        degrees[node] = np.inf
        mass -= graph.masses[node]
    return np.flatnonzero(np.isfinite(degrees))


def sparsify(graph: Graph, rng: Stream, share: float, floor: float, mode: str) -> Perturbed:
    """Remove a random fraction of the edges.

    With a degree `floor`, the mode "keep" spares the edges that it needs, and the other prunes the
    nodes below it.
    """
    edges = Edges.of(graph)
    asked = nearest(share * len(edges))
    order = rng.permutation(len(edges))
    gone = order[:asked]
    if floor and mode == "keep":
        gone = _spare_edges(graph, edges, order, asked, floor)
    thinned = rebuild(graph, edges[np.delete(np.arange(len(edges)), gone)])
    result = _report(thinned, "Removed", asked, len(gone), "the degree floor needs the rest")
    if not floor or mode == "keep":
        return result
    core = _core(thinned, floor)
    if not len(core):
        note = "; pruning to the degree floor would leave no node, so none was pruned."
        return replace(result, summary=result.summary[:-1] + note, fell_short=True)
    note = f", then {counted(graph.n_nodes - len(core), 'node')} below the degree floor."
    return Perturbed(induced(thinned, core), core, asked, len(gone), result.summary[:-1] + note)


def _absent_pairs(edges: Edges, n: int, count: int, rng: Stream) -> Ints:
    """Return the first `count` pairs of distinct nodes without an edge, in a random order."""
    taken = np.sort(edges.keys(n))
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
            keys = np.r_[keys, drawn[~among(drawn, taken)]]
            keys = keys[first_of_each(keys)]
    return np.column_stack(np.divmod(keys[:count], n))


def add_edges(graph: Graph, rng: Stream, share: float) -> Perturbed:
    """Add random edges, as a fraction of the present number."""
    edges = Edges.of(graph)
    n = graph.n_nodes
    looks = branch(rng)
    asked = nearest(share * (len(edges) or n))
    present = int((edges.pairs[:, 0] != edges.pairs[:, 1]).sum())
    count = min(asked, n * (n - 1) // (1 if edges.directed else 2) - present)
    require_edges(count, edges.columns)
    result = rebuild(graph, edges + edges.imitate(_absent_pairs(edges, n, count, rng), looks))
    return _report(result, "Added", asked, count, "every pair of nodes is now joined")


def _between(graph: Graph, edges: Edges, source: int, target: int) -> str:
    first = graph.node_names[source]
    second = graph.node_names[target]
    return f"from {first} to {second}" if edges.directed else f"between {first} and {second}"


def drop_edge(graph: Graph, rng: Stream, source: int, target: int, one_way: bool) -> Perturbed:
    pick_node(graph, max(source, target, 0), rng)
    edges = Edges.of(graph, directed=one_way)
    rows = edges.rows(source, target)
    if not len(rows):
        return same_nodes(graph, 1, 0, "Dropped nothing: there is no such edge.")
    row = rows[below(rng, len(rows), 1)[0]]
    summary = f"Dropped the edge {_between(graph, edges, *edges.pairs[row])}."
    return same_nodes(rebuild(graph, edges[np.arange(len(edges)) != row]), 1, 1, summary)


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
    """Join two nodes, or set the weight of the edge that joins them.

    A new edge has the features and relation of the edge `like_source` → `like_target`, or of a
    random one.
    """
    pick_node(graph, max(source, target, 0), rng)
    edges = Edges.of(graph, directed=one_way)
    n = graph.n_nodes
    if min(source, target) < 0:
        if max(source, target) < 0:
            free = _absent_pairs(edges, n, 1, rng)
        else:
            free = np.column_stack([np.arange(n) if e < 0 else [e] * n for e in (source, target)])
            joined = among(pair_keys(free, n, edges.directed), np.sort(edges.keys(n)))
            free = rng.permutation(free[~joined & (free[:, 0] != free[:, 1])])
        if not len(free):
            return same_nodes(graph, 1, 0, "Added nothing: there is no pair left to join.")
        source, target = free[0].tolist()
    rows = edges.rows(source, target)
    where = _between(graph, edges, source, target)
    if len(rows):
        new = edges[rows]
        summary = f"Set the weight of the edge {where} to {weight:g}."
        if new.weights[0] == weight:
            return same_nodes(graph, 1, 0, f"Added nothing: the edge {where} is already there.")
    else:
        models = edges[edges.rows(like_source, like_target)]
        if max(like_source, like_target) >= 0 and not len(models):
            raise InputError(f"There is no edge from node {like_source} to {like_target} to copy.")
        new = models.imitate(np.array([[source, target]]), rng)
        summary = f"Added an edge {where}."
    others = edges[np.delete(np.arange(len(edges)), rows)]
    return same_nodes(rebuild(graph, others + new.weighing(np.array([weight]))), 1, 1, summary)


def scale_weights(graph: Graph, rng: Stream, factor: float) -> Perturbed:
    """Multiply every edge weight by `factor`."""
    edges = Edges.of(graph, directed=True)
    if not len(edges):
        return same_nodes(graph, factor, 1, "Scaled nothing: the graph has no edges.")
    scaled = replace(edges, weights=edges.weights * factor, relations=edges.relations * factor)
    summary = f"Multiplied every edge weight by {factor:g}."
    return same_nodes(rebuild(graph, scaled), factor, factor, summary)


def label_edges(graph: Graph, rng: Stream, labels: int) -> Perturbed:
    """Replace the edges' features and relations by one random label each."""
    edges = Edges.of(graph)
    if not len(edges):
        return replace(
            same_nodes(graph, 0, 0, "Labelled nothing: the graph has no edges."), fell_short=True
        )
    require_memory(96 * len(edges) * labels, "Labelling these edges", "Ask for fewer labels.")
    drawn = below(rng, labels, len(edges))
    used, position = np.unique(drawn, return_inverse=True)
    rows, names = one_hot("label", used)
    table = rows[position]
    labelled = replace(edges, features=table, relations=table * edges.weights[:, None])
    relations = [name.removeprefix("label=") for name in names]
    result = rebuild(graph, labelled, relation_names=relations, edge_feature_names=names)
    summary = f"Gave {counted(len(edges), 'edge')} one of {counted(labels, 'label')} at random."
    return same_nodes(result, len(edges), len(edges), summary)


def change_edge_labels(graph: Graph, rng: Stream, share: float) -> Perturbed:
    """Give some edges the features and relation of an edge of another kind."""
    edges = Edges.of(graph)
    asked = nearest(share * len(edges))
    looks = np.hstack([edges.features[:, draw_order(graph, of_edges=True)], edges.shares])
    if not (looks != looks[:1]).any():
        return _report(graph, "Relabelled", asked, 0, "the edges do not differ in their labels")
    order = np.lexsort(looks.T)
    opens = np.r_[True, (np.diff(looks[order], axis=0) != 0).any(axis=1)]
    models = order[opens]
    kind = (np.cumsum(opens) - 1)[np.argsort(order)]
    chosen = rng.permutation(len(edges))[:asked]
    other = (kind[chosen] + 1 + below(rng, len(models) - 1, asked)) % len(models)
    changed = replace(edges[models[other]], pairs=edges.pairs[chosen])
    kept = edges[np.delete(np.arange(len(edges)), chosen)]
    result = rebuild(graph, kept + changed.weighing(edges.weights[chosen]))
    return _report(result, "Relabelled", asked, asked, "")
