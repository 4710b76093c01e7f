"""The graphs A and B, which follow the visitor from page to page."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

import streamlit as st

from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, is_molecule, shared_scaling
from mdidm._perturbations import strength_of
from mdidm._recipes import Recipe, StepReport, check_recipe, generated, of_source, with_step
from mdidm._ui._cache import key_of
from mdidm._ui._forms import edits_line, is_by_hand, steps_form
from mdidm._ui._metrics import adopt_metrics, compare_choices
from mdidm._ui._settings import WAY_BACK, History, Setting
from mdidm._ui._sources import built, side_of
from mdidm._ui._visitor import go_to, tell, visitor, workspace
from mdidm._ui._work import Waiting, cached
from mdidm._view import Edit, ViewContent, check_edits, slider_step


def _check_numbered(edits: Any) -> list[Edit]:
    checked = check_edits(edits)
    if any(type(edit.get("number")) is not int for edit in edits):
        raise InputError("An edit has lost its place among the others.")
    return [edit | {"number": given["number"]} for edit, given in zip(checked, edits, strict=True)]


SCALING_TITLES = {"none": "As they are", "standard": "Mean 0, variance 1", "range": "From 0 to 1"}
SCALING = Setting.choice("compare.scaling", "Numeric features of both", SCALING_TITLES)
_OPENING_B = with_step(generated("block-model", seed=1), "rewire", share=0.3)
#: Rewiring makes a tangle of a molecule, so its B starts with one edit that a chemist could make.
_OPENING_CHEMISTRY = with_step(generated("block-model"), "chemical-edits")["steps"]
_A = Setting("a", generated("block-model"), check_recipe, "Graph A")
_B = Setting("b", _OPENING_B, check_recipe, "Graph B")
#: For `pick_graph`, with `send_to` as its `save`.
SIDES = {"a": _A, "b": _B}
#: Whether B is A after B's steps. B's own source is then unused.
_FOLLOWS = Setting.plain("b.follows", "B follows A", True)
#: The edits that were made in the view, after the steps. Their numbers order those of both sides.
_EDITS: dict[str, Setting[list[Edit]]] = {
    side: Setting(f"{side}.edits", [], _check_numbered, f"The edits of {side.upper()}")
    for side in "ab"
}


def b_follows_a() -> bool:
    """Return whether B is A with changes, and so changes along with it."""
    return bool(_FOLLOWS.get())


def without_scaling(recipe: Recipe) -> Recipe:
    """Return the recipe of the same graph, with its features as they came."""
    return {key: part for key, part in recipe.items() if key != "scaling"}


def without_unused_source(settings: dict[str, Any]) -> dict[str, Any]:
    """Leave out the graph that B was before it followed A, which a link must not give away."""
    if _B.key in settings and settings.get(_FOLLOWS.key):
        return settings | {_B.key: _OPENING_B | {"steps": settings[_B.key]["steps"]}}
    return settings


def unedited_recipe(side: str) -> Recipe:
    """Return the recipe of side "a" or "b" before the edits that were made in the view."""
    if side == "b" and b_follows_a():
        return _A.get() | {"steps": _A.get()["steps"] + _B.get()["steps"]}
    return SIDES[side].get()


def _graph_edits(side: str) -> list[Edit]:
    """Return the view's edits of a side, without those that only move a node."""
    return [edit | {"side": 0} for edit in _EDITS[side].get() if edit["do"] != "move"]


def side_recipe(side: str) -> Recipe:
    """Return the whole recipe of side "a" or "b", before Compare's scaling."""
    recipe = unedited_recipe(side)
    if not (edits := _graph_edits(side)):
        return recipe
    alone = ViewContent([side_of(without_scaling(recipe), "")], memo=cached)
    steps = alone.drawing(0, {"edits": edits, "strength": None})[0].steps
    return cached(check_recipe, recipe | {"steps": [*recipe["steps"], *steps]})


