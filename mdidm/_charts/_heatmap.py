"""Matrices as heatmaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._charts._theme import ACCENT, SCALE, Figure, Trace, axis, escape, figure
from mdidm._types import Floats


def _ticks(title: str, labels: Sequence[str], most: int) -> dict[str, Any]:
    shown = range(0, len(labels), -(-len(labels) // most))
    texts = [escape(labels[k], 8) for k in shown]
    return axis(title, tickvals=list(shown), ticktext=texts, showgrid=False, fixedrange=True) | {
        "tickfont": {"size": 11},
        "range": [-0.5, len(labels) - 0.5],
    }


def heatmap(
    values: Floats,
    rows: Sequence[str],
    columns: Sequence[str],
    row_title: str,
    column_title: str,
    *,
    title: str = "",
    limits: tuple[float, float] | None = None,
    scale: Any = SCALE,
    marked: tuple[int, int] | None = None,
    height: int = 300,
    bar: bool = True,
) -> Figure:
    """`rows` and `columns` are labels.

    Small matrices show their numbers. `limits` that span 0 get a diverging scale.
    """
    n, m = values.shape
    values = np.where(np.abs(values) <= 1e-12 * np.nanmax(np.abs(values)), 0, values)
    low, high = limits or (min(0.0, float(np.nanmin(values))), float(np.nanmax(values)))
    if low < 0:
        scale, high = "RdBu", max(high, -low)
        low = -high
    cells: Trace = {
        "type": "heatmap",
        "z": values.astype(np.float32 if 1e-30 < high < 1e30 else np.float64),
        "zmin": low,
        "zmax": high if high > low else low + 1,
        "colorscale": scale,
        "showscale": bar,
        "colorbar": {"thickness": 8, "tickfont": {"size": 11}, "xpad": 4},
        "hovertemplate": "%{z:.4g}<extra></extra>",
    }
    if max(n, m) <= 7:
        cells |= {"texttemplate": "%{z:.3~g}", "xgap": 2, "ygap": 2}
    shapes = []
    if marked is not None:
        i, j = marked
        box = {"type": "rect", "x0": j - 0.5, "x1": j + 0.5, "y0": i - 0.5, "y1": i + 0.5}
        shapes = [box | {"line": {"color": c, "width": w}} for c, w in (("white", 5), (ACCENT, 3))]
    crowded = min(m, 7) * np.median([min(len(label), 8) for label in columns]) > 21
    return figure(
        [cells],
        _ticks(column_title, columns, 7) | {"tickangle": -45 if crowded else 0},
        _ticks(row_title, rows, height // 28) | {"range": [n - 0.5, -0.5]},
        height=height,
        title=title,
        shapes=shapes,
        dragmode=False,
    )
