"""Many graphs with the same columns as one set of tables, which the graphs then share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._graphs._graph import Graph
from mdidm._graphs._storage import CodedTable, Names, StoredTable, dense
from mdidm._limits import LARGEST, require_memory
from mdidm._types import Floats, Ints


@dataclass(eq=False)
class GraphStack:
    """The rows of each graph follow those of the graph before. `ends` count within a graph."""

    names: Sequence[str]
    sizes: Ints
    entries: Ints
    ends: NDArray[Any]
    features: CodedTable
    feature_names: Names
    weights: Floats | None = None  # None: all 1
    masses: CodedTable | None = None
    node_names: CodedTable | None = None
    attributes: dict[str, CodedTable] = field(default_factory=dict)
    edge_features: CodedTable | None = None
    edge_feature_names: Names = None
    relations: CodedTable | None = None
    relation_names: tuple[str, ...] = ()
    unused: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())


def _own_relations(
    stack: GraphStack, relations: CodedTable
) -> list[tuple[tuple[str, ...], Floats]]:
    """Return each graph's relations that have an edge, and those columns of the rows."""
    owner = np.repeat(np.arange(len(stack.sizes)), stack.entries)
    present = np.zeros((len(stack.sizes), len(stack.relation_names)), dtype=bool)
    for relation, weights in enumerate(relations.rows.T):
        present[owner[(weights != 0)[relations.codes]], relation] = True
    patterns, pattern_of = np.unique(present, axis=0, return_inverse=True)
    needed = 8 * len(relations.rows) * int(patterns.sum())
    require_memory(needed, "Keeping these relations", "Merge some.")
    names = np.array(stack.relation_names, dtype=object)
    kinds = [(tuple(names[kept]), relations.rows[:, kept]) for kept in patterns]
    return [kinds[pattern] for pattern in pattern_of.ravel().tolist()]


def _sliced(attributes: Mapping[str, CodedTable], nodes: slice) -> dict[str, StoredTable]:
    """Return the attributes of some nodes. Those that share their codes share the slice too."""
    found: dict[str, StoredTable] = {}
    whole = np.zeros(0)
    part = whole
    for key, table in attributes.items():
        if table.codes is not whole:
            whole = table.codes
            part = whole[nodes]
        found[key] = CodedTable(table.rows, part)
    return found


def unstack(stack: GraphStack) -> list[Graph]:
    """Return the graphs of a stack, unchecked and without copying its tables."""
    weights = stack.weights
    ones = np.ones(stack.entries.max())
    node_starts = np.r_[0, np.cumsum(stack.sizes)].tolist()
    edge_starts = np.r_[0, np.cumsum(stack.entries)].tolist()
    relations = _own_relations(stack, stack.relations) if stack.relations is not None else []
    graphs = []
    for index, name in enumerate(stack.names):
        nodes = slice(node_starts[index], node_starts[index + 1])
        edges = slice(edge_starts[index], edge_starts[index + 1])
        graph = object.__new__(Graph)
        graph._set(
            name=name,
            feature_names=stack.feature_names,
            edge_feature_names=stack.edge_feature_names,
            _ends=stack.ends[:, edges],
            _weights=ones[: edges.stop - edges.start] if weights is None else weights[edges],
            _features=stack.features[nodes],
            _node_attributes=_sliced(stack.attributes, nodes),
            _masses=None if stack.masses is None else stack.masses[nodes],
            _node_names=None if stack.node_names is None else stack.node_names[nodes],
            _edge_features=None if stack.edge_features is None else stack.edge_features[edges],
            _unused=stack.unused,
        )
        if stack.relations is not None:
            names, rows = relations[index]
            table = CodedTable(rows, stack.relations.codes[edges])
            graph._set(relation_names=names, _relation_weights=table)
        graphs.append(graph)
    return graphs


def check_stack(stack: GraphStack) -> None:
    """Apply the checks of `Graph` to a stack that comes from a file."""

    def require(holds: Any, what: str) -> None:
        if not np.all(holds):
            raise InputError(f"The saved graphs have unusable {what}.")

    def fits(table: CodedTable | None, rows: int, names: Names, dimensions: int) -> bool:
        return table is None or (
            table.codes.shape == (rows,)
            and table.codes.dtype.kind == "u"
            and table.rows.ndim == dimensions
            and bool((table.codes < len(table.rows)).all())
            and (not names or len(set(names)) == len(names) == table.shape[1])
        )

    sizes = stack.sizes
    entries = stack.entries
    require(sizes.shape == entries.shape == (len(stack.names),) and len(sizes), "sizes")
    require((sizes > 0) & (sizes < 2**31) & (entries >= 0) & (entries < 2**31), "sizes")
    n = int(sizes.sum())
    m = int(entries.sum())
    columns = [stack.masses, stack.node_names, *stack.attributes.values()]
    tables = [
        (stack.features, n, stack.feature_names),
        (stack.edge_features, m, stack.edge_feature_names),
        (stack.relations, m, stack.relation_names),
    ]
    require([fits(*each, 2) for each in tables] + [fits(c, n, None, 1) for c in columns], "tables")
    for table, _, _ in tables:
        if table is not None:
            require(table.dtype == np.float64 and table.shape[1], "tables")
            require(np.abs(table.rows) <= LARGEST, "numbers")
            largest = (sizes if table is stack.features else entries).max()
            require_memory(24 * int(largest) * table.shape[1], "A saved graph", "Use a part.")
    for column in filter(None, columns):
        kinds = set(map(type, column.rows.tolist()))
        require(kinds == {float} or kinds <= {str, type(None)}, "attributes")
    require(stack.ends.shape == (2, m) and stack.ends.dtype.kind == "u", "edges")
    require(stack.ends < np.repeat(sizes, entries), "edges")
    sources, targets = stack.ends.astype(np.int64) + np.repeat(np.cumsum(sizes) - sizes, entries)
    require(np.diff(sources * n + targets) > 0, "edges")
    weights = np.ones(m) if stack.weights is None else stack.weights
    require(weights.shape == (m,) and ((weights > 0) & (weights <= LARGEST)).all(), "weights")
    if stack.relations is not None:
        shares = stack.relations.rows.sum(axis=1)[stack.relations.codes]
        require(stack.relations.rows >= 0, "relations")
        require((shares == 0) | np.isclose(shares, weights, rtol=1e-9, atol=0), "relations")
    if stack.masses is not None:
        masses = dense(stack.masses)
        require(masses > 0, "masses")
        require(np.isclose(np.add.reduceat(masses, np.cumsum(sizes) - sizes), 1), "masses")
