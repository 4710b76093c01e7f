"""Perturbations of a graph's nodes and their features."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._drafts import category_text
from mdidm._errors import InputError
from mdidm._generators import (
    Stream,
    apportion,
    below,
    normal,
    require_edges,
    round_half_up,
    substream,
)
from mdidm._graphs import NODE_LABEL, NODE_SPLIT, Graph, draw_order, hot_columns, numeric_order
from mdidm._limits import require_memory
from mdidm._params import Param
from mdidm._perturbations._edge_table import EdgeTable, induced, rebuild
from mdidm._perturbations._registry import (
    Perturbed,
    count_param,
    node_param,
    perturbation,
    pick_node,
    same_nodes,
    unchanged,
)
from mdidm._text import count as counted
from mdidm._types import Floats, Ints

#: The most nodes that one perturbation adds.
_MAX_NEW_NODES = 1_000_000

_VALUES = Param("values", "Features", "", help="One number for each feature, such as 1, 0.")
_COLUMN = "The one feature to set, counted from 0; -1 sets them all."


def _length(name: str, label: str, default: float, usual: float, help: str) -> Param:
    return Param(name, label, default, 0, 1e6, (0, usual), 0.01, help=help)


@perturbation(
    "Feature noise",
    _length("radius", "Noise radius", 0.3, 1, "No node's features move further than this."),
    _length("ball", "Project to radius", 0.0, 3, "Shorten longer features to this; 0 is off."),
)
def feature_noise(graph: Graph, rng: Stream, radius: float, ball: float) -> Perturbed:
    """Move each node by a vector drawn uniformly from the ball of `radius`."""
    columns = draw_order(graph)
    table = graph.features.copy()
    # A point on the sphere, less two of its coordinates, is uniform in the ball.
    sphere = normal(rng, (graph.n_nodes, len(columns) + 2))
    table[:, columns] += radius * (sphere / np.linalg.norm(sphere, axis=1, keepdims=True))[:, :-2]
    if ball:
        table *= ball / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), ball)
    moved = np.linalg.norm(table - graph.features, axis=1).max()
    summary = f"Added noise to the features; the furthest node moved by {moved:.3g}."
    return same_nodes(graph.replace(features=table), summary)


def _parse_values(text: str, width: int) -> Floats:
    """Return the `width` numbers in a text such as "1, 0.5"."""
    try:
        row = np.array([float(part) for part in text.replace(",", " ").split()])
    except ValueError:
        raise InputError(f"values must be numbers between commas, not {text[:60]!r}.") from None
    if len(row) != width:
        got = counted(len(row), "value")
        raise InputError(f"This sets {counted(width, 'feature')}, but got {got}.")
    return row


@perturbation(
    "Set a node's features",
    node_param(),
    _VALUES,
    Param("column", "Column", -1, -1, 10**9, (-1, 20), help=_COLUMN),
)
def set_features(graph: Graph, rng: Stream, node: int, values: str, column: int) -> Perturbed:
    """Set a node's features, or only the one in `column`. Without `values`, draw them."""
    node = pick_node(graph, node, rng)
    if column >= graph.n_features:
        last = graph.n_features - 1
        raise InputError(f"There is no feature {column}: the columns are 0 to {last}.")
    table = graph.features.copy()
    if values.strip():
        columns = [column] if column >= 0 else list(range(graph.n_features))
        table[node, columns] = _parse_values(values, len(columns))
    else:
        columns = [column] if column >= 0 else draw_order(graph)
        table[node, columns] = normal(rng, (len(columns),))
    name = graph.node_names[node]
    if (table[node] == graph.features[node]).all():
        return unchanged(graph, f"node {name} has these features")
    result = graph.replace(features=table)
    moved = np.linalg.norm(table[node] - graph.features[node])
    return same_nodes(result, f"Moved the features of node {name} by {moved:.3g}.")


def label_columns(graph: Graph, attribute: str) -> tuple[str, dict[str, int]]:
    """Return the attribute whose label "set-label" sets, and the column of each of its labels.

    By default that is the first one-hot attribute. Unnamed one-hot features are the labels "0",
    "1" and so on of the attribute "".
    """
    names = graph.feature_names
    if names is None:
        is_one_hot = not attribute and hot_columns(graph.features) is not None
        return "", {str(i): i for i in range(graph.n_features) if is_one_hot}
    attribute = attribute or next((name.split("=")[0] for name in names if "=" in name), "")
    prefix = attribute + "="
    columns = {n.removeprefix(prefix): i for i, n in enumerate(names) if n.startswith(prefix)}
    return attribute, columns


