"""Output gaps against distances, for `plots.stability` and for the HTML report."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._charts import ACCENT, GREY, Figure, Trace, axis, distance_colour, escape, figure
from mdidm._types import Floats
from mdidm.analysis._stability._gaps import Gaps

_HOVER = "%{text}<br>distance %{x:.4g}, gap %{y:.4g}<extra></extra>"


def _ray(slope: float, right: float, top: float, **line: object) -> Trace:
    """The line y = slope·x, as far as the frame goes."""
    end = min(right, top / slope) if slope else right
    trace = {"type": "scatter", "mode": "lines", "x": [0, end], "y": [0, slope * end]}
    return trace | {"line": line, "hoverinfo": "skip"}


def _points(x: Floats, y: Floats, texts: Sequence[str], **marker: Any) -> Trace:
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker}
    unselected = {"marker": {"opacity": marker.get("opacity", 1)}}
    return trace | {"text": list(texts), "hovertemplate": _HOVER, "unselected": unselected}


def _panel(report: Gaps, name: str, top: float, marked: int | None) -> tuple[list[Trace], float]:
    summary, shown, flips = report.summaries[name], report._drawn, report.audited
    x, y, few = report.distances[name], report.gaps, len(shown) <= 150
    right = 1.06 * (max([x.max(), *(flips.distances[name] if flips else ())]) or 1.0)
    traces = []
    if np.isfinite(summary.largest_ratio):
        traces.append(_ray(summary.largest_ratio, right, top, color=GREY, dash="dot"))
    if summary.proven_ratio is not None:
        traces.append(_ray(summary.proven_ratio, right, top, color=GREY, width=3))
    dots = {
        "color": distance_colour(name),
        "size": 8 if few else 5,
        "opacity": 0.85 if few else 0.4,
    }
    crosses = dots | {"symbol": "x", "color": GREY if flips else ACCENT}
    for some, marker, more in (
        (
            shown[~report.flipped[shown]],
            dots,
            {"name": "same prediction"} if report.flipped.any() else {},
        ),
        (shown[report.flipped[shown]], crosses, {"name": "predictions differ"}),
    ):
        if len(some):
            texts = ["<br>".join(escape(report.names[k]) for k in ab) for ab in report.pairs[some]]
            numbers = {"customdata": some[:, None].tolist()}
            traces.append(_points(x[some], y[some], texts, **marker) | numbers | more)
    if flips:
        texts, look = [escape(name, 90) for name in flips.names], {"symbol": "diamond", "size": 8}
        trace = _points(flips.distances[name], flips.gaps, texts, color=ACCENT, **look)
        traces.append(trace | {"name": "flip"})
    if marked is not None:
        ring = {"symbol": "circle-open", "size": 16, "color": ACCENT, "line": {"width": 2}}
        traces.append(_points(x[[marked]], y[[marked]], ["the chosen pair"], **ring))
    return traces, right


def gap_scatter(report: Gaps, metric: str | None, marked: int | None, height: int) -> Figure:
    """One panel for `metric`, or for each distance. A pair's `customdata` is [its position]."""
    names = list(report.summaries) if metric is None else [report._name(metric)]
    top = 1.08 * (max([report.gaps.max(), *(report.audited.gaps if report.audited else ())]) or 1.0)
    traces: list[Trace] = []
    axes: dict[str, Any] = {}
    for k, name in enumerate(names):
        own, right = _panel(report, name, top, marked)
        number = str(k + 1) if k else ""
        traces += [t | {"xaxis": f"x{number}"} | ({"showlegend": False} if k else {}) for t in own]
        room = [k / len(names), (k + 1) / len(names) - 0.02 * (len(names) > 1)]
        title, span = report.summaries[name].metric.title, [-0.03 * right, right]
        axes[f"xaxis{number}"] = axis(title, range=span, nticks=5, domain=room, anchor="y")
    return figure(
        traces,
        axes.pop("xaxis"),
        axis("gap (output difference)", range=[-0.03 * top, top], nticks=5),
        height=height,
        margin={"l": 4, "r": 4, "t": 24, "b": 4},  # or the toolbar would cover the widest gaps
        **axes,
    )
