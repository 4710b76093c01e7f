"""A distance's heatmaps and plan as the component draws them: `Reasons` in types.js."""

import base64
from typing import Any

import numpy as np

from mdidm._charts import Colouring, bands, distance_colour
from mdidm._ui.view._panel import colours
from mdidm.analysis import Overview

_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def _layer(view: Overview, t: int, increment: bool) -> dict[str, Any]:
    values = view.increment(t) if increment else view.layers[t]
    values = np.where(np.abs(values) < 1e-12 * view.layers[t].max(), 0, values)
    title, about = f"D{t}", f"after {t} round{'s' * (t > 1)}" if t else "features alone"
    if increment and t:
        title, about = f"D{t} − D{t - 1}", f"added by round {t}"
    return {
        "title": title.translate(_LOWERED),
        "about": about,
        "low": min(0.0, float(values.min())),
        "high": max(0.0, float(values.max())),
        "values": base64.b64encode(values.astype("<f8").tobytes()).decode(),
    }


def reasons(view: Overview, increment: bool) -> dict[str, Any]:
    """With `increment`, the heatmaps show what each layer adds."""
    i, j, mass, paid = view.flows()
    shape, shares, real = bands(i, j, mass), [view.shares(0), view.shares(1)], not view.is_zero
    title = f"share of {view.metric.title}"
    shading = Colouring([*(100 * each for each in shares), np.zeros(1)], title)
    axes = [
        {
            "nodes": axis.nodes.tolist(),
            "bins": axis.bins.tolist(),
            "binNames": axis.bin_names,
            "groups": axis.groups.tolist(),
            "groupNames": axis.group_names,
            "bars": np.column_stack([shape.tops[side], shape.heights[side]]).round(4).tolist(),
            "shares": shares[side].tolist(),
            "shading": colours(shading, side, "%"),
        }
        for side, axis in enumerate((view.rows, view.columns))
    ]
    places = np.round([shape.start, shape.end, shape.thickness], 4)
    return {
        "name": view.metric.name,
        "title": view.metric.title,
        "colour": distance_colour(view.metric.name),
        "depth": view.metric.depth,
        "increment": increment,
        "axes": axes,
        "layers": [_layer(view, t, increment) for t in range(len(view.layers))],
        "moves": np.column_stack([view.moves, view.mass]).tolist(),
        "bands": np.column_stack([i, j, *places, mass, paid * real]).tolist(),
        "sentence": view.summary,
    }
