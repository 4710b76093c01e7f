"""Graphs with the same columns as one set of tables, and back without copying."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._graphs._align import Names, joined_in_columns
from mdidm._graphs._coded import CodedTable, StoredTable, dense, joined, narrow
from mdidm._graphs._graph import Graph
from mdidm._limits import LARGEST, require_memory
from mdidm._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class GraphStack:
    """The rows of each graph follow those of the graph before. `ends` count within a graph."""

    names: Sequence[str]
    sizes: Ints
    entries: Ints
    ends: NDArray[Any]
    weights: Floats | None  # None: all 1
    features: CodedTable
    feature_names: Names
    masses: CodedTable | None = None
    node_names: CodedTable | None = None
    attributes: dict[str, CodedTable] = field(default_factory=dict)
    edge_features: CodedTable | None = None
    edge_feature_names: Names = None
    relations: CodedTable | None = None
    relation_names: tuple[str, ...] = ()
    unused: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())


def _layout(graph: Graph) -> tuple[Any, ...]:
    return (
        graph._feature_names or graph.n_features,
        graph._edge_feature_names,
        None if graph._edge_features is None else graph._edge_features.shape[1],
        tuple((key, table.dtype) for key, table in graph._node_attributes.items()),
        graph._masses is None,
        graph._node_names is None,
        graph._unused,
    )


def stacks(graphs: Sequence[Graph]) -> list[tuple[list[int], GraphStack]]:
    """Return a stack for each group of graphs that have the same columns, with their places."""
    groups: dict[tuple[Any, ...], list[int]] = {}
    for place, graph in enumerate(graphs):
        groups.setdefault(_layout(graph), []).append(place)
    return [(places, _stack([graphs[i] for i in places])) for places in groups.values()]


def _stack(graphs: Sequence[Graph]) -> GraphStack:
    def column(name: str) -> Any:
        tables = [getattr(graph, name) for graph in graphs]
        return None if tables[0] is None else joined(tables)

    first = graphs[0]
    weights = np.concatenate([graph._weights for graph in graphs])
    relation_names = tuple(sorted({name for graph in graphs for name in graph.relation_names}))
    shares = [g.relation_weights if (own := g._relation_weights) is None else own for g in graphs]
    relations = zip(shares, (graph.relation_names for graph in graphs), strict=True)
    return GraphStack(
        [graph.name for graph in graphs],
        np.array([graph.n_nodes for graph in graphs]),
        np.array([len(graph._weights) for graph in graphs]),
        narrow(np.hstack([graph._ends for graph in graphs])),
        weights if (weights != 1).any() else None,
        column("_features"),
        first.feature_names,
        column("_masses"),
        column("_node_names"),
        {key: joined([g._node_attributes[key] for g in graphs]) for key in first._node_attributes},
        column("_edge_features"),
        first.edge_feature_names,
        joined_in_columns(relations, relation_names) if relation_names else None,
        relation_names,
        first._unused,
    )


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


def unstack(stack: GraphStack, *, simple: bool = False) -> list[Graph]:
    """Return the graphs of a sound stack.

    `simple` promises that they are undirected, without loops.
    """
    weights = np.ones(stack.entries.max()) if stack.weights is None else stack.weights
    node_stops = np.cumsum(stack.sizes).tolist()
    edge_stops = np.cumsum(stack.entries).tolist()
    relations = _own_relations(stack, stack.relations) if stack.relations is not None else []
    graphs = []
    node = 0
    edge = 0
    for index, (name, node_stop, edge_stop) in enumerate(
        zip(stack.names, node_stops, edge_stops, strict=True)
    ):
        nodes = slice(node, node_stop)
        edges = slice(edge, edge_stop)
        graph = object.__new__(Graph)
        graph._name = name
        graph._ends = stack.ends[:, edges]
        graph._unused = stack.unused
        graph._weights = weights[: edge_stop - edge] if stack.weights is None else weights[edges]
        graph._features = stack.features[nodes]
        graph._feature_names = stack.feature_names
        graph._node_attributes = _sliced(stack.attributes, nodes)
        if stack.masses is not None:
            graph._masses = stack.masses[nodes]
        if stack.node_names is not None:
            graph._node_names = stack.node_names[nodes]
        if stack.edge_features is not None:
            graph._edge_features = stack.edge_features[edges]
            graph._edge_feature_names = stack.edge_feature_names
        if stack.relations is not None:
            graph._relation_names, rows = relations[index]
            graph._relation_weights = CodedTable(rows, stack.relations.codes[edges])
        if simple:
            graph._directed = False
            graph._n_edges = (edge_stop - edge) // 2
        graphs.append(graph)
        node = node_stop
        edge = edge_stop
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
