"""Graphs, charts and marks that several lessons share.

A trace's `meta` lists its parts. While a part is lit, the player shows its traces in full and
fades all others, so a trace of opacity 0 appears only with its part.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._charts import ACCENT, GREY, Figure, Trace
from mdidm._graphs import Graph
from mdidm._lessons._lesson import fraction
from mdidm._perturbations import edge_pairs
from mdidm._recipes import Recipe, from_recipe, of_source
from mdidm._types import Floats

#: The node types that have these colours on every page.
BLUE = "blue"
ORANGE = "orange"


def tagged(trace: Trace, *parts: str) -> Trace:
    """Return the trace as a member of these parts."""
    return trace | {"meta": {"parts": parts}}


def only_lit(trace: Trace, *parts: str) -> Trace:
    """Return the trace as one that is seen only while one of these parts is lit."""
    return tagged(trace, *parts) | {"opacity": 0, "showlegend": False}


def discs(points: Any, fill: Any, size: Any, text: Sequence[Any] = (), **more: Any) -> Trace:
    """Return a disc with a text on it at each of `points`, shape (n, 2) or (2,)."""
    x, y = np.reshape(points, (-1, 2)).round(6).T
    # Plotly would not fill in an empty text when the next slide takes over the trace.
    mode = "markers+text" if text else "markers"
    look = {"mode": mode, "marker_line_width": 0, "hoverinfo": "skip"} | more
    return charts.dots(x, y, fill, size, text=list(text), cliponaxis=False, **look)


def move(start: Floats, end: Floats, mass: float, *parts: str) -> list[Trace]:
    """Return a line as wide as the mass that it carries, its label, and the dot that Play moves."""
    line = charts.segments(start, end, charts.translucent(ACCENT, 0.45), 4 + 16 * mass)
    look = {"marker_line_width": 1, "marker_line_color": ACCENT, "textfont_color": "#1B2430"}
    label = discs(start + 0.38 * (end - start), "white", 30, [fraction(mass)], **look)
    route = {"parts": parts, "to": end.tolist()}
    dot = discs(start, ACCENT, 10 + 22 * mass**0.5, opacity=0, meta=route)
    return [tagged(line, *parts), tagged(label, *parts), dot]


def circle(nodes: int) -> Floats:
    """Return points on the unit circle, clockwise from the top."""
    angle = 2 * np.pi * np.arange(nodes) / nodes
    return np.column_stack([np.sin(angle), np.cos(angle)])


def cycle_edges(nodes: int, first: int = 0) -> list[tuple[int, int]]:
    return [(first + k, first + (k + 1) % nodes) for k in range(nodes)]


@dataclass(frozen=True, eq=False)
class Sketch:
    """A small graph with its own name and layout, in a frame 3 wide and 2 high around 0.

    An edge is two nodes and perhaps a weight. Without `attributes` every feature is 1.
    """

    name: str
    points: Any
    edges: Sequence[Sequence[float]]
    attributes: Mapping[str, Sequence[Any]] | None = None

    @cached_property
    def recipe(self) -> Recipe:
        source = {
            "drawing": self.name,
            "positions": np.divide(self.points, [charts.STRETCH, 1]).round(3).tolist(),
            "edges": [[*edge, 1][:3] for edge in self.edges],
            "attributes": self.attributes or {"feature": [1] * len(self.points)},
        }
        return of_source(source)

    @cached_property
    def graph(self) -> Graph:
        return from_recipe(self.recipe)

    def neighbours(self, node: int) -> list[int]:
        return [int(other) for other in self.graph.adjacency[[node]].indices]


class Panel:
    """A sketch at its place in a figure. `fills` and `labels` may be replaced."""

    def __init__(self, sketch: Sketch, x: float = 0, y: float = 0, size: float = 0) -> None:
        nodes = range(len(sketch.points))
        types = (sketch.attributes or {}).get("type", [BLUE for _ in nodes])
        self.sketch = sketch
        self.centre = (x, y)
        self.points = np.add(sketch.points, self.centre)
        self.size = size or (26 if len(nodes) < 8 else 20)
        self.fills = [charts.colour(each == ORANGE) for each in types]
        self.labels = [str(node) for node in nodes]

    def nodes(self, *chosen: int) -> Trace:
        """Return these nodes, or all."""
        some = list(chosen or range(len(self.points)))
        fills = [self.fills[k] for k in some]
        font = {"color": [*map(charts.text_colour_on, fills)], "size": min(14, 0.55 * self.size)}
        labels = [self.labels[k] for k in some]
        return discs(self.points[some], fills, self.size, labels, textfont=font)

    def edges(self, pairs: Any = None, colour: str = GREY, width: float = 1.6) -> Trace:
        """Return these edges, or all."""
        ends = edge_pairs(self.sketch.graph) if pairs is None else np.array(pairs, dtype=int)
        start, end = self.points[ends.reshape(-1, 2).T]
        return charts.segments(start, end, colour, width)

    def ring(self, *nodes: int) -> Trace:
        return charts.rings(self.points[list(nodes)], self.size + 11, ACCENT, cliponaxis=False)

    def star(self, node: int, part: str, others: Sequence[int] | None = None) -> list[Trace]:
        """Return a node with some or all of its neighbours, as a part to light."""
        others = self.sketch.neighbours(node) if others is None else others
        spokes = self.edges([(node, other) for other in others], ACCENT, 4)
        return [only_lit(t, part) for t in (spokes, self.nodes(node, *others), self.ring(node))]

    def heading(self, text: str, right: float = 0, up: float = 1.25) -> Trace:
        return charts.note(self.centre[0] + right, self.centre[1] + up, text, font_size=14)


def canvas(traces: Sequence[Trace], notes: Sequence[Trace], height: int) -> Figure:
    """Return a figure without axes, in which a circle stays round."""
    y = {"visible": False, "scaleanchor": "x"}
    return charts.figure(traces, None, y, height=height, annotations=notes, showlegend=False)


def curve_so_far(values: Sequence[float], colour: str, part: str, **more: Any) -> list[Trace]:
    """Return a curve over a control's values up to the present one, which is lit with `part`."""
    look: Trace = {"mode": "lines+markers", "cliponaxis": False} | more
    last = discs([len(values) - 1, values[-1]], colour, 14)
    return [charts.curve(range(len(values)), values, colour, **look), tagged(last, part)]


def control_axis(title: str, values: Sequence[float]) -> Trace:
    """Return the x axis for `curve_so_far`, with a tick for each of the control's values."""
    labels = [f"{value:g}" for value in values]
    return charts.named_axis(title, labels, range=[-0.3, len(values) - 0.7], showgrid=True)
