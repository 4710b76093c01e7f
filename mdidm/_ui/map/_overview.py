"""The view of the map, beside a chosen graph and its nearest."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm import analysis, plots
from mdidm._distances import Metric
from mdidm._graphs import Collection
from mdidm._text import count, number, shown
from mdidm._ui._calls import Code, stands_for, traced
from mdidm._ui._controls import bound, fold, pick
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, guard, headline, row, sentence
from mdidm._ui._sides import open_in_compare
from mdidm._ui._work import cached, compute
from mdidm._ui.map._inputs import MapInputs, class_count
from mdidm._ui.map._parts import MOST_IN_LIST, gallery, pair_control, short_table

_METHODS = {"tsne": "t-SNE, which keeps neighbours", "mds": "MDS, which keeps distances"}
METHOD = Setting.choice("map.method", "Layout", _METHODS, pills=True)
PERPLEXITY = Setting.plain("map.perplexity", "Neighbours that t-SNE keeps (perplexity)", 10, 2, 100)
_HIGHLIGHTED = "map highlighted"


def _graph_setting(inputs: MapInputs) -> Setting[int]:
    return Setting.plain("map.graph", "Graph", 0, 0, len(inputs.graphs) - 1)


def _highlight(inputs: MapInputs, graphs: Sequence[int]) -> None:
    """Fade all but these graphs. A single one is chosen, and keeps its nearest bright."""
    st.session_state[_HIGHLIGHTED] = inputs.graphs.digest, sorted(set(graphs))
    if len(graphs) == 1:
        _graph_setting(inputs).set(graphs[0])


def _selected(inputs: MapInputs, points: Sequence[Sequence[int]]) -> None:
    _highlight(inputs, [int(point[0]) for point in points if 0 <= point[0] < len(inputs.graphs)])


def _highlight_control(inputs: MapInputs, graph: int) -> list[int]:
    """Say which graphs are bright, and return them."""
    digest, lit = st.session_state.get(_HIGHLIGHTED, (None, []))
    if digest != inputs.graphs.digest or not lit:
        sentence("Each dot is a graph; click one. Dots inside each other are at distance 0.")
        return []
    which = f"the {count(len(lit), 'graph')} in your lasso"
    if len(lit) == 1:
        distances, others = inputs.neighbours.of(graph)
        lit = sorted([graph, *others[: max(5, np.count_nonzero(distances == 0))].tolist()])
        which = f"the ringed graph and its {len(lit) - 1:,} nearest"
    sentence(f"All are faded but {which}.")
    st.button("Show all", type="tertiary", on_click=_highlight, args=(inputs, []))
    return list(lit)


def _colour_titles(graphs: Collection) -> dict[str, str]:
    titles = {}
    if graphs.labels is not None:
        titles["label"] = "Class" if cached(class_count, graphs) else "Label"
    titles |= {"nodes": "Number of nodes", "edges": "Number of edges", "cluster": "Cluster"}
    return titles | {f"attribute:{name}": name[:40] for name in graphs.attributes}


def _sizes(graphs: Collection, what: str) -> Any:
    return np.array([getattr(graph, f"n_{what}") for graph in graphs])


def _colours(inputs: MapInputs, choice: str) -> tuple[Any, bool | None]:
    """Return a value for each graph to colour it by, and whether those are amounts."""
    if choice == "label":
        return None, None
    if choice in ("nodes", "edges"):
        code = Code(f"[graph.n_{choice} for graph in graphs]")
        return stands_for(cached(_sizes, inputs.graphs, choice), code), True
    if choice == "cluster":
        found = inputs.clusterings([inputs.matrix()])[0]
        values = np.full(len(inputs.graphs), np.nan)
        values[found.sample] = found.clusters + 1
        return values, False
    values = inputs.graphs.attributes[choice.removeprefix("attribute:")]
    return values, values.dtype.kind == "f"


def _map(inputs: MapInputs, graph: int) -> analysis.Embedding:
    """Draw the map below its settings, and return it."""
    titles = _colour_titles(inputs.graphs)
    with row():
        lit = _highlight_control(inputs, graph)
        with st.popover("Colour and layout", type="tertiary"):
            choice = Setting.choice("map.colour", "Colour by", titles).draw(quiet=True)
            method = METHOD.draw()
            perplexity = PERPLEXITY.draw() if method == "tsne" else PERPLEXITY.default
    if method == "tsne":
        found = compute("The map", analysis.embed, inputs.neighbours, method, perplexity)
    else:
        matrix = inputs.matrix()
        seconds = 3e-6 * matrix.values.size
        found = compute("The map", analysis.embed, matrix, method, seconds=seconds)
    values, amounts = _colours(inputs, choice)
    figure = cached(
        plots.embedding,
        found,
        values,
        amounts=amounts,
        scale_title=titles[choice],
        lit=lit,
        ringed=graph,
    )
    with st.container(height=300, border=False, key="map-area"):  # see assets/app.css
        chart(figure, "map", on_select=partial(_selected, inputs), stretch=True)
    sentence(f"Colour: {titles[choice]}. {found.summary}")
    return found


def _nearest(inputs: MapInputs, graph: int) -> None:
    """Draw the choice of a graph, and that graph beside its three nearest."""

    def choose(chosen: int) -> None:
        _highlight(inputs, [chosen])

    names = inputs.neighbours.names
    if len(names) <= MOST_IN_LIST:
        titles = dict(enumerate(names))
        pick("Graph", titles, "map.graph", graph, choose, label_visibility="collapsed")
    else:
        limits = {"min_value": 0, "max_value": len(names) - 1}
        bound(st.number_input, "map.graph:box", graph, choose, label="Graph number", **limits)
    distances, others = inputs.neighbours.of(graph)
    captions = {graph: "The chosen graph"}
    for k, rank in enumerate(["Nearest", "Second", "Third"][: len(others)]):
        captions[int(others[k])] = f"{rank}: distance {number(distances[k])}"
    metrics = [inputs.metric] if isinstance(inputs.metric, Metric) else []
    for k, card in enumerate(gallery(inputs, "near", captions, height=70)[1:]):
        with card:
            recipes = inputs.data.recipe(graph), inputs.data.recipe(others[k])
            open_in_compare(*recipes, f"near-{k}", *metrics, label="Open in Compare")


def _tables(inputs: MapInputs, graph: int) -> None:
    found = inputs.neighbours
    _, others = found.of(graph)
    left, right = st.columns(2)
    with left:
        sentence(f"The {len(others):,} graphs nearest to {shown(found.names[graph])}.")
        short_table(traced(found.to_frame, graph), "neighbours")
        pair_control(inputs, "map.neighbour", np.c_[np.full(len(others), graph), others])
    with right:
        sentence(found.summary)
        short_table(traced(found.to_frame), "outliers")


def _quality(found: analysis.Embedding) -> None:
    text = (
        "Each dot here is a pair of graphs; on a perfect map all lie on the dashed line. The "
        f"map's distances are off by {found.stress:.0%} (its stress)."
    )
    if found.n_distinct > 2:
        text += (
            f" Its trustworthiness is {found.trustworthiness:.3f}, where 1 means that the nearest "
            "dots are truly the nearest graphs, and a random map gets about 0.5. Beyond 100 dots, "
            "both figures are estimates."
        )
    chart(cached(plots.shepard, found), "trust", text)


def overview(inputs: MapInputs) -> None:
    """Draw what the distance tells apart, the map, and the chosen graph beside its nearest."""
    with st.container(gap=None), guard():
        found = compute("The copies", analysis.duplicates, inputs.neighbours)
        headline(found.distinct_summary)
        if found.n_distinct == 1:
            sentence("If they do differ, choose another distance, more depth or other features.")
        sentence(f"{found.copies_summary if len(found.copies) else ''} {found.ceiling_summary}")
    graph = _graph_setting(inputs).get(quiet=True)
    embedding = None
    left, right = st.columns([3, 2])
    with left, st.container(gap=None), guard():
        embedding = _map(inputs, graph)
    with right, st.container(gap="xxsmall"):
        _nearest(inputs, graph)
    with fold("More neighbours, and the most isolated graphs", "map.tables"):
        _tables(inputs, graph)
    if embedding is not None and (trust := fold("How far to trust this map", "map.trust")).open:
        with trust:
            _quality(embedding)
