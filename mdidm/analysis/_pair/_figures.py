"""Figures that need no result, or that several share: a graph, node heatmaps, a transport plan."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._charts import Figure
from mdidm._errors import InputError
from mdidm._graphs import as_graph
from mdidm._perturbations import changes
from mdidm._text import number
from mdidm._types import Floats, Ints


def heatmap_grid(panels: Sequence[tuple[str, Figure]], columns: int) -> Figure:
    """Return one figure with these titled heatmaps, in rows of at most `columns`."""
    columns = min(columns, len(panels))
    rows = -(-len(panels) // columns)
    traces = []
    titles = []
    layout = {}
    for k, (title, panel) in enumerate(panels):
        row, column = divmod(k, columns)
        left, right = (column + np.array([0.04, 0.74])) / columns
        bottom, top = 1 - (row + np.array([0.82, 0.1])) / rows
        n = str(k + 1) if k else ""
        cells = panel.data[0].to_plotly_json() | {"xaxis": f"x{n}", "yaxis": f"y{n}"}
        cells["colorbar"] |= {"x": right, "y": bottom, "yanchor": "bottom", "len": top - bottom}
        traces.append(cells)
        axes = panel.layout.to_plotly_json()
        layout[f"xaxis{n}"] = axes["xaxis"] | {"domain": [left, right], "anchor": f"y{n}"}
        layout[f"yaxis{n}"] = axes["yaxis"] | {"domain": [bottom, top], "anchor": f"x{n}"}
        if column:
            del layout[f"yaxis{n}"]["title"]
        corner = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        titles.append(charts.note(left, top, title, font_size=15, **corner))
    return charts.figure(traces, height=300 * rows, annotations=titles, dragmode=False, **layout)


def plan_figure(
    names: Sequence[Sequence[str]], ends: Ints, mass: Floats, costs: Floats, hue: str, **layout: Any
) -> Figure:
    """Return a Sankey diagram of moves, which are darker the more a unit of mass costs.

    `ends`, of shape (moves, 2), indexes the `names` of the left side and of the right side.
    """
    labels = [charts.escape(name, 24) for side in names for name in side]
    highest = costs.max(initial=0) or 1
    opacities = (0.15 + 0.75 * costs / highest).round(3)
    links = {
        "source": ends[:, 0].tolist(),
        "target": (ends[:, 1] + len(names[0])).tolist(),
        "value": mass.tolist(),
        "color": [charts.translucent(hue, opacity) for opacity in opacities],
        "customdata": [
            f"{number(m)} × {number(c)} = {number(m * c)}" for m, c in zip(mass, costs, strict=True)
        ],
        "hovertemplate": "%{source.label} → %{target.label}: %{customdata}<extra></extra>",
    }
    nodes = {"label": labels, "color": charts.GREY, "pad": 6, "thickness": 10}
    sankey = {"type": "sankey", "node": nodes, "link": links, "valueformat": ".4~g"}
    # A Sankey diagram has no colour bar, so an invisible dot carries it.
    ramp = [[0, charts.translucent(hue, 0.15)], [1, charts.translucent(hue, 0.9)]]
    scale = charts.colour_scale([0], 0, highest, "cost of a unit of mass", colorscale=ramp)
    bar = charts.dots([None], [None], scale)
    return charts.figure([bar], plot_bgcolor="rgba(0,0,0,0)", **layout).add_trace(sankey)


def plot_graph(
    graph: Any, values: Any = None, *, title: str = "", like: Any = None, height: int = 320
) -> Figure:
    """Draw a graph, coloured by its features, or a molecule as chemists draw it.

    Parameters
    ----------
    graph : Graph, NetworkX graph, PyG Data or RDKit molecule
    values : array of shape (nodes,), optional
        Numbers that colour the nodes instead, on a scale with this `title`.
    like : graph, optional
        The one that this graph was made from. Nodes keep the places of their namesakes there, and
        what is new is marked.

    Examples
    --------
    >>> ring = generate("cycle", nodes=6)
    >>> figure = plots.graph(perturb(ring, "add-edge", source=0, target=3), like=ring)
    >>> [trace.name for trace in figure.data if trace.mode == "lines" and trace.name]
    ['added']
    """
    graphs = [as_graph(each) for each in (like, graph) if each is not None]
    shown = graphs[-1]
    points = before = charts.layout(graphs[0])
    marks = []
    if like is not None:
        numbers = {name: node for node, name in enumerate(graphs[0].node_names)}
        origin = np.array([numbers.get(name, -1) for name in shown.node_names])
        points = charts.inherited_layout(before, origin, shown)
        marks = charts.change_marks(changes(graphs[0], shown, origin), graphs, (before, points), 1)
    colouring = charts.colour_by_features(graphs).only(-1)
    if values is not None:
        values = np.asarray(values)
        is_numeric = values.dtype.kind in "biuf" and np.isfinite(values).all()
        if values.shape != (shown.n_nodes,) or not is_numeric:
            raise InputError(f"values must be {shown.n_nodes:,} finite numbers, one for each node.")
        colouring = charts.Colouring([values.astype(float)], title, relations=colouring.relations)
    heading = f"<b>{charts.escape(shown.name, 40)}</b>  {charts.size_text(shown)}"
    return charts.drawing(
        [shown], [points], titles=[heading], colouring=colouring, extra=marks, height=height
    )
