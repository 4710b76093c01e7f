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
from mdidm._params import Param
from mdidm._perturbations import strength_of
from mdidm._recipes import Recipe, StepReport, check_recipe, generated, of_source, with_step
from mdidm._text import count
from mdidm._ui._cache import key_of
from mdidm._ui._forms import is_by_hand, removable_line, steps_form
from mdidm._ui._metrics import adopt_metrics, compare_choices
from mdidm._ui._settings import Setting
from mdidm._ui._sources import built, side_of
from mdidm._ui._visitor import go_to, tell, visitor, workspace
from mdidm._ui._work import Waiting, cached
from mdidm._view import Edit, ViewContent, check_edits, slider_step

SCALING_TITLES = {"none": "As they are", "standard": "Mean 0, variance 1", "range": "From 0 to 1"}
SCALING = Setting.choice("compare.scaling", "Numeric features of both", SCALING_TITLES)

#: Whether B is A after B's steps. B's own source is then unused.
_FOLLOWS = Setting.of("b.follows", Param("follows", "B follows A", True))
_OPENING_B = with_step(generated("block-model", seed=1), "rewire", share=0.3)
#: Rewiring makes a tangle of a molecule, so its B starts with one edit that a chemist could make.
_OPENING_CHEMISTRY = with_step(generated("block-model"), "chemical-edits")["steps"]
_A = Setting("a", generated("block-model"), check_recipe, "Graph A")
_B = Setting("b", _OPENING_B, check_recipe, "Graph B")
#: How many replaced pairs with edits by hand are kept.
_MOST_EARLIER = 10
_WAY_BACK = "Back to my earlier graphs"


def _check_numbered(edits: Any) -> list[Edit]:
    checked = check_edits(edits)
    if any(type(edit.get("number")) is not int for edit in edits):
        raise InputError("An edit has lost its place among the others.")
    return [edit | {"number": given["number"]} for edit, given in zip(checked, edits, strict=True)]


#: The edits that were made in the view, after the steps. Their numbers order those of both sides.
_EDITS: dict[str, Setting[list[Edit]]] = {
    side: Setting(f"{side}.edits", [], _check_numbered, f"The edits of {side.upper()}")
    for side in "ab"
}


def _check_earlier(pairs: Any) -> list[dict[str, Any]]:
    if not isinstance(pairs, list) or not all(isinstance(pair, dict) for pair in pairs):
        raise InputError("The earlier graphs must be a list.")
    return pairs[-_MOST_EARLIER:]


#: The settings of pairs that were replaced, oldest first. No link holds them.
_EARLIER: Setting[list[dict[str, Any]]] = Setting("compare.earlier", [], _check_earlier)


class _OwnB(Setting[Recipe]):
    """B as a picker of sources sees it: edits that were made on A do not belong to B's source."""

    def get(self, *, quiet: bool = False) -> Recipe:
        recipe = super().get(quiet=quiet)
        return recipe | {"steps": _general(recipe["steps"])} if b_follows_a() else recipe


#: For `pick_graph`, with `send_to` as its `save`.
SIDES = {"a": _A, "b": _OwnB(_B.key, _B.default, _B.check, _B.label)}


def b_follows_a() -> bool:
    """Whether B is A with changes, and so changes along with it."""
    return bool(_FOLLOWS.get())


def own_recipe(side: str) -> Recipe:
    """What is kept for side "a" or "b". For a B that follows A, only its steps count."""
    return (_A if side == "a" else _B).get()


def unedited_recipe(side: str) -> Recipe:
    """Return the recipe of side "a" or "b" before the edits that were made in the view."""
    if side == "b" and b_follows_a():
        a = _A.get()
        return a | {"steps": a["steps"] + _B.get()["steps"]}
    return own_recipe(side)


def side_recipe(side: str) -> Recipe:
    """Return the whole recipe of side "a" or "b", before Compare's scaling."""
    recipe = unedited_recipe(side)
    edits = [edit | {"side": 0} for edit in _EDITS[side].get() if edit["do"] != "move"]
    if not edits:
        return recipe
    alone = ViewContent([side_of(without_scaling(recipe), "")], memo=cached)
    steps = alone.drawing(0, {"edits": edits, "strength": None})[0].steps
    return recipe | {"steps": [*recipe["steps"], *cached(_checked_steps, steps)]}


