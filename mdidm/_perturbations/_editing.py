"""Take a graph apart into a table of edges, and put a changed one together again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._errors import InputError
from mdidm._generators import Stream, below, pair_keys
from mdidm._graphs import Graph, frozen
from mdidm._limits import require_memory
from mdidm._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Perturbed:
    """A changed graph and a report.

    `origin` holds for each of its nodes the input node that it comes from, or -1 for a new one.
    `asked` and `achieved` are in the unit that `summary` names, such as edges or nodes.
    `fell_short` says that what was asked could not be done, or not in full.
    """

    graph: Graph
    origin: Ints
    asked: float
    achieved: float
    summary: str
    fell_short: bool = False

    def __post_init__(self) -> None:
        frozen(self.origin)


def same_nodes(graph: Graph, asked: float, achieved: float, summary: str) -> Perturbed:
    """Return the report of a change that leaves every node in its place."""
    return Perturbed(graph, np.arange(graph.n_nodes), asked, achieved, summary, achieved != asked)


def pick_node(graph: Graph, node: int, rng: Stream) -> int:
    """Return `node` once it is checked, or a random node for -1."""
    if node >= graph.n_nodes:
        raise InputError(f"There is no node {node}: the nodes are 0 to {graph.n_nodes - 1}.")
    return node if node >= 0 else int(below(rng, graph.n_nodes, 1)[0])


def unused_names(taken: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """Return `wanted`, with a number added to each name that is already in use."""
    used = set(taken)
    last = dict[str, int]()
    names = []
    for stem in wanted:
        name = stem
        while name in used:
            last[stem] = last.get(stem, 1) + 1
            name = f"{stem} ({last[stem]})"
        used.add(name)
        names.append(name)
    return names


@dataclass(frozen=True, eq=False)
class Edges:
    """One row for each edge. Unless `directed`, a row stands for both directions."""

    pairs: Ints  # source, target
    weights: Floats
    features: Floats  # no columns if the graph has none
    relations: Floats  # the weight in each relation
    directed: bool

    @classmethod
    def of(cls, graph: Graph, directed: bool = False) -> Edges:
        """Return the edges of `graph`. `directed` lists both directions even if they are alike."""
        count = len(graph.weights)
        features = graph.edge_features
        if features is None:
            features = np.zeros((count, 0))
        columns = 3 + features.shape[1] + len(graph.relation_names)
        require_memory(48 * count * columns, "Changing this graph's edges", "Use a part of it.")
        pairs = np.column_stack(graph.edges)
        edges = cls(pairs, graph.weights, features, graph.relation_weights, True)
        if directed or graph.directed:
            return edges
        return replace(edges[pairs[:, 0] <= pairs[:, 1]], directed=False)

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, rows: Any) -> Edges:
        pairs, weights, features, relations = (table[rows] for table in self._tables)
        return Edges(pairs, weights, features, relations, self.directed)

    def __add__(self, other: Edges) -> Edges:
        both = zip(self._tables, other._tables, strict=True)
        pairs, weights, features, relations = (np.concatenate(each) for each in both)
        return Edges(pairs, weights, features, relations, self.directed)

    @property
    def _tables(self) -> tuple[Any, ...]:
        return self.pairs, self.weights, self.features, self.relations

    @property
    def columns(self) -> int:
        return int(1 + self.features.shape[1] + self.relations.shape[1])

    @property
    def shares(self) -> Floats:
        """Each relation's share of each edge's weight."""
        return self.relations / self.weights[:, None]

    def keys(self, n: int) -> Ints:
        return pair_keys(self.pairs, n, self.directed)

    def reversed(self) -> Edges:
        return replace(self, pairs=self.pairs[:, ::-1])

    def weighing(self, weights: Floats) -> Edges:
        return replace(self, weights=weights, relations=self.shares * weights[:, None])

    def rows(self, source: int, target: int) -> Ints:
        """Return the rows with these ends, where -1 matches any node."""
        wanted = np.array([source, target])
        found = ((self.pairs == wanted) | (wanted < 0)).all(axis=1)
        if not self.directed:
            found |= ((self.pairs[:, ::-1] == wanted) | (wanted < 0)).all(axis=1)
        return np.flatnonzero(found)

    def imitate(self, pairs: Ints, rng: Stream) -> Edges:
        """Return new edges, each with the weight, features and relation of a random old one."""
        count = len(pairs)
        if len(self):
            return replace(self[below(rng, len(self), count)], pairs=pairs)
        features = np.zeros((count, self.features.shape[1]))
        return Edges(pairs, np.ones(count), features, np.zeros((count, 0)), self.directed)


def rebuild(
    graph: Graph,
    edges: Edges,
    like: Ints | None = None,
    relation_names: Sequence[str] = (),
    **changes: Any,
) -> Graph:
    """Return `graph` with other edges.

    With `like`, the new graph's node i takes the features, name, attributes and mass of node
    `like[i]`. `changes` are arguments of `Graph` that override all this.
    """
    n = graph.n_nodes if like is None else len(like)
    if not edges.directed:
        edges += edges[edges.pairs[:, 0] != edges.pairs[:, 1]].reversed()
    order = np.argsort(pair_keys(edges.pairs, n, True))
    edges = edges[order[edges.weights[order] > 0]]
    ends = tuple(edges.pairs.T)
    relations = zip(relation_names or graph.relation_names, edges.relations.T, strict=True)
    arguments: dict[str, Any] = {
        "adjacency": sparse.csr_array((edges.weights, ends), shape=(n, n)),
        "edge_features": edges.features if edges.features.shape[1] else None,
        "relations": {name: sparse.csr_array((w, ends), shape=(n, n)) for name, w in relations}
        or None,
    }
    if like is not None:
        names = graph.node_names
        arguments |= {
            "features": graph.features[like],
            "masses": graph.masses[like],
            "node_names": [names[node] for node in like.tolist()],
            "node_attributes": {key: table[like] for key, table in graph.node_attributes.items()},
        }
    return graph.replace(**(arguments | changes))


def induced(graph: Graph, nodes: Ints, **changes: Any) -> Graph:
    """Return the graph on `nodes`, in that order. A node that is listed twice becomes two twins."""
    matrix = graph.adjacency
    rows = sparse.csr_array(
        (np.arange(matrix.nnz) + 1, matrix.indices, matrix.indptr), matrix.shape
    )
    kept = rows[nodes][:, nodes].tocoo()
    edges = Edges.of(graph, directed=True)[kept.data - 1]
    pairs = np.column_stack(kept.coords).astype(np.int64)
    return rebuild(graph, replace(edges, pairs=pairs), nodes, **changes)
