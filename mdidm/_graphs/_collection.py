"""A data set of graphs."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from mdidm._drafts import warn_of
from mdidm._errors import InputError
from mdidm._graphs import _checks
from mdidm._graphs._foreign import as_graphs, is_one_graph, members, own_label
from mdidm._graphs._graph import Graph
from mdidm._graphs._storage import CodedTable
from mdidm._types import Ints


class Collection(Sequence[Graph]):
    """An immutable sequence of graphs. A slice or an array of indices gives a collection.

    Parameters
    ----------
    graphs : sequence of graphs
        NetworkX graphs, PyG `Data` and data sets, and RDKit molecules are converted.
    labels : one class or target value for each graph, optional
        By default a PyG object's `y`, or a NetworkX graph's own "label" or "y".
    attributes : mapping from a name to one value for each graph, optional
    name : str, optional
    rows, decision : optional
        What a reader found; see the attributes of these names.

    Examples
    --------
    >>> paths = [generate("path", nodes=n) for n in (2, 3, 4)]
    >>> Collection(paths, ["short", None, "long"]).labelled.tolist()
    [True, False, True]
    """

    _rows: Ints | None = None  # None: 0, 1, 2 and so on

    def __init__(
        self,
        graphs: Iterable[Any],
        labels: Any = None,
        *,
        attributes: Mapping[str, Any] | None = None,
        name: str = "",
        rows: Any = None,
        decision: Mapping[str, str] | None = None,
    ) -> None:
        items = members(graphs, "graphs")
        self._graphs = as_graphs(items)
        if labels is None and not all(isinstance(item, Graph) for item in items):
            labels = list(map(own_label, items))
            attributes = {**_several_targets(items), **(attributes or {})}
        self._labels = None if labels is None else _labels(labels, len(self))
        self._attributes = {
            str(key): _checks.column(values, len(self), key)
            for key, values in (attributes or {}).items()
        }
        self._name = str(name)
        self._decision = dict(decision or {})
        if rows is not None:
            self._rows = _rows(rows, len(self))

    @property
    def labels(self) -> NDArray[Any] | None:
        """Each graph's label, or None. A gap is NaN among numbers and None among text."""
        return None if self._labels is None else _checks.read_only(self._labels)

    @property
    def labelled(self) -> NDArray[np.bool_]:
        """Whether each graph has a label."""
        if self._labels is None:
            return np.zeros(len(self), dtype=bool)
        return np.array([not _checks.is_missing(label) for label in self._labels.tolist()])

    @property
    def attributes(self) -> Mapping[str, NDArray[Any]]:
        """Further columns about the graphs, such as "split"."""
        return MappingProxyType({k: _checks.read_only(v) for k, v in self._attributes.items()})

    @property
    def rows(self) -> Ints:
        """Each graph's row in its table or file, as `pandas.read_csv` numbers them."""
        return _checks.read_only(np.arange(len(self)) if self._rows is None else self._rows)

    @property
    def name(self) -> str:
        """The data set's name."""
        return self._name

    @property
    def decision(self) -> Mapping[str, str]:
        """The readers' options as they were settled for these graphs; see `load_collection`."""
        return MappingProxyType(self._decision)

    def __len__(self) -> int:
        return len(self._graphs)

    def __iter__(self) -> Iterator[Graph]:
        return iter(self._graphs)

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
            rows=self.rows[chosen],
            decision=self._decision,
        )

    def __repr__(self) -> str:
        return f"Collection({self._name!r}, graphs={len(self)})"

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the graphs, labels, attributes, name and rows."""
        rows = [] if self._rows is None else [str(self._rows.tolist())]
        content = [
            self._name,
            [graph.digest for graph in self._graphs] + rows,
            None if self._labels is None else self._labels.tolist(),
            {key: values.tolist() for key, values in self._attributes.items()},
        ]
        return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()

    def with_graphs(self, graphs: Iterable[Graph]) -> Collection:
        """Return the same labels, attributes and rows on changed graphs."""
        return Collection(
            graphs,
            self._labels,
            attributes=self._attributes,
            name=self._name,
            rows=self._rows,
            decision=self._decision,
        )


def _rows(rows: Any, count: int) -> Ints | None:
    array = np.array(rows)
    if array.shape != (count,) or array.dtype.kind not in "iu" or (array < 0).any():
        raise InputError(f"The rows must be {count} whole numbers from 0, one for each graph.")
    return None if (array == np.arange(count)).all() else array.astype(np.int64)


def _labels(labels: Any, count: int) -> NDArray[Any] | None:
    """Return numbers with NaN for a gap, text with None for a gap, or None if all are gaps."""
    array = np.array(labels.tolist() if hasattr(labels, "detach") else labels)
    if array.shape != (count,):
        raise InputError(f"There are {count} graphs, but the labels have shape {array.shape}.")
    gaps = [_checks.is_missing(label) for label in (labels if array.dtype.kind in "OU" else array)]
    if all(gaps):
        return None
    if any(gaps) and array.dtype.kind != "f":
        return _checks.column(labels, count, "labels")
    return array


def bytes_held(collection: Collection) -> int:
    """Estimate the bytes that a collection takes. Rows that graphs share count once."""
    tables: list[Any] = [collection.labels, *collection.attributes.values()]
    for g in collection:
        tables += [g._ends, g._features, g._masses, g._node_names, *g._node_attributes.values()]
        tables += [g._weights, g._edge_features, g._relation_weights]
        if (own := g._tensors) is not None:
            tables += [own.edge_index, *own.nodes.values(), *own.edges.values()]
            tables += own.whole.values()
    arrays = {id(t.rows): t.rows for t in tables if isinstance(t, CodedTable)}
    arrays |= {id(t): t.codes if isinstance(t, CodedTable) else t for t in tables if t is not None}
    size = sum(120 + array.nbytes for array in arrays.values())
    texts = {text for array in arrays.values() if array.dtype == object for text in array.tolist()}
    columns = {id(g.feature_names): g.feature_names or () for g in collection}
    texts.update(*columns.values(), (g.name for g in collection), (g._molecule for g in collection))
    return size + sum(60 + len(str(text)) for text in texts) + 500 * len(collection)


def _several_targets(items: Sequence[Any]) -> dict[str, Any]:
    """Return a column for each task of a PyG data set whose `y` is one row for each graph."""
    shapes = {tuple(getattr(getattr(item, "y", None), "shape", ())) for item in items}
    shape = shapes.pop()
    if shapes or len(shape) != 2 or shape[0] != 1 or shape[1] < 2:
        return {}
    warn_of(
        [
            f"Each graph's y holds {shape[1]} targets, so the graphs have no labels. The targets "
            f"are the attributes 'y[0]' to 'y[{shape[1] - 1}]'."
        ]
    )
    table = np.array([item.y[0].tolist() for item in items], dtype=np.float64)
    return {f"y[{task}]": column for task, column in enumerate(table.T)}


def as_collection(graphs: Any, what: str = "graphs") -> Collection:
    """Return the graph or graphs of the argument `what` as a collection, with their labels."""
    if isinstance(graphs, Collection):
        return graphs
    if is_one_graph(graphs):
        return Collection([graphs])
    name = getattr(graphs, "name", None)
    return Collection(members(graphs, what), name=name if isinstance(name, str) else "")
