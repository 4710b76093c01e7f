"""What a PyG `Data` object held beyond its graph, so that a model can be given it back exactly."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdidm._types import Ints

Arrays: TypeAlias = Mapping[str, NDArray[Any]]


def is_index(name: str) -> bool:
    """Return whether PyG takes an attribute of this name to hold the numbers of nodes."""
    return "index" in name or name == "face"


@dataclass(frozen=True, eq=False)
class Tensors:
    """A graph as a model takes it. Each array keeps its own type and shape.

    `edge_index` keeps the order of the edges, the parallel ones and those of weight 0. `nodes`
    and `edges` have a row for each node and each column of `edge_index`, and `whole` is about the
    graph. `lost` says, by name, why an attribute could not be kept. The copy that a graph keeps
    has no rows of `x`, whose values are its features.
    """

    n_nodes: int
    edge_index: Ints
    nodes: Arrays = field(default_factory=dict)
    edges: Arrays = field(default_factory=dict)
    whole: Arrays = field(default_factory=dict)
    lost: Mapping[str, str] = field(default_factory=dict)

    @property
    def weight_name(self) -> str:
        """PyG's `from_networkx` calls the edges' weights `weight`."""
        named = "weight" in self.edges and "edge_weight" not in self.edges
        usable = named and self.edges["weight"].ndim == 1 and (self.edges["weight"] >= 0).all()
        return "weight" if usable else "edge_weight"

    def copy(self) -> "Tensors":
        """Return the same tensors in new, writable memory."""
        nodes, edges, whole = (
            {name: array.copy() for name, array in tables.items()}
            for tables in (self.nodes, self.edges, self.whole)
        )
        return Tensors(self.n_nodes, self.edge_index.copy(), nodes, edges, whole, self.lost)

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.n_nodes, sorted(self.lost))).encode())
        for tables in ({"": self.edge_index}, self.nodes, self.edges, self.whole):
            for name, array in sorted(tables.items()):
                digest.update(repr((name, array.dtype.str, array.shape)).encode() + array.tobytes())
            digest.update(b";")
        return digest.hexdigest()


def disjoint_union(parts: Sequence[Tensors]) -> Tensors:
    """Join graphs that have the same tables into one."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0] + [part.n_nodes for part in parts])
    index = np.hstack([part.edge_index + start for part, start in zip(parts, starts, strict=False)])
    nodes, edges, whole = (
        {name: np.concatenate([each[name] for each in tables]) for name in tables[0]}
        for tables in zip(*((part.nodes, part.edges, part.whole) for part in parts), strict=True)
    )
    return Tensors(int(starts[-1]), index, nodes, edges, whole, parts[0].lost)
