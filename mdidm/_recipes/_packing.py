"""A collection as a JSON description and one run of bytes, and back.

The description gives only names, types and shapes. Every array is cut from the run, in order, so a
false shape cannot make the reader allocate more than the file holds. Graphs with the same columns
are saved together as one `GraphStack`, with categories as codes.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._graphs import (
    CodedTable,
    Collection,
    Graph,
    GraphStack,
    Tensors,
    check_stack,
    molecule_text,
    stacks,
    tensors_of,
    unstack,
    with_molecule_text,
    with_tensors,
)
from mdidm._recipes._json import JSON
from mdidm._types import Floats

#: The fields of a `GraphStack` that are arrays, in the order of the run, and those that are names.
_TABLES = (
    *("sizes", "entries", "ends", "weights", "features", "masses", "node_names"),
    *("edge_features", "relations"),
)
_NAMES = ("names", "feature_names", "edge_feature_names", "relation_names")
_TENSOR_PARTS = ("nodes", "edges", "whole")


class Cursor:
    """Hands out the run piece by piece."""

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
        taken, self.rest = self.rest[:length], self.rest[length:]
        return np.frombuffer(taken, dtype=code).reshape(shape).copy()

    def floats(self, *shape: int) -> Floats:
        return self._take("<f8", shape)

    def array(self, entry: JSON) -> Any:
        """The inverse of `_put`."""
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
    if table is None:
        return None
    if isinstance(table, CodedTable):
        return {"rows": _put(table.rows, run), "codes": _put(table.codes, run)}
    if table.dtype.kind not in "biufU":
        return {"items": table.tolist()}
    table = table.astype(table.dtype.newbyteorder("<"), copy=False)
    run.append(table.tobytes())
    return {"type": table.dtype.str, "shape": table.shape}


def _pack_stack(places: list[int], stack: GraphStack, run: list[bytes]) -> JSON:
    entry = {"places": _put(np.array(places), run), "unused": stack.unused}
    entry |= {key: _put(getattr(stack, key), run) for key in _TABLES}
    entry["attributes"] = {key: _put(table, run) for key, table in stack.attributes.items()}
    return entry | {key: getattr(stack, key) for key in _NAMES}


def _texts(names: JSON) -> Any:
    if names is not None and not all(isinstance(name, str) for name in names):
        raise ValueError("a name is no text")
    return None if names is None else tuple(names)


def _unpack_stack(entry: JSON, cursor: Cursor) -> dict[int, Graph]:
    places = cursor.array(entry["places"]).tolist()
    parts = {key: cursor.array(entry[key]) for key in _TABLES}
    attributes = {key: cursor.array(table) for key, table in entry["attributes"].items()}
    nodes, edges = map(tuple, map(_texts, entry["unused"]))
    parts |= {key: _texts(entry[key]) for key in _NAMES}
    stack = GraphStack(**parts, attributes=attributes, unused=(nodes, edges))
    check_stack(stack)
    return dict(zip(places, unstack(stack), strict=True))


def _pack_tensors(collection: Collection, run: list[bytes]) -> JSON:
    """Graphs whose tensors have the same names and types are saved together."""
    groups: dict[Any, dict[int, list[NDArray[Any]]]] = {}
    for place, graph in enumerate(collection):
        if (tensors := tensors_of(graph)) is not None:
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


def _unpack_tensors(entry: JSON, cursor: Cursor, graphs: list[Graph]) -> None:
    places = cursor.array(entry["places"]).tolist()
    found: list[dict[str, Any]] = [{part: {} for part in _TENSOR_PARTS} for _ in places]
    for each in entry["arrays"]:
        shapes, values = cursor.array(each["shapes"]), cursor.array(each["values"])
        values.setflags(write=False)
        pieces = np.split(values, np.cumsum(shapes.prod(axis=1))[:-1])
        for parts, shape, piece in zip(found, shapes.tolist(), pieces, strict=True):
            if each["part"] == "edge_index":
                parts["edge_index"] = piece.reshape(shape)
            else:
                parts[each["part"]][each["name"]] = piece.reshape(shape)
    for place, parts in zip(places, found, strict=True):
        tensors = Tensors(graphs[place].n_nodes, **parts, lost=dict(entry["lost"]))
        graphs[place] = with_tensors(graphs[place], tensors)


def pack(collection: Collection, run: list[bytes]) -> JSON:
    """The description. The arrays are added to `run`."""
    molecules = list(map(molecule_text, collection))
    return {
        "name": collection.name,
        "stacks": [_pack_stack(places, stack, run) for places, stack in stacks(collection)],
        "tensors": _pack_tensors(collection, run),
        "labels": _put(collection.labels, run),
        "attributes": {key: _put(column, run) for key, column in collection.attributes.items()},
        "molecules": molecules if any(molecules) else None,
        "rows": _put(collection.rows, run),
    }


def unpack(description: JSON, cursor: Cursor) -> Collection:
    """The inverse of `pack`. A malformed description raises whatever Python makes of it."""
    found: dict[int, Graph] = {}
    for entry in description["stacks"]:
        found |= _unpack_stack(entry, cursor)
    graphs = [found[place] for place in range(len(found))]
    for entry in description["tensors"]:
        _unpack_tensors(entry, cursor, graphs)
    labels = cursor.array(description["labels"])
    attributes = {key: cursor.array(column) for key, column in description["attributes"].items()}
    for place, text in enumerate(description.get("molecules") or ()):
        graphs[place] = with_molecule_text(graphs[place], None if text is None else str(text))
    rows = cursor.array(description.get("rows"))
    return Collection(graphs, labels, attributes=attributes, name=description["name"], rows=rows)
