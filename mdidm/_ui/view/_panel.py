"""One graph as the component draws it: `Panel` in types.js."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mdidm._charts import (
    STRETCH,
    Colouring,
    edge_pairs,
    edge_thickness,
    ink_on,
    node_features,
    skeleton,
    summary,
)
from mdidm._graphs import ATOM_FEATURES, Graph, molecule_of
from mdidm._perturbations import Changes, label_columns
from mdidm._text import number
from mdidm._types import Floats, Ints
from mdidm._ui.view._arrangement import Arrangement

#: Larger graphs are drawn, but not edited by hand.
MOST_NODES, MOST_EDGES = 500, 1500
#: Of more edges than this only a sample is sent, and neighbourhoods do not light up.
_SENT_EDGES = 20_000
_MOST_FIELDS = 40


class Field(NamedTuple):
    """A feature to edit: the one-hot columns of an attribute's labels, or a number's column."""

    name: str
    labels: dict[str, int]
    column: int = 0


def fields(graph: Graph) -> list[Field]:
    """Return the features that can be set. Of an atom's, all follow from its element and bonds."""
    names, table = graph.feature_names, graph.features
    if names is None and (labels := label_columns(graph, "")[1]):
        return [Field("", labels)]
    found: dict[str, Field] = {}
    binary = np.asarray(np.isin(table, (0, 1)).all(axis=0))
    for column, name in enumerate(names or [f"feature {k}" for k in range(table.shape[1])]):
        attribute, sign, label = name.partition("=")
        if attribute and sign and binary[column]:
            found.setdefault(f"{attribute}=", Field(attribute, {})).labels[label] = column
        else:
            found[name] = Field(name, {}, column)
    following = set(ATOM_FEATURES) - {"element"} if molecule_of(graph) else set()
    return [field for field in found.values() if field.name not in following][:_MOST_FIELDS]


def _editable(field: Field, table: Floats) -> dict[str, Any]:
    if not field.labels:
        return {"name": field.name, "labels": None, "values": table[:, field.column].tolist()}
    labels, hot = [*field.labels, ""], table[:, list(field.labels.values())]
    values = [labels[k] for k in np.where(hot.any(axis=1), hot.argmax(axis=1), -1)]
    return {"name": field.name or "label", "labels": labels[:-1], "values": values}


def colours(colouring: Colouring, side: int, unit: str = "") -> dict[str, Any]:
    fills = colouring.fills(side)
    inks = {fill: ink_on(fill) for fill in set(fills)}
    ends = [number(end, digits=2) + unit for end in colouring.limits]
    return {
        "fills": fills,
        "inks": [inks[fill] for fill in fills],
        "legend": colouring.listed(),
        "scale": None if colouring.categories else [colouring.title, *ends],
    }


def marks(changes: Changes | None, after: bool) -> dict[str, tuple[Ints, Ints]]:
    """The nodes and the edges under each mark, in the graph before the changes or after them."""
    if changes is None:
        return {}
    if not after:
        return {"removed": (changes.removed_nodes, changes.removed_edges)}
    altered = np.vstack([changes.reweighted_edges, changes.relabelled_edges])
    added = changes.added_nodes, changes.added_edges
    return {"changed": (changes.changed_nodes, altered), "added": added}


def _edges(graph: Graph, pairs: Ints, marked: Sequence[Any], dashes: dict[str, str]) -> list[Any]:
    if not len(pairs):
        return []
    n, (source, target) = graph.n_nodes, graph.edges
    keys = pairs @ [n, 1]
    entry = np.searchsorted(source * n + target, keys)
    mark, dash = np.full((2, len(pairs)), "", dtype=object)
    for name, (_, some) in marked:
        mark[np.isin(keys, some @ [n, 1])] = name
    if dashes and graph.relation_names:
        styles = [
            dashes[name].replace("px", "").replace("solid", "") for name in graph.relation_names
        ]
        dash = np.array(styles, dtype=object)[graph.relation_weights[entry].argmax(axis=1)]
    columns = *pairs.T, edge_thickness(graph, pairs).round(2), graph.weights[entry], mark, dash
    return list(zip(*(column.tolist() for column in columns), strict=True))


def panel(
    graph: Graph,
    unscaled: Graph,
    place: Arrangement,
    colouring: Colouring,
    side: int,
    marked: dict[str, tuple[Ints, Ints]],
) -> dict[str, Any]:
    """`graph` is drawn, and the features of `unscaled` are those that an edit sets."""
    n, points, pairs = graph.n_nodes, place.points * [STRETCH, 1], edge_pairs(graph)
    complete, editable = len(pairs) <= _SENT_EDGES, n <= MOST_NODES and len(pairs) <= MOST_EDGES
    if not complete:
        pairs = pairs[np.linspace(0, len(pairs) - 1, MOST_EDGES).astype(int)]
    formula = skeleton(graph, pairs, points)
    table = unscaled.features
    return {
        "side": "",
        "title": graph.name,
        "size": summary(graph),
        "stamp": place.stamp,
        "ids": place.ids.tolist(),
        "names": [name[:60] for name in graph.node_names],
        "features": [", ".join(parts) for parts in node_features(graph, range(n))],
        "x": points[:, 0].round(3).tolist(),
        "y": points[:, 1].round(3).tolist(),
        "reach": (place.reach * [STRETCH, 1]).tolist(),
        "radii": np.sqrt(graph.masses * n).clip(0.5, 2).round(2).tolist(),
        "colours": colours(colouring, side),
        "marks": {str(node): name for name, (nodes, _) in marked.items() for node in nodes},
        "directed": graph.directed,
        "complete": complete,
        "edges": _edges(graph, pairs, list(marked.items()), {} if formula else colouring.dashes()),
        "formula": formula
        and {
            "labels": formula.labels,
            "colours": formula.colours,
            "numbers": [
                [number, *at]
                for number, at in zip(formula.numbers, formula.aside.round(3).tolist(), strict=True)
            ],
            "orders": formula.orders if molecule_of(unscaled) else None,
            "strokes": [
                [int(bond), *ends.ravel().round(3).tolist(), dashed]
                for bond, ends, dashed in zip(
                    formula.bond, formula.strokes, formula.dashed, strict=True
                )
            ],
        },
        "fields": [_editable(field, table) for field in fields(unscaled)] if editable else None,
    }
