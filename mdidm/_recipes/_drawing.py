"""The recipe source that lists a small graph in full, with its name and its layout."""

from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Graph, select_features
from mdidm._params import Param

KEYS = ("drawing", "positions", "edges", "attributes")
_MAX_NODES = 500
_MAX_ATTRIBUTES = 20
_NAME = Param("A drawing's name", "Name", "")
_COORDINATE = Param("A position", "Position", 0.0, -2, 2)
_WEIGHT = Param("An edge's weight", "Weight", 1.0, 1e-12, 1e12)
_TEXT = Param("An attribute", "Value", "")
_NUMBER = Param("An attribute", "Value", 0.0)


def _rows(rows: Any, columns: list[Param], form: str) -> list[list[Any]]:
    if not isinstance(rows, list) or not all(
        isinstance(row, list) and len(row) == len(columns) for row in rows
    ):
        raise InputError(f"A drawing's {form}.")
    return [[kind.check(cell) for kind, cell in zip(columns, row, strict=True)] for row in rows]


def _attribute(values: Any, nodes: int) -> list[Any]:
    if not isinstance(values, list) or len(values) != nodes:
        raise InputError("A drawing's attribute must list one value for each node.")
    kind = _TEXT if isinstance(values[0], str) else _NUMBER
    return [kind.check(value) for value in values]


def check_drawing(source: dict[str, Any]) -> dict[str, Any]:
    """Return a checked copy of a drawing, or raise an InputError."""
    positions = _rows(source.get("positions"), [_COORDINATE] * 2, "positions must be [x, y]")
    nodes = len(positions)
    if not 1 <= nodes <= _MAX_NODES:
        raise InputError(f"A drawing must have from 1 to {_MAX_NODES} nodes, not {nodes}.")
    end = Param("An edge's node", "Node", 0, 0, nodes - 1)
    edges = _rows(source.get("edges"), [end, end, _WEIGHT], "edges must be [node, node, weight]")
    attributes = source.get("attributes")
    if not isinstance(attributes, dict) or not 1 <= len(attributes) <= _MAX_ATTRIBUTES:
        raise InputError(f"A drawing must have from 1 to {_MAX_ATTRIBUTES} attributes, by name.")
    return {
        "drawing": _NAME.check(source["drawing"]),
        "positions": positions,
        "edges": edges,
        "attributes": {name: _attribute(values, nodes) for name, values in attributes.items()},
    }


def drawn_graph(source: dict[str, Any]) -> Graph:
    """Return the undirected graph of a checked drawing. All its attributes are features."""
    nodes = len(source["positions"])
    adjacency = np.zeros((nodes, nodes))
    for i, j, weight in source["edges"]:
        adjacency[i, j] = adjacency[j, i] = weight
    graph = Graph(adjacency, node_attributes=source["attributes"], name=source["drawing"])
    return select_features(graph, list(source["attributes"]))
