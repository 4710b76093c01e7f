"""What stands on the tiles, and the notes beside them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mdidm._charts import GREY, distance_colour
from mdidm._distances import (
    METRICS,
    Metric,
    feature_notes,
    metric_info,
    normalised_degrees,
    zero_reason,
)
from mdidm._models import Model
from mdidm._text import NOISE, count, number
from mdidm._ui import b_follows_a, changed_options, prediction_text
from mdidm._ui.compare._inputs import Shown
from mdidm.analysis import Yardstick

_TILE: dict[str, Any] = {"exact": "", "about": "", "line": "", "options": [], "strip": None}


class Measured(NamedTuple):
    metric: Metric
    distance: float


def _strip(distance: float, yardstick: Yardstick) -> dict[str, Any] | None:
    ticks = yardstick.distances
    if not ticks.any():
        return None
    top = max(distance, ticks[-1])
    ticks = ticks if len(ticks) <= 60 else np.quantile(ticks, np.linspace(0, 1, 60))
    return {"ticks": (ticks / top).round(3).tolist(), "at": round(distance / top, 3)}


def distance_tile(pair: Shown, view: Measured, yardstick: Yardstick | None) -> dict[str, Any]:
    about, scaled = metric_info(view.metric), any("scaling" in recipe for recipe in pair.recipes)
    distance = view.distance * (view.distance > NOISE * pair.scale)
    return {
        "name": about.name,
        "title": about.title,
        "spelled": about.spelled,
        "value": number(distance),
        "exact": f"{view.distance:.12g}",
        "colour": distance_colour(about.name),
        "about": f"{about.notices} Fits {about.fits}.",
        "options": changed_options(view.metric) + ["Scaled features"] * scaled,
        "line": yardstick.place(distance) if yardstick else "",
        "strip": yardstick and _strip(distance, yardstick),
        "choosable": True,
    }


def refusal_tile(name: str, why: str) -> dict[str, Any]:
    about = metric_info(METRICS[name])
    words = {"title": about.title, "spelled": about.spelled, "value": "–", "line": why}
    return _TILE | words | {"name": name, "colour": GREY, "choosable": False}


def model_tile(pair: Shown, model: Model) -> dict[str, Any]:
    lines = [f"A: {prediction_text(model, pair.g)}", f"B: {prediction_text(model, pair.h)}"]
    words = {"title": "Predictions", "value": "\n".join(lines), "spelled": model.describe()}
    return _TILE | words | {"name": "model", "colour": GREY, "choosable": False}


def notes(pair: Shown, views: Sequence[Measured]) -> list[dict[str, Any]]:
    """To be read with the numbers: features that only one graph has, and why there is a 0."""
    found: list[dict[str, Any]] = [
        {"text": text.replace("the first graph", "A", 1).replace("the second graph", "B", 1)}
        | {"kind": "warning"}
        for text in feature_notes([pair.g, pair.h])
    ]
    zeros: dict[str, list[str]] = {}
    for view in views:
        if view.distance <= NOISE * pair.scale:
            zeros.setdefault(zero_reason(pair.g, pair.h, view.metric), []).append(view.metric.title)
    for reason, names in zeros.items():
        text = f"Why {', '.join(names)} {'is' if len(names) == 1 else 'are'} 0. {reason}"
        found.append({"text": text, "kind": "info"})
    return found


def remarks(pair: Shown, views: Sequence[Measured]) -> str:
    """The smallest degrees, the distances' blind spots, and where plain features came from."""
    a, b = normalised_degrees(pair.g), normalised_degrees(pair.h)
    lines = [f"Smallest normalised degree: {number(a.min())} in A, {number(b.min())} in B."]
    if floor := max((getattr(view.metric, "degree_floor", 0) for view in views), default=0):
        below = f"{count(int((a < floor).sum()), 'node')} of A and {(b < floor).sum():,} of B"
        lines.append(f"Below the floor of {number(floor)}: {below}.")
    elif min(a.min(), b.min()) == 0:
        lines.append("At an isolated node, a single new edge replaces all that the node hears.")
    lines += dict.fromkeys(n for view in views for n in view.metric.caveats([pair.g, pair.h]))
    own = {"A": pair.g} | ({} if b_follows_a() else {"B": pair.h})
    if bare := " and ".join(side for side, g in own.items() if g.feature_names == ("degree",)):
        lines.append(f"The one feature of {bare} is the degree; the Graphs page offers others.")
    return " ".join(lines)
