"""Perturbations of a graph's node features."""

from dataclasses import replace

import numpy as np

from mdidm._drafts import category_text
from mdidm._errors import InputError
from mdidm._generators import Stream, below, normal
from mdidm._graphs import Graph, draw_order, hot_columns, numeric_order
from mdidm._perturbations._editing import Perturbed, pick_node, same_nodes
from mdidm._text import count as counted
from mdidm._types import Floats


def _lengths(table: Floats) -> Floats:
    return np.asarray(np.linalg.norm(table, axis=1, keepdims=True))


def feature_noise(graph: Graph, rng: Stream, radius: float, ball: float) -> Perturbed:
    """Move each node by a vector drawn uniformly from the ball of `radius`."""
    columns = draw_order(graph)
    table = graph.features.copy()
    # A point on the sphere, less two of its coordinates, is uniform in the ball.
    sphere = normal(rng, (graph.n_nodes, len(columns) + 2))
    table[:, columns] += radius * (sphere / _lengths(sphere))[:, :-2]
    if ball:
        table *= ball / np.maximum(_lengths(table), ball)
    moved = float(_lengths(table - graph.features).max())
    projected = f" and projected them onto the ball of radius {ball:g}" if ball else ""
    summary = (
        f"Added noise of length up to {radius:g} to the features{projected}; "
        f"the furthest node moved by {moved:.3g}."
    )
    return replace(
        same_nodes(graph.replace(features=table), radius, moved, summary), fell_short=False
    )


def _numbers(text: str) -> Floats:
    try:
        return np.array([float(part) for part in text.replace(",", " ").split()])
    except ValueError:
        raise InputError(f"values must be numbers between commas, not {text[:60]!r}.") from None


def parse_features(graph: Graph, text: str) -> Floats:
    """Return one node's features from text such as "1, 0.5"."""
    row = _numbers(text)
    width = graph.n_features
    if len(row) != width:
        raise InputError(
            f"The graph has {counted(width, 'feature')}, but got {counted(len(row), 'value')}."
        )
    return row


def _one_value(graph: Graph, rng: Stream, column: int, values: str) -> float:
    if column >= graph.n_features:
        last = graph.n_features - 1
        raise InputError(f"There is no feature {column}: the columns are 0 to {last}.")
    numbers = _numbers(values) if values.strip() else normal(rng, (1,))
    if len(numbers) != 1:
        raise InputError(f"One column takes one value, but got {len(numbers)}.")
    return float(numbers[0])


def set_features(graph: Graph, rng: Stream, node: int, values: str, column: int) -> Perturbed:
    """Set a node's features, or only the one in `column`. Without `values`, draw them."""
    node = pick_node(graph, node, rng)
    table = graph.features.copy()
    if column >= 0:
        table[node, column] = _one_value(graph, rng, column, values)
    elif values.strip():
        table[node] = parse_features(graph, values)
    else:
        columns = draw_order(graph)
        table[node, columns] = normal(rng, (len(columns),))
    result = graph.replace(features=table)
    moved = float(np.linalg.norm(table[node] - graph.features[node]))
    summary = f"Moved the features of node {graph.node_names[node]} by {moved:.3g}."
    return same_nodes(result, 1, int(result != graph), summary)


def label_columns(graph: Graph, attribute: str) -> tuple[str, dict[str, int]]:
    """Return the attribute whose label `set-label` sets, and the column of each of its labels.

    By default that is the first one-hot attribute. Unnamed one-hot features are the labels "0",
    "1" and so on of the attribute "".
    """
    names = graph.feature_names
    if names is None:
        one_hot = not attribute and hot_columns(graph.features) is not None
        return "", {str(i): i for i in range(graph.features.shape[1]) if one_hot}
    attribute = attribute or next((name.split("=")[0] for name in names if "=" in name), "")
    prefix = attribute + "="
    return attribute, {
        n.removeprefix(prefix): i for i, n in enumerate(names) if n.startswith(prefix)
    }


def set_label(graph: Graph, rng: Stream, node: int, label: str, attribute: str) -> Perturbed:
    """Give a node another label of a one-hot attribute. Without `label`, draw one."""
    node = pick_node(graph, node, rng)
    explicit = bool(label or attribute)
    attribute, columns = label_columns(graph, attribute)
    if explicit and not columns:
        which = f" for {attribute[:60]!r}" if attribute else ""
        raise InputError(f"The graph has no one-hot features{which}, so there is no label to set.")
    table = graph.features.copy()
    names = graph.feature_names
    if not label:
        top = max(columns, key=lambda each: table[node, columns[each]], default="")
        used = set(draw_order(graph))
        others = sorted(
            each
            for each, column in columns.items()
            if column in used and (each != top or not table[node, column])
        )
        if not others:
            return same_nodes(graph, 1, 0, "Changed nothing: the features hold no other label.")
        label = others[below(rng, len(others), 1)[0]]
    if is_new := label not in columns:
        if names is None:
            raise InputError(f"The labels are 0 to {len(columns) - 1}, not {label[:60]!r}.")
        columns[label] = len(names)
        table = np.pad(table, ((0, 0), (0, 1)))
        names = (*names, f"{attribute}={label}")
    row = table[node].copy()
    table[node, list(columns.values())] = 0
    table[node, columns[label]] = 1
    name = graph.node_names[node]
    if (table[node] == row).all():
        return same_nodes(graph, 1, 0, f"Changed nothing: node {name} has the label {label}.")
    attributes = dict(graph.node_attributes)
    if attribute in attributes:  # so that choosing it as a feature again keeps the change
        raw = [None if v is None or v != v else category_text(v) for v in attributes[attribute]]
        raw[node] = label
        attributes[attribute] = np.array(raw, dtype=object)
    if is_new and names is not None:
        order = numeric_order(names)
        table = table[:, order]
        names = tuple(names[column] for column in order)
    result = graph.replace(features=table, feature_names=names, node_attributes=attributes)
    return same_nodes(result, 1, 1, f"Gave node {name} the label {label}.")


def recompute_degree(graph: Graph, rng: Stream) -> Perturbed:
    """Set a "degree" feature to the degree, after steps that held the features fixed."""
    names = graph.feature_names or ()
    table = graph.features.copy()
    if "degree" not in names:
        return same_nodes(graph, 1, 0, "Changed nothing: the degree is not among the features.")
    table[:, names.index("degree")] = graph.degrees
    changed = int((table != graph.features).any(axis=1).sum())
    summary = f"Recomputed the degree feature, which changed at {counted(changed, 'node')}."
    return same_nodes(graph.replace(features=table), 1, 1, summary)
