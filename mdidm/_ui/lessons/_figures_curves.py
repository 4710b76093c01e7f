"""Curves that grow as a control moves, so that the end is not given away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._charts import Figure, axis, figure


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
    """`steps` are evenly spaced along x, as labels. `limits` and `log` are those of y."""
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
