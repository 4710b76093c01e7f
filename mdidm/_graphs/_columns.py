"""The order of feature columns, and matching the columns and the edges of several graphs."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mdidm._drafts import are_numbers, in_order
from mdidm._errors import InputError
from mdidm._graphs._storage import CodedTable, Names, StoredGraph, StoredTable, concatenate_tables
from mdidm._limits import require_memory
from mdidm._types import Floats, Ints


def _sorted_within(names: Sequence[str], sort: Callable[[Iterable[str]], list[str]]) -> list[int]:
    """Return the columns, with each attribute's numbered categories sorted among their places."""
    groups: dict[str, dict[str, int]] = {}
    for column, name in enumerate(names):
        attribute, equals, category = name.partition("=")
        if equals:
            groups.setdefault(attribute, {})[category] = column
    order = list(range(len(names)))
    for columns in filter(are_numbers, groups.values()):
        for place, category in zip(columns.values(), sort(columns), strict=True):
            order[place] = columns[category]
    return order


def numeric_order(names: Sequence[str]) -> list[int]:
    """Return the columns, rearranged so that "label=2" comes before "label=10"."""
    return _sorted_within(names, in_order)


def draw_order(graph: StoredGraph, *, of_edges: bool = False) -> list[int]:
    """Return the feature columns for which a seeded step draws values, in the order of the draws.

    A link stores only the seed, so this order must never change: "label=10" comes before
    "label=2", a TU data set's labels before its attributes, and labels that it skips get no draw.
    """
    names = graph.edge_feature_names if of_edges else graph.feature_names
    if names is None:
        table = graph._edge_features if of_edges else graph._features
        return list(range(0 if table is None else table.shape[1]))
    order = [k for k in _sorted_within(names, sorted) if names[k] not in graph._unused[of_edges]]
    if all(re.match(r"attribute\[\d+\]$|label[=\[]", name) for name in names):
        order.sort(key=lambda column: names[column].startswith("attribute"))
    return order or list(range(len(names)))


def with_categories(names: Sequence[str], more: Iterable[str]) -> tuple[str, ...]:
    """Return the columns `names`, with each of `more`, such as "element=I", among its kind."""
    result = list(names)
    for new in sorted(set(more) - set(names)):
        prefix = new.partition("=")[0] + "="
        siblings = [name for name in result if name.startswith(prefix)]
        start = result.index(siblings[0]) if siblings else len(result)
        labels = in_order(name.removeprefix(prefix) for name in (*siblings, new))
        result = [name for name in result if name not in siblings]
        result[start:start] = [prefix + label for label in labels]
    return tuple(result)


def in_columns(table: Floats, names: Names, wanted: Names) -> Floats:
    """Return `table` with the columns `wanted`. Missing ones are 0, and others are left out."""
    if names is None or wanted is None or names == wanted:
        return table
    position = {name: index for index, name in enumerate(wanted)}
    kept = [index for index, name in enumerate(names) if name in position]
    result = np.zeros((len(table), len(wanted)))
    result[:, [position[names[index]] for index in kept]] = table[:, kept]
    return result


def stored_in_columns(table: StoredTable, names: Names, wanted: Names) -> StoredTable:
    """Return what `in_columns` does, for a table that may be coded."""
    if isinstance(table, CodedTable):
        return CodedTable(in_columns(table.rows, names, wanted), table.codes)
    return in_columns(table, names, wanted)


def concatenate_aligned(tables: Iterable[tuple[StoredTable, Names]], wanted: Names) -> CodedTable:
    """Stack tables, each given with its columns' names, into one with the columns `wanted`."""
    wide_rows: dict[tuple[int, Names], Floats] = {}
    parts: list[StoredTable] = []
    for table, names in tables:
        if not isinstance(table, CodedTable):
            parts.append(in_columns(table, names, wanted))
            continue
        if (key := (id(table.rows), names)) not in wide_rows:
            wide_rows[key] = in_columns(table.rows, names, wanted)
        parts.append(CodedTable(wide_rows[key], table.codes))
    return concatenate_tables(parts)


def _shared_names(tables: Sequence[StoredTable], names: Sequence[Names], what: str) -> Names:
    """Return the columns of all the tables, in an order that does not depend on the tables'."""

    def padded(name: str) -> str:  # x[2] before x[10]
        return re.sub(r"\[([0-9]+)\]$", lambda entry: f"[{entry[1]:0>12}]", name)

    named = {each for each in names if each is not None}
    if None not in names:
        if len(named) == 1:
            return named.pop()
        united = sorted(sorted({name for each in named for name in each}), key=padded)
        return tuple(united[column] for column in numeric_order(united))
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


def aligned_node_features(graphs: Sequence[StoredGraph]) -> tuple[list[Floats], Names]:
    """Return each graph's features in d shared columns, shape (nodes, d), and their names."""
    tables = [g._features for g in graphs]
    shared = _shared_names(tables, [g.feature_names for g in graphs], "features")
    _require_room(tables, shared, "features")
    return [in_columns(g.features, g.feature_names, shared) for g in graphs], shared


def coded_node_features(graphs: Sequence[StoredGraph]) -> tuple[Floats, Ints, Names]:
    """Align the node features of a large collection, without a dense row for every node.

    Returns the distinct rows, the row of each node of all the graphs, and the columns' names.
    """
    tables = [g._features for g in graphs]
    names = [g.feature_names for g in graphs]
    shared = _shared_names(tables, names, "features")
    whole = concatenate_aligned(zip(tables, names, strict=True), shared)
    return whole.rows, whole.codes.astype(np.int64), shared


def aligned_edge_features(graphs: Sequence[StoredGraph]) -> tuple[list[Floats], Names]:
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


def entries_of(graph: StoredGraph, sources: Ints, targets: Ints) -> Ints:
    """Return the graph's stored entry for each of these pairs of nodes, or -1."""
    n = graph.n_nodes
    keys = np.append(graph.edges[0] * n + graph.edges[1], n * n)
    wanted = sources * n + targets
    found = np.searchsorted(keys, wanted)
    return np.where((keys[found] == wanted) & (sources >= 0) & (targets >= 0), found, -1)


def match_edges(before: StoredGraph, after: StoredGraph, origin: Ints) -> tuple[Ints, Ints]:
    """Find the stored entries of `after`, whose node i was node `origin[i]`, in `before`.

    Returns, for each, the entry with the same ends, and one with the same features and relations:
    that one if it has them, or else the first. Both are -1 where there is none.
    """
    graphs = (before, after)
    count = len(before.weights)
    own = entries_of(before, *origin[np.array(after.edges)])
    names = tuple(sorted({*before.relation_names, *after.relation_names}))
    relations = [in_columns(np.sign(g.relation_weights), g.relation_names, names) for g in graphs]
    try:
        labels = np.hstack([np.vstack(aligned_edge_features(graphs)[0]), np.vstack(relations)])
    except InputError:  # columns that cannot be matched: no edge is like an earlier one
        return own, np.full(len(own), -1)
    first = np.zeros(len(labels), np.int64)  # the first row of `labels` that equals each
    if labels.size:
        _, firsts, kinds = np.unique(labels, axis=0, return_index=True, return_inverse=True)
        first = firsts[kinds]
    like = np.where(first[count:] < count, first[count:], -1)
    return own, np.where((own >= 0) & (first[own] == like), own, like)
