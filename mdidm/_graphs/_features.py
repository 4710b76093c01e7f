"""Choose and scale a graph's features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._drafts import derived, encode
from mdidm._errors import InputError
from mdidm._graphs import _align
from mdidm._graphs._graph import Graph
from mdidm._types import Floats, Ints

SCALINGS = ("none", "standard", "range")


def select_features(graph: Graph, chosen: Sequence[str], categorical: Sequence[str] = ()) -> Graph:
    """The graph with these attributes, or "degree" or "constant", as its features."""
    table, names = encode(derived(graph.degrees) | dict(graph.node_attributes), chosen, categorical)
    return graph.replace(features=table, feature_names=names)


def shared_scaling(graphs: Sequence[Graph], kind: str) -> dict[str, Any] | None:
    """A shift and a unit for each column, as JSON, from statistics pooled over all of `graphs`.

    "standard" gives mean 0 and variance 1, "range" gives [0, 1]. One-hot and constant columns
    stay as they are. Returns None if nothing would change.
    """
    if kind not in SCALINGS:
        raise InputError(f"The scaling must be one of {', '.join(SCALINGS)}, not {kind!r}.")
    if kind == "none":
        return None
    tables, names = _align.aligned_node_features(graphs)
    pooled = np.vstack(tables)
    spread = np.ptp(pooled, axis=0)
    numeric = spread > 0
    if names is not None:
        binary = np.isin(pooled, (0, 1)).all(axis=0)
        numeric &= ~(binary & np.array(["=" in name for name in names]))
    if not numeric.any():
        return None
    shift, unit = pooled.min(axis=0), spread
    if kind == "standard":
        shift, unit = pooled.mean(axis=0), pooled.std(axis=0)
    return {
        "names": names and list(names),
        "shift": np.where(numeric, shift, 0).tolist(),
        "unit": np.where(numeric & (unit > 0), unit, 1).tolist(),
    }


def rescaled(graph: Graph, names: Sequence[str] | None, shift: Any, unit: Any) -> Graph:
    """The graph with features (x − shift) / unit, for the parts of a `scaling`."""
    wanted = None if names is None else tuple(names)
    table = _align.in_columns(graph.features, graph.feature_names, wanted)
    if not table.shape[1] == len(shift) == len(unit):
        raise InputError(f"The scaling does not fit a graph with {table.shape[1]} features.")
    features = (table - np.array(shift)) / np.array(unit)
    return graph.replace(features=features, feature_names=wanted or graph.feature_names)


def hot_columns(table: Floats) -> Ints | None:
    """The hot column of each row if `table` is one-hot, or else None."""
    if np.isin(table, (0, 1)).all() and (table.sum(axis=1) == 1).all():
        return np.asarray(table.argmax(axis=1), dtype=np.int64)
    return None
