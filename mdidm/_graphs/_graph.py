"""The attributed graph."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._errors import InputError
from mdidm._graphs import _checks
from mdidm._graphs._convert import networkx_parts, to_networkx
from mdidm._graphs._pyg import pyg_parts, pyg_tensors
from mdidm._graphs._tensors import Tensors
from mdidm._types import Floats, Ints, Sparse


class Graph:
    """An immutable graph with a feature vector on each node.

    Parameters
    ----------
    adjacency : (n, n) array, dense or sparse
        Non-negative weights, row = source. A symmetric matrix is an undirected graph.
    features : (n, d) or (n,) array, optional
        Without it, each node's one feature is its degree: the number of nodes it receives from.
    masses : (n,) array, optional
        Positive node masses, scaled to sum to 1. Uniform by default.
    feature_names : d strings, optional
        Named columns are matched by name across graphs, and a missing column counts as 0.
    node_names : n strings, optional
    node_attributes : mapping from a name to n values, optional
        Raw numbers or categories. They are kept with the graph and do not enter any distance.
    edge_features : (edges, k), (edges,) or (n, n, k) array, optional
        Edges are the non-zero entries of `adjacency` in row-major order, so an undirected edge
        comes twice.
    edge_feature_names : k strings, optional
    relations : mapping from a name to an (n, n) matrix, or one label for each edge, optional
        The matrices add up to `adjacency`. A relation without an edge is dropped.
    name : str, optional

    Examples
    --------
    >>> Graph([[0, 1], [1, 0]], [[0.0], [1.0]])
    Graph(nodes=2, edges=1, features=1)
    """

    def __init__(
        self,
        adjacency: Any,
        features: Any = None,
        *,
        masses: Any = None,
        feature_names: Iterable[str] | None = None,
        node_names: Iterable[Any] | None = None,
        node_attributes: Mapping[str, Any] | None = None,
        edge_features: Any = None,
        edge_feature_names: Iterable[str] | None = None,
        relations: Any = None,
        name: str = "",
    ) -> None:
        self._matrix = matrix = _checks.adjacency(adjacency)
        n = matrix.shape[0]
        if features is None:
            features, feature_names = self.degrees, ("degree",)
        self._features = _checks.feature_table(features, n, "node")
        self._feature_names = _column_names(feature_names, self._features, "feature names")
        self._masses = _checks.masses(masses, n)
        self._node_names = None
        if node_names is not None:
            self._node_names = _checks.names(node_names, n, "node names", unique=False)
        self._node_attributes = {
            str(key): _checks.column(values, n, key)
            for key, values in (node_attributes or {}).items()
        }
        self._edge_features = None
        if edge_features is not None:
            table = _checks.numbers(edge_features, "The edge features")
            if table.ndim == 3 and table.shape[:2] == (n, n):
                table = table[self.edges]
            self._edge_features = _checks.feature_table(table, matrix.nnz, "edge")
        self._edge_feature_names = _column_names(
            edge_feature_names, self._edge_features, "edge feature names"
        )
        self._relation_names: tuple[str, ...] = ()
        self._relation_weights = np.zeros((matrix.nnz, 0))  # edges × relations
        if relations is not None:
            self._relation_names, self._relation_weights = _checks.relations(relations, matrix)
        self._name = str(name)
        self._tensors: Tensors | None = None

    @property
    def adjacency(self) -> Sparse:
        """The weights as a read-only CSR array, row = source."""
        # A new wrapper, because SciPy lets a caller swap the buffers of the one that it holds.
        return sparse.csr_array(self._matrix, copy=False)

    @property
    def features(self) -> Floats:
        return self._features

    @property
    def masses(self) -> Floats:
        return self._masses

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        return self._feature_names

    @property
    def node_names(self) -> tuple[str, ...]:
        """The given names, or else "0", "1", and so on."""
        return self._node_names or tuple(map(str, range(self.n_nodes)))

    @property
    def node_attributes(self) -> Mapping[str, NDArray[Any]]:
        return MappingProxyType(self._node_attributes)

    @property
    def edge_features(self) -> Floats | None:
        """One row for each stored entry of `adjacency`, or None."""
        return self._edge_features

    @property
    def edge_feature_names(self) -> tuple[str, ...] | None:
        return self._edge_feature_names

    @property
    def relations(self) -> Mapping[str, Sparse]:
        """Each relation's share of `adjacency`, by name. Empty without relations."""
        parts = {}
        for name, weights in zip(self.relation_names, self.relation_weights.T, strict=True):
            parts[name] = sparse.csr_array((weights.copy(), self.edges), shape=self._matrix.shape)
            parts[name].eliminate_zeros()
        return MappingProxyType(parts)

    @property
    def relation_names(self) -> tuple[str, ...]:
        """The relations that have an edge, sorted."""
        return self._relation_names

    @property
    def relation_weights(self) -> Floats:
        """Each stored entry's weight in each of `relation_names`."""
        return self._relation_weights

    @property
    def name(self) -> str:
        return self._name

    @property
    def n_nodes(self) -> int:
        return len(self._features)

    @property
    def n_edges(self) -> int:
        """The number of unordered pairs of distinct nodes that an edge joins."""
        source, target = self.edges
        pairs = np.minimum(source, target) * self.n_nodes + np.maximum(source, target)
        return len(np.unique(pairs[source != target]))

    @property
    def directed(self) -> bool:
        """Whether some edge differs from its reverse, in weight, features or relation."""
        source, target = self.edges
        reverse = np.lexsort((source, target))
        if (source[reverse] != target).any() or (target[reverse] != source).any():
            return True
        tables = (self._matrix.data, self._edge_features, self.relation_weights)
        return any(t is not None and (t[reverse] != t).any() for t in tables)

    @classmethod
    def from_networkx(cls, graph: Any) -> Graph:
        """Convert a NetworkX graph, choosing features from its node attributes as for a file."""
        return cls(**networkx_parts(graph))

    @classmethod
    def from_pyg(cls, data: Any) -> Graph:
        """Convert a PyTorch Geometric `Data` object."""
        return from_pyg(data)

    def to_networkx(self) -> Any:
        """A NetworkX graph from which `from_networkx` gives this graph back."""
        return to_networkx(self)

    def __repr__(self) -> str:
        name = f"{self._name!r}, " if self._name else ""
        sizes = f"nodes={self.n_nodes}, edges={self.n_edges}, features={self._features.shape[1]}"
        return f"Graph({name}{sizes})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self._content)

    @property
    def edges(self) -> tuple[Ints, Ints]:
        """The source and target of each stored entry."""
        return _checks.sources(self._matrix), self._matrix.indices.astype(np.int64)

    @property
    def weights(self) -> Floats:
        """The weight of each stored entry."""
        return cast(Floats, self._matrix.data)

    @property
    def degrees(self) -> Ints:
        """How many nodes each node receives from."""
        return np.bincount(self._matrix.indices, minlength=self._matrix.shape[0])

    @property
    def weighted(self) -> bool:
        return bool((self._matrix.data != 1).any())

    @property
    def equal_masses(self) -> bool:
        return bool((self._masses == self._masses[0]).all())

    @property
    def digest(self) -> str:
        """SHA-256 of everything in the graph, the same on every platform."""
        if self._tensors is None:
            return self._content
        return hashlib.sha256((self._content + self._tensors.digest).encode()).hexdigest()

    @cached_property
    def _content(self) -> str:
        """What makes two graphs equal, which leaves out the form that their tensors had."""
        arrays = [*self.edges, self._matrix.data, self._features, self._masses]
        arrays.append(self.relation_weights)
        if self._edge_features is not None:
            arrays.append(self._edge_features)
        texts = [
            [array.shape for array in arrays],
            self._name,
            self.node_names,
            self._feature_names,
            self._edge_feature_names,
            self.relation_names,
            {key: values.tolist() for key, values in self._node_attributes.items()},
        ]
        digest = hashlib.sha256(json.dumps(texts, sort_keys=True).encode())
        for array in arrays:
            digest.update(array.astype("<f8").tobytes())
        return digest.hexdigest()

    def replace(self, **changes: Any) -> Graph:
        """A copy with some of the constructor's arguments changed."""
        arguments: dict[str, Any] = {
            "adjacency": self._matrix,
            "features": self._features,
            "masses": self._masses,
            "feature_names": self._feature_names,
            "node_names": self._node_names,
            "node_attributes": self._node_attributes,
            "edge_features": self._edge_features,
            "edge_feature_names": self._edge_feature_names,
            "relations": self.relations or None,
            "name": self._name,
        }
        changed = Graph(**(arguments | changes))
        if not changes.keys() & {"adjacency", "edge_features", "relations"}:
            changed._tensors = self._tensors
        return changed


def from_pyg(data: Any, options: Mapping[str, str] | None = None) -> Graph:
    """`Graph.from_pyg`, under the readers' options."""
    return with_tensors(Graph(**pyg_parts(data, options)), pyg_tensors(data))


def tensors_of(graph: Graph) -> Tensors | None:
    """The tensors of the PyG object that the graph came from, if it did."""
    return graph._tensors


def with_tensors(graph: Graph, tensors: Tensors | None) -> Graph:
    """The same graph, standing for these tensors."""
    twin = object.__new__(Graph)
    vars(twin).update(vars(graph), _tensors=tensors)
    return twin


def _column_names(
    names: Iterable[str] | None, table: Floats | None, what: str
) -> tuple[str, ...] | None:
    if names is None:
        return None
    if table is None:
        raise InputError(f"There are {what} but nothing for them to name.")
    return _checks.names(names, table.shape[1], what, unique=True)
