"""Charts of what can be learnt from a distance: clusters, labels and covers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._charts import GREY, Figure, axis, figure, translucent
from mdidm._errors import InputError
from mdidm.analysis import Clustering, Cover, Scores
from mdidm.plots._collection._style import DASHED, colour_of, several, trace


def _rows(titles: Sequence[str]) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(titles))), "ticktext": list(titles)}
    return axis("Distance", range=[len(titles) - 0.5, -0.5], **ticks)


def clustering(found: Clustering | Sequence[Clustering]) -> Figure:
    """How well the clusters follow the labels: a row for each result, and a dot for each start.

    >>> found = analysis.cluster([[0, 1, 9], [1, 0, 9], [9, 9, 0]], 2, labels=["a", "a", "b"])
    >>> max(plots.clustering(found).data[0].x)
    1.0
    """
    results = several(found)
    if not all(len(each.nmi) for each in results):
        raise InputError("These graphs have no classes to hold the clusters against.")
    traces = [
        trace(each.nmi, row + np.linspace(-0.2, 0.2, len(each.nmi)), "markers", hoverinfo="x")
        | {"marker": {"color": colour_of(each), "size": 9, "opacity": 0.75}}
        for row, each in enumerate(results)
    ]
    x = axis("Match between clusters and classes (NMI)", range=[-0.02, 1.02], showgrid=True)
    return figure(traces, x, _rows([each.title for each in results]), height=90 + 42 * len(results))


def scores(found: Scores | Sequence[Scores]) -> Figure:
    """Cross-validated scores on the same labels: a row for each distance, and the baseline.

    >>> graphs = Collection([Graph([[0]], [x]) for x in (1, 2, 3, 7, 8, 9)], list("aaabbb"))
    >>> plots.scores(analysis.cross_validate(graphs)).data[-1].name
    'Commonest class'
    """
    results = several(found)
    rows = list(dict.fromkeys(each.metric for each in results))
    titles = list({each.metric: each.title for each in results}.values())
    methods = list(dict.fromkeys(each.method for each in results))
    markers = [{"symbol": symbol, "size": 11, "color": GREY} for symbol in ("circle", "diamond")]
    traces = [
        trace([None], [None], "markers", name=m, marker=markers[k]) for k, m in enumerate(methods)
    ]
    measure = results[0].measure
    form, baseline = (".3~g", "Mean") if measure == "RMSE" else (".1~%", "Commonest class")
    for each in results:
        k = methods.index(each.method)
        paint = colour_of(each)
        y = rows.index(each.metric) + 0.34 * (k - (len(methods) - 1) / 2)
        traces.append(
            trace([each.score], [y], "markers", marker=markers[k] | {"color": paint})
            | {"error_x": {"array": [each.spread], "color": paint, "width": 0}}
            | {"hovertemplate": f"{each.method}: %{{x:{form}}}<extra></extra>"}
        )
    ends = [-0.5, len(rows) - 0.5]
    traces.append(trace([results[0].baseline] * 2, ends, "lines", line=DASHED, name=baseline))
    about = f"{measure[0].upper()}{measure[1:]} on held-out graphs, ± one standard deviation"
    return figure(traces, axis(about, tickformat=form, showgrid=True), _rows(titles), height=300)


def retrieval(found: Scores | Sequence[Scores]) -> Figure:
    """The fraction of a graph's nearest that are in its class, from the scores of k-NN.

    >>> graphs = Collection([Graph([[0]], [x]) for x in (1, 2, 3, 7, 8, 9)], list("aaabbb"))
    >>> round(plots.retrieval(analysis.cross_validate(graphs)).data[0].y[0], 6)
    1.0
    """
    results = [each for each in several(found) if len(each.retrieval)]
    if not results:
        raise InputError("Retrieval needs the scores of k-NN on classes.")
    ks = np.arange(1, len(results[0].retrieval) + 1)
    traces = [
        trace(ks, each.retrieval, "lines+markers", name=each.title, line={"color": colour_of(each)})
        for each in results
    ]
    traces.append(trace(ks[[0, -1]], [results[0].chance] * 2, "lines", line=DASHED, name="Chance"))
    y = axis("Fraction in the graph's own class", tickformat=".1~%")
    return figure(traces, axis("Number of nearest graphs", dtick=1), y, height=300)


def cover(found: Cover) -> Figure:
    """The number of balls against their radius.

    >>> plots.cover(analysis.cover([[0, 1, 4], [1, 0, 3], [4, 3, 0]])).data[0].y
    (3, 2, 1)
    """
    steps = found.to_frame()
    line = {"color": colour_of(found), "shape": "hv", "width": 3}
    mode = "lines" if len(steps) > 20 else "lines+markers"
    y = axis("Balls needed to cover the graphs, κ", rangemode="tozero")
    curve = trace(steps["radius"], steps["balls"], mode, line=line)
    return figure([curve], f"Radius ε, in {found.title}", y)


def cover_bound(found: Cover) -> Figure:
    """`Cover.bound` and its two terms against the radius. It says something only below 1.

    >>> plots.cover_bound(analysis.cover([[0, 1], [1, 0]])).data[1].y
    (0.0, 2.0)
    """
    steps = found.to_frame()
    radii = steps["radius"]
    bound = steps["bound"]
    mode = "lines" if len(steps) > 20 else "lines+markers"
    traces = [
        trace(radii, bound, mode, name="Bound", line={"color": colour_of(found), "width": 3}),
        trace(radii, steps["within balls"], "lines", name="First term", line=DASHED),
        trace(radii, steps["sampling"], "lines", name="Second term", line=DASHED | {"dash": "dot"}),
    ]
    top = float(max(1.1, min(bound.max(), 2.5 * bound.min())))
    useful = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": 0, "y1": 1, "layer": "below"}
    shading = {"fillcolor": translucent(GREY, 0.15), "line": {"width": 0}}
    y = axis("Bound on |true loss − training loss|", range=[0, top])
    return figure(traces, f"Radius ε, in {found.title}", y, shapes=[useful | shading])
