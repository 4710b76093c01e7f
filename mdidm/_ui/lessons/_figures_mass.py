"""Piles of sand, holes, and a plan between them."""

from fractions import Fraction

import numpy as np

from mdidm._charts import FAINT, Figure, Trace, axis, colour, figure, heatmap, lines
from mdidm._types import Floats
from mdidm._ui.lessons._numbers_mass import POSITIONS, Sand

_HEIGHT = 370


def _places(points: Floats, name: str, symbol: str, shade: str) -> Trace:
    size = 70 / np.sqrt(len(points))
    return (
        {"type": "scatter", "mode": "markers+text", "name": name, "hoverinfo": "x+y"}
        | {"x": points[:, 0].tolist(), "y": points[:, 1].tolist()}
        | {"text": list(range(len(points))), "textfont": {"color": "white", "size": 17}}
        | {"marker": {"symbol": symbol, "size": size, "color": shade, "opacity": 1}}
    )


def plane(sand: Sand, plan: Floats) -> Figure:
    """Each move is as wide as its mass, and is labelled with it."""
    traces, tags = [], []
    for i, j in np.argwhere(plan):
        start, end = sand.piles[[i]], sand.holes[[j]]
        traces.append(lines(start, end, FAINT, 42 * plan[i, j]))
        x, y = (start + end)[0] / 2
        text = str(Fraction(plan[i, j]).limit_denominator(60))
        tags.append(
            {"x": x, "y": y, "text": text, "showarrow": False}
            | {"bgcolor": "white", "font": {"color": "#1B2430", "size": 14}}
        )
    traces.append(_places(sand.piles, "pile", "circle", colour(0)))
    traces.append(_places(sand.holes, "hole", "square", colour(5)))
    across = axis("x", range=[-0.9, POSITIONS[-1] + 0.9], dtick=1, showgrid=True)
    up = axis("y", scaleanchor="x", dtick=1)
    return figure(traces, across, up, height=_HEIGHT, annotations=tags, dragmode=False)


def cost_table(sand: Sand) -> Figure:
    piles, holes = ([str(k) for k in range(n)] for n in sand.costs.shape)
    return heatmap(
        sand.costs, piles, holes, "pile", "hole", title="Distances", height=_HEIGHT, bar=False
    )