@perturbation(
    "Set a node's label",
    node_param(),
    Param("label", "Label", "", help="The new label; empty lets the seed choose another."),
    Param("attribute", "Attribute", "", help="Which one-hot attribute; empty takes the first."),
)
def set_label(graph: Graph, rng: Stream, node: int, label: str, attribute: str) -> Perturbed:
    """Give a node another label of a one-hot attribute. Without `label`, draw one."""
    node = pick_node(graph, node, rng)
    is_named = bool(label or attribute)
    attribute, columns = label_columns(graph, attribute)
    if is_named and not columns:
        which = f" for {attribute[:60]!r}" if attribute else ""
        raise InputError(f"The graph has no one-hot features{which}, so there is no label to set.")
    table = graph.features.copy()
    names = graph.feature_names
    if not label:
        largest = max(columns, key=lambda each: table[node, columns[each]], default="")
        own = largest if columns and table[node, columns[largest]] else None
        used = set(draw_order(graph))
        others = sorted(each for each in columns if columns[each] in used and each != own)
        if not others:
            return unchanged(graph, "the features hold no other label")
        label = others[below(rng, len(others), 1)[0]]
    table[node, list(columns.values())] = 0
    if label in columns:
        table[node, columns[label]] = 1
    elif names is None:
        raise InputError(f"The labels are 0 to {len(columns) - 1}, not {label[:60]!r}.")
    else:
        wider = (*names, f"{attribute}={label}")
        order = numeric_order(wider)
        table = np.column_stack([table, np.arange(len(table)) == node])[:, order]
        names = tuple(wider[column] for column in order)
    name = graph.node_names[node]
    if np.array_equal(table, graph.features):
        return unchanged(graph, f"node {name} has the label {label}")
    attributes = dict(graph.node_attributes)
    if attribute in attributes:  # so that choosing it as a feature again keeps the change
        raw = [None if v is None or v != v else category_text(v) for v in attributes[attribute]]
        raw[node] = label
        attributes[attribute] = np.array(raw, dtype=object)
    result = graph.replace(features=table, feature_names=names, node_attributes=attributes)
    return same_nodes(result, f"Gave node {name} the label {label}.")


@perturbation("Recompute the degree feature")
def recompute_degree(graph: Graph, rng: Stream) -> Perturbed:
    """Set a "degree" feature to the degree, after steps that held the features fixed."""
    names = graph.feature_names or ()
    if "degree" not in names:
        return unchanged(graph, "the degree is not among the features")
    table = graph.features.copy()
    table[:, names.index("degree")] = graph.degrees
    return same_nodes(graph.replace(features=table), "Recomputed the degree feature.")


