"""Graphs, charts and marks that several lessons share.

A trace's `meta` lists its parts. While a part is lit, the player shows its traces in full and
fades all others, so a trace of opacity 0 appears only with its part.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdidm._charts import (
    ACCENT,
    GREY,
    STRETCH,
    Figure,
    Trace,
    axis,
    colour,
    edge_pairs,
    figure,
    rings,
    segments,
    text_colour_on,
)
from mdidm._graphs import Graph
from mdidm._recipes import Recipe, from_recipe, of_source
from mdidm._types import Floats

#: The node types that have these colours on every page.
BLUE = "blue"
ORANGE = "orange"
HEIGHT = 300


def tagged(trace: Trace, *parts: str) -> Trace:
    """Return the trace as a member of these parts."""
    return trace | {"meta": {"parts": parts}}


def only_lit(trace: Trace, *parts: str) -> Trace:
    """Return the trace as one that is seen only while one of these parts is lit."""
    return tagged(trace, *parts) | {"opacity": 0, "showlegend": False, "hoverinfo": "skip"}


def dots(points: Any, marker: Mapping[str, Any], text: Sequence[Any] = (), **more: Any) -> Trace:
    x, y = np.reshape(points, (-1, 2)).round(6).T.tolist()
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": x,
        "y": y,
        "text": list(text),
        "marker": {"opacity": 1, "line": {"width": 0}} | dict(marker),
        "hoverinfo": "skip",
        "cliponaxis": False,
    } | more


def line(name: str, x: Floats, y: Floats, shade: str, dash: str = "solid") -> Trace:
    style = {"mode": "lines", "line": {"color": shade, "width": 3, "dash": dash}}
    return {"type": "scatter", "name": name, "x": x.tolist(), "y": y.tolist()} | style


def transfer(
    start: Floats, end: Floats, mass: float, label: str, parts: Sequence[str]
) -> list[Trace]:
    """Return a line as wide as the mass that it carries, its label, and the dot that Play moves."""
    band = segments(start[None], end[None], "rgba(213,94,0,0.45)", 4 + 16 * mass)
    plate = {"size": 30, "color": "white", "line": {"width": 1, "color": ACCENT}}
    tag = dots(start + 0.38 * (end - start), plate, [label], textfont={"color": "#1B2430"})
    carrier = dots(start, {"size": 10 + 22 * mass**0.5, "color": ACCENT}, opacity=0)
    route = {"meta": {"parts": parts, "to": end.tolist()}}
    return [tagged(band, *parts), tagged(tag, *parts), carrier | route]


def circle(nodes: int) -> Floats:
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
        return of_source(
            {
                "drawing": self.name,
                "positions": np.divide(self.points, [STRETCH, 1]).round(3).tolist(),
                "edges": [[*edge, 1][:3] for edge in self.edges],
                "attributes": self.attributes or {"feature": [1] * len(self.points)},
            }
        )

    @cached_property
    def graph(self) -> Graph:
        return from_recipe(self.recipe)

    def neighbours(self, node: int) -> list[int]:
        return [int(other) for other in self.graph.adjacency[[node]].indices]


@dataclass(frozen=True, eq=False)
class Panel:
    """A sketch at its place in a figure. Without `fills`, nodes have their type's colour."""

    sketch: Sketch
    centre: tuple[float, float] = (0, 0)
    size: float = 26
    fills: Sequence[str] = ()
    labels: Sequence[str] = ()

    @property
    def points(self) -> Floats:
        return np.asarray(np.add(self.sketch.points, self.centre))

    def nodes(self, chosen: Iterable[int] | None = None) -> Trace:
        every = range(len(self.points))
        some = list(every if chosen is None else chosen)
        types = (self.sketch.attributes or {}).get("type", [BLUE for _ in every])
        fills = [self.fills[k] if self.fills else colour(types[k] == ORANGE) for k in some]
        text = [self.labels[k] if self.labels else str(k) for k in some]
        font = {
            "color": [text_colour_on(fill) for fill in fills],
            "size": min(14, 0.55 * self.size),
        }
        return dots(self.points[some], {"size": self.size, "color": fills}, text, textfont=font)

    def edges(self, pairs: Any = None, shade: str = GREY, width: float = 1.6) -> Trace:
        ends = edge_pairs(self.sketch.graph) if pairs is None else np.array(pairs, dtype=int)
        start, end = self.points[ends.reshape(-1, 2).T]
        return segments(start, end, shade, width)

    def ring(self, *nodes: int) -> Trace:
        return rings(self.points[list(nodes)], self.size + 11, ACCENT, cliponaxis=False)

    def star(self, node: int, part: str, others: Sequence[int] | None = None) -> list[Trace]:
        """Return a node with some or all of its neighbours, as a part to light."""
        others = self.sketch.neighbours(node) if others is None else others
        spokes = self.edges([(node, other) for other in others], ACCENT, 4)
        shown = spokes, self.nodes([node, *others]), self.ring(node)
        return [only_lit(trace, part) for trace in shown]

    def heading(self, text: str, height: float = 1.25) -> dict[str, Any]:
        x, y = self.centre
        return {"text": text, "x": x, "y": y + height, "showarrow": False, "font": {"size": 14}}


def side_by_side(a: Sketch, b: Sketch, apart: float = 3.4) -> tuple[Panel, Panel]:
    return Panel(a), Panel(b, (apart, 0), 26 if len(b.points) < 8 else 20)


def canvas(
    traces: Sequence[Trace], headings: Sequence[Mapping[str, Any]] = (), height: int = HEIGHT
) -> Figure:
    """Return a figure without axes, in which a circle stays round."""
    up = {"visible": False, "scaleanchor": "x"}
    return figure(traces, None, up, height=height, annotations=headings, showlegend=False)


@dataclass(frozen=True)
class Curve:
    """One value for each of the steps reached so far. Its last point is lit with `part`."""

    name: str
    values: Sequence[float]
    colour: str
    part: str
    dash: str = "solid"


def trail(
    steps: Sequence[float],
    curves: Sequence[Curve],
    x_title: str,
    y_title: str,
    *,
    limits: tuple[float, float],
    log: bool = False,
    height: int = HEIGHT,
) -> Figure:
    """Return curves that grow as a control moves, so that the end is not given away.

    `steps` are evenly spaced along x, as labels. `limits` and `log` are those of y.
    """
    traces = []
    for curve in curves:
        reached = np.arange(len(curve.values), dtype=float)
        style = {"mode": "lines+markers", "cliponaxis": False, "showlegend": len(curves) > 1}
        traces.append(
            line(curve.name, reached, np.array(curve.values), curve.colour, curve.dash) | style
        )
        last = dots([reached[-1], curve.values[-1]], {"size": 14, "color": curve.colour})
        traces.append(tagged(last, curve.part))
    labels = [f"{step:g}" for step in steps]
    x = axis(x_title, tickvals=list(range(len(steps))), ticktext=labels)
    x["range"] = [-0.3, len(steps) - 0.7]
    y = axis(y_title, range=list(limits))
    if log:
        y |= {"type": "log", "range": np.log10(limits).tolist(), "dtick": 1, "tickformat": "~g"}
    return figure(traces, x, y, height=height)
