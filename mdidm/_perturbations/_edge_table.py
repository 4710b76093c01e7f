"""Take a graph apart into a table of edges, and put a changed one together again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._generators import Stream, below, pair_keys
from mdidm._graphs import Graph
from mdidm._limits import require_memory
from mdidm._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class EdgeTable:
    """One row for each edge. Unless `directed`, a row stands for both directions."""

    pairs: Ints  # source, target
    weights: Floats
    features: Floats  # no columns if the graph has none
    relations: Floats  # the weight in each relation
    directed: bool

    @classmethod
    def of(cls, graph: Graph, directed: bool = False) -> EdgeTable:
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

    def __getitem__(self, rows: Any) -> EdgeTable:
        pairs, weights, features, relations = (table[rows] for table in self._tables)
        return EdgeTable(pairs, weights, features, relations, self.directed)

    def __add__(self, other: EdgeTable) -> EdgeTable:
        both = zip(self._tables, other._tables, strict=True)
        pairs, weights, features, relations = (np.concatenate(each) for each in both)
        return EdgeTable(pairs, weights, features, relations, self.directed)

    @property
    def _tables(self) -> tuple[Any, ...]:
        return self.pairs, self.weights, self.features, self.relations

    @property
    def n_columns(self) -> int:
        return int(1 + self.features.shape[1] + self.relations.shape[1])

    def without(self, rows: Any) -> EdgeTable:
        return self[np.delete(np.arange(len(self)), rows)]

    def sorted_keys(self, n: int) -> Ints:
        return np.sort(pair_keys(self.pairs, n, self.directed))

    def reversed(self) -> EdgeTable:
        return replace(self, pairs=self.pairs[:, ::-1])

    def with_weights(self, weights: Floats) -> EdgeTable:
        shares = self.relations / self.weights[:, None]
        return replace(self, weights=weights, relations=shares * weights[:, None])

    def rows(self, source: int, target: int) -> Ints:
        """Return the rows with these ends, where -1 matches any node."""
        wanted = np.array([source, target])
        found = ((self.pairs == wanted) | (wanted < 0)).all(axis=1)
        if not self.directed:
            found |= ((self.pairs[:, ::-1] == wanted) | (wanted < 0)).all(axis=1)
        return np.flatnonzero(found)

    def imitate(self, pairs: Ints, rng: Stream) -> EdgeTable:
        """Return new edges, each with the weight, features and relation of a random old one."""
        count = len(pairs)
        if len(self):
            return replace(self[below(rng, len(self), count)], pairs=pairs)
        features = np.zeros((count, self.features.shape[1]))
        return EdgeTable(pairs, np.ones(count), features, np.zeros((count, 0)), self.directed)


def edge_pairs(graph: Graph) -> Ints:
    """Return the ends of each edge, shape (edges, 2). An undirected edge comes once."""
    pairs = np.column_stack(graph.edges)
    return pairs if graph.directed else pairs[pairs[:, 0] <= pairs[:, 1]]


def rebuild(
    graph: Graph,
    edges: EdgeTable,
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
    columns = zip(relation_names or graph.relation_names, edges.relations.T, strict=True)
    relations = {name: sparse.csr_array((column, ends), shape=(n, n)) for name, column in columns}
    arguments: dict[str, Any] = {
        "adjacency": sparse.csr_array((edges.weights, ends), shape=(n, n)),
        "edge_features": edges.features if edges.features.shape[1] else None,
        "relations": relations or None,
    }
    if like is not None:
        arguments |= {
            "features": graph.features[like],
            "masses": graph.masses[like],
            "node_names": [graph.node_names[node] for node in like.tolist()],
            "node_attributes": {key: table[like] for key, table in graph.node_attributes.items()},
        }
    return graph.replace(**(arguments | changes))


def induced(graph: Graph, nodes: Ints, **changes: Any) -> Graph:
    """Return the graph on `nodes`, in that order. A node that is listed twice becomes two twins."""
    numbered = graph.adjacency
    numbered.data = np.arange(numbered.nnz) + 1
    kept = numbered[nodes][:, nodes].tocoo()
    edges = EdgeTable.of(graph, directed=True)[kept.data - 1]
    pairs = np.column_stack(kept.coords).astype(np.int64)
    return rebuild(graph, replace(edges, pairs=pairs), nodes, **changes)
