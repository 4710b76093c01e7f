"""One graph's pieces, adjacency matrix and degrees, in figures and sentences."""

import numpy as np
from scipy.sparse import csgraph

from mdidm._charts import Figure, averaging, axis, bin_of, colour, figure, heatmap
from mdidm._graphs import Graph, hot_columns
from mdidm._text import count, number
from mdidm._types import Ints

#: A larger matrix is averaged down to this many rows.
MAX_ROWS = 120
_MAX_BARS = 40
#: Heavier is more opaque, on a light and on a dark page; the jump keeps any edge apart from none.
_WEIGHTS = [[0, "rgba(138,148,163,0.13)"], [1e-9, "rgba(16,132,210,0.36)"], [1, "#1084D2"]]


def _is_small(graph: Graph) -> bool:
    return graph.n_nodes <= 40


def _order(graph: Graph) -> Ints:
    """A small graph keeps its order, so that no cell moves while it is edited."""
    if _is_small(graph):
        return np.arange(graph.n_nodes)
    order = csgraph.reverse_cuthill_mckee(graph.adjacency + graph.adjacency.T, symmetric_mode=True)
    kinds = hot_columns(graph.features)
    return np.asarray(order if kinds is None else order[np.argsort(kinds[order], kind="stable")])


def kind_of_graph(graph: Graph) -> str:
    """Return words such as "an undirected, weighted, connected graph"."""
    pieces = csgraph.connected_components(graph.adjacency, directed=False)[0]
    words = ["a directed" if graph.directed else "an undirected"]
    if graph.weighted:
        words.append("weighted")
    if pieces == 1:
        words.append("connected")
    parts = f" in {pieces:,} separate parts" if pieces > 1 else ""
    return f"{', '.join(words)} graph{parts}"


def adjacency_map(graph: Graph, height: int) -> Figure:
    """Return the adjacency matrix as a heatmap, with a row for each source."""
    n = graph.n_nodes
    order = _order(graph)
    mean = averaging(order, n, MAX_ROWS)
    values = (mean @ graph.adjacency @ mean.T).toarray()
    if n > MAX_ROWS:
        starts = np.flatnonzero(np.diff(bin_of(n, MAX_ROWS), prepend=-1))
        labels = list(map(str, starts))
        what = "position"
    else:
        labels = [graph.node_names[node] for node in order]
        what = "node"
    chart = heatmap(
        values,
        labels,
        labels,
        f"from {what}",
        f"to {what}",
        title="Adjacency matrix",
        scale=_WEIGHTS,
        height=height,
        bar=graph.weighted or n > MAX_ROWS,
    )
    if n <= MAX_ROWS and max(map(len, labels)) > 3:  # names would run into each other
        chart.layout.xaxis.tickangle = -60
    return chart


def adjacency_sentence(graph: Graph) -> str:
    n = graph.n_nodes
    weights = graph.weights
    if not len(weights):
        return "There is no edge."
    share = number(100 * graph.n_edges / max(n * (n - 1) // 2, 1), digits=2 + (graph.n_edges > 0))
    text = f"{share}% of all pairs of nodes have an edge"
    if weights.min() < weights.max():
        text += f", with weights from {number(weights.min())} to {number(weights.max())}"
    elif graph.weighted:
        text += f", with weight {number(weights[0])}"
    if n > MAX_ROWS:
        return f"{text}. A row is the average of about {n / MAX_ROWS:.0f} similar nodes."
    return f"{text}." if _is_small(graph) else f"{text}. Neighbours are sorted close together."


def degree_histogram(graph: Graph, height: int) -> Figure:
    series = {"incoming": graph.degrees}
    if graph.directed:
        series["outgoing"] = np.bincount(graph.edges[0], minlength=graph.n_nodes)
    low = min(int(each.min()) for each in series.values())
    span = max(int(each.max()) for each in series.values()) - low + 1
    width = -(-span // _MAX_BARS)
    traces = []
    tallest = 0
    for index, (name, degrees) in enumerate(series.items()):
        heights = np.bincount((degrees - low) // width)
        starts = low + width * np.arange(len(heights))
        tallest = max(tallest, int(heights.max()))
        hovers = [
            f"degree {start}{f' to {start + width - 1}' if width > 1 else ''}: {count(k, 'node')}"
            for start, k in zip(starts.tolist(), heights.tolist(), strict=True)
        ]
        traces.append(
            {"type": "bar", "x": (starts + (width - 1) / 2).tolist(), "y": heights.tolist()}
            | {"name": name, "showlegend": len(series) > 1, "marker": {"color": colour(index)}}
            | {"hovertext": hovers, "hoverinfo": "text"}
        )
    ticks = {"dtick": 1, "range": [max(low - 1.4, -0.6), low + span + 0.4]} if span <= 6 else {}
    return figure(
        traces,
        axis("degree" if width == 1 else f"degree, in steps of {width}", **ticks),
        axis("number of nodes", dtick=1 if tallest <= 6 else None),
        height=height,
        title="Degrees",
        bargap=0.12,
        legend={"x": 1, "xanchor": "right", "y": 1},
    )


def degree_sentence(graph: Graph) -> str:
    degrees = graph.degrees
    kind = "incoming edge" if graph.directed else "neighbour"
    if degrees.min() == degrees.max():
        return f"Every node has {count(int(degrees[0]), kind)}."
    text = (
        f"A node has {number(degrees.mean(), digits=3)} {kind}s on average. "
        f"Node {graph.node_names[degrees.argmax()][:40]} has the most {kind}s: {degrees.max():,}."
    )
    if isolated := int((degrees == 0).sum()):
        text += f" {count(isolated, 'node')} {'has' if isolated == 1 else 'have'} none."
    return text
