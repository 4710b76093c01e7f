"""Figures and parts of figures that several lessons share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._charts import (
    Figure,
    Trace,
    axis,
    figure,
    summary,
)
from mdidm._graphs import Graph
from mdidm._types import Floats


@dataclass(frozen=True)
class Curve:
    """One value for each of the steps reached so far."""

    name: str
    values: Sequence[float]
    colour: str
    dash: str = "solid"


def trail(
    steps: Sequence[float],
    curves: Sequence[Curve],
    x_title: str,
    y_title: str,
    *,
    limits: tuple[float, float],
    log: bool = False,
    height: int = 340,
) -> Figure:
    """Curves that grow as a control moves, so that the end is not given away.

    `steps` are evenly spaced along x, as labels. `limits` and `log` are those of y.
    """
    traces = [
        {"type": "scatter", "mode": "lines+markers", "name": curve.name, "y": list(curve.values)}
        | {"line": {"color": curve.colour, "width": 3, "dash": curve.dash}, "cliponaxis": False}
        | {"marker": {"size": [7] * (len(curve.values) - 1) + [14], "opacity": 1}}
        | {"hovertemplate": "%{y:.4g}<extra></extra>"}
        for curve in curves
    ]
    places, labels = list(range(len(steps))), [f"{step:g}" for step in steps]
    x = axis(x_title, tickvals=places, ticktext=labels, range=[-0.3, len(steps) - 0.7])
    y = axis(y_title, range=list(limits))
    if log:
        y |= {"type": "log", "range": np.log10(limits).tolist(), "dtick": 1, "tickformat": "~g"}
    return figure(traces, x, y, height=height, dragmode=False)


def pair_titles(graphs: Sequence[Graph]) -> list[str]:
    return [f"<b>{side}</b>  {summary(graph)}" for side, graph in zip("AB", graphs, strict=True)]


def circle(nodes: int) -> Floats:
    angle = 2 * np.pi * np.arange(nodes) / nodes
    return np.column_stack([np.sin(angle), np.cos(angle)])


def line(name: str, x: Floats, y: Floats, shade: str, dash: str = "solid") -> Trace:
    style = {"mode": "lines", "line": {"color": shade, "width": 3, "dash": dash}}
    return {"type": "scatter", "name": name, "x": x.tolist(), "y": y.tolist()} | style
