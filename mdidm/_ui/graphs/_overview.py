"""The top of the page: what the graph is, in words and three pictures, and the way to Compare."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
import streamlit as st
from scipy.sparse import csgraph

from mdidm import _charts as charts
from mdidm._graphs import Graph, hot_columns
from mdidm._labels import label_text
from mdidm._models import are_amounts
from mdidm._text import count, number
from mdidm._ui._show import chart, guard, headline, row, sentence
from mdidm._ui._sides import SCALING, SCALING_TITLES, send_to
from mdidm._ui._uploaded import report_of
from mdidm._ui._visitor import go_to, tell
from mdidm._ui._work import cached
from mdidm._ui.graphs._graph import (
    RECIPE,
    SIDE,
    ShownGraph,
    replace_recipe,
    save_recipe,
    scaling_setting,
    shown_graph,
)
from mdidm._ui.view import editor

#: A larger matrix is averaged down to this many rows.
MOST_ROWS = 120
#: A graph of up to this many nodes keeps their order, so that no cell moves while it is edited.
_MOST_UNSORTED = 40
_MOST_BARS = 40
_MOST_FEATURES = 6
_HEIGHT = 290
#: Heavier is more opaque, on a light and on a dark page; the jump keeps any edge apart from none.
_WEIGHTS = [[0, "rgba(138,148,163,0.13)"], [1e-9, "rgba(16,132,210,0.36)"], [1, "#1084D2"]]


def _kind_of_graph(graph: Graph) -> str:
    """Return words such as "an undirected, weighted, connected graph"."""
    pieces = csgraph.connected_components(graph.adjacency, directed=False)[0]
    kind = "a directed" if graph.directed else "an undirected"
    if graph.weighted:
        kind += ", weighted"
    if pieces == 1:
        return f"{kind}, connected graph"
    return f"{kind} graph in {pieces:,} separate parts"


def _node_facts(graph: Graph) -> Iterator[str]:
    """Yield a sentence each on the nodes' features, labels and split."""
    if (names := graph.feature_names) is None:
        yield f"Each node has {count(graph.n_features, 'unnamed feature')}."
    else:
        stems = list(dict.fromkeys(name.partition("=")[0] for name in names))
        parts = [s[:30] if s in names else f"{s[:30]} (a category)" for s in stems[:_MOST_FEATURES]]
        more = f" and {len(stems) - len(parts):,} more" if len(stems) > len(parts) else ""
        yield f"Node features: {', '.join(parts)}{more}."
    if (labels := graph.node_labels) is not None:
        known = [label for label in labels.tolist() if label_text(label)]
        what = "a number" if are_amounts(labels) else f"a class ({len(set(known)):,} in all)"
        yield f"To predict: {what}, known for {count(len(known), 'node')}."
    if (splits := graph.node_splits) is not None:
        sizes = Counter(str(split or "in no part") for split in splits.tolist()).most_common(6)
        yield f"Split: {', '.join(f'{size:,} {name[:20]}' for name, size in sizes)}."


def _source_facts(shown: ShownGraph) -> Iterator[str]:
    """Yield a sentence each on the file's format, and on the graph's label and split."""
    source = RECIPE.get()["source"]
    if format := report_of(source.get("digest", "")).get("format"):
        yield f"Read as {str(format)[:60]}."
    if shown.collection is None:
        return
    own = shown.collection[[source["index"]]]
    if own.labels is not None or shown.collection.labels is not None:
        value = "missing" if own.labels is None else label_text(own.labels.tolist()[0])[:30]
        yield f"The value to predict for this graph is {value}."
    if isinstance(split := own.attributes.get("split", [None])[0], str):
        yield f"It is in the part “{split[:30]}”."


def _send(shown: ShownGraph, side: str) -> None:
    """Make the graph A or B. Compare scales the two together, or their units would differ."""
    send_to(side, RECIPE.get())
    tell(f"This graph is now graph {side.upper()} on the page Compare.")
    if shown.is_scaled:
        SCALING.set(scaling_setting().get())
    if (kind := SCALING.get()) != "none":
        tell(f"Compare scales A and B together: {SCALING_TITLES[kind].lower()}.")


def _heading(shown: ShownGraph) -> None:
    graph = shown.graph
    name = f"“{graph.name[:80]}”" if graph.name else "This"
    facts = [*_node_facts(graph), *_source_facts(shown)]
    if side := SIDE.get().upper():
        facts.insert(0, f"It is graph {side} of Compare: what you change here changes {side}.")
    with row():
        with st.container(gap=None, key="graph-heading"):
            headline(f"{name} is {cached(_kind_of_graph, graph)}.")
            sentence(" ".join(facts))
        if side:
            icon = ":material/compare_arrows:"
            st.button("Go to Compare", on_click=go_to, args=("compare",), icon=icon)
        else:
            st.button("Send to Compare as A", on_click=_send, args=(shown, "a"))
            st.button("Send as B", on_click=_send, args=(shown, "b"))