def _graph(name: str, recipe: Recipe) -> Graph:
    try:
        return built(without_scaling(recipe)).graph
    except InputError as error:
        raise InputError(f"Graph {name}: {error}") from None


def shown_pair() -> tuple[Recipe, Recipe]:
    """Return the recipes of A and B as Compare shows them, with their shared scaling."""
    a = side_recipe("a")
    b = side_recipe("b")
    if SCALING.get() != "none":
        graphs = [_graph("A", a), _graph("B", b)]
        if shared := cached(shared_scaling, graphs, SCALING.get()):
            return a | {"scaling": shared}, b | {"scaling": shared}
    return a, b


def hand_edits() -> list[Edit]:
    """Return the edits of both sides that were made in the view, oldest first."""
    both = [edit | {"side": k} for k, side in enumerate("ab") for edit in _EDITS[side].get()]
    both.sort(key=lambda edit: edit["number"])
    return [{key: value for key, value in edit.items() if key != "number"} for edit in both]


def set_hand_edits(edits: list[Edit]) -> None:
    """Keep the view's edits."""
    numbered = [edit | {"number": number} for number, edit in enumerate(edits)]
    for k, side in enumerate("ab"):
        _EDITS[side].set([edit for edit in numbered if edit["side"] == k])


def slider_strength() -> float | None:
    """Return the strength of B's last perturbation that has one."""
    steps = _B.get()["steps"]
    if (place := slider_step(steps)) is None:
        return None
    return float(steps[place]["params"][strength_of(steps[place]["perturbation"]).name])


def set_strength(strength: float | None) -> None:
    """Set the strength that `slider_strength` returns."""
    b = deepcopy(_B.get())
    if (place := slider_step(b["steps"])) is not None and strength is not None:
        step = b["steps"][place]
        param = strength_of(step["perturbation"])
        step["params"][param.name] = param.check(type(param.default)(strength))
        _B.set(b)


def pair_identity() -> str:
    """Return a digest of what gives the view's edits and its slider their meaning."""
    sources = [unedited_recipe(side)["source"] for side in "ab"]
    return key_of([sources, [step["perturbation"] for step in _B.get()["steps"]]])[:12]


def pair_subject(distances: Mapping[str, Any]) -> ViewContent:
    """Return A and B for the view, with the options of each distance by name."""
    a, b = (without_scaling(unedited_recipe(side)) for side in "ab")
    names = [_graph("A", a).name, _graph("B", b).name]
    sides = [side_of(a, names[0]), side_of(b, "A, with changes" if b_follows_a() else names[1])]
    own = _B.get()["steps"]
    place = slider_step(own)
    slider = None if place is None else len(b["steps"]) - len(own) + place
    return ViewContent(sides, distances, a["source"] == b["source"], slider, SCALING.get(), cached)


def _has_edits(sides: str = "ab") -> bool:
    steps = [step for side in sides for step in SIDES[side].get()["steps"]]
    return any(map(_graph_edits, sides)) or any(map(is_by_hand, steps))


def _history() -> History:
    settings = [_A, _B, _FOLLOWS, *_EDITS.values(), SCALING, *compare_choices()]
    return History("pair", settings, _has_edits)


def way_back() -> None:
    """Draw the button that brings back the pair which was replaced last, if one was."""
    _history().button()


def _clear_edits(sides: str) -> None:
    """Clear these sides' edits before their graphs are replaced, and keep a way back to them."""
    if _has_edits(sides):
        _history().remember()
    if any(map(_graph_edits, sides)):
        tell(f"Your edits are kept: “{WAY_BACK}” on Compare brings them back.")
    for side in sides:
        _EDITS[side].set([])


