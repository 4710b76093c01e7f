"""The attributed graph."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import _checks
from mdidm._graphs._convert import networkx_parts, to_networkx
from mdidm._graphs._pyg import pyg_parts, to_pyg
from mdidm._graphs._smiles import isomer
from mdidm._graphs._storage import (
    NODE_LABEL,
    NODE_SPLIT,
    Names,
    StoredGraph,
    dense,
    encode_if_one_hot,
    structure_digest,
    with_tensors,
)
from mdidm._types import Floats


class Graph(StoredGraph):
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
    node_labels, node_splits : n values each, optional
        What a node classifier should predict, and "train", "val" or "test". None or NaN is a gap.
        They are kept as the attributes "node label" and "node split".
    molecule : mapping, optional
        What an export recorded of a molecule. It is dropped if the atoms or bonds have changed.

    Attributes
    ----------
    name, feature_names, edge_feature_names
        As given. Unnamed columns have None.
    relation_names : tuple of str
        The relations that have an edge, sorted.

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
        node_labels: Any = None,
        node_splits: Any = None,
        molecule: Mapping[str, str] | None = None,
    ) -> None:
        matrix = _checks.adjacency(adjacency)
        n = matrix.shape[0]
        if features is None:
            features = np.bincount(matrix.indices, minlength=n)
            feature_names = ("degree",)
        table = _checks.feature_table(features, n, "node")
        targets = {NODE_LABEL: node_labels, NODE_SPLIT: node_splits}
        columns = {**(node_attributes or {}), **{k: v for k, v in targets.items() if v is not None}}
        self._set(
            name=str(name),
            feature_names=_column_names(feature_names, table, "feature names"),
            _ends=_checks.ends(matrix),
            _weights=matrix.data,
            _features=encode_if_one_hot(table),
            _masses=_checks.masses(masses, n),
            _node_attributes={str(k): _checks.column(v, n, k) for k, v in columns.items()},
        )
        if node_names is not None:
            names = _checks.names(node_names, n, "node names", unique=False)
            self._set(_node_names=np.array(names, dtype=object))
        if edge_features is not None:
            table = _checks.numbers(edge_features, "The edge features")
            if table.ndim == 3 and table.shape[:2] == (n, n):
                table = table[self.edges]
            edge_features = _checks.feature_table(table, matrix.nnz, "edge")
            self._set(_edge_features=encode_if_one_hot(edge_features))
        edge_names = _column_names(edge_feature_names, edge_features, "edge feature names")
        self._set(edge_feature_names=edge_names)
        if relations is not None:
            names, weights = _checks.relations(relations, matrix)
            self._set(relation_names=names, _relation_weights=weights)
        if isinstance(molecule, Mapping) and molecule.get("graph") == structure_digest(self):
            self._set(_molecule=str(molecule.get("smiles")))

    @classmethod
    def from_networkx(cls, graph: Any) -> Graph:
        """Convert a NetworkX graph, choosing features from its node attributes as for a file."""
        return cls(**networkx_parts([graph])[0])

    @classmethod
    def from_pyg(cls, data: Any) -> Graph:
        """Convert a PyTorch Geometric `Data` object."""
        return from_pyg(data)

    def to_networkx(self) -> Any:
        """Return a NetworkX graph from which `from_networkx` gives this graph back."""
        return to_networkx(self)

    def to_pyg(self) -> Any:
        """Return a new PyTorch Geometric `Data` object with the tensors that a model would get.

        A graph that came from a `Data` object has that object's attributes, `y` included, changed
        by any edits since; an audited molecule is featurised again. Any other has `x`,
        `edge_index`, and those of `edge_weight`, `edge_attr`, `edge_type`, the nodes' `y` and their
        masks that apply.
        """
        return to_pyg(self)

    def replace(self, **changes: Any) -> Graph:
        """Return a copy with some of the constructor's arguments changed."""
        arguments: dict[str, Any] = {
            "features": self.features,
            "masses": None if self.equal_masses else self.masses,
            "feature_names": self.feature_names,
            "node_names": None if self._node_names is None else self.node_names,
            "node_attributes": self.node_attributes,
            "edge_features": self.edge_features,
            "edge_feature_names": self.edge_feature_names,
            "name": self.name,
        }
        if "adjacency" not in changes:
            arguments["adjacency"] = self.adjacency
        elif "relations" not in changes:
            arguments["relations"] = self.relations or None
        changed = Graph(**(arguments | changes))
        if not changes.keys() & {"adjacency", "relations"}:  # they need not be checked again
            changed._set(relation_names=self.relation_names)
            changed._set(_relation_weights=self._relation_weights)
        if any(self._unused):
            nodes, edges = self._unused
            nodes = _still_zero(nodes, changed.features, changed.feature_names)
            edges = _still_zero(edges, changed.edge_features, changed.edge_feature_names)
            changed._set(_unused=(nodes, edges))
        if not changes.keys() & {"adjacency", "edge_features", "relations"}:
            changed._set(_tensors=self._tensors)
            if not changes.keys() & {"features", "node_attributes"}:
                changed._set(_molecule=self._molecule)
        return changed

    def __repr__(self) -> str:
        name = f"{self.name!r}, " if self.name else ""
        sizes = f"nodes={self.n_nodes}, edges={self.n_edges}, features={self.n_features}"
        return f"Graph({name}{sizes})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Graph) or self._content != other._content:
            return False
        return self._molecule == other._molecule or isomer(self) == isomer(other)

    def __hash__(self) -> int:
        return hash(self._content)

    @property
    def digest(self) -> str:
        """SHA-256 of the graph with its tensors and its molecule, the same on every platform."""
        digest = self._content
        if self._tensors is not None:
            digest = hashlib.sha256((digest + self._tensors.digest).encode()).hexdigest()
        if self._molecule is not None:
            digest = hashlib.sha256(json.dumps([digest, self._molecule]).encode()).hexdigest()
        return digest

    @cached_property
    def _content(self) -> str:
        """SHA-256 of what makes two graphs equal, which leaves out the form of their tensors."""
        arrays = [*self._ends, self._weights, self.features, self.masses, self.relation_weights]
        if self._edge_features is not None:
            arrays.append(dense(self._edge_features))
        texts = [
            [array.shape for array in arrays],
            self.name,
            self.node_names if self._node_names is None else dense(self._node_names).tolist(),
            self.feature_names,
            self.edge_feature_names,
            self.relation_names,
            {name: dense(column).tolist() for name, column in self._node_attributes.items()},
        ]
        digest = hashlib.sha256(json.dumps(texts, sort_keys=True).encode())
        for array in arrays:
            digest.update(np.ascontiguousarray(array, dtype="<f8").ravel().data)
        return digest.hexdigest()


def from_pyg(data: Any, options: Mapping[str, str] | None = None, coded: bool = False) -> Graph:
    """Convert a PyG `Data` object under the readers' options."""
    parts, tensors = pyg_parts(data, options, coded)
    return with_tensors(Graph(**parts), tensors)


def _still_zero(unused: tuple[str, ...], table: Floats | None, names: Names) -> tuple[str, ...]:
    if table is None or names is None:
        return ()
    used = {names[column] for column in np.flatnonzero(table.any(axis=0))}
    return tuple(name for name in unused if name in names and name not in used)


def _column_names(names: Iterable[str] | None, table: Floats | None, what: str) -> Names:
    if names is None:
        return None
    if table is None:
        raise InputError(f"There are {what} but nothing for them to name.")
    return _checks.names(names, table.shape[1], what, unique=True)
