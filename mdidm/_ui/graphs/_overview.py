"""The top of the page: the graph in three pictures, what was read, and the way to A and B."""

import html
from collections import Counter
from functools import partial

import streamlit as st

from mdidm._drafts import category_text
from mdidm._graphs import Graph
from mdidm._io import fetch_tu
from mdidm._text import count, number
from mdidm._ui import (
    SCALING,
    SCALING_TITLES,
    b_follows_a,
    cached,
    chart,
    go_to,
    guard,
    reading_report,
    send_to,
    sentence,
    tell,
    warnings_of,
    workspace,
)
from mdidm._ui.graphs import _structure
from mdidm._ui.graphs._shown import RECIPE, SCALING_KIND, Shown, shown_graph, work_on
from mdidm._ui.view import editor

_HEIGHT = 310
#: More distinct labels than this, all numbers, are amounts and not classes.
_MOST_CLASSES = 50


def _send(shown: Shown, side: str) -> None:
    """Two graphs in different units have no meaningful distance, so the scaling is Compare's."""
    send_to(side, shown.recipe)
    said = [f"This graph is now {side.upper()}."]
    if side == "a" and b_follows_a():
        said.append("B is this graph with B's changes.")
    if "scaling" in shown.scaled_recipe:
        SCALING.set(SCALING_KIND.get())
    if (kind := SCALING.get()) != "none":
        said.append(f"Compare scales A and B together: {SCALING_TITLES[kind].lower()}.")
    tell(" ".join(said))


def _heading(shown: Shown) -> None:
    parts, collection = [shown.graph.name[:80] or "Unnamed graph"], shown.collection
    if collection is not None:
        index, splits = shown.recipe["source"]["index"], collection.attributes.get("split")
        if collection.labels is not None:
            label = collection.labels[index : index + 1].tolist()[0]
            known = label is not None and label == label
            parts.append(f"label {category_text(label)[:30]}" if known else "no label")
        if splits is not None and isinstance(splits[index], str):
            parts.append(splits[index][:30])
    if steps := shown.recipe["steps"]:
        parts.append(count(len(steps), "change"))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        style = "font-size:1.2rem;font-weight:600;overflow-wrap:anywhere;min-width:14rem"
        st.html(f'<div style="{style}">{html.escape(" · ".join(parts))}</div>')
        for side in "ab":
            st.button(f"Send to {side.upper()}", on_click=_send, args=(shown, side), type="primary")
        st.button(
            "Go to Compare", on_click=go_to, args=("compare",), icon=":material/compare_arrows:"
        )


def _node_labels(graph: Graph) -> str:
    said = []
    if (labels := graph.node_labels) is not None:
        known = [label for label in labels.tolist() if label is not None and label == label]
        kinds = len(set(known))
        values = f"of {kinds:,} class{'' if kinds == 1 else 'es'}"
        if labels.dtype != object and (kinds > _MOST_CLASSES or any(x % 1 for x in known)):
            values = f"from {number(min(known))} to {number(max(known))}"
        said.append(f"Node labels: {len(known):,} of {count(graph.n_nodes, 'node')}, {values}.")
    if (splits := graph.node_splits) is not None:
        sizes = Counter(str(split or "in no part") for split in splits.tolist()).most_common(6)
        said.append(f"Split: {', '.join(f'{size:,} {name[:20]}' for name, size in sizes)}.")
    return " ".join(said)


def _pictures(shown: Shown) -> None:
    graph = shown.graph
    left, right = st.columns(2)
    with left, guard():
        editor("graphs.editor", RECIPE.get, RECIPE.set)
    with right:
        matrix, degrees = st.columns([7, 5])
        with matrix:
            figure = cached(_structure.adjacency_map, graph, _HEIGHT)
            chart(figure, "adjacency", _structure.adjacency_sentence(graph))
        with degrees:
            figure = _structure.degree_histogram(graph, _HEIGHT)
            chart(figure, "degrees", _structure.degree_sentence(graph))
        sentence(f"{cached(_structure.pieces_sentence, graph)} {_node_labels(graph)}".strip())


def _report(shown: Shown) -> None:
    """What was read, with the features that the graph has by now."""
    source = shown.recipe["source"]
    note = workspace().notes.get(source.get("digest", ""))
    report = note.get("report") if isinstance(note, dict) else None
    if "dataset" in source:
        report = cached(fetch_tu, source["dataset"]).report.as_dict()
    if not isinstance(report, dict) or not isinstance(report.get("notes"), list):
        return
    told = warnings_of(source.get("digest", ""))[:5]  # the picker puts these atop the page
    notes = [note for note in map(str, report["notes"]) if note not in told]
    if "features" in shown.recipe:
        notes = [note for note in notes if "feature" not in note or "edge features" in note.lower()]
        report = report | {"features": shown.graph.feature_names}
    reading_report(report | {"notes": notes})


def overview() -> Shown | None:
    """Draw the page's graph and return it, or else say why there is none and offer a way on."""
    with guard():
        shown = shown_graph()
        _heading(shown)
        _report(shown)
        _pictures(shown)
        return shown
    recipe = RECIPE.get()
    if recipe["steps"] or "features" in recipe:
        bare = recipe | {"steps": [], "features": None}
        st.button("Drop its edits and features", on_click=partial(work_on, bare))
    return None
