"""Draw one flip on its graph, and the margin that each single edit leaves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from plotly.colors import sample_colorscale
from scipy.sparse import csgraph

from mdidm import _charts as charts
from mdidm._audit._edits import type_words
from mdidm._audit._verdict import Verdict
from mdidm._charts import ACCENT, GREY, Figure, Trace
from mdidm._graphs import Graph, molecule_picture
from mdidm._perturbations import apply, induced
from mdidm._text import number
from mdidm._types import Floats, Ints

#: A graph of more than `_WHOLE` nodes is drawn only around what matters, with `_PART` nodes.
_WHOLE = 80
_PART = 30
#: The added edges that a map of margins draws, and the edits that choose a large graph's part.
_MOST = 12
_SHADES = 9


class _Excerpt:
    """A verdict's graph if it is small, or else its `nodes` around the marked and audited ones."""

    def __init__(self, verdict: Verdict, marked: Sequence[int]) -> None:
        self._verdict = verdict
        self.graph = graph = verdict.graph
        self.nodes = np.arange(graph.n_nodes)
        if graph.n_nodes > _WHOLE:
            options = {"directed": False, "unweighted": True, "min_only": True}
            kept = [*marked, *verdict._nodes] or [0]
            hops = csgraph.dijkstra(graph.adjacency, indices=kept, **options)
            if verdict._nodes:  # the paths from these to the marks come first
                hops += 0.9 * csgraph.dijkstra(graph.adjacency, indices=verdict._nodes, **options)
            order = np.argsort(hops, kind="stable")[:_PART]
            self.nodes = np.union1d(kept, order[np.isfinite(hops[order])]).astype(np.int64)
            self.graph = induced(graph, self.nodes)
        self._layout = charts.layout(self.graph)

    def at(self, nodes: Any) -> Floats:
        """Return where these nodes of the whole graph are drawn, shape (nodes, 2)."""
        return np.asarray(charts.panel_positions([self._layout])[0][self.nodes.searchsorted(nodes)])

    def draw(self, under: list[Trace], over: list[Trace], height: int, by_type: bool) -> Figure:
        """Draw it with traces under and over the nodes, and a ring on the audited ones."""
        types = self._verdict._candidates.types if by_type else None
        values = types.of_node[self.nodes] if types else np.full(len(self.nodes), -1)
        names = tuple(map(type_words, types.shown)) if types else ("",)
        colouring = charts.Colouring([values.astype(float)], categories=names, of_features=True)
        if self._verdict._nodes:
            at = self.at(self._verdict._nodes)
            name = "audited node" if len(at) == 1 else "audited link"
            size = charts.node_size(self.graph) + 12
            over = [*over, charts.rings(at, size, charts.colour(0), name=name)]
            if len(at) == 2:
                under = [*under, charts.segments(at[:1], at[1:], charts.colour(0), 2, dash="dash")]
        drawn = charts.drawing(
            [self.graph], [self._layout], colouring=colouring, extra=under, height=height
        )
        over = [{"showlegend": "name" in trace} | trace for trace in over]
        return drawn.update_layout(showlegend=True).add_traces(over)


def _marks(points: Floats, colour: str, size: float, symbol: str, **more: Any) -> Trace:
    """Return markers with a white rim, which stand out on lines and nodes."""
    rim = {"width": 1, "color": "white"}
    return charts.dots(points[:, 0], points[:, 1], colour, size, symbol, marker_line=rim, **more)


def plot_flip(verdict: Verdict, *, height: int = 240) -> Figure:
    """Draw the verdict's edits on its graph. Of a large graph, draw the part around them.

    A molecule is drawn before and after, with the change marked.

    Examples
    --------
    >>> report = audit(lambda g: [g.n_edges, 1.5], generate("path", nodes=3))
    >>> plots.flip(report.flips[0]).layout.height
    240
    """
    touched = sorted({node for edit in verdict.edits for node in edit.nodes})
    if verdict.smiles and molecule_picture(verdict.graph):
        after = apply(verdict.graph, *verdict.steps)
        layouts = charts.paired_layouts(verdict.graph, after.graph, after.origin)
        left, right = charts.panel_positions(layouts)
        points = np.vstack([left[touched], right[np.isin(after.origin, [*touched, -1])]])
        text = charts.escape("; ".join(edit.text for edit in verdict.edits), 120)
        halo = _marks(points, ACCENT, 26, "circle", opacity=0.3, hovertext=text, hoverinfo="text")
        graphs = [verdict.graph, after.graph]
        titles = ["Before", "After"]
        return charts.drawing(graphs, layouts, titles=titles, extra=[halo], height=height)

    part = _Excerpt(verdict, touched)
    size = charts.node_size(part.graph)
    under = []
    over = []
    for edit in verdict.edits:
        at = part.at(edit.nodes)
        colour = charts.colour(2) if edit.kind == "add-edge" else ACCENT
        if len(at) == 2:
            under.append(charts.segments(at[:1], at[1:], colour, 4))
            symbol = "cross" if edit.kind == "add-edge" else "x"
            mark = _marks(at.mean(axis=0, keepdims=True), colour, 13, symbol)
        elif edit.label is None:
            mark = _marks(at, colour, size + 2, "x")
        else:
            sign = "⇄" if edit.kind == "flip-feature" else "→"
            mark = charts.rings(at, size + 8, colour, textfont={"color": colour, "size": 14})
            mark |= {"mode": "markers+text", "textposition": "top right"}
            mark["text"] = [f"{sign} {charts.escape(edit.label, 16)}"]
        over.append(mark | {"hovertext": [charts.escape(edit.text, 120)], "hoverinfo": "text"})
    return part.draw(under, over, height, by_type=True)