def adjacency_chart(graph: Graph) -> tuple[charts.Figure, str]:
    """Return the adjacency matrix as a heatmap, with a row for each source, and its sentence."""
    n = graph.n_nodes
    adjacency = graph.adjacency
    percent = number(100 * graph.n_edges / max(n * (n - 1) // 2, 1), digits=3)
    text = f"{percent}% of all pairs of nodes have an edge."
    order = np.arange(n)
    if n > _MOST_UNSORTED:
        text += " Neighbours are sorted close together."
        order = csgraph.reverse_cuthill_mckee(adjacency + adjacency.T, symmetric_mode=True)
        if (kinds := hot_columns(graph.features)) is not None:
            order = order[np.argsort(kinds[order], kind="stable")]
    labels = [graph.node_names[node] for node in order]
    what = "node"
    if is_averaged := n > MOST_ROWS:
        text += f" A row is the average of about {n / MOST_ROWS:.0f} nodes."
        labels = list(map(str, np.flatnonzero(np.diff(charts.bin_of(n, MOST_ROWS), prepend=-1))))
        what = "position"
    mean = charts.averaging(order, n, MOST_ROWS)
    values = (mean @ adjacency @ mean.T).toarray()
    axes = (labels, labels, f"from {what}", f"to {what}")
    figure = charts.heatmap(values, *axes, title="Adjacency matrix", scale=_WEIGHTS, height=_HEIGHT)
    bar = {"text": "mean edge weight" if is_averaged else "edge weight", "side": "right"}
    return figure.update_traces(showscale=graph.weighted or is_averaged, colorbar_title=bar), text


def degree_chart(graph: Graph) -> tuple[charts.Figure, str]:
    """Return the histogram of the degrees, and its sentence."""
    series: dict[str | None, np.ndarray] = {None: graph.degrees}
    if graph.directed:
        outgoing = np.bincount(graph.edges[0], minlength=graph.n_nodes)
        series = {"incoming": graph.degrees, "outgoing": outgoing}
    low = min(int(each.min()) for each in series.values())
    span = max(int(each.max()) for each in series.values()) - low + 1
    width = -(-span // _MOST_BARS)
    traces = []
    for k, (name, degrees) in enumerate(series.items()):
        heights = np.bincount((degrees - low) // width)
        centres = low + width * np.arange(len(heights)) + (width - 1) / 2
        traces.append(charts.bars(centres, heights, charts.colour(k), name=name, hoverinfo="x+y"))
    ticks = {"dtick": 1, "range": [max(low - 1.4, -0.6), low + span + 0.4]} if span <= 6 else {}
    x = charts.axis("degree" if width == 1 else f"degree, in steps of {width}", **ticks)
    y = charts.axis("number of nodes", dtick=1 if graph.n_nodes <= 12 else None)
    legend = {"x": 1, "xanchor": "right", "y": 1}
    figure = charts.figure(traces, x, y, height=_HEIGHT, title="Degrees", legend=legend)
    degrees = graph.degrees
    kind = "incoming edge" if graph.directed else "neighbour"
    if degrees.min() == degrees.max():
        return figure, f"Every node has {count(int(degrees[0]), kind)}."
    return figure, (
        f"A node has {number(degrees.mean(), digits=3)} {kind}s on average. "
        f"Node {graph.node_names[degrees.argmax()][:40]} has the most: {degrees.max():,}."
    )


def overview() -> ShownGraph | None:
    """Draw the page's graph and return it, or else say why there is none and offer a way on."""
    with guard():
        shown = shown_graph()
        _heading(shown)
        left, right = st.columns(2)
        with left, guard():
            editor("graphs.editor", RECIPE.get, save_recipe)
        parts = {"adjacency": adjacency_chart, "degrees": degree_chart}
        for column, (key, make) in zip(right.columns([7, 5]), parts.items(), strict=True):
            figure, text = cached(make, shown.graph)
            with column:
                chart(figure, key, text)
        return shown
    recipe = RECIPE.get()
    if recipe["steps"] or "features" in recipe:
        go_back = partial(replace_recipe, recipe | {"steps": [], "features": None})
        st.button("Go back to the graph as it was loaded", on_click=go_back)
    return None