def unused_names(taken: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """Return `wanted`, with a number added to each name that is already in use."""
    used = set(taken)
    last = dict[str, int]()
    names = []
    for stem in wanted:
        name = stem
        while name in used:
            last[stem] = last.get(stem, 1) + 1
            name = f"{stem} ({last[stem]})"
        used.add(name)
        names.append(name)
    return names


def _require_nodes(graph: Graph, added: int) -> None:
    if added > _MAX_NEW_NODES:
        raise InputError(f"This would add {added:,} nodes, and the limit is {_MAX_NEW_NODES:,}.")
    each = 400 + 32 * (graph.n_features + len(graph.node_attributes))
    require_memory(each * (graph.n_nodes + added), f"Adding {added:,} nodes", "Ask for fewer.")


def _twin_names(graph: Graph, origin: Ints) -> list[str]:
    names = graph.node_names
    return [*names, *unused_names(names, (names[i] for i in origin[graph.n_nodes :].tolist()))]


def copied_attributes(graph: Graph, like: Ints, origin: Ints) -> dict[str, Any]:
    """Return the attributes of the nodes `like`. A new node gets no class to predict or split."""
    attributes = {key: values[like] for key, values in graph.node_attributes.items()}
    for key in attributes.keys() & {NODE_LABEL, NODE_SPLIT}:
        attributes[key][origin < 0] = None
    return attributes


def _with_new_nodes(
    graph: Graph, edges: EdgeTable, templates: list[int], name: str
) -> tuple[Graph, Ints]:
    """Return the graph with a copy of average mass of each of `templates`, and its `origin`."""
    n = graph.n_nodes
    count = len(templates)
    like = np.r_[np.arange(n), templates].astype(np.int64)
    origin = np.r_[np.arange(n), np.full(count, -1)]
    result = rebuild(
        graph,
        edges,
        like,
        node_attributes=copied_attributes(graph, like, origin),
        masses=None if graph.equal_masses else np.r_[graph.masses, np.full(count, 1 / n)],
        node_names=[*graph.node_names, *unused_names(graph.node_names, [name] * count)],
    )
    return result, origin


@perturbation("Drop a node", node_param())
def drop_node(graph: Graph, rng: Stream, node: int) -> Perturbed:
    """Remove a node with its edges."""
    node = pick_node(graph, node, rng)
    if graph.n_nodes == 1:
        return unchanged(graph, "a graph needs at least one node")
    kept = np.delete(np.arange(graph.n_nodes), node)
    return Perturbed(induced(graph, kept), kept, f"Dropped node {graph.node_names[node]}.")


@perturbation(
    "Add a node",
    node_param("like", "Like node", "The node whose features and attributes it takes"),
    _VALUES,
    Param("node_name", "Name", "", help="The new node's name; empty gives it its number."),
    size=lambda n, values: n + 1,
)
def add_node(graph: Graph, rng: Stream, like: int, values: str, node_name: str) -> Perturbed:
    """Add a node without edges."""
    edges = EdgeTable.of(graph, directed=True)
    name = node_name or str(graph.n_nodes)
    result, origin = _with_new_nodes(graph, edges, [pick_node(graph, like, rng)], name)
    if values.strip():
        row = _parse_values(values, graph.n_features)
        result = result.replace(features=np.vstack([graph.features, row]))
    return Perturbed(result, origin, f"Added node {result.node_names[-1]}, without edges.")


@perturbation(
    "Move a node in the drawing",
    node_param(),
    *(Param(axis, axis, 0.0, -2, 2, (-2, 2), 0.01, help="In the drawing.") for axis in "xy"),
)
def move_node(graph: Graph, rng: Stream, node: int, x: float, y: float) -> Perturbed:
    """Return the graph unchanged. Drawings read the node's place from the recipe."""
    name = graph.node_names[pick_node(graph, node, rng)]
    return same_nodes(graph, f"Moved node {name} in the drawing.")


@perturbation(
    "Add hubs",
    count_param("count", "Hubs", 1, 0, "The number of new nodes."),
    Param("reach", "Reach", 1.0, 0, 1, (0, 1), 0.01, help="The share of nodes that a hub joins."),
    size=lambda n, values: n + values["count"],
)
def add_hubs(graph: Graph, rng: Stream, count: int, reach: float) -> Perturbed:
    """Add hubs. Each copies a random node, and is joined both ways to a fraction of the old."""
    edges = EdgeTable.of(graph)
    n = graph.n_nodes
    label_rng = substream(rng)
    degree = round_half_up(reach * n)
    require_edges(count * degree, edges.n_columns)
    templates = []
    pairs = np.zeros((count, degree, 2), dtype=np.int64)
    for hub in range(count):
        templates.append(pick_node(graph, -1, rng))
        pairs[hub, :, 0] = n + hub
        pairs[hub, :, 1] = rng.permutation(n)[:degree]
    spokes = edges.imitate(pairs.reshape(-1, 2), label_rng)
    if edges.directed:
        spokes += spokes.reversed()
    summary = f"Added {counted(count, 'hub')}, each joined to {counted(degree, 'node')}."
    return Perturbed(*_with_new_nodes(graph, edges + spokes, templates, "hub"), summary)


@perturbation(
    "Twin blow-up",
    count_param("factor", "Twins per node", 2, 1, "Each node becomes this many twins."),
    Param("by_mass", "In proportion to mass", False, help="Heavier nodes get more of the twins."),
    size=lambda n, values: n * values["factor"],
)
def blow_up(graph: Graph, rng: Stream, factor: int, by_mass: bool) -> Perturbed:
    """Replace each node by twins that share its mass, which leaves the graphon unchanged.

    The twins of a node with a self-loop are all joined to each other and to themselves, or else
    they would no longer see their own kind in the old proportion.
    """
    n = graph.n_nodes
    _require_nodes(graph, n * (factor - 1))
    twins = apportion(graph.masses, n * factor) if by_mass else np.full(n, factor)
    edges = EdgeTable.of(graph)
    require_edges(float((twins[edges.pairs].prod(axis=1) - 1).sum()), edges.n_columns)
    origin = np.r_[np.arange(n), np.repeat(np.arange(n), twins - 1)]
    masses = (graph.masses / twins)[origin]
    equal = np.allclose(masses, masses[0], rtol=1e-12, atol=0)
    names = _twin_names(graph, origin)
    result = induced(graph, origin, masses=None if equal else masses, node_names=names)
    summary = f"Split {counted(n, 'node')} into {counted(len(origin), 'twin')}."
    return Perturbed(result, origin, summary)


@perturbation(
    "Disjoint copies",
    count_param("count", "Copies", 2, 1, "The number of copies, the original included."),
    size=lambda n, values: n * values["count"],
)
def copies(graph: Graph, rng: Stream, count: int) -> Perturbed:
    """Return the disjoint union of copies of the graph."""
    edges = EdgeTable.of(graph)
    n = graph.n_nodes
    _require_nodes(graph, n * (count - 1))
    require_edges(len(edges) * (count - 1), edges.n_columns)
    repeated = edges[np.tile(np.arange(len(edges)), count)]
    pairs = repeated.pairs + n * np.repeat(np.arange(count), len(edges))[:, None]
    origin = np.tile(np.arange(n), count)
    names = _twin_names(graph, origin)
    result = rebuild(graph, replace(repeated, pairs=pairs), origin, node_names=names)
    summary = f"Made {count} disjoint {'copy' if count == 1 else 'copies'} of the graph."
    return Perturbed(result, origin, summary)


@perturbation("Shuffle the node order")
def relabel(graph: Graph, rng: Stream) -> Perturbed:
    """Put the nodes in a random order."""
    origin = rng.permutation(graph.n_nodes).astype(np.int64)
    summary = f"Shuffled the order of {counted(len(origin), 'node')}; the graph itself is the same."
    return Perturbed(induced(graph, origin), origin, summary)