def plot_margins(verdict: Verdict, *, height: int = 380) -> Figure:
    """Colour the graph by the margin that each single edit leaves, and mark each flip.

    An edge whose edit flips the prediction is crossed, and a node is ringed. Where several edits
    share a node or an edge, the most harmful is shown, and of added edges only the twelve most
    harmful. A point's `customdata` is [its row of `verdict.to_frame()`].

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
    part = _Excerpt(verdict, ends[:_MOST].ravel().tolist())
    shown = np.isin(ends, part.nodes).all(axis=1)
    edits = edits[shown]
    start, end = map(part.at, ends[shown].T)
    margins = edits["margin"].to_numpy()
    low = min([*margins, 0])
    high = max([*margins, verdict.margin, 1e-12])
    shades = np.round((margins - low) / (high - low) * (_SHADES - 1))
    at_node = np.array([len(each) == 1 for each in edits["nodes"]], dtype=bool)
    is_new = (edits["kind"] == "add-edge").to_numpy()

    under = []
    for shade, colour in enumerate(sample_colorscale(charts.SCALE, _SHADES)):
        for some, dash in ((~at_node & ~is_new, "solid"), (is_new, "dot")):
            if (chosen := some & (shades == shade)).any():
                under.append(charts.segments(start[chosen], end[chosen], colour, 4, dash=dash))
    # An edge and its reverse each need a place of their own.
    places = start + (end - start) * (0.35 if verdict.graph.directed else 0.5)
    size = charts.node_size(part.graph)
    scale = charts.colour_scale(margins, low, high, "margin after the edit")
    sizes = np.where(at_node, size, 6).tolist()
    points = charts.dots(places[:, 0], places[:, 1], scale, sizes, hoverinfo="text")
    points["marker"]["line"] = {"width": at_node.astype(int).tolist(), "color": GREY}
    points["customdata"] = [[row] for row in edits.index]
    pairs = zip(edits["edit"], margins, strict=True)
    points["hovertext"] = [f"{charts.escape(text, 120)}: {number(value)}" for text, value in pairs]
    over = []
    if (flips := margins < 0).any():
        is_ring = at_node[flips]  # a cross would cover the node's name
        marks = _marks(places[flips], ACCENT, 12, "x", name="flips", hoverinfo="skip")
        marks["marker"]["symbol"] = np.where(is_ring, "circle-open", "x").tolist()
        marks["marker"]["size"] = np.where(is_ring, size + 5, 12).tolist()
        marks["marker"]["line"]["width"] = np.where(is_ring, 3, 1).tolist()
        over.append(marks)
    drawn = part.draw([*under, points], over, height, by_type=not at_node.any())
    (nodes,) = drawn.select_traces({"mode": "markers+text"})
    nodes.hoverinfo = "skip"
    if at_node.any():
        shaded = part.nodes.searchsorted(ends[shown, 0][at_node])
        _show_through(nodes, part.graph, shaded, shades[at_node] < _SHADES / 2)
    top = max(0.3, 1.2 * np.abs(part.at(part.nodes)[:, 1]).max())  # the colour bar takes room
    return drawn.update_xaxes(range=None).update_yaxes(range=[-top, top])


def _show_through(nodes: Any, graph: Graph, shaded: Ints, is_dark: Any) -> None:
    """Let the points under the `shaded` nodes show, and write the names in an ink that suits."""
    fills = np.full(graph.n_nodes, GREY, dtype=object)
    inks = np.full(graph.n_nodes, charts.text_colour_on(GREY), dtype=object)
    if molecule := molecule_picture(graph):
        nodes.update(text=molecule.symbols, marker_size=charts.node_size(graph))
    fills[shaded] = "rgba(0,0,0,0)"
    inks[shaded] = np.where(is_dark, "white", "black")
    inks[[k for k, place in enumerate(nodes.textposition or ()) if place == "top center"]] = GREY
    nodes.update(marker_color=fills.tolist(), textfont={"color": inks.tolist(), "size": 11})
