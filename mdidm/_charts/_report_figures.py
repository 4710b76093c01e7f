"""The figures that an audit's report shares with `plots`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csgraph

from mdidm._charts._colouring import Colouring
from mdidm._charts._drawing import drawing, lines, node_size, placed, rings
from mdidm._charts._layout import layout, paired_layouts
from mdidm._charts._theme import ACCENT, GREY, Figure, Trace, axis, colour, figure, plain
from mdidm._graphs import Graph, molecule_picture
from mdidm._perturbations import after_steps, induced
from mdidm._types import Floats, Ints

#: A larger graph is drawn only around what matters, with this many nodes.
_WHOLE, _PART = 80, 30


def verdict_bars(by_budget: Any, height: int = 240) -> Figure:
    """A stacked bar for each budget, from the frame `Audit.by_budget`."""
    rows = by_budget[by_budget["budget"] > 0]
    total = rows[["flips", "unknown", "safe"]].sum(axis=1)
    traces = [
        {"type": "bar", "orientation": "h", "name": status, "marker": {"color": hue}}
        | {"y": rows["budget"].tolist(), "x": (rows[status] / total).tolist()}
        | {"text": [f"{n:,}" if n else "" for n in rows[status]], "textposition": "inside"}
        | {"textangle": 0, "insidetextanchor": "middle", "insidetextfont": {"color": "white"}}
        | {"hovertemplate": f"%{{x:.1%}} {status}<extra></extra>"}
        for status, hue in (("flips", ACCENT), ("unknown", GREY), ("safe", colour(0)))
        if rows[status].any()
    ]
    x = axis("Fraction of the predictions", tickformat=".0%", range=[0, 1])
    y = axis("Edits allowed", type="category", autorange="reversed")
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"}
    return figure(traces, x, y, height=height, barmode="stack", bargap=0.35, legend=legend)


def harm_bars(harm: Any, height: int = 240) -> Figure:
    """A bar for each of the most harmful kinds of edit, from the frame `Audit.harm`."""
    rows = harm.head(8)
    bars: Trace = {"type": "bar", "orientation": "h", "marker": {"color": ACCENT}}
    bars |= {"y": [plain(kind, 44) for kind in rows["edit"]], "x": rows["share"].tolist()}
    bars |= {"text": [f"{n:,}" for n in rows["flips"]], "textangle": 0, "hoverinfo": "x+y"}
    x = axis("Fraction of the flips", tickformat=".0%")
    return figure([bars], x, axis("", autorange="reversed"), height=height, bargap=0.35)


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A graph if it is small, or else the part of it that matters, laid out for marks.

    `nodes` are the numbers that its nodes have in the whole graph. Among them, `centre` has the
    audited node, or the ends of the audited link.
    """

    graph: Graph
    nodes: Ints
    spots: Floats
    centre: tuple[int, ...]

    @classmethod
    def around(cls, verdict: Any, marked: Sequence[int]) -> "Excerpt":
        graph = verdict.graph
        centre = verdict.link or (() if verdict.node is None else (verdict.node,))
        if graph.n_nodes <= _WHOLE:
            return cls(graph, np.arange(graph.n_nodes), layout(graph), centre)
        options = {"directed": False, "unweighted": True, "min_only": True}
        kept = [*marked, *centre] or [0]
        hops = csgraph.dijkstra(graph.adjacency, indices=kept, **options)
        if centre:  # the paths from the centre to the marks come first
            hops += 0.9 * csgraph.dijkstra(graph.adjacency, indices=centre, **options)
        order = np.argsort(hops, kind="stable")[:_PART]
        nodes = np.union1d(kept, order[np.isfinite(hops[order])]).astype(np.int64)
        part = induced(graph, nodes)
        return cls(part, nodes, layout(part), centre)

    def at(self, nodes: Any) -> Floats:
        """Where these nodes of the whole graph are drawn."""
        return np.asarray(placed([self.spots])[0][self.nodes.searchsorted(nodes)])

    def draw(self, verdict: Any, under: list[Trace], over: list[Trace], height: int) -> Figure:
        """With traces under and over the nodes, coloured by a `Verdict`'s types; grey for None."""
        names = verdict.type_names if verdict else ()
        names = tuple(f"type {name}" if name.isdecimal() else name for name in names)
        values = verdict.node_types[self.nodes] if names else np.full(len(self.nodes), -1)
        colouring = Colouring([values.astype(float)], categories=names or ("",), of_features=True)
        if self.centre:
            size, at = node_size(self.graph) + 12, self.at(self.centre)
            name = "audited node" if len(at) == 1 else "audited link"
            over = [*over, rings(at, size, colour(0), name=name)]
            if len(at) == 2:
                under = [*under, lines(at[:1], at[1:], colour(0), 2, dash="dash")]
        drawn = drawing([self.graph], [self.spots], colouring=colouring, extra=under, height=height)
        return drawn.update_layout(showlegend=True).add_traces(
            [{"showlegend": "name" in trace} | trace for trace in over]
        )


def signs(points: Floats, symbol: str, hue: str, size: float, **more: Any) -> Trace:
    """Markers with a white rim, such as crosses, which stand out on lines and nodes."""
    marker = {"symbol": symbol, "size": size, "color": hue, "line": {"width": 1, "color": "white"}}
    trace = {"type": "scatter", "x": points[:, 0].tolist(), "y": points[:, 1].tolist()}
    return trace | {"mode": "markers", "marker": marker, "hoverinfo": "skip"} | more


def _molecule_pair(verdict: Any, height: int) -> Figure:
    """Draw a molecule beside the edited one, with a halo on the atoms that the edits touch."""
    before = verdict.graph
    after, origin = after_steps(before, verdict.steps)
    layouts = paired_layouts(before, after, origin)
    touched = sorted({atom for edit in verdict.edits for atom in edit.nodes})
    marked = np.array(touched), np.flatnonzero(np.isin(origin, touched) | (origin < 0))
    points = np.vstack([spots[atoms] for spots, atoms in zip(placed(layouts), marked, strict=True)])
    text = plain("; ".join(edit.text for edit in verdict.edits), 120)
    halo = signs(points, "circle", ACCENT, 26, opacity=0.3, hovertext=text, hoverinfo="text")
    return drawing(
        [before, after], layouts, titles=["Before", "After"], extra=[halo], height=height
    )


def flip_drawing(verdict: Any, height: int = 240) -> Figure:
    """A `Verdict`'s graph, with its edits drawn on it and the audited node ringed."""
    edits = verdict.edits
    if verdict.smiles and molecule_picture(verdict.graph):
        return _molecule_pair(verdict, height)
    part = Excerpt.around(verdict, [end for edit in edits for end in edit.nodes])
    size, under, over = node_size(part.graph), [], []
    for edit in edits:
        at, told = part.at(edit.nodes), {"hovertext": [plain(edit.text, 120)], "hoverinfo": "text"}
        hue, symbol = (colour(2), "cross") if edit.kind == "add-edge" else (ACCENT, "x")
        if len(at) == 2:
            under.append(lines(at[:1], at[1:], hue, 4))
            over.append(signs(at.mean(axis=0, keepdims=True), symbol, hue, 13, **told))
        elif edit.label is None:
            over.append(signs(at, symbol, hue, size + 2, **told))
        else:
            sign = "⇄" if edit.kind == "flip-feature" else "→"
            label: Trace = {"mode": "markers+text", "text": [f"{sign} {plain(edit.label, 16)}"]}
            label |= {"textposition": "top right", "textfont": {"color": hue, "size": 14}}
            over.append(rings(at, size + 8, hue, **label, **told))
    return part.draw(verdict, under, over, height)
