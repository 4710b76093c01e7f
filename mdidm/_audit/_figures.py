"""One flip on its graph, and the margin that each single edit leaves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from plotly.colors import sample_colorscale
from scipy.sparse import csgraph

from mdidm._audit._verdict import Verdict
from mdidm._charts import (
    ACCENT,
    GREY,
    SCALE,
    Colouring,
    Figure,
    Trace,
    colour,
    drawing,
    escape,
    layout,
    node_size,
    paired_layouts,
    panel_positions,
    rings,
    segments,
)
from mdidm._graphs import Graph, molecule_picture
from mdidm._perturbations import apply, induced
from mdidm._text import number
from mdidm._types import Floats, Ints

#: A larger graph is drawn only around what matters, with this many nodes.
_WHOLE, _PART = 80, 30
#: The added edges that a map of margins draws, and the edits that choose a large graph's part.
_MOST = 12
_SHADES = 9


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
        return np.asarray(panel_positions([self.spots])[0][self.nodes.searchsorted(nodes)])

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
                under = [*under, segments(at[:1], at[1:], colour(0), 2, dash="dash")]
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
    done = apply(before, *verdict.steps)
    after = done.graph
    origin = done.origin
    layouts = paired_layouts(before, after, origin)
    touched = sorted({atom for edit in verdict.edits for atom in edit.nodes})
    marked = np.array(touched), np.flatnonzero(np.isin(origin, touched) | (origin < 0))
    points = np.vstack(
        [spots[atoms] for spots, atoms in zip(panel_positions(layouts), marked, strict=True)]
    )
    text = escape("; ".join(edit.text for edit in verdict.edits), 120)
    halo = signs(points, "circle", ACCENT, 26, opacity=0.3, hovertext=text, hoverinfo="text")
    return drawing(
        [before, after], layouts, titles=["Before", "After"], extra=[halo], height=height
    )


def plot_flip(verdict: Verdict, *, height: int = 240) -> Figure:
    """The verdict's graph, with its edits drawn on it. Of a large graph, the part around them.

    A molecule is drawn before and after, with the change marked.

    Examples
    --------
    >>> report = audit(lambda g: [g.n_edges, 1.5], generate("path", nodes=3))
    >>> plots.flip(report.flips[0]).layout.height
    240
    """
    edits = verdict.edits
    if verdict.smiles and molecule_picture(verdict.graph):
        return _molecule_pair(verdict, height)
    part = Excerpt.around(verdict, [end for edit in edits for end in edit.nodes])
    size, under, over = node_size(part.graph), [], []
    for edit in edits:
        at, told = part.at(edit.nodes), {"hovertext": [escape(edit.text, 120)], "hoverinfo": "text"}
        hue, symbol = (colour(2), "cross") if edit.kind == "add-edge" else (ACCENT, "x")
        if len(at) == 2:
            under.append(segments(at[:1], at[1:], hue, 4))
            over.append(signs(at.mean(axis=0, keepdims=True), symbol, hue, 13, **told))
        elif edit.label is None:
            over.append(signs(at, symbol, hue, size + 2, **told))
        else:
            sign = "⇄" if edit.kind == "flip-feature" else "→"
            label: Trace = {"mode": "markers+text", "text": [f"{sign} {escape(edit.label, 16)}"]}
            label |= {"textposition": "top right", "textfont": {"color": hue, "size": 14}}
            over.append(rings(at, size + 8, hue, **label, **told))
    return part.draw(verdict, under, over, height)


def plot_margins(verdict: Verdict, *, height: int = 380) -> Figure:
    """The graph, coloured by the margin that each single edit leaves, with a cross on each flip.

    Where several edits share a node or an edge, the most harmful is shown, and of added edges only
    the twelve most harmful. A point's `customdata` is [its row of `verdict.to_frame()`].

    Examples
    --------
    >>> report = audit(lambda g: [g.n_edges, 1.5], generate("path", nodes=3))
    >>> [len(t.x) for t in plots.margins(report.verdicts[0]).data if t.name == "flips"]
    [2]
    """
    edits = verdict.to_frame().drop_duplicates("nodes")
    added = edits["kind"] == "add-edge"
    edits = edits[~added | (added.cumsum() <= _MOST)]
    ends = np.array([(each[0], each[-1]) for each in edits["nodes"]], dtype=int).reshape(-1, 2)
    part = Excerpt.around(verdict, ends[:_MOST].ravel().tolist())
    shown = np.isin(ends, part.nodes).all(axis=1)
    edits, start, end = edits[shown], part.at(ends[shown, 0]), part.at(ends[shown, 1])
    values, kinds = edits["margin"].to_numpy(), edits["kind"].to_numpy()
    low, high = min([*values, 0]), max([*values, verdict.margin, 1e-12])
    at_node = np.array([len(each) == 1 for each in edits["nodes"]], dtype=bool)

    under, shade = [], np.round((values - low) / (high - low) * (_SHADES - 1))
    is_new = kinds == "add-edge"
    for some, dash in ((~at_node & ~is_new, "solid"), (is_new, "dot")):
        for k, hue in enumerate(sample_colorscale(SCALE, np.linspace(0, 1, _SHADES).tolist())):
            if (chosen := some & (shade == k)).any():
                under.append(segments(start[chosen], end[chosen], hue, 4, dash=dash))
    # An edge and its reverse each need a place of their own.
    places = start + (end - start) * (0.35 if verdict.graph.directed else 0.5)
    bar = {"title": {"text": "Margin after the edit", "side": "right"}, "thickness": 10}
    marker: Trace = {"color": values.tolist(), "colorscale": SCALE, "cmin": low, "cmax": high}
    marker |= {"size": np.where(at_node, node_size(part.graph) + 10, 9).tolist(), "opacity": 1}
    marker |= {"showscale": True, "colorbar": bar, "line": {"width": 1, "color": GREY}}
    if molecule := molecule_picture(part.graph):  # bonds are short, and atoms have no disc to ring
        marker["size"] = np.where(at_node, node_size(part.graph), 9).tolist()
    texts = [f"{escape(e, 120)}: {number(m)}" for e, m in zip(edits["edit"], values, strict=True)]
    under.append(
        {"type": "scatter", "mode": "markers", "x": places[:, 0], "y": places[:, 1]}
        | {"marker": marker, "unselected": {"marker": {"opacity": 1}}, "hoverinfo": "text"}
        | {"hovertext": texts, "customdata": [[row] for row in edits.index]}
    )
    crosses = places + at_node[:, None] * [0.07, 0.09]  # beside a node's name
    over = [signs(crosses[values < 0], "x", ACCENT, 13, name="flips")] * bool((values < 0).any())
    drawn = part.draw(None if at_node.any() else verdict, under, over, height)
    if molecule and at_node.any():
        inks = np.full(part.graph.n_nodes, GREY, dtype=object)
        atoms = part.nodes.searchsorted(ends[shown, 0][at_node])
        inks[atoms] = np.where(shade[at_node] < _SHADES / 2, "white", "black")
        font = {"color": inks.tolist(), "size": 11}
        drawn.update_traces(text=molecule.symbols, textfont=font, selector={"mode": "markers+text"})
    return drawn.update_traces(hoverinfo="skip", selector={"mode": "markers+text"})
