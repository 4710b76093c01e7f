"""A graph coloured by what removing each part does, and TMD's bounds for one edit."""

import numpy as np
from plotly.colors import sample_colorscale

from mdidm._charts import (
    ACCENT,
    FAINT,
    GREY,
    MAX_LINES,
    SCALE,
    Figure,
    Trace,
    axis,
    colour,
    edge_lines,
    figure,
    node_size,
    plain,
)
from mdidm._text import number
from mdidm._types import Floats
from mdidm.analysis._stability._fragility import Edits, Fragility
from mdidm.plots._stability._gap_charts import ray

_SHADES = 8


def _bar(values: Floats, title: str, y: float) -> Trace:
    bar = {"title": {"text": title, "side": "right"}, "thickness": 10, "len": 0.48, "y": y}
    scale = {"colorscale": SCALE, "cmin": 0, "cmax": float(values.max(initial=0)) or 1.0}
    return scale | {"color": values.tolist(), "colorbar": bar, "showscale": True}


def fragility_map(edits: Edits, values: Floats, layout: Floats, heading: str) -> Figure:
    """Nodes and edges have a scale each. A part's `customdata` is [the edit's number]."""
    nodes, edges, _ = (np.arange(len(edits))[part] for part in edits.parts.values())
    if len(edges) > MAX_LINES:
        edges = edges[np.argsort(-values[edges])[:MAX_LINES]]
    ends, ids = edits.edges[edges - len(nodes)], edits.ids()
    share = values[edges] / (values[edges].max(initial=0) or 1.0)
    level = np.round(share * (_SHADES - 1))
    hues = sample_colorscale(SCALE, np.linspace(0, 1, _SHADES).tolist())
    thin = 1.0 if len(edges) < 200 else 0.5
    # The darkest shades need a rim on a dark page.
    traces = edge_lines(layout, ends[level < 2], FAINT, thin * 3.4)
    traces += [
        trace
        for k, hue in enumerate(hues)
        for trace in edge_lines(layout, ends[level == k], hue, thin * (1.2 + 0.5 * k))
    ]
    for numbers, points, size, title, y in (
        (edges, layout[ends].mean(axis=1), 3, "edge", 0.25),
        (nodes, layout, node_size(edits.graph), "node", 0.75),
    ):
        look = {
            "size": size,
            "opacity": 1,
            "line": {"width": 0 if size == 3 else 1, "color": GREY},
        }
        traces.append(
            {"type": "scatter", "mode": "markers", "x": points[:, 0], "y": points[:, 1]}
            | {"marker": _bar(values[numbers], title, y) | look}
            | {"unselected": {"marker": {"opacity": 1}}, "customdata": numbers[:, None].tolist()}
            | {"hovertext": [f"{plain(ids[k])}: {number(values[k])}" for k in numbers]}
            | {"hoverinfo": "text"}
        )
    names = edits.graph.node_names
    if len(names) <= 40 and max(map(len, names)) <= 2:
        bright = values[nodes] > 0.55 * values[nodes].max()
        for ink, some in (("black", nodes[bright]), ("white", nodes[~bright])):
            font = {
                "textfont": {"color": ink, "size": 11},
                "unselected": {"textfont": {"color": ink}},
            }
            traces.append(
                {"type": "scatter", "mode": "text", "x": layout[some, 0], "y": layout[some, 1]}
                | {"text": [plain(names[node]) for node in some], "hoverinfo": "skip"}
                | font
            )
    return figure(traces, height=350, title=heading)


def map_sentence(edits: Edits, values: Floats, what: str) -> str:
    ids, parts = edits.ids(), []
    for part in list(edits.parts.values())[:2]:
        if values[part].any():
            worst = part.start + int(values[part].argmax())
            parts.append(f"{ids[worst]} ({number(values[worst], digits=3)})")
    if not parts:
        return f"No single removal moves {what}."
    return f"The largest move of each kind: {' and '.join(parts)}."


def bounds_chart(result: Fragility, height: int = 300) -> Figure:
    assert result.tmd is not None and result.tmd_bounds is not None
    top, ids = 1.05 * (result.tmd_bounds.max() or 1.0), result.edits.ids()
    traces = [ray(1.0, top, top, "equality", color=ACCENT, width=2)]
    for k, (name, part) in enumerate(result.edits.parts.items()):
        numbers = np.arange(len(ids))[part][:1500]
        dots = {
            "color": colour(k),
            "size": 8,
            "opacity": 0.7,
            "symbol": ("circle", "diamond", "x")[k],
        }
        traces.append(
            {"type": "scatter", "mode": "markers", "name": name, "marker": dots}
            | {"x": result.tmd_bounds[numbers], "y": result.tmd[numbers]}
            | {"text": [plain(ids[n]) for n in numbers], "customdata": numbers[:, None].tolist()}
            | {"hovertemplate": "%{text}<br>TMD %{y:.4g}, bound %{x:.4g}<extra></extra>"}
        )
    x, y = (axis(title, range=[0, top]) for title in ("bound for that edit", "true TMD"))
    return figure(traces, x, y, height=height)


def bounds_sentence(result: Fragility) -> str:
    assert result.tmd is not None and result.tmd_bounds is not None
    real = result.tmd_bounds > 0
    if not real.any():
        return "Every bound is 0, since every node has zero features."
    share = result.tmd[real] / result.tmd_bounds[real]
    return (
        f"The true TMD is from {share.min():.0%} to {share.max():.0%} of its bound, which needs "
        "only counts of walks and no transport. On the line, the bound is exact."
    )
