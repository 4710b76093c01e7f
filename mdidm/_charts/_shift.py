"""The charts of a shift test, which the plots and the report share.

`title` and `colour` are those of the distance.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdidm._charts._theme import GREY, Figure, Trace, axis, figure, translucent
from mdidm._text import count, number
from mdidm._types import Floats


def _bars(values: Floats, edges: Floats, colour: str, name: str, unit: float = 1.0) -> Trace:
    heights = np.histogram(values, edges)[0] / unit
    centres = (edges[:-1] + edges[1:]) / 2
    width = edges[1] - edges[0]
    bars = {"type": "bar", "x": centres.tolist(), "y": heights.tolist(), "width": width}
    return bars | {"name": name, "marker": {"color": colour}, "hoverinfo": "y"}


def permutation_chart(distance: float, random: Floats, title: str, colour: str) -> Figure:
    """The Wasserstein distance of the given split, among those of the random ones."""
    edges = np.linspace(0, max(random.max(), distance) or 1.0, 41)
    bars = _bars(random, edges, GREY, "Random splits")
    given: Trace = {
        "type": "scatter",
        "x": [distance] * 2,
        "y": [0, max(bars["y"])],
        "mode": "lines",
    }
    given |= {"line": {"color": colour, "width": 4}, "name": "This split"}
    return figure([bars, given], f"Wasserstein distance between the sets, in {title}", "Splits")


def gap_chart(gaps: Floats, usual_gaps: Floats, title: str, colour: str) -> Figure:
    """How far the test graphs, and the training graphs, are from the nearest training graph."""
    edges = np.linspace(0, max(gaps.max(), usual_gaps.max(initial=0)) or 1.0, 25)
    sets = (usual_gaps, GREY, "Training graphs"), (gaps, colour, "Test graphs")
    traces = [
        _bars(values, edges, translucent(paint, 0.65), name, len(values))
        for values, paint, name in sets
        if len(values)
    ]
    x = f"{title} to the nearest training graph"
    y = axis("Fraction of graphs", tickformat=".0%")
    return figure(traces, x, y, barmode="overlay")


def error_chart(
    bands: Sequence[Mapping[str, Any]], amounts: bool, title: str, colour: str
) -> Figure:
    """The "mean" error of so many "graphs" in each band of distance, "from" … "to"."""
    ticks = [
        " to ".join(dict.fromkeys(number(band[end], digits=3) for end in ("from", "to")))
        + f"<br>{count(band['graphs'], 'graph')}"
        for band in bands
    ]
    means = [band["mean"] for band in bands]
    form = ".3g" if amounts else ".0%"
    bars = {"type": "bar", "y": means, "marker": {"color": colour}, "hoverinfo": "skip"}
    bars |= {"texttemplate": f"%{{y:{form}}}", "textposition": "outside"}
    x = axis(f"{title} to the nearest training graph", ticktext=ticks)
    y = axis("Mean absolute error" if amounts else "Error rate", tickformat=form)
    spare = max(0, 4 - len(ticks)) / 2  # so that a lone bar is as narrow as the others
    x |= {"tickvals": list(range(len(ticks))), "range": [-0.5 - spare, len(ticks) - 0.5 + spare]}
    return figure([bars], x, y | {"range": [0, 1.15 * max(means) or 1]}, bargap=0.4)
