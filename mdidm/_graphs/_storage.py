"""What a graph stores, and how it is read. `Graph` adds checking, changing and converting."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from types import MappingProxyType
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._graphs._checks import read_only
from mdidm._graphs._tensors import Tensors
from mdidm._types import Floats, Ints, Sparse

Names: TypeAlias = tuple[str, ...] | None

#: The node attributes that hold `node_labels` and `node_splits`, so that edits and exports
#: carry those like any other.
NODE_LABEL = "node label"
NODE_SPLIT = "node split"
#: The node attributes of a molecule.
ATOM_ATTRIBUTES = ("element", "charge", "aromatic", "hydrogens", "ring")
#: The same in the order of their feature columns. The charge and the hydrogens are numbers.
ATOM_FEATURES = ("element", "hydrogens", "aromatic", "charge", "ring")


class CodedTable:
    """The table `rows[codes]`, which is how categories are kept. Many graphs share one `rows`."""

    __slots__ = ("codes", "rows")

    def __init__(self, rows: NDArray[Any], codes: NDArray[Any]) -> None:
        self.rows = rows
        self.codes = codes

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> CodedTable:
        return CodedTable(self.rows, self.codes[index])

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.codes), *self.rows.shape[1:]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.rows.dtype


StoredTable: TypeAlias = NDArray[Any] | CodedTable


def dense(table: StoredTable) -> NDArray[Any]:
    """Return the table written out, read-only."""
    return read_only(
        table.rows.take(table.codes, axis=0) if isinstance(table, CodedTable) else table
    )


def downcast(codes: NDArray[Any]) -> NDArray[Any]:
    """Return the codes in the smallest integer type that holds them."""
    return codes.astype(np.min_scalar_type(int(codes.max(initial=0))))


@cache
def _one_hot_rows(width: int) -> NDArray[Any]:
    return np.eye(width)


def encode_if_one_hot(table: NDArray[Any]) -> StoredTable:
    """Return a one-hot table as codes, and any other as it is."""
    rows, width = table.shape
    if 4 <= width <= 256 and np.count_nonzero(table) == rows and (table.max(axis=1) == 1).all():
        return CodedTable(_one_hot_rows(width), table.argmax(axis=1).astype(np.uint8))
    return table


def concatenate_tables(tables: Sequence[StoredTable]) -> CodedTable:
    """Stack tables of one width, keeping each distinct row once."""
    parts: list[NDArray[Any]] = []
    starts: dict[int, int] = {}
    codes = []
    shifts = []
    total = 0
    for table in tables:
        rows = table.rows if isinstance(table, CodedTable) else table
        if id(rows) not in starts:
            starts[id(rows)] = total
            parts.append(rows)
            total += len(rows)
        codes.append(table.codes if isinstance(table, CodedTable) else np.arange(len(rows)))
        shifts.append(starts[id(rows)])
    places = np.concatenate(codes, dtype=np.int64) + np.repeat(shifts, [len(c) for c in codes])
    used = np.flatnonzero(np.bincount(places, minlength=total))
    rows = np.concatenate(parts)[used]
    keys = rows.tolist() if rows.dtype == object else [row.tobytes() for row in rows]
    first: dict[Any, int] = {}
    twin = np.array([first.setdefault(key, i) for i, key in enumerate(keys)], dtype=np.int64)
    kept, renumbered = np.unique(twin, return_inverse=True)
    code_of = np.zeros(total, dtype=np.int64)
    code_of[used] = renumbered
    return CodedTable(rows[kept], downcast(code_of)[places])


class StoredGraph:
    """Checked arrays. A data set holds tens of thousands of these, so tables may be `CodedTable`.

    Arrays are made read-only as they are handed out, which also holds for those of a copy.
    """

    name: str = ""
    feature_names: Names = None
    edge_feature_names: Names = None
    relation_names: tuple[str, ...] = ()
    _ends: NDArray[Any]  # (2, entries), in row-major order
    _weights: Floats
    _features: StoredTable
    _node_attributes: dict[str, StoredTable]
    _masses: StoredTable | None = None  # None: equal
    _node_names: StoredTable | None = None
    _edge_features: StoredTable | None = None
    _relation_weights: StoredTable | None = None
    #: The node and the edge columns that stand for labels which the data set does not use.
    _unused: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
    _tensors: Tensors | None = None  # those of the PyG object that it came from
    _molecule: str | None = None  # see `_smiles.py`
    _source: Any = None  # see `_source.py`

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A graph is immutable. Its method replace makes a changed copy.")

    def _set(self, **fields: Any) -> None:
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    @property
    def adjacency(self) -> Sparse:
        """The weights as a read-only CSR array, row = source."""
        n = self.n_nodes
        sources, targets = self._ends
        starts = np.searchsorted(sources, np.arange(n + 1)).astype(np.int32)
        matrix = sparse.csr_array((self.weights, targets.astype(np.int32), starts), shape=(n, n))
        for part in (matrix.data, matrix.indices, matrix.indptr):
            read_only(part)
        return matrix

    @property
    def edges(self) -> tuple[Ints, Ints]:
        """The source and target of each stored entry."""
        ends = self._ends.astype(np.int64)
        return ends[0], ends[1]

    @property
    def weights(self) -> Floats:
        """The weight of each stored entry."""
        return read_only(self._weights)

    @property
    def features(self) -> Floats:
        """One row for each node."""
        return dense(self._features)

    @property
    def n_features(self) -> int:
        """The number of columns of `features`."""
        return int(self._features.shape[1])

    @property
    def masses(self) -> Floats:
        """The nodes' masses, which sum to 1."""
        n = self.n_nodes
        return dense(np.full(n, 1 / n) if self._masses is None else self._masses)

    @cached_property
    def node_names(self) -> tuple[str, ...]:
        """The given names, or else "0", "1", and so on."""
        if self._node_names is None:
            return tuple(map(str, range(self.n_nodes)))
        return tuple(dense(self._node_names).tolist())

    @property
    def node_attributes(self) -> Mapping[str, NDArray[Any]]:
        """Raw columns: floats with NaN for a gap, or strings with None for a gap."""
        return MappingProxyType({key: dense(v) for key, v in self._node_attributes.items()})

    @property
    def node_labels(self) -> NDArray[Any] | None:
        """Each node's class or target value, with NaN or None for a gap. None without labels."""
        if NODE_LABEL not in self._node_attributes:
            return None
        labels = dense(self._node_attributes[NODE_LABEL])
        if labels.dtype != object and ((labels == np.floor(labels)) & (abs(labels) < 2**53)).all():
            return read_only(labels.astype(np.int64))
        return labels

    @property
    def node_splits(self) -> NDArray[Any] | None:
        """Each node's part of the data, such as "train", "val" or "test". None for no part."""
        splits = self._node_attributes.get(NODE_SPLIT)
        return None if splits is None else dense(splits)

    @property
    def edge_features(self) -> Floats | None:
        """One row for each stored entry of `adjacency`, or None."""
        return None if self._edge_features is None else dense(self._edge_features)

    @property
    def relations(self) -> Mapping[str, Sparse]:
        """Each relation's share of `adjacency`, by name. Empty without relations."""
        parts = {}
        n = self.n_nodes
        for name, weights in zip(self.relation_names, self.relation_weights.T, strict=True):
            parts[name] = sparse.csr_array((weights.copy(), self.edges), shape=(n, n))
            parts[name].eliminate_zeros()
        return MappingProxyType(parts)

    @property
    def relation_weights(self) -> Floats:
        """Each stored entry's weight in each of `relation_names`."""
        table = self._relation_weights
        return dense(np.zeros((len(self._weights), 0)) if table is None else table)

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self._features)

    @cached_property
    def n_edges(self) -> int:
        """The number of unordered pairs of distinct nodes that an edge joins."""
        source, target = self._ends
        if not self.directed:
            return int(np.count_nonzero(source < target))
        pairs = np.minimum(source, target) * np.int64(self.n_nodes) + np.maximum(source, target)
        return int(np.count_nonzero(np.diff(np.sort(pairs[source != target]), prepend=-1)))

    @cached_property
    def directed(self) -> bool:
        """Whether some edge differs from its reverse, in weight, features or relation."""
        source, target = self._ends
        if len(source) < 10_000:
            reverse = np.argsort(target, kind="stable")
        else:  # transposing is a counting sort
            entries = self.adjacency
            entries.data = np.arange(len(source), dtype=np.int32)
            reverse = entries.tocsc().data
        if (source[reverse] != target).any() or (target[reverse] != source).any():
            return True
        tables = (self._weights, self.edge_features, self.relation_weights)
        return any(t is not None and (t[reverse] != t).any() for t in tables)

    @property
    def degrees(self) -> Ints:
        """How many nodes each node receives from."""
        return np.bincount(self._ends[1], minlength=self.n_nodes)

    @property
    def weighted(self) -> bool:
        """Whether some edge has a weight other than 1."""
        return bool((self._weights != 1).any())

    @property
    def equal_masses(self) -> bool:
        """Whether all nodes have the same mass."""
        return self._masses is None


