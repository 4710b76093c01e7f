"""Distances as the browser gets them: `Distance`, `Solved` and `Breakdown` in types.js."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdidm._charts import distance_colour
from mdidm._distances import (
    METRICS,
    Metric,
    Part,
    PreviousPart,
    VectorPart,
    compare,
    explain,
    zero_reason,
)
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._types import Progress
from mdidm.analysis import overview

Options = Mapping[str, Any]


def _in_words(label: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"{label}: {'on' if value else 'off'}"
    return f"{label}: {', '.join(map(str, value)) if isinstance(value, tuple) else value}"


def options_of(metric: Metric) -> dict[str, Any]:
    """Return a distance's settings, apart from its depth."""
    return {param.name: getattr(metric, param.name) for param in metric.info.params}


def _at_any_depth(name: str, options: Options) -> Metric:
    """Return the distance at a depth that its list of layer weights fits, if it has one."""
    weights = options.get("weights", "")
    listed = weights.split(",") if isinstance(weights, str) else np.ravel(weights)
    return METRICS[name](len(listed), **options)


def distance_data(name: str, options: Options) -> dict[str, Any]:
    """Return a distance with these options, and how to present it."""
    about = METRICS[name].info
    refusal = ""
    try:
        options = options_of(_at_any_depth(name, options))
    except InputError as error:
        refusal = str(error)
    changed = [param for param in about.params if options[param.name] != param.default]
    uses_edge_labels = options.get("edge_cost") or options.get("relations", "off") != "off"
    return {
        "name": name,
        "title": about.title,
        "spelled": about.spelled,
        "notices": about.notices,
        "fits": about.fits,
        "zero": about.zero,
        "colour": distance_colour(name),
        "counts": name in ("tmd", "wl-histogram"),
        "options": dict(options),
        "changed": [_in_words(param.label, options[param.name]) for param in changed],
        "needsPython": bool(uses_edge_labels or options.get("isolated") == "drop"),
        "refusal": refusal,
    }


def solved(g: Graph, h: Graph, metric: Metric, progress: Progress | None = None) -> dict[str, Any]:
    """Return a distance with its costs and its plan, summarised where they are large."""
    found = overview(compare(g, h, metric, progress=progress))
    moves = np.column_stack([found.moves, found.mass, found.paid / found.mass])
    return {
        "value": found.distance,
        "zero": zero_reason(g, h, metric) if found.is_zero else "",
        "caveats": metric.caveats([g, h]),
        "costs": {
            "nodes": [found.rows.nodes.tolist(), found.columns.nodes.tolist()],
            "layers": [base64.b64encode(t.astype("<f8").tobytes()).decode() for t in found.layers],
            "moves": moves.tolist(),
        },
    }


def _part_data(part: Part) -> dict[str, Any]:
    if isinstance(part, PreviousPart):
        return {"kind": "own", "layer": part.layer}
    if isinstance(part, VectorPart):
        return {"kind": part.kind}
    moves = np.column_stack([part.rows, part.columns, part.mass, part.costs])
    more = {"weight": part.weight, "relation": part.relation, "moves": moves.tolist()}
    return {"kind": "neighbours", **more}


def breakdown(
    g: Graph, h: Graph, metric: Metric, cell: Sequence[int], progress: Progress | None = None
) -> dict[str, Any]:
    """Return the terms that add up to a cost, which is given as (layer, node, node)."""
    layer, row, column = cell
    found = explain(g, h, metric, layer, row, column, progress)
    parts = [_part_data(part) | {"value": float(part.value)} for part in found.parts]
    return {"value": found.value, "parts": parts}
