"""Choose and scale the features of graphs."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._drafts import derived, encode
from mdidm._errors import InputError
from mdidm._graphs._checks import feature_table
from mdidm._graphs._columns import coded_node_features, in_columns, numeric_order, stored_in_columns
from mdidm._graphs._graph import Graph
from mdidm._graphs._storage import (
    CodedTable,
    Names,
    concatenate_tables,
    downcast,
    with_fields,
    with_molecule_text,
)
from mdidm._types import Floats, Ints

#: Labels that span more than this are ids, not a numbering with gaps.
_MOST_LABELS = 5000


def select_features(graph: Graph, chosen: Sequence[str], categorical: Sequence[str] = ()) -> Graph:
    """Return the graph with these attributes, or "degree" or "constant", as its features."""
    table, names = encode(derived(graph.degrees) | dict(graph.node_attributes), chosen, categorical)
    return with_molecule_text(graph.replace(features=table, feature_names=names), graph._molecule)


def _with_features(graphs: Sequence[Graph], rows: Floats, codes: Ints, names: Names) -> list[Graph]:
    """Return the graphs with the features `rows[codes]`, which go through all their nodes."""
    table = CodedTable(feature_table(rows, len(rows), "node"), downcast(codes))
    stops = np.cumsum([graph.n_nodes for graph in graphs]).tolist()
    return [
        with_fields(graph, _features=table[stop - graph.n_nodes : stop], feature_names=names)
        for graph, stop in zip(graphs, stops, strict=True)
    ]


def _encode_together(
    graphs: Sequence[Graph], chosen: Sequence[str], categorical: Sequence[str]
) -> tuple[Floats, Ints, Names]:
    """Return what `coded_node_features` would after `select_features`, encoding each row once."""
    degrees, codes = np.unique(np.concatenate([g.degrees for g in graphs]), return_inverse=True)
    columns = {name: CodedTable(rows, codes) for name, rows in derived(degrees).items()}
    for name in graphs[0]._node_attributes.keys() & chosen:
        columns[name] = concatenate_tables([graph._node_attributes[name] for graph in graphs])
    kinds = np.zeros(len(codes), dtype=np.int64)
    examples = kinds[:1]
    for name in filter(columns.__contains__, chosen):
        keys = kinds * len(columns[name].rows) + columns[name].codes
        _, examples, kinds = np.unique(keys, return_index=True, return_inverse=True)
    values = {name: column.rows[column.codes[examples]] for name, column in columns.items()}
    rows, names = encode(values, chosen, categorical)
    return rows, kinds, tuple(names)


def select_shared_features(
    graphs: Sequence[Graph], chosen: Sequence[str], categorical: Sequence[str] = ()
) -> list[Graph]:
    """Apply `select_features` to many graphs at once, which all get the same columns."""

    def one_by_one() -> list[Graph]:
        found = []
        for index, graph in enumerate(graphs):
            try:
                found.append(select_features(graph, chosen, categorical))
            except InputError as error:
                raise InputError(f"Graph {index} of the collection: {error}") from None
        return found

    types = {
        tuple((k, t.dtype) for k, t in g._node_attributes.items() if k in chosen) for g in graphs
    }
    if len(types) > 1:
        return _with_features(graphs, *coded_node_features(one_by_one()))
    try:
        return _with_features(graphs, *_encode_together(graphs, chosen, categorical))
    except InputError:
        one_by_one()  # to name the graph and the node at fault
        raise


def _with_gaps_filled(names: Names) -> tuple[Names, tuple[str, ...]]:
    """Return a column for each whole number from an attribute's smallest label to its largest."""
    labels: dict[str, list[int]] = {}
    for name in names or ():
        if match := re.fullmatch(r"(label(?:\[\d+\])?)=(-?\d{1,9})", name):
            labels.setdefault(match[1], []).append(int(match[2]))
    filled = list(names or ())
    added = list[str]()
    for attribute, used in labels.items():
        if max(used) - min(used) < _MOST_LABELS:
            gaps = [f"{attribute}={k}" for k in range(min(used), max(used)) if k not in used]
            after = filled.index(f"{attribute}={max(used)}")
            filled[after:after] = gaps
            added += gaps
    return names and tuple(filled[column] for column in numeric_order(filled)), tuple(added)


def with_unused_labels(graphs: Sequence[Graph]) -> list[Graph]:
    """Return a TU data set's graphs with a column for each label that it skips, as in PyG."""
    names, unused = _with_gaps_filled(graphs[0].feature_names)
    edge_names, unused_edges = _with_gaps_filled(graphs[0].edge_feature_names)
    if not unused and not unused_edges:
        return list(graphs)
    result = []
    for graph in graphs:
        features = stored_in_columns(graph._features, graph.feature_names, names)
        wide = with_fields(graph, _features=features, feature_names=names)
        if graph._edge_features is not None:
            table = stored_in_columns(graph._edge_features, graph.edge_feature_names, edge_names)
            wide._set(_edge_features=table, edge_feature_names=edge_names)
        wide._set(_unused=(unused, unused_edges))
        result.append(wide)
    return result


def shared_scaling(graphs: Sequence[Graph], kind: str) -> dict[str, Any] | None:
    """Return a shift and a unit for each column, as JSON, pooled over all of `graphs`.

    "standard" gives mean 0 and variance 1, "range" gives [0, 1]. One-hot and constant columns
    stay as they are. Returns None if nothing would change.
    """
    if kind not in ("none", "standard", "range"):
        raise InputError(f"The scaling must be one of none, standard, range, not {kind!r}.")
    if kind == "none":
        return None
    rows, codes, names = coded_node_features(graphs)
    spread = np.ptp(rows, axis=0)
    numeric = spread > 0
    if names is not None:
        binary = np.isin(rows, (0, 1)).all(axis=0)
        numeric &= ~(binary & np.array(["=" in name for name in names]))
    if not numeric.any():
        return None
    shift = rows.min(axis=0)
    unit = spread
    if kind == "standard":
        pooled = rows[codes]
        shift = pooled.mean(axis=0)
        unit = pooled.std(axis=0)
    return {
        "names": names and list(names),
        "shift": np.where(numeric, shift, 0).tolist(),
        "unit": np.where(numeric & (unit > 0), unit, 1).tolist(),
    }


def rescaled(graph: Graph, names: Sequence[str] | None, shift: Any, unit: Any) -> Graph:
    """Return the graph with features (x − shift) / unit, for the parts of a `scaling`."""
    wanted = None if names is None else tuple(names)
    table = in_columns(graph.features, graph.feature_names, wanted)
    if not table.shape[1] == len(shift) == len(unit):
        raise InputError(f"The scaling does not fit a graph with {table.shape[1]} features.")
    features = (table - np.array(shift)) / np.array(unit)
    scaled = graph.replace(features=features, feature_names=wanted or graph.feature_names)
    return with_molecule_text(scaled, graph._molecule)


def rescaled_together(graphs: Sequence[Graph], kind: str) -> list[Graph] | None:
    """Return the graphs under their `shared_scaling`, or None if it changes nothing."""
    if (scaling := shared_scaling(graphs, kind)) is None:
        return None
    rows, codes, names = coded_node_features(graphs)
    return _with_features(graphs, (rows - scaling["shift"]) / scaling["unit"], codes, names)


def hot_columns(table: Floats) -> Ints | None:
    """Return the hot column of each row if `table` is one-hot, or else None."""
    if np.isin(table, (0, 1)).all() and (table.sum(axis=1) == 1).all():
        return np.asarray(table.argmax(axis=1), dtype=np.int64)
    return None
