"""A collection as a JSON description and one run of 64-bit floats, and back.

The description gives only counts and names. Every array is cut from the run, in a fixed order, so
a false count cannot make the reader allocate more than the file holds.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._graphs import Collection, Graph
from mdidm._limits import require_memory
from mdidm._recipes._json import JSON
from mdidm._types import Floats

_LABEL_TYPES = {
    np.dtype(code).name: np.dtype(code) for code in ("?", *"bhiqBHIQ", "e", "f", "d", "O")
}


class Cursor:
    """Hands out the run of floats piece by piece."""

    def __init__(self, numbers: Floats) -> None:
        self.rest = numbers

    def take(self, *shape: int) -> Floats:
        if not all(type(size) is int and 0 <= size < 2**31 for size in shape):
            raise ValueError("an array has an impossible shape")
        count = math.prod(shape)
        if count > len(self.rest):
            raise ValueError("an array is longer than the file")
        taken, self.rest = self.rest[:count], self.rest[count:]
        return taken.reshape(shape)


def _pack_columns(columns: Mapping[str, NDArray[Any]], arrays: list[NDArray[Any]]) -> JSON:
    """Text is listed; None stands for a column of numbers in the run."""
    arrays += [values for values in columns.values() if values.dtype != object]
    return {key: v.tolist() if v.dtype == object else None for key, v in columns.items()}


def _unpack_columns(columns: JSON, count: int, cursor: Cursor) -> dict[str, Any]:
    return {key: cursor.take(count) if texts is None else texts for key, texts in columns.items()}


def _pack_graph(graph: Graph, arrays: list[NDArray[Any]]) -> JSON:
    arrays += [graph.features, graph.masses, *graph.edges, graph.weights]
    arrays.append(graph.relation_weights)
    numbered = tuple(map(str, range(graph.n_nodes)))
    if graph.edge_features is not None:
        arrays.append(graph.edge_features)
    return {
        "name": graph.name,
        "nodes": graph.n_nodes,
        "entries": len(graph.weights),
        "features": graph.features.shape[1],
        "feature_names": graph.feature_names,
        "node_names": None if graph.node_names == numbered else graph.node_names,
        "relations": graph.relation_names,
        "edge_features": 0 if graph.edge_features is None else graph.edge_features.shape[1],
        "edge_feature_names": graph.edge_feature_names,
        "attributes": _pack_columns(graph.node_attributes, arrays),
    }


def _unpack_graph(entry: JSON, cursor: Cursor) -> Graph:
    n, entries, relations = entry["nodes"], entry["entries"], entry["relations"]
    features, masses, ends = (
        cursor.take(n, entry["features"]),
        cursor.take(n),
        cursor.take(2, entries),
    )
    if not ((ends >= 0) & (ends < n)).all():
        raise ValueError("an edge leads to an unknown node")
    source, target = ends.astype(np.int64)

    def matrix(weights: Floats) -> Any:
        return sparse.csr_array((weights, (source, target)), shape=(n, n))

    adjacency, shares = matrix(cursor.take(entries)), cursor.take(entries, len(relations))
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
        edge_features=cursor.take(entries, width) if width else None,
        edge_feature_names=entry["edge_feature_names"],
        node_attributes=_unpack_columns(entry["attributes"], n, cursor),
        name=entry["name"],
    )


def pack(collection: Collection) -> tuple[JSON, list[NDArray[Any]]]:
    """The description, and the arrays that make up the run."""
    arrays: list[NDArray[Any]] = []
    labels = collection.labels
    description = {
        "name": collection.name,
        "graphs": [_pack_graph(graph, arrays) for graph in collection],
        "attributes": _pack_columns(collection.attributes, arrays),
        "labels": None if labels is None else labels.tolist(),
        "label_type": labels.dtype.name if labels is not None else None,
    }
    return description, arrays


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


def unpack(description: JSON, cursor: Cursor) -> Collection:
    """The inverse of `pack`. A malformed description raises whatever Python makes of it."""
    graphs = [_unpack_graph(entry, cursor) for entry in description["graphs"]]
    labels = description["labels"]
    return Collection(
        graphs,
        None if labels is None else _unpack_labels(labels, description["label_type"]),
        attributes=_unpack_columns(description["attributes"], len(graphs), cursor),
        name=description["name"],
    )
