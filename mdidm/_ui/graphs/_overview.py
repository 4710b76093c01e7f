"""The top of the page: what the graph is, in words and three pictures, and the way to Compare."""

from collections import Counter
from functools import partial

import streamlit as st

from mdidm._drafts import category_text
from mdidm._graphs import Graph
from mdidm._text import count, number
from mdidm._ui import (
    SCALING,
    SCALING_TITLES,
    b_follows_a,
    cached,
    chart,
    go_to,
    guard,
    headline,
    report_of,
    send_to,
    sentence,
    tell,
)
from mdidm._ui.graphs import _structure
from mdidm._ui.graphs._shown import (
    RECIPE,
    SIDE,
    Shown,
    save_recipe,
    scaling_setting,
    shown_graph,
    work_on,
)
from mdidm._ui.view import editor

_HEIGHT = 290
_MOST_FEATURES = 6
#: More distinct labels than this, all numbers, are amounts and not classes.
_MOST_CLASSES = 50


def _send(shown: Shown, side: str) -> None:
    """Two graphs in different units have no meaningful distance, so the scaling is Compare's."""
    send_to(side, shown.recipe)
    said = [f"This graph is now graph {side.upper()} on the page Compare."]
    if side == "a" and b_follows_a():
        said.append("Graph B there is a changed copy of it.")
    if "scaling" in shown.scaled_recipe:
        SCALING.set(scaling_setting().get())
    if (kind := SCALING.get()) != "none":
        said.append(f"Compare scales A and B together: {SCALING_TITLES[kind].lower()}.")
    tell(" ".join(said))


def _features_sentence(graph: Graph) -> str:
    if graph.feature_names is None:
        return f"Each node has {count(graph.n_features, 'unnamed feature')}."
    columns = Counter(name.partition("=")[0] for name in graph.feature_names)
    parts = [
        name[:30] if name in graph.feature_names else f"{name[:30]} (a category)"
        for name, width in list(columns.items())[:_MOST_FEATURES]
    ]
    more = f" and {len(columns) - len(parts):,} more" if len(columns) > len(parts) else ""
    return f"Node features: {', '.join(parts)}{more}."


def _origin_sentences(shown: Shown) -> list[str]:
    """Say what the graph was read as, and what its data set holds about it."""
    source = shown.recipe["source"]
    said = []
    if format := report_of(source.get("digest", "")).get("format"):
        said.append(f"Read as {str(format)[:60]}.")
    if (collection := shown.collection) is None:
        return said
    index = source["index"]
    if collection.labels is not None:
        label = collection.labels[index : index + 1].tolist()[0]
        is_known = label is not None and label == label
        value = category_text(label)[:30] if is_known else "missing"
        said.append(f"The value to predict for this graph is {value}.")
    splits = collection.attributes.get("split")
    if splits is not None and isinstance(splits[index], str):
        said.append(f"It is in the part “{splits[index][:30]}”.")
    return said


def _node_classes(graph: Graph) -> list[str]:
    said = []
    if (labels := graph.node_labels) is not None:
        known = [label for label in labels.tolist() if label is not None and label == label]
        kinds = len(set(known))
        values = f"one of {kinds:,} classes" if kinds > 1 else "a class"
        if labels.dtype != object and (kinds > _MOST_CLASSES or any(x % 1 for x in known)):
            values = f"a number from {number(min(known))} to {number(max(known))}"
        said.append(f"To predict: {values}, known for {count(len(known), 'node')}.")
    if (splits := graph.node_splits) is not None:
        sizes = Counter(str(split or "in no part") for split in splits.tolist()).most_common(6)
        said.append(f"Split: {', '.join(f'{size:,} {name[:20]}' for name, size in sizes)}.")
    return said


def _heading(shown: Shown) -> None:
    graph = shown.graph
    name = f"“{graph.name[:80]}”" if graph.name else "This"
    said = [_features_sentence(graph), *_node_classes(graph), *_origin_sentences(shown)]
    if side := SIDE.get().upper():
        said.insert(0, f"It is graph {side} of Compare: what you change here changes {side}.")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(gap=None, key="graph-heading"):
            headline(f"{name} is {cached(_structure.kind_of_graph, graph)}.")
            sentence(" ".join(said))
        if side:
            icon = ":material/compare_arrows:"
            st.button("Go to Compare", on_click=go_to, args=("compare",), icon=icon)
        else:
            st.button("Send to Compare as A", on_click=_send, args=(shown, "a"))
            st.button("Send as B", on_click=_send, args=(shown, "b"))


def _pictures(graph: Graph) -> None:
    left, right = st.columns(2)
    with left, guard():
        editor("graphs.editor", RECIPE.get, save_recipe)
    matrix, degrees = right.columns([7, 5])
    with matrix:
        figure = cached(_structure.adjacency_map, graph, _HEIGHT)
        chart(figure, "adjacency", _structure.adjacency_sentence(graph))
    with degrees:
        figure = _structure.degree_histogram(graph, _HEIGHT)
        chart(figure, "degrees", _structure.degree_sentence(graph))


def overview() -> Shown | None:
    """Draw the page's graph and return it, or else say why there is none and offer a way on."""
    with guard():
        shown = shown_graph()
        _heading(shown)
        _pictures(shown.graph)
        return shown
    recipe = RECIPE.get()
    if recipe["steps"] or "features" in recipe:
        bare = recipe | {"steps": [], "features": None}
        st.button("Go back to the graph as it was loaded", on_click=partial(work_on, bare))
    return None
