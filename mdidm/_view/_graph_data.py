"""A graph as the browser gets it: `GraphData` in types.js."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._charts import MAX_LINES, STRETCH, colour_by_features, edge_pairs, skeleton
from mdidm._errors import InputError
from mdidm._graphs import ATOM_FEATURES, Graph, aligned_node_features, molecule_of
from mdidm._perturbations import derived_features
from mdidm._types import Floats, Ints
from mdidm._view._drawings import Drawing

#: Of more edges than this only a sample is sent.
_MOST_EDGES = 20_000
#: Of more numbers than this, the features stay in Python.
_MOST_NUMBERS = 60_000


def feature_mismatch(graphs: Sequence[Graph]) -> str:
    """Return why the graphs' features cannot be compared, or nothing."""
    try:
        if len({(graph.feature_names, graph.n_features) for graph in graphs}) > 1:
            aligned_node_features(graphs)
    except InputError as error:
        return str(error)
    return ""


def can_send_features(graphs: Sequence[Graph]) -> bool:
    """Return whether the browser can have these graphs' features."""
    is_small = all(graph.n_nodes * graph.n_features <= _MOST_NUMBERS for graph in graphs)
    return is_small and not feature_mismatch(graphs)


def _edges(graph: Graph, pairs: Ints) -> list[Any]:
    source, target = graph.edges
    entry = np.searchsorted(source * graph.n_nodes + target, pairs @ [graph.n_nodes, 1])
    relations = np.full(len(pairs), "", dtype=object)
    if graph.relation_names and len(pairs):
        names = np.array(graph.relation_names, dtype=object)
        relations = names[graph.relation_weights[entry].argmax(axis=1)]
    columns = (*pairs.T, graph.weights[entry], relations)
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _formula(graph: Graph, pairs: Ints, points: Floats) -> dict[str, Any] | None:
    """Return a molecule's formula, with everything placed relative to its atom or its bond."""
    if (formula := skeleton(graph, pairs, points)) is None:
        return None
    places = points @ [1, 1j]
    start, end = places[pairs[formula.bond].T]
    along = np.where(end == start, 1, end - start)
    ends = (formula.strokes @ [1, 1j] - start[:, None]) / along[:, None]
    strokes = np.stack([ends.real, ends.imag], axis=2).reshape(-1, 4).round(3).tolist()
    offsets = (formula.aside - points).round(3).tolist()
    return {
        "labels": formula.labels,
        "colours": formula.colours,
        "numbers": [[text, *at] for text, at in zip(formula.numbers, offsets, strict=True)],
        "orders": formula.orders if molecule_of(graph) else None,
        "strokes": [
            [bond, *stroke, dashed]
            for bond, stroke, dashed in zip(
                formula.bond.tolist(), strokes, formula.dashed, strict=True
            )
        ],
    }


def _is_plain_degree(graph: Graph) -> bool:
    """Return whether a derived degree is one-hot, or a number that is not scaled."""
    names = graph.feature_names or ()
    if "degree" not in names:
        return True
    column = graph.features[:, names.index("degree")]
    offset = graph.node_attributes.get("degree offset", 0.0)
    return bool(np.allclose(column - offset, graph.degrees, rtol=0, atol=1e-9))


def _editing(graph: Graph, is_formula: bool, has_features: bool) -> dict[str, Any]:
    """Return what the browser must know to edit the graph, or why it cannot."""
    derived = derived_features(graph)
    follows_degree = derived == ["degree"] and _is_plain_degree(graph)
    needs_python = ""
    if is_formula:
        needs_python = "Editing a molecule takes RDKit, and this page has no Python."
    elif derived and not follows_degree:
        needs_python = f"Only Python can keep the feature “{derived[-1]}” up to date."
    elif not has_features:
        needs_python = "This graph has too many features to be edited without Python."
    fixed = [name for name in derived if name not in (graph.feature_names or ())]
    if molecule_of(graph):
        fixed = [name for name in ATOM_FEATURES if name != "element"]
    return {"followsDegree": follows_degree, "needsPython": needs_python, "fixed": fixed}


def graph_data(drawing: Drawing, has_features: bool) -> dict[str, Any]:
    """Return one graph, with its features or without."""
    graph = drawing.graph
    points = drawing.points * [STRETCH, 1]
    directed = drawing.start.directed or graph.directed
    pairs = np.column_stack(graph.edges) if directed else edge_pairs(graph)
    complete = len(pairs) <= _MOST_EDGES
    if not complete:
        pairs = pairs[np.linspace(0, len(pairs) - 1, MAX_LINES).astype(int)]
    formula = _formula(graph, pairs, points)
    return {
        "name": graph.name,
        "ids": drawing.ids.tolist(),
        "names": [name[:60] for name in graph.node_names],
        "x": points[:, 0].round(3).tolist(),
        "y": points[:, 1].round(3).tolist(),
        "edges": _edges(graph, pairs),
        "directed": directed,
        "complete": complete,
        "edgeCount": graph.n_edges,
        "hasEdgeLabels": graph.edge_features is not None,
        "masses": None if graph.equal_masses else graph.masses.tolist(),
        "columns": graph.feature_names if has_features else None,
        "features": graph.features.tolist() if has_features else None,
        "tint": None,
        "repeats": {"kind": drawing.repeats, "period": drawing.period} if drawing.repeats else None,
        "formula": formula,
        "said": "",
        **_editing(graph, formula is not None, has_features),
    }


def tints(*graphs: Graph) -> list[dict[str, Any]]:
    """Return what colours the nodes of graphs whose features are not sent."""
    colouring = colour_by_features(graphs)
    shared = {"title": colouring.title, "categories": colouring.categories}
    return [shared | {"values": values.tolist()} for values in colouring.values]