def _checked_steps(steps: tuple[Recipe, ...]) -> list[Recipe]:
    return list(check_recipe(_OPENING_B | {"steps": list(steps)})["steps"])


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
    if (place := slider_step(b["steps"])) is not None and strength not in (None, slider_strength()):
        step = b["steps"][place]
        param = strength_of(step["perturbation"])
        step["params"][param.name] = param.check(type(param.default)(strength or 0))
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


def without_unused_source(settings: dict[str, Any]) -> dict[str, Any]:
    """Leave out the graph that B was before it followed A, which a link must not give away."""
    if _B.key in settings and settings.get(_FOLLOWS.key):
        return settings | {_B.key: _OPENING_B | {"steps": settings[_B.key]["steps"]}}
    return settings


def without_scaling(recipe: Recipe) -> Recipe:
    """The recipe of the same graph, with its features as they came."""
    return {key: part for key, part in recipe.items() if key != "scaling"}


def _graph(name: str, recipe: Recipe) -> Graph:
    try:
        return built(recipe).graph
    except InputError as error:
        raise InputError(f"Graph {name}: {error}") from None


def shown_pair() -> tuple[Recipe, Recipe]:
    """The recipes of A and B as Compare shows them, with their shared scaling."""
    a, b = side_recipe("a"), side_recipe("b")
    graphs = [_graph("A", without_scaling(a)), _graph("B", without_scaling(b))]
    if (kind := SCALING.get()) != "none" and (shared := cached(shared_scaling, graphs, kind)):
        return a | {"scaling": shared}, b | {"scaling": shared}
    return a, b


def _general(steps: list[Recipe]) -> list[Recipe]:
    return [step for step in steps if not is_by_hand(step)]


def _count_edits(side: str) -> int:
    return sum(edit["do"] != "move" for edit in _EDITS[side].get())


def _is_edited(sides: str = "ab") -> bool:
    steps = [step for side in sides for step in own_recipe(side)["steps"]]
    return any(map(_count_edits, sides)) or any(map(is_by_hand, steps))


def _pair_settings() -> list[Setting[Any]]:
    return [_A, _B, _FOLLOWS, *_EDITS.values(), SCALING, *compare_choices()]


def _present_pair() -> dict[str, Any]:
    return {each.key: each.peek() for each in _pair_settings()} | {"edited": _is_edited()}


def _remember_pair() -> None:
    """Keep a way back to the present pair. Of the earlier ones, only those with edits stay."""
    pair = _present_pair()
    earlier = [old for old in _EARLIER.peek(quiet=True) if old.get("edited") and old != pair]
    _EARLIER.set([*earlier, pair])


def _put_aside(sides: str) -> None:
    """Clear these sides' edits before their graphs are replaced, and keep a way back to them."""
    if _is_edited(sides):
        _remember_pair()
    if any(map(_count_edits, sides)):
        tell(f"Your edits are kept: “{_WAY_BACK}” on Compare brings them back.")
    for side in sides:
        _EDITS[side].set([])


def _bring_back() -> None:
    earlier = list(_EARLIER.peek(quiet=True))
    if not earlier:
        return
    last = earlier.pop()
    _EARLIER.set([_present_pair(), *earlier] if _is_edited() else earlier)
    for setting in _pair_settings():
        setting.set(last.get(setting.key, setting.default))


def way_back() -> None:
    """Draw the button that brings back the pair which was replaced last, if one was."""
    if _EARLIER.peek(quiet=True):
        st.button(_WAY_BACK, icon=":material/undo:", on_click=_bring_back)


def _reports(side: str) -> tuple[StepReport, ...]:
    """Return what this side's own steps achieved. A failure is shown in the main area."""
    try:
        steps = built(without_scaling(unedited_recipe(side))).steps
    except (InputError, Waiting):
        return ()
    return steps[len(steps) - len(own_recipe(side)["steps"]) :]


