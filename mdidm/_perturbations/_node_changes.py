"""Perturbations that add, remove or reorder nodes."""

from dataclasses import replace

import numpy as np

from mdidm._errors import InputError
from mdidm._generators import Stream, allot, branch, nearest, require_edges
from mdidm._graphs import NODE_LABEL, NODE_SPLIT, Graph
from mdidm._limits import require_memory
from mdidm._perturbations._editing import (
    Edges,
    Perturbed,
    induced,
    pick_node,
    rebuild,
    same_nodes,
    unused_names,
)
from mdidm._perturbations._feature_changes import parse_features
from mdidm._text import count as counted
from mdidm._types import Ints

#: The most nodes that one perturbation adds.
MAX_NEW_NODES = 1_000_000


def _require_nodes(graph: Graph, added: int) -> None:
    if added > MAX_NEW_NODES:
        raise InputError(f"This would add {added:,} nodes, and the limit is {MAX_NEW_NODES:,}.")
    each = 400 + 32 * (graph.features.shape[1] + len(graph.node_attributes))
    require_memory(each * (graph.n_nodes + added), f"Adding {added:,} nodes", "Ask for fewer.")


def _twin_names(graph: Graph, origin: Ints) -> list[str]:
    names = graph.node_names
    return [*names, *unused_names(names, (names[i] for i in origin[graph.n_nodes :].tolist()))]


def _extended(graph: Graph, edges: Edges, models: list[int], names: list[str]) -> Graph:
    """Return the graph with new nodes of average mass, which copy the nodes `models`.

    What a new node should be classed as is unknown, so it gets neither a label nor a split.
    """
    n = graph.n_nodes
    like = np.r_[np.arange(n), models].astype(np.int64)
    attributes = {key: values[like] for key, values in graph.node_attributes.items()}
    for key in attributes.keys() & {NODE_LABEL, NODE_SPLIT}:
        attributes[key][n:] = None
    return rebuild(
        graph,
        edges,
        like,
        node_attributes=attributes,
        masses=None if graph.equal_masses else np.r_[graph.masses, np.full(len(models), 1 / n)],
        node_names=[*graph.node_names, *unused_names(graph.node_names, names)],
    )


def drop_node(graph: Graph, rng: Stream, node: int) -> Perturbed:
    node = pick_node(graph, node, rng)
    if graph.n_nodes == 1:
        return same_nodes(graph, 1, 0, "Dropped nothing: a graph needs at least one node.")
    kept = np.delete(np.arange(graph.n_nodes), node)
    return Perturbed(induced(graph, kept), kept, 1, 1, f"Dropped node {graph.node_names[node]}.")


def add_node(graph: Graph, rng: Stream, like: int, values: str, node_name: str) -> Perturbed:
    n = graph.n_nodes
    edges = Edges.of(graph, directed=True)
    result = _extended(graph, edges, [pick_node(graph, like, rng)], [node_name or str(n)])
    if values.strip():
        result = result.replace(features=np.vstack([graph.features, parse_features(graph, values)]))
    summary = f"Added node {result.node_names[n]}, without edges."
    return Perturbed(result, np.r_[np.arange(n), -1], 1, 1, summary)


def move_node(graph: Graph, rng: Stream, node: int, x: float, y: float) -> Perturbed:
    """Return the graph unchanged. Drawings read the node's place from the recipe."""
    name = graph.node_names[pick_node(graph, node, rng)]
    return same_nodes(graph, 1, 1, f"Moved node {name} in the drawing.")


def add_hubs(graph: Graph, rng: Stream, count: int, reach: float) -> Perturbed:
    """Add hubs. Each copies a random node, and is joined both ways to a fraction of the old."""
    edges = Edges.of(graph)
    n = graph.n_nodes
    looks = branch(rng)
    degree = nearest(reach * n)
    _require_nodes(graph, count)
    require_edges(count * degree, edges.columns)
    models = []
    pairs = np.zeros((count, degree, 2), dtype=np.int64)
    for hub in range(count):
        models.append(pick_node(graph, -1, rng))
        pairs[hub, :, 0] = n + hub
        pairs[hub, :, 1] = rng.permutation(n)[:degree]
    spokes = edges.imitate(pairs.reshape(-1, 2), looks)
    if edges.directed:
        spokes += spokes.reversed()
    result = _extended(graph, edges + spokes, models, ["hub"] * count)
    summary = f"Added {counted(count, 'hub')}, each joined to {counted(degree, 'node')}."
    return Perturbed(result, np.r_[np.arange(n), np.full(count, -1)], count, count, summary)


def blow_up(graph: Graph, rng: Stream, factor: int, by_mass: bool) -> Perturbed:
    """Replace each node by twins that share its mass, which leaves the graphon unchanged.

    The twins of a node with a self-loop are all joined to each other and to themselves, or else
    they would no longer see their own kind in the old proportion.
    """
    n = graph.n_nodes
    _require_nodes(graph, n * (factor - 1))
    twins = allot(graph.masses, n * factor) if by_mass else np.full(n, factor)
    edges = Edges.of(graph)
    require_edges(float((twins[edges.pairs].prod(axis=1) - 1).sum()), edges.columns)
    origin = np.r_[np.arange(n), np.repeat(np.arange(n), twins - 1)]
    masses = (graph.masses / twins)[origin]
    equal = np.allclose(masses, masses[0], rtol=1e-12, atol=0)
    names = _twin_names(graph, origin)
    result = induced(graph, origin, masses=None if equal else masses, node_names=names)
    summary = f"Split {counted(n, 'node')} into {counted(len(origin), 'twin')}."
    return Perturbed(result, origin, factor, factor, summary)


def copies(graph: Graph, rng: Stream, count: int) -> Perturbed:
    """Return the disjoint union of copies of the graph."""
    edges = Edges.of(graph)
    n = graph.n_nodes
    _require_nodes(graph, n * (count - 1))
    require_edges(len(edges) * (count - 1), edges.columns)
    repeated = edges[np.tile(np.arange(len(edges)), count)]
    pairs = repeated.pairs + n * np.repeat(np.arange(count), len(edges))[:, None]
    origin = np.tile(np.arange(n), count)
    names = _twin_names(graph, origin)
    result = rebuild(graph, replace(repeated, pairs=pairs), origin, node_names=names)
    summary = f"Made {count} disjoint {'copy' if count == 1 else 'copies'} of the graph."
    return Perturbed(result, origin, count, count, summary)


def relabel(graph: Graph, rng: Stream) -> Perturbed:
    """Put the nodes in a random order."""
    n = graph.n_nodes
    origin = rng.permutation(n).astype(np.int64)
    summary = f"Shuffled the order of {counted(n, 'node')}; the graph itself is the same."
    return Perturbed(induced(graph, origin), origin, n, n, summary)
