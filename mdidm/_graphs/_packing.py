"""A collection as a JSON description and one run of bytes, and back.

The description gives only names, types and shapes. Every array is cut from the run, in order, so a
false shape cannot make the reader allocate more than the file holds. Graphs with the same columns
are saved together as one `GraphStack`, with categories as codes.
"""

import math
import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdidm._graphs._checks import read_only
from mdidm._graphs._collection import Collection
from mdidm._graphs._columns import concatenate_aligned
from mdidm._graphs._graph import Graph
from mdidm._graphs._stack import GraphStack, check_stack, unstack
from mdidm._graphs._storage import CodedTable, concatenate_tables, downcast
from mdidm._graphs._tensors import Tensors
from mdidm._types import Floats

JSON: TypeAlias = Any

#: The fields of a `GraphStack` that are arrays, in the order of the run, and those that are names.
_TABLES = (
    *("sizes", "entries", "ends", "weights", "features", "masses", "node_names"),
    *("edge_features", "relations"),
)
_NAMES = ("names", "feature_names", "edge_feature_names", "relation_names")
_TENSOR_PARTS = ("nodes", "edges", "whole")


class ArrayReader:
    """Reads the arrays of a run of bytes, one after another."""

    def __init__(self, run: bytes) -> None:
        self.rest = memoryview(run)

    def _take(self, code: str, shape: Sequence[int]) -> NDArray[Any]:
        if not all(type(size) is int and 0 <= size < 2**31 for size in shape):
            raise ValueError("an array has an impossible shape")
        if not re.fullmatch(r"[<|]([biuf][1248]|U[1-9]\d{0,5})", code):
            raise ValueError("an array has an unknown type")
        length = math.prod(shape) * np.dtype(code).itemsize
        if length > len(self.rest):
            raise ValueError("an array is longer than the file")
        taken = self.rest[:length]
        self.rest = self.rest[length:]
        return np.frombuffer(taken, dtype=code).reshape(shape).copy()

    def floats(self, *shape: int) -> Floats:
        return self._take("<f8", shape)

    def array(self, entry: JSON) -> Any:
        """Read the array or the coded table that `_put` described."""
        if entry is None:
            return None
        if "codes" in entry:
            return CodedTable(self.array(entry["rows"]), self.array(entry["codes"]))
        if "items" not in entry:
            return self._take(entry["type"], entry["shape"])
        if any(isinstance(item, list | dict) for item in entry["items"]):
            raise ValueError("an item is neither a number nor text")
        return np.array(entry["items"], dtype=object)


def _put(table: Any, run: list[bytes]) -> JSON:
    """Add an array or a coded table to the run, and return its description."""
    if table is None:
        return None
    if isinstance(table, CodedTable):
        return {"rows": _put(table.rows, run), "codes": _put(table.codes, run)}
    if table.dtype.kind not in "biufU":
        return {"items": table.tolist()}
    table = table.astype(table.dtype.newbyteorder("<"), copy=False)
    run.append(table.tobytes())
    return {"type": table.dtype.str, "shape": table.shape}


def _layout(graph: Graph) -> tuple[Any, ...]:
    """Return a key that is equal for graphs that fit in one stack."""
    return (
        graph.feature_names or graph.n_features,
        graph.edge_feature_names,
        None if graph._edge_features is None else graph._edge_features.shape[1],
        tuple((key, table.dtype) for key, table in graph._node_attributes.items()),
        graph._masses is None,
        graph._node_names is None,
        graph._unused,
    )


def _pack_stack(members: dict[int, Graph], run: list[bytes]) -> JSON:
    """Append the tables of graphs with the same columns to `run`, and return their index."""
    graphs = list(members.values())
    first = graphs[0]
    weights = np.concatenate([graph._weights for graph in graphs])
    tables: dict[str, Any] = {
        "places": np.array(list(members)),
        "sizes": np.array([graph.n_nodes for graph in graphs]),
        "entries": np.array([len(graph._weights) for graph in graphs]),
        "ends": downcast(np.hstack([graph._ends for graph in graphs])),
        "weights": weights if (weights != 1).any() else None,
    }
    for key in ("features", "masses", "node_names", "edge_features"):
        own = [getattr(graph, f"_{key}") for graph in graphs]
        tables[key] = None if own[0] is None else concatenate_tables(own)
    entry = {key: _put(table, run) for key, table in tables.items()}
    relation_names = tuple(sorted({name for graph in graphs for name in graph.relation_names}))
    shares = [g.relation_weights if (t := g._relation_weights) is None else t for g in graphs]
    named = zip(shares, (graph.relation_names for graph in graphs), strict=True)
    relations = concatenate_aligned(named, relation_names) if relation_names else None
    return entry | {
        "relations": _put(relations, run),
        "attributes": {
            key: _put(concatenate_tables([graph._node_attributes[key] for graph in graphs]), run)
            for key in first._node_attributes
        },
        "names": [graph.name for graph in graphs],
        "feature_names": first.feature_names,
        "edge_feature_names": first.edge_feature_names,
        "relation_names": relation_names,
        "unused": first._unused,
    }


