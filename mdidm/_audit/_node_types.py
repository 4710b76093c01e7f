"""The types that a node can be given, and where each stands in its features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._drafts import in_order
from mdidm._graphs import Graph, Names, are_codes
from mdidm._perturbations import label_columns
from mdidm._types import Ints


@dataclass(frozen=True, eq=False)
class NodeTypes:
    """Type k of `attribute` is `names[k]`, is shown as `shown[k]` and is hot in `columns[k]`.

    `feature_names` are the graph's, and then those of the types that only other graphs have.
    """

    attribute: str
    names: tuple[str, ...]
    shown: tuple[str, ...]
    columns: Ints
    feature_names: Names
    of_node: Ints  # -1 for a node without a type


def node_types(graphs: Sequence[Graph], shown: Mapping[str, str]) -> list[NodeTypes | None]:
    """Return for each graph the types of the whole data set, or None if its features hold none."""
    found = [label_columns(graph, "") for graph in graphs]
    known: dict[str, dict[str, None]] = {}
    for attribute, columns in found:
        known.setdefault(attribute, {}).update(dict.fromkeys(columns))
    if are_codes("x", graphs[0].feature_names):
        known = {attribute: dict.fromkeys(in_order(names)) for attribute, names in known.items()}
    return [
        _of_graph(graph, attribute, columns, tuple(known[attribute]), shown)
        if columns and attribute != "degree"
        else None
        for graph, (attribute, columns) in zip(graphs, found, strict=True)
    ]


def _of_graph(
    graph: Graph,
    attribute: str,
    own: dict[str, int],
    names: tuple[str, ...],
    shown: Mapping[str, str],
) -> NodeTypes:
    feature_names, width = graph.feature_names, graph.n_features
    if feature_names is None:
        names = tuple(own)
    else:
        new = [name for name in names if name not in own]
        own = own | {name: width + k for k, name in enumerate(new)}
        feature_names += tuple(f"{attribute}={name}" for name in new)
    columns = np.array([own[name] for name in names])
    table = np.where(columns < width, graph.features[:, columns.clip(max=width - 1)], 0)
    hot = ((table != 0).sum(axis=1) == 1) & (table.max(axis=1) == 1)
    titles = tuple(shown.get(name, name) for name in names)
    of_node = np.where(hot, table.argmax(axis=1), -1)
    return NodeTypes(attribute, names, titles, columns, feature_names, of_node)


def binary_columns(graphs: Sequence[Graph], types: Sequence[NodeTypes | None]) -> list[Ints]:
    """Return each graph's columns that hold only 0 and 1 in the data set, and are no category."""
    keys = [graph.feature_names or range(graph.n_features) for graph in graphs]
    excluded: set[str | int] = {"degree", "constant"}
    for graph, names in zip(graphs, keys, strict=True):
        table = graph.features
        excluded.update(names[k] for k in np.flatnonzero(((table != 0) & (table != 1)).any(axis=0)))
        excluded.update(name for name in graph.feature_names or () if "=" in name)
    if all(each is not None and each.feature_names is None for each in types):  # one-hot rows
        return [np.zeros(0, dtype=np.int64)] * len(graphs)
    return [np.flatnonzero([name not in excluded for name in names]) for names in keys]
