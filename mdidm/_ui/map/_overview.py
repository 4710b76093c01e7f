"""The view of the map, beside a chosen graph and its nearest."""

from functools import partial

import streamlit as st

from mdidm._text import number, shown
from mdidm._ui._controls import bound, fold, pick
from mdidm._ui._show import guard, headline, sentence
from mdidm._ui._work import cached
from mdidm._ui.map import _parts
from mdidm._ui.map._embedding import choose_graph, draw_map, draw_quality, graph_setting
from mdidm._ui.map._inputs import MapInputs


def _answer(inputs: MapInputs) -> None:
    found = _parts.duplicates(inputs)
    headline(found.distinct_summary)
    if found.n_distinct == 1:
        sentence("If they do differ, choose another distance, a larger depth or other features.")
    if len(found.copies) or found.conflicting:
        copies = found.copies_summary if len(found.copies) else ""
        sentence(f"{copies} {found.ceiling_summary}")


def _graph_control(inputs: MapInputs, graph: int) -> None:
    names = inputs.neighbours.names
    choose = partial(choose_graph, inputs)
    if len(names) <= _parts.MOST_IN_LIST:
        titles = dict(enumerate(names))
        pick("Graph", titles, "map.graph", graph, choose, label_visibility="collapsed")
    else:
        limits = {"min_value": 0, "max_value": len(names) - 1}
        bound(st.number_input, "map.graph:box", graph, choose, label="Graph number", **limits)


def _nearest(inputs: MapInputs, graph: int) -> None:
    distances, others = inputs.neighbours.of(graph)
    ranks = "Nearest", "Second", "Third"
    captions = [f"{rank}: distance {number(d)}" for rank, d in zip(ranks, distances, strict=False)]
    shown_graphs = [graph, *others[:3]]
    captions = ["The chosen graph", *captions]
    places = _parts.gallery(inputs, "near", shown_graphs, captions, across=2, height=78)
    for k, place in enumerate(places[1:]):
        with place:
            _parts.compare_button(inputs, graph, others[k], f"near-{k}")


def _tables(inputs: MapInputs, graph: int) -> None:
    found = inputs.neighbours
    _, others = found.of(graph)
    left, right = st.columns(2)
    with left:
        sentence(f"The {len(others):,} graphs nearest to {shown(found.names[graph])}.")
        _parts.rows(found.to_frame(graph), "neighbours")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            row = _parts.row_choice("Neighbour", "map.neighbour", list(found.names[others]))
            _parts.compare_button(inputs, graph, others[row], "any", "Open this pair in Compare")
    with right:
        sentence(found.summary)
        _parts.rows(cached(found.to_frame), "outliers")
        isolated = int(found.gaps.argmax())
        st.button("Show the most isolated graph", on_click=choose_graph, args=(inputs, isolated))
    inputs.script.add(f"tables += [neighbours.to_frame({graph}), neighbours.to_frame()]")


def overview(inputs: MapInputs) -> None:
    """Draw what the distance tells apart, the map, and the chosen graph beside its nearest."""
    with st.container(gap=None), guard():
        _answer(inputs)
    graph = graph_setting(inputs).get(quiet=True)
    embedding = None
    left, right = st.columns([3, 2])
    with left, st.container(gap=None), guard():
        embedding = draw_map(inputs)
    with right, st.container(gap="xxsmall"):
        _graph_control(inputs, graph)
        _nearest(inputs, graph)
    with fold("More neighbours, and the most isolated graphs", "map.tables"):
        _tables(inputs, graph)
    if embedding is not None and (trust := fold("How far to trust this map", "map.trust")).open:
        with trust:
            draw_quality(inputs, embedding)