def changes_form(side: str) -> None:
    """Draw a side's perturbations, and a line for the edits that were made in the view."""
    steps = SIDES[side].get()["steps"]
    if side == "b" or steps:
        reports: tuple[StepReport, ...] = ()
        with suppress(InputError, Waiting):  # a failure is shown in the main area
            reports = built(without_scaling(unedited_recipe(side))).steps
        slider = slider_step(steps) if side == "b" else None
        steps_form(SIDES[side], reports[-len(steps) :], slider)
    # On Compare the view has its own Undo, and the sidebar would lag behind it.
    if (edits := _graph_edits(side)) and visitor().page != "Compare":
        edits_line(len(edits), f"{side}.edits", partial(_clear_edits, side))


def _as_recipe(graph: Graph | Recipe) -> Recipe:
    """Return a checked recipe. A graph without one is put in the workspace."""
    if isinstance(graph, Graph):
        return of_source({"digest": workspace().add(Collection([graph], name=graph.name))})
    return check_recipe(graph)


def _fit_changes_to_a() -> None:
    """Keep those of B's steps that suit any graph. If they are the opening ones, fit them to A."""
    steps = [step for step in _B.get()["steps"] if not is_by_hand(step)]
    usual = [step | {"params": step["params"] | {"fixed_features": False}} for step in steps]
    if usual in (_OPENING_B["steps"], _OPENING_CHEMISTRY):
        fitting = _OPENING_B["steps"]
        with suppress(InputError, Waiting):
            if "dataset" not in _A.get()["source"] and is_molecule(built(_A.get()).base):
                fitting = _OPENING_CHEMISTRY
        if usual != fitting:
            steps = deepcopy(fitting)
    _B.set(_B.get() | {"steps": steps})


def send_to(side: str, graph: Graph | Recipe) -> None:
    """Make this graph A or B. A B that follows A goes on doing so when A is replaced."""
    recipe = _as_recipe(graph)
    if recipe == SIDES[side].get() and not (side == "b" and b_follows_a()):
        return
    _clear_edits("ab" if side == "a" and b_follows_a() else side)
    SIDES[side].set(recipe)
    if side == "b":
        _FOLLOWS.set(False)
    elif b_follows_a():
        _fit_changes_to_a()


def edit_side(side: str, recipe: Recipe) -> None:
    """Give a side this recipe, which has the view's edits among its steps."""
    # B's edits by hand name nodes of A, which may be gone now.
    b_is_at_risk = b_follows_a() and (side == "b" or _has_edits("b"))
    is_same_graph = recipe["source"] == SIDES[side].get()["source"]
    if is_same_graph and not b_is_at_risk and not _EDITS[side].get():
        SIDES[side].set(recipe)
    else:
        send_to(side, recipe)


def follow_a() -> None:
    """Make B the graph A with B's changes."""
    if not b_follows_a():
        _clear_edits("b")
        _FOLLOWS.set(True)
        _fit_changes_to_a()


def show_in_compare(a: Graph | Recipe, b: Graph | Recipe, *metrics: Metric) -> None:
    """Open Compare on just this pair, with these distances' settings. For a callback."""
    a = _as_recipe(a)
    b = _as_recipe(b)
    if _A.peek() != _A.default or _B.peek() != _B.default:
        _history().remember()
    _clear_edits("ab")
    shared = len(a["steps"])
    follows = b | {"steps": b["steps"][:shared]} == a
    _A.set(a)
    _B.set(_B.get() | {"steps": b["steps"][shared:]} if follows else b)
    _FOLLOWS.set(follows)
    if SCALING.get() != "none":
        SCALING.set("none")
        tell("Compare's scaling of features is off, so that its numbers are those that you saw.")
    if metrics:
        adopt_metrics(*metrics)
    go_to("compare")


def open_in_compare(
    a: Graph | Recipe, b: Graph | Recipe, key: str, *metrics: Metric, label: str = "Open in Compare"
) -> None:
    """Draw a button for `show_in_compare`."""
    icon = ":material/compare_arrows:"
    st.button(label, f"compare:{key}", icon=icon, on_click=show_in_compare, args=(a, b, *metrics))
