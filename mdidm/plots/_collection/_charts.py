"""Charts of what a distance says about a collection."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mdidm._charts import GREY, Figure, Trace, axis, figure, translucent
from mdidm._text import count, number
from mdidm._types import Floats
from mdidm.analysis._collection._classification import Score
from mdidm.analysis._collection._covers import Cover, GapBound
from mdidm.analysis._collection._shift import ErrorTrend, Shift

_DASHED = {"color": GREY, "dash": "dash", "width": 1.5}


class Series(NamedTuple):
    """How one distance is named and coloured."""

    title: str
    colour: str


def _trace(x: Any, y: Any, mode: str, **more: Any) -> Trace:
    x, y = np.asarray(x).tolist(), np.asarray(y).tolist()
    return {"type": "scatter", "x": x, "y": y, "mode": mode} | more


def _rows(series: Sequence[Series]) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(series))), "ticktext": [each.title for each in series]}
    return axis("Distance", range=[len(series) - 0.5, -0.5], **ticks)


def shepard(true: Floats, shown: Floats, series: Series) -> Figure:
    top = max(true.max(initial=0), shown.max(initial=0)) or 1.0
    dots = {"color": series.colour, "size": 3 if len(true) > 100 else 7, "opacity": 0.5}
    traces = [
        _trace(true, shown, "markers", marker=dots, hoverinfo="skip"),
        _trace([0, top], [0, top], "lines", line=_DASHED, hoverinfo="skip"),
    ]
    return figure(traces, "True distance", "On the map", height=250, title=series.title)


def cluster_scores(series: Sequence[Series], scores: Sequence[Floats]) -> Figure:
    """One dot for each start."""
    traces = [
        _trace(values, row + np.linspace(-0.2, 0.2, len(values)), "markers", hoverinfo="x")
        | {"marker": {"color": each.colour, "size": 9, "opacity": 0.75}}
        for row, (each, values) in enumerate(zip(series, scores, strict=True))
    ]
    x = axis("NMI between clusters and labels", range=[-0.02, 1.02], showgrid=True)
    return figure(traces, x, _rows(series), height=90 + 42 * len(series))


def accuracies(
    series: Sequence[Series], scores: Mapping[str, Sequence[Score]], baseline: float
) -> Figure:
    """`scores` has, for each classifier, one score for each distance."""
    traces = []
    for (name, found), shift, symbol in zip(
        scores.items(), (-0.17, 0.17), ("circle", "diamond"), strict=False
    ):
        marker = {"symbol": symbol, "size": 11, "color": GREY}
        traces.append(_trace([None], [None], "markers", name=name, marker=marker))
        traces += [
            _trace([score.accuracy], [row + shift], "markers", marker=marker | {"color": colour})
            | {"error_x": {"array": [score.spread], "color": colour, "width": 0}}
            | {"hovertemplate": f"{name}: %{{x:.1%}}<extra></extra>", "showlegend": False}
            for row, ((_, colour), score) in enumerate(zip(series, found, strict=True))
        ]
    ends = [-0.5, len(series) - 0.5]
    traces.append(_trace([baseline] * 2, ends, "lines", line=_DASHED, name="Majority class"))
    x = axis("Accuracy, ± one standard deviation over the folds", tickformat=".0%", showgrid=True)
    return figure(traces, x, _rows(series), height=330)


def retrieval(series: Sequence[Series], precisions: Sequence[Floats], chance: float) -> Figure:
    ks = np.arange(1, len(precisions[0]) + 1)
    traces = [
        _trace(ks, values, "lines+markers", name=each.title, line={"color": each.colour})
        for each, values in zip(series, precisions, strict=True)
    ]
    traces.append(_trace(ks[[0, -1]], [chance] * 2, "lines", line=_DASHED, name="Chance"))
    y = axis("Share with the query's label", tickformat=".0%")
    return figure(traces, axis("Nearest graphs retrieved", dtick=1), y, height=330)


def covering(cover: Cover, series: Series) -> Figure:
    radii, sizes = cover.steps()
    line = {"color": series.colour, "shape": "hv", "width": 3}
    trace = _trace(radii, sizes, "lines" if len(radii) > 20 else "lines+markers", line=line)
    y = axis("Balls in a greedy cover, κ", rangemode="tozero")
    return figure([trace], f"Radius ε, in {series.title}", y)


def gap_bound(radii: Floats, bound: GapBound, series: Series) -> Figure:
    mode = "lines" if len(radii) > 20 else "lines+markers"
    traces = [
        _trace(radii, bound.total, mode, name="Bound", line={"color": series.colour, "width": 3}),
        _trace(radii, bound.within_balls, "lines", name="2·L·ε", line=_DASHED),
        _trace(radii, bound.sampling, "lines", name="Sampling", line=_DASHED | {"dash": "dot"}),
    ]
    top = max(1.1, min(bound.total.max(), 2.5 * bound.total.min()))
    useful = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": 0, "y1": 1, "layer": "below"}
    shading = {"fillcolor": translucent(GREY, 0.15), "line": {"width": 0}}
    y = axis("Bound on the generalisation gap", range=[0, top])
    return figure(traces, f"Radius ε, in {series.title}", y, shapes=[useful | shading])


def _bars(values: Floats, edges: Floats, colour: str, name: str, unit: float = 1.0) -> Trace:
    heights = np.histogram(values, edges)[0] / unit
    centres, width = (edges[:-1] + edges[1:]) / 2, edges[1] - edges[0]
    bars = {"type": "bar", "x": centres.tolist(), "y": heights.tolist(), "width": width}
    return bars | {"name": name, "marker": {"color": colour}, "hoverinfo": "y"}


def permutation_test(shift: Shift, series: Series) -> Figure:
    edges = np.linspace(0, max(shift.random.max(), shift.distance) or 1.0, 41)
    bars = _bars(shift.random, edges, GREY, "Random splits")
    line = {"color": series.colour, "width": 4}
    given = _trace([shift.distance] * 2, [0, max(bars["y"])], "lines", line=line, name="This split")
    return figure([bars, given], f"Wasserstein distance, in {series.title}", "Splits")


def nearest_training(shift: Shift, series: Series) -> Figure:
    edges = np.linspace(0, max(shift.gaps.max(), shift.usual_gaps.max(initial=0)) or 1.0, 25)
    traces = [
        _bars(gaps, edges, translucent(colour, 0.65), name, len(gaps))
        for gaps, colour, name in (
            (shift.usual_gaps, GREY, "Training graphs"),
            (shift.gaps, series.colour, "Test graphs"),
        )
        if len(gaps)
    ]
    x, y = f"{series.title} to the nearest training graph", axis("Share", tickformat=".0%")
    return figure(traces, x, y, barmode="overlay")


def error_bands(trend: ErrorTrend, series: Series, amounts: bool) -> Figure:
    spans = (
        dict.fromkeys([number(low, digits=3), number(high, digits=3)])
        for low, high in zip(trend.low, trend.high, strict=True)
    )
    bands = zip(spans, trend.graphs.tolist(), strict=True)
    ticks = [f"{' to '.join(span)}<br>{count(graphs, 'graph')}" for span, graphs in bands]
    bars = {"type": "bar", "y": trend.error.tolist(), "marker": {"color": series.colour}}
    form = ".3g" if amounts else ".0%"
    bars |= {"texttemplate": f"%{{y:{form}}}", "textposition": "outside", "hoverinfo": "skip"}
    x = axis(f"{series.title} to the nearest training graph", ticktext=ticks)
    y = axis("Mean absolute error" if amounts else "Error rate", tickformat=form)
    limits = {"range": [0, 1.15 * trend.error.max() or 1]}
    spare = max(0, 4 - len(ticks)) / 2  # so that a lone bar is as narrow as the others
    x |= {"tickvals": list(range(len(ticks))), "range": [-0.5 - spare, len(ticks) - 0.5 + spare]}
    return figure([bars], x, y | limits, bargap=0.4)