def _texts(names: JSON) -> Any:
    if names is not None and not all(isinstance(name, str) for name in names):
        raise ValueError("a name is no text")
    return None if names is None else tuple(names)


def _unpack_stack(entry: JSON, reader: ArrayReader) -> dict[int, Graph]:
    places = reader.array(entry["places"]).tolist()
    parts = {key: reader.array(entry[key]) for key in _TABLES}
    attributes = {key: reader.array(table) for key, table in entry["attributes"].items()}
    nodes, edges = map(tuple, map(_texts, entry["unused"]))
    parts |= {key: _texts(entry[key]) for key in _NAMES}
    stack = GraphStack(**parts, attributes=attributes, unused=(nodes, edges))
    check_stack(stack)
    return dict(zip(places, unstack(stack), strict=True))


def _pack_tensors(collection: Collection, run: list[bytes]) -> JSON:
    """Pack the graphs' PyG tensors, together where they have the same names and types."""
    groups: dict[Any, dict[int, list[NDArray[Any]]]] = {}
    for place, graph in enumerate(collection):
        if (tensors := graph._tensors) is not None:
            named = {("edge_index", ""): tensors.edge_index}
            for part in _TENSOR_PARTS:
                named |= {(part, name): array for name, array in getattr(tensors, part).items()}
            layout = tuple((*key, array.dtype.str, array.ndim) for key, array in named.items())
            key = layout, tuple(tensors.lost.items())
            groups.setdefault(key, {})[place] = list(named.values())
    return [
        {
            "places": _put(np.array(list(members)), run),
            "lost": dict(lost),
            "arrays": [
                {
                    "part": part,
                    "name": name,
                    "shapes": _put(np.array([array.shape for array in arrays], np.int64), run),
                    "values": _put(np.concatenate([array.ravel() for array in arrays]), run),
                }
                for (part, name, _, _), *arrays in zip(layout, *members.values(), strict=True)
            ],
        }
        for (layout, lost), members in groups.items()
    ]


def _unpack_tensors(entry: JSON, reader: ArrayReader, graphs: list[Graph]) -> None:
    places = reader.array(entry["places"]).tolist()
    found: list[dict[str, Any]] = [{part: {} for part in _TENSOR_PARTS} for _ in places]
    for each in entry["arrays"]:
        shapes = reader.array(each["shapes"])
        values = read_only(reader.array(each["values"]))
        pieces = np.split(values, np.cumsum(shapes.prod(axis=1))[:-1])
        for parts, shape, piece in zip(found, shapes.tolist(), pieces, strict=True):
            if each["part"] == "edge_index":
                parts["edge_index"] = piece.reshape(shape)
            else:
                parts[each["part"]][each["name"]] = piece.reshape(shape)
    for place, parts in zip(places, found, strict=True):
        tensors = Tensors(graphs[place].n_nodes, **parts, lost=dict(entry["lost"]))
        graphs[place]._set(_tensors=tensors)


def pack(collection: Collection, run: list[bytes]) -> JSON:
    """Add a collection's arrays to `run`, and return its description."""
    groups: dict[Any, dict[int, Graph]] = {}
    for place, graph in enumerate(collection):
        groups.setdefault(_layout(graph), {})[place] = graph
    molecules = [graph._molecule for graph in collection]
    return {
        "name": collection.name,
        "stacks": [_pack_stack(members, run) for members in groups.values()],
        "tensors": _pack_tensors(collection, run),
        "labels": _put(collection.labels, run),
        "attributes": {key: _put(column, run) for key, column in collection.attributes.items()},
        "molecules": molecules if any(molecules) else None,
        "rows": _put(collection.rows, run),
    }


def unpack(description: JSON, reader: ArrayReader) -> Collection:
    """Read what `pack` wrote. A malformed description raises whatever Python makes of it."""
    found: dict[int, Graph] = {}
    for entry in description["stacks"]:
        found |= _unpack_stack(entry, reader)
    graphs = [found[place] for place in range(len(found))]
    for entry in description["tensors"]:
        _unpack_tensors(entry, reader, graphs)
    labels = reader.array(description["labels"])
    attributes = {key: reader.array(column) for key, column in description["attributes"].items()}
    for place, text in enumerate(description.get("molecules") or ()):
        graphs[place]._set(_molecule=None if text is None else str(text))
    rows = reader.array(description.get("rows"))
    return Collection(graphs, labels, attributes=attributes, name=description["name"], rows=rows)
