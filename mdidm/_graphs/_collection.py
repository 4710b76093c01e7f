"""A data set of graphs."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._graphs import _checks
from mdidm._graphs._graph import Graph


def as_graphs(graphs: Iterable[Graph], what: str = "graphs") -> tuple[Graph, ...]:
    """Check that a caller passed some graphs."""
    if isinstance(graphs, str | bytes) or not isinstance(graphs, Iterable):
        raise InputError(f"{what} must be a sequence of graphs, not a {type(graphs).__name__}.")
    found = tuple(graphs)
    if not found:
        raise InputError(f"{what} is empty: at least one graph is needed.")
    for item in found:
        if not isinstance(item, Graph):
            raise InputError(
                f"Expected an mdidm.Graph, not {type(item).__module__}.{type(item).__name__}. "
                "Convert it with mdidm.Graph(...), Graph.from_networkx or Graph.from_pyg."
            )
    return found


class Collection(Sequence[Graph]):
    """An immutable sequence of graphs.

    `labels` holds one class or target value for each graph, or is None. `attributes` holds any
    further columns about the graphs. A slice or an array of indices gives a collection.
    """

    def __init__(
        self,
        graphs: Iterable[Graph],
        labels: Any = None,
        *,
        attributes: Mapping[str, Any] | None = None,
        name: str = "",
    ) -> None:
        self._graphs = as_graphs(graphs)
        self._labels = None if labels is None else _checks.frozen(np.array(labels))
        if self._labels is not None and self._labels.shape != (len(self),):
            raise InputError(
                f"There are {len(self)} graphs, but the labels have shape {self._labels.shape}."
            )
        self._attributes = {
            str(key): _checks.column(values, len(self), key)
            for key, values in (attributes or {}).items()
        }
        self._name = str(name)

    @property
    def labels(self) -> NDArray[Any] | None:
        return self._labels

    @property
    def attributes(self) -> Mapping[str, NDArray[Any]]:
        return MappingProxyType(self._attributes)

    @property
    def name(self) -> str:
        return self._name

    def __len__(self) -> int:
        return len(self._graphs)

    @overload
    def __getitem__(self, index: int) -> Graph: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | NDArray[Any]) -> Collection: ...
    def __getitem__(self, index: Any) -> Graph | Collection:
        if isinstance(index, int | np.integer):
            return self._graphs[index]
        chosen = np.arange(len(self))[index]
        return Collection(
            [self._graphs[i] for i in chosen],
            None if self._labels is None else self._labels[chosen],
            attributes={key: values[chosen] for key, values in self._attributes.items()},
            name=self._name,
        )

    def __repr__(self) -> str:
        return f"Collection({self._name!r}, graphs={len(self)})"

    @cached_property
    def digest(self) -> str:
        content = [
            self._name,
            [graph.digest for graph in self._graphs],
            None if self._labels is None else self._labels.tolist(),
            {key: values.tolist() for key, values in self._attributes.items()},
        ]
        return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()

    def with_graphs(self, graphs: Iterable[Graph]) -> Collection:
        """The same labels and attributes on changed graphs."""
        return Collection(graphs, self._labels, attributes=self._attributes, name=self._name)


def as_graph(graph: Any) -> Graph:
    """The one graph that a caller passed."""
    return as_graphs([graph])[0]


def as_collection(graphs: Any, what: str = "graphs") -> Collection:
    """The graph or graphs that a caller passed, with the labels that they have."""
    if isinstance(graphs, Collection):
        return graphs
    return Collection(as_graphs([graphs] if isinstance(graphs, Graph) else graphs, what))
