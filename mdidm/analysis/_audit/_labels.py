"""The labels that a node can be given, and where each stands in its features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm._graphs import Graph, tensors_of
from mdidm._perturbations import label_columns
from mdidm._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Labels:
    """Label k is `values[k]` in the feature `columns`. `attribute` is None for integer codes.

    `feature_names` are the graph's, and then those of the labels that only other graphs have.
    """

    attribute: str | None
    names: tuple[str, ...]
    shown: tuple[str, ...]
    columns: Ints
    values: Floats
    feature_names: tuple[str, ...] | None
    of_node: Ints  # -1 for a node without a label

    def step(self, graph: Graph, node: int, label: int) -> tuple[str, dict[str, Any]]:
        """The perturbation that gives `node` this label, and its parameters."""
        if self.attribute is not None:
            return "set-label", {
                "node": node,
                "label": self.names[label],
                "attribute": self.attribute,
            }
        row = graph.features[node].copy()
        row[self.columns] = self.values[label]
        return "set-features", {"node": node, "values": ", ".join(f"{v:.0f}" for v in row)}


def _is_coded(graph: Graph) -> bool:
    """Whether `x` holds integers, as for an embedding, whose first column is the node's type."""
    tensors = tensors_of(graph)
    return tensors is not None and "x" in tensors.nodes and tensors.nodes["x"].dtype.kind in "iu"


def labels_of(graphs: Sequence[Graph], shown: Mapping[str, str]) -> list[Labels | None]:
    """For each graph, the labels of the whole data set, or None if its features hold none."""
    found = [label_columns(graph, "") for graph in graphs]
    if all(map(_is_coded, graphs)) and not all(len(columns) > 1 for _, columns in found):
        codes = np.unique(np.concatenate([graph.features[:, 0] for graph in graphs]))
        names = tuple(f"{code:.0f}" for code in codes)
        titles, column = tuple(shown.get(name, name) for name in names), np.zeros(1, dtype=np.int64)
        return [
            Labels(None, names, titles, column, codes[:, None], g.feature_names, at)
            for g in graphs
            for at in [np.searchsorted(codes, g.features[:, 0])]
        ]
    known: dict[str, dict[str, None]] = {}
    for attribute, columns in found:
        known.setdefault(attribute, {}).update(dict.fromkeys(columns))
    return [
        _one_hot(graph, attribute, columns, tuple(known[attribute]), shown) if columns else None
        for graph, (attribute, columns) in zip(graphs, found, strict=True)
    ]


def _one_hot(
    graph: Graph,
    attribute: str,
    own: dict[str, int],
    names: tuple[str, ...],
    shown: Mapping[str, str],
) -> Labels:
    feature_names, width = graph.feature_names, graph.features.shape[1]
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
    return Labels(attribute, names, titles, columns, np.eye(len(names)), feature_names, of_node)
