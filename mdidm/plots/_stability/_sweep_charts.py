"""Curves against the strength of a change."""

import numpy as np

from mdidm._charts import (
    ACCENT,
    GREY,
    Figure,
    Trace,
    axis,
    colour,
    distance_colour,
    figure,
    translucent,
)
from mdidm._params import look_up
from mdidm._perturbations import strength_of
from mdidm.analysis import LonelyNode, PerturbationSweep


def sweep(
    result: PerturbationSweep, curve: str = "gap", *, floor: float = 0.0, height: int = 210
) -> Figure:
    """One of a sweep's `curves`: the mean over the seeds, within their range.

    It is shaded from the strength at which some node's normalised degree falls below `floor`.

    Examples
    --------
    >>> g = mdidm.generate("block-model", nodes=6)
    >>> result = analysis.sweep(MPNN.random([g]), g, "sparsify", "tmd", seeds=1)
    >>> plots.sweep(result, "tmd").layout.yaxis.title.text
    'TMD'
    """
    values, x = look_up(result.curves, curve, "curve"), result.strengths.tolist()
    looks = {metric.name: (metric.title, distance_colour(metric.name)) for metric in result.metrics}
    looks |= {"gap": ("output difference", ACCENT), "bound": ("bound on the gap", GREY)}
    title, hue = looks.get(curve, ("smallest degree ÷ nodes", GREY))
    outline = [*values.max(axis=1).tolist(), *values.min(axis=1)[::-1].tolist()]
    traces: list[Trace] = [
        {"type": "scatter", "mode": "lines", "x": x + x[::-1], "y": outline, "fill": "toself"}
        | {"fillcolor": translucent(hue, 0.25), "line": {"width": 0}, "hoverinfo": "skip"},
        {"type": "scatter", "mode": "lines+markers", "x": x, "y": values.mean(axis=1).tolist()}
        | {"line": {"color": hue, "width": 3}, "hovertemplate": "%{x}: %{y:.4g}<extra></extra>"},
    ]
    shapes, start, top = [], result.gives_way(floor), values.max()
    if start is not None:
        area = {"x0": start, "x1": x[-1], "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
        shapes = [
            area | {"type": "rect", "fillcolor": translucent(GREY, 0.18), "line": {"width": 0}},
            area | {"type": "line", "x1": start, "line": {"color": GREY, "dash": "dash"}},
        ]
    if curve == "degree" and floor:
        level = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": floor, "y1": floor}
        shapes.append(level | {"line": {"color": ACCENT, "width": 2}})
        top = max(top, floor)
    strength = strength_of(result.perturbation)
    whole = isinstance(strength.default, int) and len(x) > 1
    ticks = {"dtick": max(1, len(x) // 6) * np.diff(x).min()} if whole else {}
    y = axis(title, range=[-0.04 * (top or 1), 1.06 * (top or 1)])
    return figure(traces, axis(strength.label.lower(), **ticks), y, height=height, shapes=shapes)


def lonely_node(result: LonelyNode, show: str = "distance", *, height: int = 330) -> Figure:
    """Each remedy's "distance" or output "gap" against the weight of the lonely node's edge.

    Examples
    --------
    >>> figure = plots.lonely_node(analysis.lonely_node(mdidm.generate("path", nodes=4)))
    >>> figure.data[0].name
    'plain mean'
    """
    both = {"distance": ("mean-DIDM", result.distances), "gap": ("output difference", result.gaps)}
    title, curves = look_up(both, show, "quantity")
    dashes = ("solid", "dash", "dot", "dashdot", "longdash", "solid")
    traces = [
        {"type": "scatter", "mode": "lines", "name": remedy, "x": result.weights, "y": values}
        | {"line": {"color": colour(k), "width": 3, "dash": dashes[k]}}
        | {"hovertemplate": "weight %{x:.3g}: %{y:.4g}"}
        for k, (remedy, values) in enumerate(curves.items())
    ]
    x = axis("weight of the one edge", type="log", dtick=1)
    return figure(traces, x, axis(title, rangemode="tozero"), height=height)
