"""Choose and scale a graph's features."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._drafts import DERIVED, derived, encode
from mdidm._errors import InputError
from mdidm._graphs import _align, _checks
from mdidm._graphs._coded import CodedTable, compact, narrow
from mdidm._graphs._graph import Graph, with_molecule_text, with_tensors
from mdidm._graphs._order import numeric_order, united
from mdidm._graphs._stack import GraphStack, stacks, unstack
from mdidm._types import Floats, Ints

#: Labels that span more than this are ids, not a numbering with gaps.
_MOST_LABELS = 5000


def select_features(graph: Graph, chosen: Sequence[str], categorical: Sequence[str] = ()) -> Graph:
    """Return the graph with these attributes, or "degree" or "constant", as its features."""
    table, names = encode(derived(graph.degrees) | dict(graph.node_attributes), chosen, categorical)
    return with_molecule_text(graph.replace(features=table, feature_names=names), graph._molecule)


def stack_with_features(
    parts: Sequence[GraphStack], chosen: Sequence[str], categorical: Sequence[str] = ()
) -> list[GraphStack]:
    """Apply `select_features` to stacks, which get shared columns."""
    encoded = []
    for stack in parts:
        columns = dict(stack.attributes)
        if any(name in DERIVED and name not in columns for name in chosen):
            first = np.repeat(np.cumsum(stack.sizes) - stack.sizes, stack.entries)
            degrees = np.bincount(stack.ends[1] + first, minlength=len(stack.features))
            distinct, codes = np.unique(degrees, return_inverse=True)
            columns = {
                k: CodedTable(rows, codes) for k, rows in derived(distinct).items()
            } | columns
        kinds = np.zeros(len(stack.features), dtype=np.int64)
        examples = np.zeros(1, dtype=np.int64)
        # A molecule's attributes share one array of codes, which need be sorted only once.
        used = {id(columns[name].codes): columns[name] for name in chosen if name in columns}
        for column in used.values():
            keys = kinds * len(column.rows) + column.codes
            _, examples, kinds = np.unique(keys, return_index=True, return_inverse=True)
        values = {name: column.rows[column.codes[examples]] for name, column in columns.items()}
        rows, names = encode(values, chosen, categorical)
        encoded.append((_checks.feature_table(rows, len(rows), "node"), tuple(names), kinds))
    lists = {names for _, names, _ in encoded}
    shared = lists.pop() if len(lists) == 1 else united(lists)
    return [
        replace(
            stack,
            features=CodedTable(_align.in_columns(rows, names, shared), narrow(kinds)),
            feature_names=shared,
        )
        for stack, (rows, names, kinds) in zip(parts, encoded, strict=True)
    ]


def _through_stacks(
    graphs: Sequence[Graph], change: Callable[[Sequence[GraphStack]], Sequence[GraphStack]]
) -> list[Graph]:
    places, parts = zip(*stacks(graphs), strict=True)
    result = list(graphs)
    for where, stack in zip(places, change(parts), strict=True):
        for place, graph in zip(where, unstack(stack), strict=True):
            graph._tensors = graphs[place]._tensors
            graph._molecule = graphs[place]._molecule
            result[place] = graph
    return result


def select_shared_features(
    graphs: Sequence[Graph], chosen: Sequence[str], categorical: Sequence[str] = ()
) -> list[Graph]:
    """Apply `select_features` to many graphs at once, which all get the same columns."""
    try:
        return _through_stacks(
            graphs, lambda parts: stack_with_features(parts, chosen, categorical)
        )
    except InputError:
        for index, graph in enumerate(graphs):  # find the graph and the node at fault
            try:
                select_features(graph, chosen, categorical)
            except InputError as error:
                raise InputError(f"Graph {index} of the collection: {error}") from None
        raise


def _with_gaps_filled(names: _align.Names) -> tuple[_align.Names, tuple[str, ...]]:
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
        wide = with_tensors(graph, None)
        vars(wide).pop("_content", None)
        wide._features = compact(_align.in_columns(graph.features, graph.feature_names, names))
        if (table := graph.edge_features) is not None:
            table = _align.in_columns(table, graph.edge_feature_names, edge_names)
            wide._edge_features = compact(table)
            wide._edge_feature_names = edge_names
        wide._feature_names = names
        wide._unused = (unused, unused_edges)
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
    rows, codes, names = _align.coded_node_features(graphs)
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
    table = _align.in_columns(graph.features, graph.feature_names, wanted)
    if not table.shape[1] == len(shift) == len(unit):
        raise InputError(f"The scaling does not fit a graph with {table.shape[1]} features.")
    features = (table - np.array(shift)) / np.array(unit)
    scaled = graph.replace(features=features, feature_names=wanted or graph.feature_names)
    return with_molecule_text(scaled, graph._molecule)


def rescaled_together(graphs: Sequence[Graph], kind: str) -> list[Graph] | None:
    """Return the graphs under their `shared_scaling`, or None if it changes nothing."""
    if (scaling := shared_scaling(graphs, kind)) is None:
        return None

    def scaled(stack: GraphStack) -> GraphStack:
        names = scaling["names"] and tuple(scaling["names"])
        rows = _align.in_columns(stack.features.rows, stack.feature_names, names)
        rows = (rows - scaling["shift"]) / scaling["unit"]
        features = CodedTable(_checks.feature_table(rows, len(rows), "node"), stack.features.codes)
        return replace(stack, features=features, feature_names=names or stack.feature_names)

    return _through_stacks(graphs, lambda parts: [scaled(stack) for stack in parts])


def hot_columns(table: Floats) -> Ints | None:
    """Return the hot column of each row if `table` is one-hot, or else None."""
    if np.isin(table, (0, 1)).all() and (table.sum(axis=1) == 1).all():
        return np.asarray(table.argmax(axis=1), dtype=np.int64)
    return None
