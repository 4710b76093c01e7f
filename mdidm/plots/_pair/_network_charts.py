"""Inside a network: its training, its hidden states, and how far it separates two graphs."""

import numpy as np

from mdidm._charts import (
    ACCENT,
    GREY,
    Figure,
    Trace,
    axis,
    bin_of,
    colour,
    distance_colour,
    figure,
    heatmap,
    node_labels,
)
from mdidm._graphs import Graph
from mdidm._models import Separation, Training
from mdidm._text import number
from mdidm._types import Floats
from mdidm.analysis._pair._hidden import HiddenLayers
from mdidm.analysis._pair._overview import MOST


def _curve(name: str, x: Floats, y: Floats, hue: str, dash: str = "solid") -> Trace:
    line = {"color": hue, "width": 3, "dash": dash}
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": line}


def loss_chart(losses: Floats, height: int = 280) -> Figure:
    x = np.arange(1.0, len(losses) + 1)
    traces = [
        _curve("training graphs", x, losses[:, 0], colour(0)),
        _curve("held-out graphs", x, losses[:, 1], colour(1), "dash"),
    ]
    return figure(traces, "epoch", axis("loss", rangemode="tozero"), height=height)


def training_sentence(training: Training) -> str:
    held = f"{len(training.held_out):,} held-out graphs"
    if not np.isfinite(training.score):
        return "There are too few graphs to hold any out, so the network has no score."
    if training.classes is None:
        return (
            f"R² is {training.score:.2f} on {held}; the training mean gets {training.baseline:.2f}."
        )
    return (
        f"The network is right on {training.score:.0%} of {held}; always answering the commonest "
        f"class gets {training.baseline:.0%}."
    )


def hidden_map(
    layers: HiddenLayers, g: Graph, h: Graph, t: int, *, bound: bool, height: int = 250
) -> Figure:
    """Layer t's hidden-state distances or their bounds. Both have the bounds' colour scale."""
    rows, columns = node_labels(g, layers.rows), node_labels(h, layers.columns)
    titles = "node of A", "node of B"
    if layers.binned:
        runs = (
            np.unique(bin_of(len(each), MOST), return_index=True)[1] for each in (rows, columns)
        )
        rows, columns = (list(map(str, first)) for first in runs)
        titles = "nodes of A, by rank", "nodes of B, by rank"
    title = f"Bound D<sub>{t}</sub>" if bound else f"Between states h<sub>{t}</sub>"
    values, limits = (layers.bounds if bound else layers.states)[t], (0, layers.bounds[t].max())
    return heatmap(values, rows, columns, *titles, title=title, limits=limits, height=height)


def hidden_sentence(layers: HiddenLayers, t: int) -> str:
    if np.isnan(layers.tightest[t]):
        return "Every bound is 0, so all nodes have the same state."
    average = layers.states[t].sum() / layers.bounds[t].sum()
    return (
        f"The states use {average:.0%} of the bound overall, and {layers.tightest[t]:.0%} at most."
    )


def separation_chart(found: Separation, height: int = 260) -> Figure:
    ends = np.array([0.0, len(found.curve)])
    levels = (
        ("mean-DIDM", found.distance, distance_colour("mean-didm"), "solid"),
        ("best random network", found.random_gaps.max(), GREY, "dot"),
    )
    traces = [_curve(name, ends, np.full(2, y), hue, dash) for name, y, hue, dash in levels]
    traces.insert(1, _curve("trained network", np.arange(ends[1]), found.curve, ACCENT))
    return figure(traces, "training step", axis("output gap", rangemode="tozero"), height=height)


def separation_sentence(found: Separation) -> str:
    if found.share is None:
        return "mean-DIDM is 0, so no mean network of this depth can tell these graphs apart."
    low, high = (
        number(100 * gap / found.distance, digits=2)
        for gap in (found.random_gaps.min(), found.random_gaps.max())
    )
    return (
        f"With all norms at most 1, a network trained to tell A from B reaches {found.share:.0%} "
        f"of mean-DIDM. {len(found.random_gaps)} random ones reach {low}% to {high}%."
    )
