"""What the charts of a collection have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._charts import GREY, PALETTE, Trace, distance_colour
from mdidm._distances import Metric
from mdidm._errors import InputError

DASHED = {"color": GREY, "dash": "dash", "width": 1.5}


def colour_of(result: Any) -> str:
    """Return the colour of a result's distance, or that for a model."""
    metric = result.metric
    if metric is None:
        return PALETTE[0]
    return distance_colour(metric.name) if isinstance(metric, Metric) else PALETTE[6]


def trace(x: Any, y: Any, mode: str, **more: Any) -> Trace:
    x = np.asarray(x).tolist()
    y = np.asarray(y).tolist()
    return {"type": "scatter", "x": x, "y": y, "mode": mode} | more


def several(results: Any) -> list[Any]:
    """Return one result, or a sequence of them, as a list."""
    found = list(results) if isinstance(results, Sequence) else [results]
    if not found:
        raise InputError("There is no result to draw.")
    return found
