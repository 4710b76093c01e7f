"""Graphs and distances as the browser gets them. assets/view/types.js describes each form."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._distances import (
    METRICS,
    Metric,
    Part,
    PreviousPart,
    TransportPart,
    compare,
    explain,
    zero_reason,
)
from mdidm._errors import InputError
from mdidm._graphs import ATOM_FEATURES, Graph, aligned_node_features, molecule_of
from mdidm._perturbations import derived_features, edge_pairs
from mdidm._types import Floats, Ints, Progress
from mdidm._view._drawing import Drawing
from mdidm.analysis import overview

Data = dict[str, Any]

#: Of more edges than this only a sample is sent.
_MOST_EDGES = 20_000


def feature_mismatch(*graphs: Graph) -> str:
    """Return why the graphs' features cannot be compared, or nothing."""
    try:
        if len({(graph.feature_names, graph.n_features) for graph in graphs}) > 1:
            aligned_node_features(graphs)
    except InputError as error:
        return str(error)
    return ""


def _edges(graph: Graph, pairs: Ints) -> list[Any]:
    """Return the source, target, weight and relation of each of `pairs`."""
    source, target = graph.edges
    entry = np.searchsorted(source * graph.n_nodes + target, pairs @ [graph.n_nodes, 1])
    relations = np.full(len(pairs), "")
    if graph.relation_names and len(pairs):
        relations = np.array(graph.relation_names)[graph.relation_weights[entry].argmax(axis=1)]
    columns = [*pairs.T, graph.weights[entry], relations]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _formula(graph: Graph, pairs: Ints, points: Floats) -> Data | None:
    """Return a molecule's `Formula`, with everything placed relative to its atom or its bond."""
    if (formula := charts.skeleton(graph, pairs, points)) is None:
        return None
    start, end = (points @ [1, 1j])[pairs[formula.bond].T]
    along = np.where(end == start, 1, end - start)
    ends = (formula.strokes @ [1, 1j] - start[:, None]) / along[:, None]
    places = np.stack([ends.real, ends.imag], axis=2).reshape(-1, 4).round(3)
    offsets = (formula.number_points - points).round(3)
    return {
        "labels": formula.labels,
        "colours": formula.colours,
        "numbers": list(zip(formula.numbers, *offsets.T.tolist(), strict=True)),
        "orders": formula.orders if molecule_of(graph) else None,
        "strokes": list(
            zip(formula.bond.tolist(), *places.T.tolist(), formula.dashed, strict=True)
        ),
    }


def _is_plain_degree(graph: Graph) -> bool:
    """Return whether a derived degree is one-hot, or a number that is not scaled."""
    names = graph.feature_names or ()
    if "degree" not in names:
        return True
    column = graph.features[:, names.index("degree")]
    offset = graph.node_attributes.get("degree offset", 0.0)
    return bool(np.allclose(column - offset, graph.degrees, rtol=0, atol=1e-9))


def _editing(graph: Graph, is_formula: bool, has_features: bool) -> Data:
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


def graph_data(drawing: Drawing, has_features: bool) -> Data:
    """Return the `GraphData` of a drawing, with its features or without."""
    graph = drawing.graph
    points = drawing.points * [charts.STRETCH, 1]
    directed = drawing.start.directed or graph.directed
    pairs = np.column_stack(graph.edges) if directed else edge_pairs(graph)
    complete = len(pairs) <= _MOST_EDGES
    if not complete:
        pairs = charts.thinned(pairs)
    formula = _formula(graph, pairs, points)
    return _editing(graph, formula is not None, has_features) | {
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
        "repeats": {"kind": drawing.repeats, "period": drawing.period} if drawing.repeats else None,
        "formula": formula,
    }


def node_values(*graphs: Graph) -> list[Data]:
    """Return the `NodeValues` that colour graphs whose features are not sent."""
    colouring = charts.colour_by_features(graphs)
    shared = {"title": colouring.title, "categories": colouring.categories}
    return [shared | {"values": values.tolist()} for values in colouring.values]


def options_of(metric: Metric) -> Data:
    """Return a distance's settings, apart from its depth."""
    return {param.name: getattr(metric, param.name) for param in metric.info.params}


def _in_words(label: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"{label}: {'on' if value else 'off'}"
    return f"{label}: {', '.join(map(str, value)) if isinstance(value, tuple) else value}"


def distance_data(name: str, options: Mapping[str, Any]) -> Data:
    """Return the `Distance` of this name, with these options."""
    info = METRICS[name].info
    weights = options.get("weights", "")
    fitting_depth = len(weights.split(",") if isinstance(weights, str) else np.ravel(weights))
    refusal = ""
    try:
        options = options_of(METRICS[name](fitting_depth, **options))
    except InputError as error:
        refusal = str(error)
    changed = [param for param in info.params if options[param.name] != param.default]
    uses_edge_labels = options.get("edge_cost") or options.get("relations", "off") != "off"
    texts = {key: getattr(info, key) for key in ("title", "spelled", "notices", "fits", "zero")}
    return texts | {
        "name": name,
        "colour": charts.distance_colour(name),
        "counts": name in ("tmd", "wl-histogram"),
        "options": dict(options),
        "changed": [_in_words(param.label, options[param.name]) for param in changed],
        "needsPython": bool(uses_edge_labels or options.get("isolated") == "drop"),
        "refusal": refusal,
    }


def solved(g: Graph, h: Graph, metric: Metric, progress: Progress | None = None) -> Data:
    """Return `Solved`: a distance with its costs and its plan, summarised where they are large."""
    found = overview(compare(g, h, metric, progress=progress))
    return {
        "value": found.distance,
        "zero": zero_reason(g, h, metric) if found.is_zero else "",
        "caveats": metric.caveats([g, h]),
        "costs": {
            "nodes": [found.rows.nodes.tolist(), found.columns.nodes.tolist()],
            "layers": [base64.b64encode(t.astype("<f8").tobytes()).decode() for t in found.layers],
            "moves": np.column_stack([found.moves, found.mass, found.paid / found.mass]).tolist(),
        },
    }


def _part_data(part: Part) -> Data:
    if isinstance(part, PreviousPart):
        return {"kind": "own", "layer": part.layer}
    if not isinstance(part, TransportPart):
        return {"kind": part.kind}
    moves = np.column_stack([part.rows, part.columns, part.mass, part.costs]).tolist()
    return {"kind": "neighbours", "weight": part.weight, "relation": part.relation, "moves": moves}


def breakdown(
    g: Graph, h: Graph, metric: Metric, cell: Sequence[int], progress: Progress | None = None
) -> Data:
    """Return the `Breakdown` of the cost at (layer, node, node): the terms that add up to it."""
    layer, row, column = cell
    found = explain(g, h, metric, layer, row, column, progress)
    parts = [_part_data(part) | {"value": float(part.value)} for part in found.parts]
    return {"value": found.value, "parts": parts}
