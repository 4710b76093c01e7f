"""The top of the page: the graph in three pictures, what was read, and the way to A and B."""

import html
from functools import partial

import streamlit as st

from mdidm._drafts import category_text
from mdidm._errors import InputError
from mdidm._recipes import Recipe
from mdidm._text import count
from mdidm._ui import _collections, _jobs, _show, _sides, _state, _uploads
from mdidm._ui.compare._inputs import SCALINGS
from mdidm._ui.graphs import _edit, _subject
from mdidm._ui.graphs._subject import Subject
from mdidm.plots._pair import _editor, _structure


def subject() -> Subject | None:
    """The page's graph, or a message and a way on."""
    with _show.guard():
        return _subject.current()
    recipe = _subject.stored()
    if recipe["steps"] or "features" in recipe:
        bare = recipe | {"steps": [], "features": None}
        st.button("Drop its edits and features", on_click=partial(_subject.replace, bare))
    return None


def _send_to_a(recipe: Recipe) -> str:
    old, steps = _sides.stored("a"), _sides.stored("b")["steps"]
    same_nodes = (old["source"], old["steps"]) == (recipe["source"], recipe["steps"])
    general = steps and not any(step["perturbation"] in _subject.EDITS for step in steps)
    if _sides.b_follows_a() and not (same_nodes or general):
        _sides.send("b", _sides.recipe_of("b"))  # its edits are about the old A's nodes
    _sides.send("a", recipe)
    return f"B is this graph after {count(len(steps), 'change')}." if _sides.b_follows_a() else ""


def send(subject: Subject, side: str) -> None:
    """Two graphs in different units have no meaningful distance, so the scaling is Compare's."""
    try:
        if side == "a":
            more = _send_to_a(subject.recipe)
        else:
            _sides.set_pair(_sides.stored("a"), subject.recipe)
            more = "Compare marks how it differs from A." if _sides.b_follows_a() else ""
    except InputError as error:
        _subject.say(str(error), "error")
        return
    kind = _subject.scaling_kind()
    _state.store("compare.scaling", kind)
    if kind != "none":
        more += f" Compare scales A and B together ({SCALINGS[kind].lower()}), over those two."
    _subject.say(f"This graph is now {side.upper()}. {more}".strip())


def _title(subject: Subject) -> str:
    parts = [subject.graph.name[:80] or "Unnamed graph"]
    if subject.collection is not None and subject.collection.labels is not None:
        label = subject.collection.labels.tolist()[subject.recipe["source"]["index"]]
        parts.append(f"label {category_text(label)[:30]}")
    if steps := subject.recipe["steps"]:
        parts.append(count(len(steps), "change"))
    return " · ".join(parts)


def heading(subject: Subject) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        style = "font-size:1.2rem;font-weight:600;overflow-wrap:anywhere;min-width:14rem"
        st.html(f'<div style="{style}">{html.escape(_title(subject))}</div>')
        for side in "ab":
            st.button(
                f"Send to {side.upper()}", on_click=send, args=(subject, side), type="primary"
            )
        st.button(
            "Go to Compare", on_click=_state.ask_for_compare, icon=":material/compare_arrows:"
        )


def pictures(subject: Subject, editing: bool) -> None:
    graph, height = subject.graph, 330
    tool = _edit.tool() if editing and _edit.is_editable(graph) else None
    selected = [node for node in _edit.selection(graph) if node is not None] if tool else []
    left, middle, right = st.columns([9, 6, 5])
    with left:
        figure = _editor.editor(
            _subject.edited(subject), selected, handles=tool == "remove", height=height
        )
        click = partial(_edit.click_drawing, subject) if tool else None
        _show.chart(figure, "graph", _editor.pieces_sentence(graph), on_click=click)
    with middle:
        draw = partial(_structure.adjacency_map, graph, clickable=bool(tool), height=height)
        figure = _jobs.cached(("adjacency", graph, bool(tool), height), draw)
        click = partial(_edit.click_pair, subject) if tool else None
        _show.chart(figure, "adjacency", _structure.adjacency_sentence(graph), on_click=click)
    with right:
        figure = _structure.degree_histogram(graph, height)
        _show.chart(figure, "degrees", _structure.degree_sentence(graph))


def report(subject: Subject) -> None:
    source = subject.recipe["source"]
    if "dataset" in source:
        _uploads.report(_collections.data_set(source["dataset"]).report.as_dict())
    elif "digest" in source:
        _uploads.report(_uploads.note_of(source["digest"], "report", dict))