def changes_form(side: str) -> None:
    """Draw a side's perturbations, and a line for the edits that were made in the view."""
    setting = _A if side == "a" else _B
    steps = setting.get()["steps"]
    if side == "b" or steps:
        slider = slider_step(steps) if side == "b" else None
        steps_form(side, setting.get, setting.set, _reports(side), slider)
    # On Compare the view has its own Undo, and the sidebar would lag behind it.
    edits = _count_edits(side)
    if edits and visitor().page != "Compare":
        removable_line(
            f"{count(edits, 'edit')} by hand", f"{side}.edits", partial(_put_aside, side)
        )


def _as_recipe(graph: Graph | Recipe) -> Recipe:
    """A graph without a recipe is put in the workspace, and so cannot go into a link."""
    if isinstance(graph, Graph):
        return of_source({"digest": workspace().add(Collection([graph], name=graph.name))})
    return check_recipe(graph)


def _suit_changes_to_a() -> None:
    """Let B's changes be those for A's kind of graph, unless the visitor has chosen her own."""
    a, b = _A.get(), _B.get()
    steps = [step | {"params": step["params"] | {"fixed_features": False}} for step in b["steps"]]
    if steps not in (_OPENING_B["steps"], _OPENING_CHEMISTRY):
        return
    is_chemical = "smiles" in a["source"]
    if "digest" in a["source"] or "builtin" in a["source"]:
        with suppress(InputError, Waiting):
            is_chemical = is_molecule(built(a).base)
    _B.set(b | {"steps": deepcopy(_OPENING_CHEMISTRY if is_chemical else _OPENING_B["steps"])})


def send_to(side: str, graph: Graph | Recipe) -> None:
    """Make this graph A or B. A B that follows A goes on doing so when A is replaced."""
    recipe = _as_recipe(graph)
    old = own_recipe(side)
    if side == "b":
        if b_follows_a() or recipe != old:
            _put_aside("b")
        _B.set(recipe)
        _FOLLOWS.set(False)
    elif recipe != old:
        _put_aside("ab" if b_follows_a() else "a")
        _A.set(recipe)
        if b_follows_a():
            _B.set(_B.get() | {"steps": _general(_B.get()["steps"])})
        if b_follows_a() and recipe["source"] != old["source"]:
            _suit_changes_to_a()


def edit_side(side: str, recipe: Recipe) -> None:
    """Give a side this recipe, which has the view's edits among its steps."""
    sides = "ab" if side == "a" and b_follows_a() else side
    is_same_graph = recipe["source"] == unedited_recipe(side)["source"]
    # B's edits by hand name nodes of A, which may be gone now.
    b_is_at_risk = b_follows_a() and (side == "b" or _is_edited("b"))
    if is_same_graph and not b_is_at_risk and not any(_EDITS[each].get() for each in sides):
        SIDES[side].set(recipe)
    else:
        send_to(side, recipe)


def follow_a() -> None:
    """Make B the graph A with B's changes."""
    if not b_follows_a():
        _put_aside("b")
        _B.set(_B.get() | {"steps": _general(_B.get()["steps"])})
        _FOLLOWS.set(True)
        _suit_changes_to_a()


def _set_pair(a: Recipe, b: Recipe) -> None:
    shared = len(a["steps"])
    follows = b | {"steps": b["steps"][:shared]} == a
    if [_A.peek(), _B.peek()] != [_A.default, _B.default]:
        _remember_pair()
    _put_aside("ab")
    _A.set(a)
    _B.set(_B.get() | {"steps": b["steps"][shared:]} if follows else b)
    _FOLLOWS.set(follows)


def show_in_compare(a: Graph | Recipe, b: Graph | Recipe, *metrics: Metric) -> None:
    """From a callback: open Compare on just this pair, with these distances' settings."""
    _set_pair(_as_recipe(a), _as_recipe(b))
    if SCALING.get() != "none":
        SCALING.set("none")
        tell("Compare's scaling of features is off, so that its numbers are those that you saw.")
    if metrics:
        adopt_metrics(*metrics)
    go_to("compare")


def open_in_compare(
    a: Graph | Recipe, b: Graph | Recipe, key: str, *metrics: Metric, label: str = "Open in Compare"
) -> None:
    """A button for `show_in_compare`."""
    if st.button(label, key=f"compare:{key}", icon=":material/compare_arrows:"):
        show_in_compare(a, b, *metrics)
        st.rerun()
