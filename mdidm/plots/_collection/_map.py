"""A collection as a map, and how faithful the map is."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._charts import (
    ACCENT,
    FAINT,
    GREY,
    SCALE,
    Figure,
    Trace,
    axis,
    colour,
    escape,
    figure,
    rings,
    translucent,
)
from mdidm._errors import InputError
from mdidm._labels import MOST_CLASSES, categories, label_text
from mdidm._models import are_amounts
from mdidm._text import NOISE, number
from mdidm._types import Floats, Ints
from mdidm.analysis import Embedding
from mdidm.plots._collection._style import DASHED, colour_of, trace

#: More points are drawn with WebGL. Fewer stay vectors, which a paper's SVG wants.
_MOST_VECTORS = 1000
_MOST_IN_HOVER = 5

#: Graphs that are drawn alike: their name in the legend, their positions, and their marker.
Layer = tuple[str, Ints, dict[str, Any]]


def _layers(values: NDArray[Any], amounts: bool) -> tuple[list[Layer], Floats]:
    """Return the layers in the legend's order, and each graph's rank. Higher ranks lie on top."""
    layers: list[Layer] = []
    if amounts:
        shown = np.isfinite(values)
        ranks = np.where(np.isfinite(values), values, -np.inf)
        if shown.any():
            noise = NOISE * np.abs(values[shown]).max()
            ranks = np.where(np.abs(ranks) <= noise, 0.0, ranks)
            low = float(ranks[shown].min())
            high = float(ranks[shown].max())
            scale = {"colorscale": SCALE, "cmin": low, "cmax": high if high > low else low + 1}
            layers.append(("", np.flatnonzero(shown), scale))
        rest = "(missing)"
    else:
        names, codes = categories(values)
        common = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MOST_CLASSES]
        shown = np.isin(codes, common)
        ranks = np.full(len(codes), -1.0)
        for k, code in enumerate(np.sort(common)):
            members = np.flatnonzero(codes == code)
            layers.append((names[code], members, {"color": colour(k)}))
            ranks[members] = np.flatnonzero(common == code)[0]
        rest = "(other)" if len(names) > len(common) else "(missing)"
    return [*layers, (rest, np.flatnonzero(~shown), {"color": GREY})], ranks


def _shared_points(
    found: Embedding, values: NDArray[Any], ranks: Floats
) -> tuple[Ints, NDArray[Any]]:
    """Return for each graph how many other colours lie on top of it, and its hover text."""
    point_of = np.unique(found.points, axis=0, return_inverse=True)[1]
    texts = (
        number(v) if isinstance(v, float) and v % 1 > 0 else label_text(v) for v in values.tolist()
    )
    lines = [
        f"{escape(name)} · {escape(text, 30)}" if text else escape(name)
        for name, text in zip(found.names, texts, strict=True)
    ]
    covered = np.zeros(len(lines), np.int64)
    hover = np.array(lines, object)
    for members in np.split(np.argsort(point_of, kind="stable"), np.cumsum(np.bincount(point_of))):
        if (more := len(members) - _MOST_IN_HOVER) > 1 - _MOST_IN_HOVER:
            covered[members] = np.unique(-ranks[members], return_inverse=True)[1]
            listed = [lines[graph] for graph in members[:_MOST_IN_HOVER]]
            if more > 0:
                listed.append(f"and {more:,} more")
            hover[members] = "<br>".join(listed)
    return covered, hover


def embedding(
    found: Embedding,
    labels: Any = None,
    *,
    amounts: bool | None = None,
    lit: Sequence[int] = (),
    ringed: int | None = None,
    legend: bool = True,
    height: int = 420,
) -> Figure:
    """A map. Graphs that share a point and differ in colour are nested discs.

    `labels` holds a value for each graph of the collection to colour it by; by default its own
    label. `amounts` says whether to use a colour scale, in place of the usual rule. If some graphs
    are `lit`, the others fade, and one may be `ringed`. A point's `customdata` is its graph.

    >>> found = analysis.embed([[0, 3, 4], [3, 0, 5], [4, 5, 0]], "mds")
    >>> [trace.name for trace in plots.embedding(found, labels=["a", "b", "a"]).data]
    ['a', 'b']
    """
    if labels is not None and np.shape(labels) != (found.total,):
        raise InputError(f"The map is of {found.total:,} graphs, so it needs as many labels.")
    values = found.labels if labels is None else np.asarray(labels)[found.sample]
    points = found.points
    n = len(found.points)
    if values is None:
        values = np.full(n, None)
        ranks = np.zeros(n)
        layers: list[Layer] = [("", np.arange(n), {"color": colour_of(found)})]
    elif amounts and values.dtype.kind not in "biuf":
        raise InputError("A colour scale needs numbers.")
    else:
        layers, ranks = _layers(values, are_amounts(values) if amounts is None else amounts)
    covered, hover = _shared_points(found, values, ranks)
    base = float(np.clip(0.3 * height / np.sqrt(n), 2.5, 8))
    bright = np.isin(found.sample, lit)
    size = np.where(bright, max(base, 7), base) * (1 + 0.55 * np.minimum(covered, 3))
    kind = "scattergl" if n > _MOST_VECTORS else "scatter"
    steady = {"marker": {"opacity": 1}}
    traces: list[Trace] = []
    for part, opacity in ((~bright, 0.25 if bright.any() else 1), (bright, 1)):
        for k, (name, members, paint) in sorted(
            enumerate(layers), key=lambda layer: ranks[layer[1][1]].max(initial=-np.inf)
        ):
            if not len(some := members[part[members]]):
                continue
            some = some[np.argsort(ranks[some], kind="stable")]
            is_first = part is not bright or bright[members].all()
            marker = {"size": size[some].astype(np.float32), "opacity": 1}
            marker |= {"line": {"width": 0.5 * (base > 4), "color": FAINT}} | paint
            if "colorscale" in paint:
                bar = {"showscale": legend and bool(is_first), "colorbar": {"thickness": 10}}
                marker |= {"color": ranks[some]} | bar
            traces.append(
                {"type": kind, "mode": "markers", "x": points[some, 0], "y": points[some, 1]}
                | {"marker": marker, "opacity": opacity, "selected": steady, "unselected": steady}
                | {"hoverinfo": "text", "hovertext": hover[some].tolist()}
                | {"customdata": found.sample[some, None].tolist()}
                | {"name": escape(name, 30), "legendgroup": str(k), "legendrank": k + 1}
                | {"showlegend": legend and bool(name and is_first)}
            )
    if ringed is not None and len(at := np.flatnonzero(found.sample == ringed)):
        widest = size[(points == points[at]).all(axis=1)].max()
        traces.append(rings(points[at], widest + 10, ACCENT, unselected=steady) | {"type": kind})
    method = "t-SNE" if found.method == "tsne" else "MDS"
    x, y = (axis(f"{method} axis {k}", showticklabels=False, showgrid=False) for k in (1, 2))
    return figure(
        traces,
        x,
        y | {"scaleanchor": "x"},
        height=height,
        title=found.title if found.metric else "",
        legend={"itemsizing": "constant"},
        margin={"l": 26, "r": 2, "t": 30, "b": 26},
        plot_bgcolor=translucent(GREY, 0.09),
    )


def shepard(found: Embedding) -> Figure:
    """Pairs of points: the true distance against that on the map. A perfect map is the diagonal.

    >>> plots.shepard(analysis.embed([[0, 3], [3, 0]])).data[0].x
    (3.0, 3.0)
    """
    true, shown = found.shepard
    top = max(true.max(initial=0), shown.max(initial=0)) or 1.0
    dots = {"color": colour_of(found), "size": 3 if len(true) > 100 else 7, "opacity": 0.5}
    traces = [
        trace(true, shown, "markers", marker=dots, hoverinfo="skip"),
        trace([0, top], [0, top], "lines", line=DASHED, hoverinfo="skip"),
    ]
    return figure(traces, "True distance", "Distance on the map", height=250, title=found.title)
