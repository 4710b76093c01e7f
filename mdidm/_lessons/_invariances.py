"""Lesson: which distance notices twins, copies and hubs."""

from itertools import product

import numpy as np

from mdidm._charts import Figure, distance_colour
from mdidm._distances import DIDM, TMD, MeanDIDM, Metric, WLHistogram, distance
from mdidm._lessons._figures import BLUE, ORANGE, Panel, Sketch, canvas, only_lit
from mdidm._lessons._lesson import (
    Challenge,
    Chart,
    Control,
    Lesson,
    Slide,
    Tile,
    decimal,
    fraction,
    slider,
)
from mdidm._text import NOISE, count

METRICS = (MeanDIDM(), DIDM(), TMD(), WLHistogram())
EXTRA = range(1, 4)
_RINGED = 1

_TYPES = [BLUE, BLUE, ORANGE, ORANGE]
_EDGES = [(0, 1), (0, 2), (1, 2), (2, 3)]
_POINTS = np.array([(-1.1, -0.8), (-1.1, 0.55), (0.05, -0.1), (1.2, -0.8)])
BASE = Sketch("Triangle with a tail", _POINTS, _EDGES, {"type": _TYPES})
#: A node and its twins stand in a row, across the direction of its edges.
_TWIN_ROWS = np.array([(0.8, -0.35), (0.8, 0.45), (0.25, 0.95), (0.5, 0.8)])
_HUB_POINTS = [(0.4, 0.9), (1.4, -0.1), (0.3, -0.9)]


def _twins(extra: int) -> Sketch:
    times = range(1 + extra)
    points = np.vstack([_POINTS + 0.34 * (k - extra / 2) * _TWIN_ROWS for k in times])
    edges = [(4 * s + i, 4 * t + j) for s, t in product(times, times) for i, j in _EDGES]
    name = f"With {count(extra, 'twin')} of each node"
    return Sketch(name, points, edges, {"type": _TYPES * len(times)})


def _copies(extra: int) -> Sketch:
    corners = [(-0.8, 0.55), (0.8, -0.5), (0.8, 0.55), (-0.8, -0.5)][: 1 + extra]
    points = np.vstack([0.5 * _POINTS + corner for corner in corners])
    edges = [(4 * k + i, 4 * k + j) for k in range(len(corners)) for i, j in _EDGES]
    return Sketch(f"{len(corners)} copies", points, edges, {"type": _TYPES * len(corners)})


def _hubs(extra: int) -> Sketch:
    points = np.vstack([_POINTS, _HUB_POINTS[:extra]])
    edges = [*_EDGES, *product(range(4), range(4, 4 + extra))]
    return Sketch(f"With {count(extra, 'hub')}", points, edges, {"type": _TYPES + [ORANGE] * extra})


CHANGES = {"twins": _twins, "copies": _copies, "hubs": _hubs}
_MEANINGS = {
    "twins": "A **twin** has the same colour and the same neighbours as its original.",
    "copies": "A **copy** is the whole graph again, with no edge to the original.",
    "hubs": "A **hub** is a new orange node that is joined to every old node.",
}
_KINDS = {
    "mean-didm": "for mean models",
    "didm": "for sum ÷ n models",
    "tmd": "tree mover's distance",
    "wl-histogram": "Weisfeiler–Leman colours",
}


def _blue_neighbours(sketch: Sketch) -> list[int]:
    return [node for node in sketch.neighbours(_RINGED) if sketch.graph.features[node, 0]]


def seen_by(sketch: Sketch) -> dict[str, dict[str, float]]:
    """Return, for each distance, what it sees of the ringed node and of the graph's size."""
    blue = len(_blue_neighbours(sketch))
    degree = len(sketch.neighbours(_RINGED))
    nodes = len(sketch.points)
    return {
        "mean-didm": {"blue neighbours ÷ neighbours": blue / degree},
        "didm": {"blue neighbours ÷ nodes": blue / nodes},
        "tmd": {"neighbours": degree, "nodes": nodes},
        "wl-histogram": {"neighbours": degree},
    }


