"""Curves against the strength of a change."""

from collections.abc import Sequence

import numpy as np

from mdidm._charts import ACCENT, GREY, Figure, Trace, axis, colour, figure, translucent
from mdidm._text import number
from mdidm._types import Floats
from mdidm.analysis._stability._lonely import WEIGHTS, Remedy
from mdidm.analysis._stability._sweeps import Sweep


def band_chart(
    sweep: Sweep, values: Floats, title: str, hue: str, floor: float, *, height: int = 210
) -> Figure:
    """The mean over seeds within their range, shaded from where the degree floor gives way."""
    x = sweep.strengths.tolist()
    outline = [*values.max(axis=1).tolist(), *values.min(axis=1)[::-1].tolist()]
    traces: list[Trace] = [
        {"type": "scatter", "mode": "lines", "x": x + x[::-1], "y": outline, "fill": "toself"}
        | {"fillcolor": translucent(hue, 0.25), "line": {"width": 0}, "hoverinfo": "skip"},
        {"type": "scatter", "mode": "lines+markers", "x": x, "y": values.mean(axis=1).tolist()}
        | {"line": {"color": hue, "width": 3}, "hovertemplate": "%{x}: %{y:.4g}<extra></extra>"},
    ]
    shapes, start = [], sweep.gives_way(floor)
    if start is not None:
        area = {"x0": start, "x1": x[-1], "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
        shapes = [
            area | {"type": "rect", "fillcolor": translucent(GREY, 0.18), "line": {"width": 0}},
            area | {"type": "line", "x1": start, "line": {"color": GREY, "dash": "dash"}},
        ]
    if values is sweep.lowest_degree and floor:
        level = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": floor, "y1": floor}
        shapes.append(level | {"line": {"color": ACCENT, "width": 2}})
    top = max(values.max(), floor if values is sweep.lowest_degree else 0) or 1.0
    whole = (
        {"dtick": max(1, len(x) // 6) * np.diff(x).min(initial=1e9)}
        if isinstance(sweep.strength.default, int) and len(x) > 1
        else {}
    )
    y = axis(title, range=[-0.04 * top, 1.06 * top])
    return figure(
        traces, axis(sweep.strength.label.lower(), **whole), y, height=height, shapes=shapes
    )


def band_sentence(sweep: Sweep, values: Floats) -> str:
    if not values.any():
        return "0 at every strength: it cannot see this change."
    peak = int(values.mean(axis=1).argmax())
    low, high = number(values[peak].min(), digits=3), number(values[peak].max(), digits=3)
    seeds = f" (seeds: {low} to {high})" if low != high else ""
    mean = number(values[peak].mean(), digits=3)
    return f"Largest at strength {sweep.strengths[peak]:g}: {mean}{seeds}."


def floor_sentence(sweep: Sweep, floor: float) -> str:
    start = sweep.gives_way(floor)
    if start is None:
        return f"No node falls below the floor of {floor:g}."
    if start == sweep.strengths[0]:
        return f"A node is below the floor of {floor:g} from the start (shaded)."
    return f"The floor of {floor:g} gives way at {start:g} (shaded)."


def remedy_chart(remedies: Sequence[Remedy], gaps: bool) -> Figure:
    dashes = ("solid", "dash", "dot", "dashdot", "longdash", "solid")
    traces = [
        {"type": "scatter", "mode": "lines", "name": remedy.title, "x": WEIGHTS.tolist()}
        | {"y": (remedy.gaps if gaps else remedy.distances).tolist()}
        | {"line": {"color": colour(k), "width": 3, "dash": dashes[k]}}
        | {"hovertemplate": "weight %{x:.3g}: %{y:.4g}"}
        for k, remedy in enumerate(remedies)
    ]
    x = axis("weight of the one edge", type="log", dtick=1)
    y = axis("output gap" if gaps else "mean-DIDM", rangemode="tozero")
    return figure(traces, x, y, height=330)


def remedy_sentence(remedies: Sequence[Remedy], gaps: bool) -> str:
    faintest = [(remedy.gaps if gaps else remedy.distances)[0] for remedy in remedies]
    if not faintest[0]:
        return "Under the plain mean the new edge changes nothing here."
    best = int(np.argmin(faintest))
    return (
        f"At weight {WEIGHTS[0]:g} the plain mean moves by {number(faintest[0], digits=3)}. "
        f"The least is {number(faintest[best], digits=3)}, under {remedies[best].title}."
    )
