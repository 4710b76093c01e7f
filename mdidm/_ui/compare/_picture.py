"""The first screen of the Compare page: the sidebar, the picture, and the settings of its state."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from mdidm._distances import METRICS
from mdidm._models import Model
from mdidm._ui import _sides as sides
from mdidm._ui._cache import key_of
from mdidm._ui._controls import fold
from mdidm._ui._metrics import depth_setting, distances_setting, options_control, options_of
from mdidm._ui._model_picker import chosen_model, model_picker, prediction_text
from mdidm._ui._picker import pick_graph
from mdidm._ui._settings import TYPED, Setting
from mdidm._ui._show import guard, stack
from mdidm._ui.compare._approximation import offer_range
from mdidm._ui.compare._scale import reference, typical_distances
from mdidm._ui.view import PageView, mount
from mdidm._view import State, ViewContent, check_path

_VIEWS = {
    "picture": "Just the picture",
    "depth": "Growth with depth",
    "network": "What a model sees",
    "numbers": "Numbers and formulas",
    "approximation": "Approximation",
}
VIEW = Setting.choice("compare.view", "View", _VIEWS)
_METRIC = Setting.choice("compare.metric", "Distance", {name: name for name in METRICS})
_COSTS = Setting.choice("compare.costs", "Heatmaps", {"total": "total", "increment": "increment"})
#: The cells that were taken apart, from the top down, each as [layer, row, column].
_PATH: Setting[list[list[int]]] = Setting("compare.path", [], check_path)


def look_at(metric: str, cell: Sequence[int] | None = None) -> None:
    """After `show_in_compare`: choose a distance by name, and take (layer, row, column) apart."""
    _METRIC.set(metric)
    VIEW.reset()
    _PATH.set([] if cell is None else [list(map(int, cell))])


def inputs() -> list[str]:
    """Draw the sidebar, and return the names of the chosen distances."""
    distances = distances_setting()
    with st.sidebar, stack():
        for side, setting in sides.SIDES.items():
            other = None
            if side == "b":
                other = "A, with changes", sides.b_follows_a(), sides.follow_a
            send = partial(sides.send_to, side)
            pick_graph(setting, setting.label, save=send, other=other, folded=True)
            sides.changes_form(side)
        sides.way_back()
        if (more := fold("Distances and scaling", "distances", ":material/straighten:")).open:
            with more:
                options_control(distances.draw())
                sides.SCALING.draw()
                TYPED.draw()
        if (model := fold("A model's predictions", "model", ":material/network_node:")).open:
            with model:
                model_picker(optional=True)
    return distances.get()


def view_state() -> State:
    """Return the picture's state, from the settings."""
    return {
        "edits": sides.hand_edits(),
        "depth": depth_setting().get(),
        "metric": _METRIC.get(),
        "strength": sides.slider_strength(),
        "increment": _COSTS.get() == "increment",
        "path": _PATH.get(quiet=True),
    }


def _save(has_model: bool, state: State) -> bool:
    """Keep the picture's state. Return whether a view below it, or the model, has to follow."""
    has_new_depth = state["depth"] != depth_setting().get()
    sides.set_strength(state["strength"])
    sides.set_hand_edits(state["edits"])
    depth_setting().set(state["depth"])
    _METRIC.set(state["metric"])
    _COSTS.set("increment" if state["increment"] else "total")
    _PATH.set(state["path"])
    return VIEW.get() != "picture" or (has_model and has_new_depth)


def _predictions(content: ViewContent, model: Model, state: State) -> dict[str, Any]:
    mine, theirs = (prediction_text(model, graph) for graph in content.graphs(state))
    return {"text": f"Predicted for A: {mine}. For B: {theirs}. The model is {model.describe()}."}


def picture(names: list[str]) -> ViewContent:
    """Draw the picture with these distances, and return what it shows."""
    VIEW.get()  # first, since the view in a link can imply other settings
    content = sides.pair_subject({name: options_of(name) for name in names})
    state = view_state()
    g, h = content.graphs(state)
    answers: dict[str, Any] = {}
    model = None
    with st.container(gap=None):  # each keeps its place, whatever the others hold
        above, middle, below = (stack() for _ in range(3))
    with above, guard():
        if model := chosen_model([g, h]):
            answers["predictions"] = partial(_predictions, content, model)
    if peers := reference():
        answers["scale"] = partial(typical_distances, content, peers)
    with middle:
        view = PageView(content, sides.pair_identity, partial(_save, model is not None), answers)
        stamps = {"hasScale": peers and key_of(peers[:3])[:12], "hasModel": model and key_of(model)}
        mount("compare", view, view_state, **stamps)
    with below, guard():
        for metric in content.metrics([g, h], state["depth"])[0]:
            if metric.name == "mean-didm":
                offer_range(g, h, metric)
    return content