_Graph = TypeVar("_Graph", bound=StoredGraph)


def with_fields(graph: _Graph, **fields: Any) -> _Graph:
    """Return a copy with other stored fields, unchecked. Its nodes and edges must stay the same."""
    fields = vars(graph) | fields
    fields.pop("_content", None)
    twin = object.__new__(type(graph))
    twin._set(**fields)
    return twin


def tensors_of(graph: StoredGraph) -> Tensors | None:
    """Return the tensors of the PyG object that the graph came from, if it did."""
    return graph._tensors


def with_tensors(graph: _Graph, tensors: Tensors | None) -> _Graph:
    """Return the same graph, with these tensors as what a model is given."""
    return with_fields(graph, _tensors=tensors)


def molecule_text(graph: StoredGraph) -> str | None:
    """Return the text in which the graph keeps its molecule, if it has one."""
    return graph._molecule


def with_molecule_text(graph: _Graph, text: str | None) -> _Graph:
    """Return the same graph, standing for the molecule that `write_molecule` gave this text."""
    return with_fields(graph, _molecule=text)


def structure_digest(graph: StoredGraph) -> str:
    """Return a digest of the atoms and bonds, which ties an exported molecule to its graph."""
    atoms = [graph.node_attributes.get(name) for name in ATOM_ATTRIBUTES]
    if atoms[0] is None:
        atoms = [graph.features]
    tables = [*graph.edges, graph.weights, graph.edge_features, *atoms]
    content = [None if table is None else table.tolist() for table in tables]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
