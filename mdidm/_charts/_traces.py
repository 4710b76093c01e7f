"""The parts of a figure as plain dicts: traces, shapes, annotations and axes.

Every function here takes further Plotly properties as keywords, in Plotly's underscore notation:
`line_shape="hv"` means `{"line": {"shape": "hv"}}`. A trace is in the legend if it has a `name`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._charts._theme import GREY, SCALE, Trace, axis, translucent
from mdidm._types import Floats


def _with(base: Trace, properties: dict[str, Any]) -> Trace:
    """Merge `properties` into `base`, in place. Those that are None are left out."""
    for name, value in properties.items():
        *path, last = [name] if name in ("error_x", "error_y") else name.split("_")
        target = base
        for key in path:
            target = target.setdefault(key, {})
        if isinstance(value, dict):
            _with(target.setdefault(last, {}), value)
        elif value is not None:
            target[last] = value
    return base


def trace(x: Any, y: Any, **more: Any) -> Trace:
    """Return a trace through the points, of the type "scatter" unless `type` says otherwise."""
    points = {"type": "scatter", "x": np.asarray(x).tolist(), "y": np.asarray(y).tolist()}
    return _with(points, more)


def curve(x: Any, y: Any, colour: str, width: float = 3, dash: str = "solid", **more: Any) -> Trace:
    """Return a line through the points. `mode="lines+markers"` also marks them."""
    line = {"color": colour, "width": width, "dash": dash}
    return _with(trace(x, y, mode="lines", line=line), more)


def dots(x: Any, y: Any, colour: Any, size: Any = 8, symbol: Any = "circle", **more: Any) -> Trace:
    """Return markers, which do not fade when another one is selected.

    `colour`, `size` and `symbol` are one value, or one for each point. `colour` may also be the
    result of `colour_scale`.
    """
    marker = {"size": size, "symbol": symbol, "opacity": 1}
    marker |= colour if isinstance(colour, dict) else {"color": colour}
    made = _with(trace(x, y, mode="markers", marker=marker), more)
    return _with(made, {"unselected_marker_opacity": made["marker"]["opacity"]})


def rings(points: Floats, size: float, colour: str, **more: Any) -> Trace:
    """Return hollow circles, `size` pixels across, at `points` of shape (n, 2)."""
    x, y = points.T
    look = {"marker_line_width": 2, "hoverinfo": "skip"}
    return dots(x, y, colour, size, "circle-open", **look | more)


def segments(
    start: Any, end: Any, colour: str, width: float, dash: str = "solid", **more: Any
) -> Trace:
    """Return straight lines from the points `start` to the points `end`, shape (n, 2) or (2,)."""
    ends = [np.reshape(points, (-1, 2)) for points in (start, end)]
    x, y = np.hstack([*ends, np.full(ends[0].shape, np.nan)]).reshape(-1, 2).T
    look = {"hoverinfo": "skip"} | more
    arrays = {"x": x.astype(np.float32), "y": y.astype(np.float32)}  # these are sent in binary
    return curve([], [], colour, width, dash, **look) | arrays


def colour_scale(values: Any, low: float, high: float, title: str = "", **more: Any) -> Trace:
    """Return the `colour` for `dots` that shades them by `values`, with a colour bar."""
    scale = {
        "color": np.asarray(values).tolist(),
        "colorscale": SCALE,
        "cmin": float(low),
        "cmax": float(high if high > low else low + 1),
        "showscale": True,
        "colorbar": {"title": {"text": title, "side": "right"}, "thickness": 10},
    }
    return _with(scale, more)


def texts(x: Any, y: Any, text: Sequence[str], **more: Any) -> Trace:
    """Return a text at each point."""
    return _with(trace(x, y, mode="text", text=list(text), hoverinfo="skip"), more)


def bars(x: Any, y: Any, colour: Any, **more: Any) -> Trace:
    """Return bars, which are upright unless `orientation="h"`."""
    return _with(trace(x, y, type="bar", marker_color=colour), more)


def histogram(values: Floats, edges: Floats, colour: str, total: float = 1, **more: Any) -> Trace:
    """Return bars of the number of `values` between each two `edges`, divided by `total`."""
    counts = np.histogram(values, edges)[0]
    centres = (edges[:-1] + edges[1:]) / 2
    return bars(centres, counts / total, colour, width=edges[1] - edges[0], hoverinfo="y", **more)


def area(x: Any, lower: Any, upper: Any, colour: str, opacity: float = 0.25, **more: Any) -> Trace:
    """Return the filled area between two curves. `colour` has the form "#RRGGBB"."""
    outline = curve([*x, *x[::-1]], [*upper, *lower[::-1]], colour, 0, hoverinfo="skip")
    return _with(outline, {"fill": "toself", "fillcolor": translucent(colour, opacity)} | more)


def rule(along: str, at: float, colour: str = GREY, width: float = 2, **more: Any) -> Trace:
    """Return, for a figure's `shapes`, the line x = `at` or y = `at`. `along` is "x" or "y"."""
    line = {"type": "line", "line": {"color": colour, "width": width}}
    return _with(line | _across(along, at, at), more)


def shading(along: str, start: float, end: float) -> Trace:
    """Return, for a figure's `shapes`, a grey ground where "x" or "y" is from `start` to `end`."""
    look = {"fillcolor": translucent(GREY, 0.16), "line": {"width": 0}, "layer": "below"}
    return {"type": "rect"} | _across(along, start, end) | look


def _across(along: str, start: float, end: float) -> Trace:
    other = "y" if along == "x" else "x"
    whole = {f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
    return {f"{along}0": start, f"{along}1": end} | whole


def note(x: float, y: float, text: str, **more: Any) -> Trace:
    """Return, for a figure's `annotations`, a text without an arrow."""
    return _with({"x": x, "y": y, "text": text, "showarrow": False}, more)


def named_axis(title: str, names: Sequence[str], at: Any = None, **more: Any) -> Trace:
    """Return an axis without a grid whose ticks are `names`, by default at 0, 1, 2 and so on."""
    places = np.asarray(range(len(names)) if at is None else at).tolist()
    return _with(axis(title, tickvals=places, ticktext=list(names), showgrid=False), more)
