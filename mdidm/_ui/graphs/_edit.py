"""Edit the graph by clicks or with pickers. Each edit is a step of its recipe."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm._graphs import Graph
from mdidm._params import Param
from mdidm._perturbations import PERTURBATIONS
from mdidm._recipes import MAX_STEPS, Recipe, check_recipe
from mdidm._ui import _show, _state, _widgets
from mdidm._ui.graphs import _subject
from mdidm._ui.graphs._subject import NODE, OTHER_NODE, Subject

MAX_NODES = 500
_TOOL = "graphs.tool"
#: Title, and what a click does.
_TOOLS = {
    "select": ("Select", "Click a node, or a cell of the matrix for two."),
    "edge": ("Join or part", "Click two nodes, or one cell of the matrix."),
    "grow": ("Add a neighbour", "Click the node that gets the neighbour."),
    "remove": ("Remove", "Click a node, or the cross on an edge."),
}
_WEIGHT = next(param for param in PERTURBATIONS["add-edge"].params if param.name == "weight")


def is_editable(graph: Graph) -> bool:
    return graph.n_nodes <= MAX_NODES


def tool() -> str:
    return str(_widgets.value_of(Param("tool", "Tool", "select", choices=tuple(_TOOLS)), _TOOL))


def selection(graph: Graph) -> list[int | None]:
    known = Param("node", "Node", 0, 0, graph.n_nodes - 1)
    return [_state.setting(key, None, known.check) for key in (NODE, OTHER_NODE)]


def _step(name: str, **params: Any) -> Recipe:
    return {"perturbation": name, "params": params}


def _append(subject: Subject, *steps: Recipe) -> bool:
    recipe = _subject.stored()
    recipe = recipe | {"steps": [*recipe["steps"], *steps]}
    if len(recipe["steps"]) > MAX_STEPS:
        advice = "Export it and upload that file to go on."
        _subject.say(f"A graph takes at most {MAX_STEPS} changes. {advice}", "error")
        return False
    if accepted := _subject.accepts(subject, recipe):
        _state.store(_subject.RECIPE, check_recipe(recipe))
    return accepted


def _apply(subject: Subject, *steps: Recipe) -> None:
    if _append(subject, *steps):
        st.session_state.pop("graphs:undone", None)


def _undo() -> None:
    recipe = _subject.stored()
    steps, taken = recipe["steps"], 1
    if [step["perturbation"] for step in steps[-2:]] == ["add-node", "add-edge"]:
        taken += steps[-2]["params"]["like"] == steps[-1]["params"]["source"]  # a new neighbour
    st.session_state.setdefault("graphs:undone", []).append(steps[-taken:])
    _state.store(_subject.RECIPE, recipe | {"steps": steps[:-taken]})
    _subject.select()


def _redo(subject: Subject) -> None:
    if undone := st.session_state.get("graphs:undone"):
        _append(subject, *undone.pop())
        _subject.select()


def _join(subject: Subject, source: int, target: int, weight: float = 1.0) -> None:
    _apply(subject, _step("add-edge", source=source, target=target, weight=weight))


def _part(subject: Subject, source: int, target: int) -> None:
    _apply(subject, _step("drop-edge", source=source, target=target))


def _remove(subject: Subject, node: int) -> None:
    _apply(subject, _step("drop-node", node=node))
    _subject.select()


def _add(subject: Subject, like: int, joined: bool = False) -> None:
    new = subject.graph.n_nodes
    taken = set(subject.graph.node_names) | set(subject.built.base.node_names)
    name = next(str(k) for k in range(new, new + len(taken) + 1) if str(k) not in taken)
    edge = [_step("add-edge", source=like, target=new)] if joined else []
    _apply(subject, _step("add-node", like=like, node_name=name), *edge)
    _subject.select(None if joined else new)


def click_pair(subject: Subject, pair: Sequence[int]) -> None:
    source, target = map(int, pair)
    if max(source, target) >= subject.graph.n_nodes:  # a click on a picture that is out of date
        return
    if tool() in ("select", "grow"):
        _subject.select(source, target)
        return
    if subject.graph.adjacency[source, target]:
        _part(subject, source, target)
    elif tool() == "edge":
        _join(subject, source, target)
    _subject.select()


def click_drawing(subject: Subject, data: Sequence[int]) -> None:
    node, (first, _) = int(data[1]), selection(subject.graph)
    if len(data) == 3:
        click_pair(subject, data[1:])
    elif tool() == "remove":
        _remove(subject, node)
    elif tool() == "grow":
        _add(subject, node, joined=True)
    elif tool() == "edge" and first not in (None, node):
        click_pair(subject, [first or 0, node])
    else:
        _subject.select(None if first == node else node)


def _toolbar(subject: Subject) -> None:
    def choose(chosen: str) -> None:
        _state.store(_TOOL, chosen)
        _subject.select()

    titles, steps = {key: title for key, (title, _) in _TOOLS.items()}, subject.recipe["steps"]
    with st.container(horizontal=True, vertical_alignment="center"):
        radio = partial(
            st.radio, "Tool", options=list(titles), format_func=titles.get, horizontal=True
        )
        _widgets.bound(radio, _TOOL, tool(), choose, label_visibility="collapsed")
        st.caption(f":material/touch_app: {_TOOLS[tool()][1]}")
        st.button("Undo", icon=":material/undo:", on_click=_undo, disabled=not steps)
        undone = st.session_state.get("graphs:undone")
        st.button(
            "Redo", icon=":material/redo:", on_click=partial(_redo, subject), disabled=not undone
        )


def _node_picker(label: str, graph: Graph, key: str, node: int | None) -> None:
    names = {index: name[:60] for index, name in enumerate(graph.node_names)}
    _widgets.pick(
        label, names, key, node, partial(_state.store, key), index=None, placeholder="None"
    )


def _nodes(subject: Subject, node: int | None) -> None:
    _node_picker("Node", subject.graph, NODE, node)
    with st.container(horizontal=True, gap="xsmall"):
        about = "It takes the features of the selected node, or else of the first."
        st.button("Add a node", on_click=partial(_add, subject, node or 0), help=about)
        remove = partial(_remove, subject, node or 0)
        st.button("Remove the node", on_click=remove, disabled=node is None)


def _edges(subject: Subject, node: int | None, other: int | None) -> None:
    graph, ends = subject.graph, (node or 0, other or 0)
    chosen = node is not None and other is not None
    weight = float(graph.adjacency[ends]) if chosen else 0.0
    left, right = st.columns([3, 2], gap="xsmall")
    with left:
        _node_picker("Edge to", graph, OTHER_NODE, other)
    with right:
        _widgets.bound(
            st.number_input,
            "graphs.weight",
            weight,
            lambda value: _join(subject, *ends, value) if value else _part(subject, *ends),
            label="Weight",
            min_value=0.0,
            max_value=float(max(_WEIGHT.high, weight)),
            step=1.0,
            format="%g",
            disabled=not chosen,
        )
    with st.container(horizontal=True, gap="xsmall"):
        join, part = partial(_join, subject, *ends), partial(_part, subject, *ends)
        st.button("Add the edge", on_click=join, disabled=not chosen or weight > 0)
        st.button("Remove the edge", on_click=part, disabled=not weight)


def _editable_features(graph: Graph) -> dict[str, list[int]]:
    """The columns of each one-hot attribute, under "attribute=", and of each number alone."""
    binary = [bool(np.isin(column, (0, 1)).all()) for column in graph.features.T]
    groups: dict[str, list[int]] = {}
    names = graph.feature_names or [f"column {k}" for k in range(len(binary))]
    for column, name in enumerate(names):
        attribute, sign, _ = name.partition("=")
        is_label = attribute and sign and binary[column]
        groups.setdefault(f"{attribute}=" if is_label else f"{name} ", []).append(column)
    return groups


def _feature(subject: Subject, node: int | None) -> None:
    graph, at = subject.built.graph, node or 0
    groups, row = _editable_features(graph), graph.features[at].tolist()
    left, right = st.columns(2, gap="xsmall")
    with left:
        chosen = _widgets.choice("Feature", {k: k[:-1][:60] for k in groups}, "graphs.feature")
    columns = groups[chosen]

    def set_label(label: str | None) -> None:
        if label:
            _apply(subject, _step("set-label", node=at, label=label, attribute=chosen[:-1]))

    def set_number(value: float | None) -> None:
        if value is not None:
            values = (value if k == columns[0] else old for k, old in enumerate(row))
            _apply(subject, _step("set-features", node=at, values=", ".join(map(repr, values))))

    label = "Value" if subject.graph == graph else "Value, unscaled"
    draw = partial(_widgets.bound, label=label, disabled=node is None, placeholder="Select a node")
    with right:
        if chosen.endswith("="):
            labels = {(graph.feature_names or ())[k].removeprefix(chosen): row[k] for k in columns}
            now = next((text for text, hot in labels.items() if hot and node is not None), None)
            box = partial(st.selectbox, options=list(labels), index=None, accept_new_options=True)
            draw(box, "graphs.label", now, set_label)
        else:
            value = None if node is None else row[columns[0]]
            draw(
                partial(st.number_input, value=None, format="%g"),
                "graphs.number",
                value,
                set_number,
            )
    names = graph.feature_names or ()
    if "degree" in names and (graph.features[:, names.index("degree")] != graph.degrees).any():
        st.button(
            "Recompute the degree feature",
            on_click=partial(_apply, subject, _step("recompute-degree")),
            help="An edit carries the features along as they are.",
        )


def show(subject: Subject) -> None:
    if not is_editable(subject.graph):
        _show.notice(
            f"Graphs of up to {MAX_NODES} nodes can be edited here, and this one has "
            f"{subject.graph.n_nodes:,}. Send it to A and add changes on the Compare page."
        )
        if subject.recipe["steps"]:
            st.button("Undo", icon=":material/undo:", on_click=_undo)
        return
    _toolbar(subject)
    node, other = selection(subject.graph)
    left, middle, right = st.columns(3, gap="medium")
    with left:
        _nodes(subject, node)
    with middle:
        _edges(subject, node, other)
    with right:
        _feature(subject, node)
    if steps := subject.built.steps:
        earlier = "… " if len(steps) > 6 else ""
        _show.sentence(earlier + " ".join(step.summary for step in steps[-6:]))