def _graphs(change: str, changed: Sketch) -> Figure:
    a = Panel(BASE)
    b = Panel(changed, x=3.4)
    if change != "hubs":
        b.labels = [f"{node}{mark}" for mark in ("", "′", "″", "‴") for node in range(4)]
    traces = []
    headings = []
    for side, panel in (("A", a), ("B", b)):
        width = 1.6 if len(panel.sketch.edges) < 30 else 0.8
        traces += [panel.edges(width=width), panel.nodes(), panel.ring(_RINGED)]
        traces.append(only_lit(panel.nodes(), "didm", "tmd"))
        for name in ("mean-didm", "tmd", "wl-histogram"):
            traces += panel.star(_RINGED, name)
        traces += panel.star(_RINGED, "didm", _blue_neighbours(panel.sketch))
        headings.append(panel.heading(f"<b>{side}</b> {panel.sketch.name.lower()}"))
    return canvas(traces, headings, 250)


def _tile(metric: Metric, value: float, changed: Sketch) -> Tile:
    before, after = (seen_by(each)[metric.name] for each in (BASE, changed))
    lines = [_KINDS[metric.name]]
    for what in before:
        lines.append(f"{what}: **{fraction(before[what])} → {fraction(after[what])}**")
    return Tile(metric.title, decimal(value), lines, distance_colour(metric.name), metric.name)


def _slide(change: str, extra: int) -> Slide:
    changed = CHANGES[change](extra)
    values = {metric: distance(BASE.graph, changed.graph, metric) for metric in METRICS}
    noticing = [metric.title for metric in METRICS if values[metric] > NOISE]
    missing = [metric.title for metric in METRICS if values[metric] <= NOISE]
    finding = f"**All four** distances notice the {change}."
    if missing:
        finding = f"**{' and '.join(noticing)}** notice the {change}. "
        finding += f"{' and '.join(missing)} stay at 0."
    key = "Under each distance stands what it sees from the ringed node, in A → in B."
    chart = Chart(_graphs(change, changed), f"{_MEANINGS[change]} {key}")
    return Slide(
        finding,
        [[chart], [_tile(metric, value, changed) for metric, value in values.items()]],
        [],
        "**Copies: DIDM and TMD. A hub: all four.** Copies keep each node's neighbours, but add "
        "nodes, which DIDM divides by and TMD counts. mean-DIDM sees only the mix of a node's "
        "neighbours, and only a hub alters that.",
        (BASE.recipe, changed.recipe),
        METRICS,
    )


_PATH = Sketch(
    "Path",
    [(-1.2, -0.7), (-0.6, 0.7), (0.6, 0.7), (1.2, -0.7)],
    [(0, 1), (1, 2), (2, 3)],
    {"type": [BLUE, ORANGE, BLUE, ORANGE]},
)
LESSON = Lesson(
    "twins-copies-hubs",
    "Twins, copies and hubs",
    "B is A made larger. Four distances, defined under Terms, compare the two. A distance of 0 "
    "misses the change. Each has its own unit, so compare it with 0, not with the others.",
    "Two of the four miss twins. Which will notice separate copies? Which a hub?",
    [
        Control("change", "Add", {name: name.title() for name in CHANGES}, "twins"),
        slider("extra", "How many", EXTRA, 1),
    ],
    _slide,
    challenge=Challenge(
        "Find **one edit** that TMD notices and mean-DIDM does not.",
        (_PATH.recipe, _PATH.recipe),
        zero=[MeanDIDM()],
        positive=[TMD()],
        edits=1,
        moral="Degrees changed, which a sum sees. But every node still has only neighbours of "
        "the other colour, so every mean is as it was.",
        solution="In B, join nodes 0 and 3, or delete the edge between nodes 1 and 2.",
    ),
)
