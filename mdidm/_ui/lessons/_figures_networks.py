"""What the lessons' networks answer, and how their training goes."""

import numpy as np

from mdidm._charts import ACCENT, GREY, Figure, Trace, axis, colour, distance_colour, figure, rings
from mdidm._distances import metric_info
from mdidm._models import Separation
from mdidm._types import Floats
from mdidm._ui.lessons._numbers_learning import Fit
from mdidm._ui.lessons._numbers_ruler import RULERS, Draw

NETWORK = ACCENT
_HEIGHT = 340


def output_bars(outputs: Floats) -> Figure:
    """Two output vectors, coordinate by coordinate."""
    bars = [
        {"type": "bar", "name": f"f({side})", "y": row.tolist(), "marker": {"color": colour(k)}}
        | {"x0": 1, "hovertemplate": "%{y:.4g}<extra></extra>"}
        for k, (side, row) in enumerate(zip("AB", outputs, strict=True), 6)
    ]
    return figure(bars, axis("coordinate of the output", dtick=1), "value", dragmode=False)


def _line(name: str, x: Floats, y: Floats, shade: str, dash: str = "solid") -> Trace:
    style = {"mode": "lines", "line": {"color": shade, "width": 3, "dash": dash}}
    return {"type": "scatter", "name": name, "x": x.tolist(), "y": y.tolist()} | style


def fitted(fit: Fit, x_title: str, y_title: str) -> Figure:
    dots = {"mode": "markers", "marker": {"color": NETWORK, "size": 9}}
    answers = _line("the network's answer", fit.x, fit.answers, NETWORK) | dots
    traces = [_line("target", fit.x, fit.wanted, GREY), answers]
    return figure(traces, x_title, y_title, height=_HEIGHT, dragmode=False)


def climb(found: Separation) -> Figure:
    """The widest gap so far, between that of random networks and the distance."""
    steps, ends = np.arange(len(found.curve), dtype=float), np.array([0.0, len(found.curve)])
    traces = [
        _line("mean-DIDM", ends, np.full(2, found.distance), distance_colour("mean-didm")),
        _line("trained", steps, found.curve, NETWORK),
        _line("best random", ends, np.full(2, found.random_gaps.max()), GREY, "dot"),
    ]
    y = axis("gap between the outputs", rangemode="tozero")
    return figure(traces, "training step", y, height=_HEIGHT, dragmode=False)


def gap_against_distance(draw: Draw, network: str, ruler: str) -> Figure:
    """On logarithmic axes, since the proven line lies far above what random networks reach."""
    about, x, y = metric_info(RULERS[ruler]), draw.distances[ruler], draw.gaps[network]
    shade, slope = distance_colour(about.name), draw.slopes[network]
    dots = {"mode": "markers", "marker": {"color": shade, "size": 8}, "showlegend": False}
    traces = [_line("", x, y, shade) | dots]
    if ruler == network:
        ends, steepest = np.array([x.min(), x.max()]), [draw.steepest(network)]
        traces.append(_line("proven bound", ends, slope * ends, GREY, "dash"))
        traces.append(rings(np.column_stack([x, y])[steepest], 18, ACCENT, showlegend=False))
    span = np.log10([y.min() / 1.5, 1.5 * slope * draw.distances[network].max()]).tolist()
    return figure(
        traces,
        axis(about.title, type="log", dtick="D2", tickformat="~g", minorloglabels="complete"),
        axis("gap", type="log", range=span, dtick=1, tickformat="~g"),
        height=320,
        legend={"x": 0, "y": 1, "bgcolor": "rgba(0,0,0,0)"},
        dragmode=False,
    )
