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
    escape,
    figure,
    layout,
    node_size,
    panel_positions,
    segments,
)
from mdidm._errors import InputError
from mdidm._graphs import molecule_picture
from mdidm._params import look_up
from mdidm._text import number
from mdidm._types import Floats
from mdidm.analysis import Fragility

_SHADES = 8


def _bar(values: Floats, title: str, y: float) -> Trace:
    bar = {"title": {"text": title, "side": "right"}, "thickness": 10, "len": 0.48, "y": y}
    scale = {"colorscale": SCALE, "cmin": 0, "cmax": float(values.max(initial=0)) or 1.0}
    return scale | {"color": values.tolist(), "colorbar": bar, "showscale": True}


def fragility(result: Fragility, show: str = "distance", *, height: int = 350) -> Figure:
    """The graph, coloured by the "distance" or output "gap" that removing each part causes.

    Nodes and edges have a scale each. A part's `customdata` is [the edit's position].

    Examples
    --------
    >>> result = analysis.fragility(None, mdidm.generate("path", nodes=4), "tmd")
    >>> plots.fragility(result).layout.title.text
    'How much each removal changes TMD'
    """
    measured = {"distance": (result.metric.title, result.distances)}
    measured |= {} if result.gaps is None else {"gap": ("the output", result.gaps)}
    what, values = look_up(measured, show, "quantity")
    possible, values = ~np.isnan(values), np.nan_to_num(values)
    texts = [number(v) if ok else "not possible" for v, ok in zip(values, possible, strict=True)]
    places, molecule = panel_positions([layout(result.graph)])[0], molecule_picture(result.graph)
    nodes, edges, _ = (np.arange(len(values))[part] for part in result.kinds.values())
    if len(edges) > MAX_LINES:
        edges = edges[np.argsort(-values[edges])[:MAX_LINES]]
    ends, ids = result.edges[edges - len(nodes)], result.names
    share = values[edges] / (values[edges].max(initial=0) or 1.0)
    level = np.round(share * (_SHADES - 1))
    hues = sample_colorscale(SCALE, np.linspace(0, 1, _SHADES).tolist())
    thin = 1.0 if len(edges) < 200 else 0.5
    # The darkest shades need a rim on a dark page.
    traces = edge_lines(places, ends[level < 2], FAINT, thin * 3.4)
    traces += [
        trace
        for k, hue in enumerate(hues)
        for trace in edge_lines(places, ends[level == k], hue, thin * (1.2 + 0.5 * k))
    ]
    for numbers, points, size, title, y in (
        (edges, places[ends].mean(axis=1), 3, "edge", 0.25),
        (nodes, places, node_size(result.graph), "node", 0.75),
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
            | {"hovertext": [f"{escape(ids[k])}: {texts[k]}" for k in numbers]}
            | {"hoverinfo": "text"}
        )
    names = molecule.symbols if molecule else result.graph.node_names
    if len(names) <= 40 and max(map(len, names)) <= 2:
        bright = values[nodes] > 0.55 * values[nodes].max()
        for ink, some in (("black", nodes[bright]), ("white", nodes[~bright])):
            font = {
                "textfont": {"color": ink, "size": 11},
                "unselected": {"textfont": {"color": ink}},
            }
            traces.append(
                {"type": "scatter", "mode": "text", "x": places[some, 0], "y": places[some, 1]}
                | {"text": [escape(names[node]) for node in some], "hoverinfo": "skip"}
                | font
            )
    drawn = figure(traces, height=height, title=f"How much each removal changes {what}")
    return drawn.update_yaxes(scaleanchor="x") if molecule else drawn


def edit_bounds(result: Fragility, *, height: int = 300) -> Figure:
    """Each edit's true TMD against its bound. On the line, the bound is exact.

    Examples
    --------
    >>> figure = plots.edit_bounds(analysis.fragility(None, mdidm.generate("path", nodes=4)))
    >>> figure.data[1].name
    'drop a node'
    """
    if result.tmd is None or result.tmd_bounds is None:
        raise InputError(result.bounds_summary)
    top, ids = 1.05 * (result.tmd_bounds.max() or 1.0), result.names
    traces = [segments(np.zeros((1, 2)), np.full((1, 2), top), ACCENT, 2)]
    for k, (name, part) in enumerate(result.kinds.items()):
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
            | {"text": [escape(ids[n]) for n in numbers], "customdata": numbers[:, None].tolist()}
            | {"hovertemplate": "%{text}<br>TMD %{y:.4g}, bound %{x:.4g}<extra></extra>"}
        )
    x, y = (axis(title, range=[0, top]) for title in ("bound for that edit", "true TMD"))
    return figure(traces, x, y, height=height)
