"""The first screen of the Compare page: the view, and the settings that hold its state."""

from functools import partial
from typing import Any

import streamlit as st

from mdidm._models import Model
from mdidm._ui import (
    chosen_model,
    depth_setting,
    guard,
    hand_edits,
    key_of,
    options_of,
    pair_identity,
    pair_subject,
    prediction_text,
    set_hand_edits,
    set_strength,
    slider_strength,
)
from mdidm._ui.compare import _range, _scale
from mdidm._ui.compare._settings import COSTS, METRIC, PATH, VIEW
from mdidm._ui.view import PageView, mount
from mdidm._view import State, ViewContent


def view_state() -> State:
    """Return the view's state, from the settings."""
    return {
        "edits": hand_edits(),
        "depth": depth_setting().get(),
        "metric": METRIC.get(),
        "strength": slider_strength(),
        "increment": COSTS.get() == "increment",
        "path": PATH.get(quiet=True),
    }


def _save(has_model: bool, state: State) -> bool:
    """Keep the view's state. Return whether a view below it, or the model, has to follow."""
    is_deeper = state["depth"] != depth_setting().get()
    set_strength(state["strength"])
    set_hand_edits(state["edits"])
    depth_setting().set(state["depth"])
    METRIC.set(state["metric"])
    COSTS.set("increment" if state["increment"] else "total")
    PATH.set(state["path"])
    return VIEW.get() != "picture" or (has_model and is_deeper)


def _predictions(subject: ViewContent, model: Model, state: State) -> dict[str, Any]:
    mine, theirs = (prediction_text(model, graph) for graph in subject.graphs(state))
    return {"text": f"The model ({model.describe()}) predicts {mine} for A, and {theirs} for B."}


def picture(names: list[str]) -> ViewContent:
    """Draw the view with these distances, and return what it shows."""
    VIEW.get()  # first, since the view in a link can imply other settings
    subject = pair_subject({name: options_of(name) for name in names})
    state = view_state()
    graphs = subject.graphs(state)
    more: dict[str, Any] = {}
    model = None
    with st.container(gap=None):  # each keeps its place, whatever the others hold
        above, middle, below = (st.container(gap="xsmall") for _ in range(3))
    with above, guard():
        if model := chosen_model(graphs):
            more["predictions"] = partial(_predictions, subject, model)
    if reference := _scale.reference():
        more["scale"] = partial(_scale.typical_distances, subject, reference)
    with middle:
        served = PageView(subject, pair_identity, partial(_save, model is not None), more)
        stamps = {"hasScale": reference and reference.key, "hasModel": model and key_of(model)}
        mount("compare", served, view_state, **stamps)
    with below, guard():
        _range.offer(subject, graphs, state["depth"])
    return subject
