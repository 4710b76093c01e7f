"""Read the collections of a version 1 workspace: a JSON description and a run of 64-bit floats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._graphs import Collection, Graph
from mdidm._limits import require_memory
from mdidm._recipes._json import JSON
from mdidm._recipes._packing import Cursor
from mdidm._types import Floats

_LABEL_TYPES = {
    np.dtype(code).name: np.dtype(code) for code in ("?", *"bhiqBHIQ", "e", "f", "d", "O")
}


def _unpack_columns(columns: JSON, count: int, cursor: Cursor) -> dict[str, Any]:
    return {key: cursor.floats(count) if texts is None else texts for key, texts in columns.items()}


def _unpack_graph(entry: JSON, cursor: Cursor) -> Graph:
    n, entries, relations = entry["nodes"], entry["entries"], entry["relations"]
    features, masses = cursor.floats(n, entry["features"]), cursor.floats(n)
    ends = cursor.floats(2, entries)
    if not ((ends >= 0) & (ends < n)).all():
        raise ValueError("an edge leads to an unknown node")
    source, target = ends.astype(np.int64)

    def matrix(weights: Floats) -> Any:
        return sparse.csr_array((weights, (source, target)), shape=(n, n))

    adjacency, shares = matrix(cursor.floats(entries)), cursor.floats(entries, len(relations))
    if not shares.any(axis=0).all():
        raise ValueError("a relation has no edge")
    require_memory(16 * n * len(relations), "Reading the relations", "Open it on a larger machine.")
    width = entry["edge_features"]
    return Graph(
        adjacency,
        features,
        masses=masses,
        feature_names=entry["feature_names"],
        node_names=entry["node_names"],
        relations=dict(zip(relations, map(matrix, shares.T), strict=True)) or None,
        edge_features=cursor.floats(entries, width) if width else None,
        edge_feature_names=entry["edge_feature_names"],
        node_attributes=_unpack_columns(entry["attributes"], n, cursor),
        name=entry["name"],
    )


def _unpack_labels(values: JSON, type_name: str) -> NDArray[Any]:
    if any(isinstance(value, list | dict) for value in values):
        raise ValueError("a label is neither a number nor text")
    if type_name in _LABEL_TYPES:
        with np.errstate(over="ignore"):  # the digest check refuses what does not fit
            return np.array(values, dtype=_LABEL_TYPES[type_name])
    texts = [str(value) for value in values]
    size = 8 * len(texts) * max(map(len, texts))  # NumPy pads each to the longest
    require_memory(size, "Reading the labels", "Open it on a larger machine.")
    return np.array(texts)


def unpack_version_1(description: JSON, cursor: Cursor) -> Collection:
    """A malformed description raises whatever Python makes of it."""
    graphs = [_unpack_graph(entry, cursor) for entry in description["graphs"]]
    labels = description["labels"]
    return Collection(
        graphs,
        None if labels is None else _unpack_labels(labels, description["label_type"]),
        attributes=_unpack_columns(description["attributes"], len(graphs), cursor),
        name=description["name"],
    )
