"""Match the feature columns of several graphs, by name where they have names."""

from collections.abc import Iterable, Sequence

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs._coded import CodedTable, StoredTable, joined
from mdidm._graphs._graph import Graph
from mdidm._graphs._order import united
from mdidm._limits import require_memory
from mdidm._types import Floats, Ints

Names = tuple[str, ...] | None


def in_columns(table: Floats, names: Names, wanted: Names) -> Floats:
    """Return `table` with the columns `wanted`. Missing ones are 0, and others are left out."""
    if names is None or wanted is None or names == wanted:
        return table
    position = {name: index for index, name in enumerate(wanted)}
    kept = [index for index, name in enumerate(names) if name in position]
    result = np.zeros((len(table), len(wanted)))
    result[:, [position[names[index]] for index in kept]] = table[:, kept]
    return result


def joined_in_columns(tables: Iterable[tuple[StoredTable, Names]], wanted: Names) -> CodedTable:
    """Stack tables, each given with its columns' names, into one with the columns `wanted`."""
    widened: dict[tuple[int, Names], Floats] = {}
    parts: list[StoredTable] = []
    for table, names in tables:
        if not isinstance(table, CodedTable):
            parts.append(in_columns(table, names, wanted))
            continue
        if (key := (id(table.rows), names)) not in widened:
            widened[key] = in_columns(table.rows, names, wanted)
        parts.append(CodedTable(widened[key], table.codes))
    return joined(parts)


def _shared_names(tables: Sequence[StoredTable], names: Sequence[Names], what: str) -> Names:
    named = {each for each in names if each is not None}
    if None not in names:
        return named.pop() if len(named) == 1 else united(named)
    widths = sorted({table.shape[1] for table in tables})
    if len(widths) > 1:
        raise InputError(
            f"The graphs have unnamed {what} of different widths ({widths[0]} and {widths[-1]}). "
            "Give them the same width, or name the columns so that they can be matched."
        )
    if len(named) > 1:
        raise InputError(
            f"Some graphs have unnamed {what} while the others name theirs differently, so the "
            "columns cannot be matched. Name the columns of every graph."
        )
    return None


def _require_room(tables: Sequence[StoredTable], names: Names, what: str) -> None:
    width = len(names) if names else tables[0].shape[1]
    size = 8 * width * sum(map(len, tables))
    require_memory(2 * size, f"Matching {width:,} {what}", "Choose fewer categories or graphs.")


def aligned_node_features(graphs: Sequence[Graph]) -> tuple[list[Floats], Names]:
    """Return each graph's features in d shared columns, shape (nodes, d), and their names."""
    tables = [g._features for g in graphs]
    shared = _shared_names(tables, [g.feature_names for g in graphs], "features")
    _require_room(tables, shared, "features")
    return [in_columns(g.features, g.feature_names, shared) for g in graphs], shared


def coded_node_features(graphs: Sequence[Graph]) -> tuple[Floats, Ints, Names]:
    """Align the node features of a large collection, without a dense row for every node.

    Returns the distinct rows, the row of each node of all the graphs, and the columns' names.
    """
    tables = [g._features for g in graphs]
    names = [g.feature_names for g in graphs]
    shared = _shared_names(tables, names, "features")
    whole = joined_in_columns(zip(tables, names, strict=True), shared)
    return whole.rows, whole.codes.astype(np.int64), shared


def aligned_edge_features(graphs: Sequence[Graph]) -> tuple[list[Floats], Names]:
    """Return each graph's edge features in k shared columns, shape (entries, k), and their names.

    A graph without edge features gets zeros.
    """
    tables = [g._edge_features for g in graphs if g._edge_features is not None]
    shared = None
    width = 0
    if tables:
        names = [g.edge_feature_names for g in graphs if g._edge_features is not None]
        shared = _shared_names(tables, names, "edge features")
        _require_room(tables, shared, "edge features")
        width = tables[0].shape[1] if shared is None else len(shared)
    return [
        np.zeros((len(g.weights), width))
        if (table := g.edge_features) is None
        else in_columns(table, g.edge_feature_names, shared)
        for g in graphs
    ], shared
