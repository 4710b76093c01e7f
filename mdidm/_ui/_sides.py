"""The graphs A and B, which follow the visitor from page to page."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

import streamlit as st

from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, is_molecule, shared_scaling
from mdidm._params import Param
from mdidm._recipes import Recipe, check_recipe, generated, of_source, with_step
from mdidm._text import count
from mdidm._ui._forms import is_by_hand
from mdidm._ui._keys import key_of
from mdidm._ui._metrics import adopt_metrics
from mdidm._ui._settings import Setting
from mdidm._ui._sources import built
from mdidm._ui._visitor import go_to, tell, visitor, workspace
from mdidm._ui._work import Waiting, cached

SCALING_TITLES = {"none": "As they are", "standard": "Mean 0, variance 1", "range": "From 0 to 1"}
SCALING = Setting.choice("compare.scaling", "Numeric features of both", SCALING_TITLES)

#: Whether B is A after B's steps. B's own source is then unused.
_FOLLOWS = Setting.of("b.follows", Param("follows", "B follows A", True))
_OPENING_B = with_step(generated("block-model", seed=1), "rewire", share=0.3)
#: Rewiring makes a tangle of a molecule, so its B starts with one edit that a chemist could make.
_OPENING_CHEMISTRY = with_step(generated("block-model"), "chemical-edits")["steps"]
_A = Setting("a", generated("block-model"), check_recipe, "Graph A")
_B = Setting("b", _OPENING_B, check_recipe, "Graph B")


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


def side_recipe(side: str) -> Recipe:
    """The whole recipe of side "a" or "b", before Compare's scaling."""
    if side == "b" and b_follows_a():
        a = _A.get()
        return a | {"steps": a["steps"] + _B.get()["steps"]}
    return own_recipe(side)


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


def _under_b() -> Any:
    """The graph whose nodes B's edits by hand name."""
    return [_A.get()["source"], _A.get()["steps"]] if b_follows_a() else [_B.get()["source"], []]


def _carry_edits(old: Any, steps: list[Recipe]) -> None:
    """B's `steps` were made on `old`. Edits by hand stay with that graph until it is back."""
    if (new := _under_b()) == old:
        return
    aside, b = visitor().shelf.set_aside, _B.get()
    if edits := sum(map(is_by_hand, steps)):
        aside[f"edits {key_of(old)}"] = b | {"steps": steps}
        what = f"B's {count(edits, 'edit')} by hand"
        tell(f"{what} stayed with the last graph, and will be back with it.")
    if b["steps"] == steps:
        b = b | {"steps": _general(steps)}
    if earlier := aside.pop(f"edits {key_of(new)}", {}).get("steps"):
        by_hand = [step for step in earlier if is_by_hand(step)]
        b = b | {"steps": earlier if _general(earlier) == b["steps"] else b["steps"] + by_hand}
    _B.set(b)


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
    if "digest" in a["source"]:
        with suppress(InputError, Waiting):
            is_chemical = is_molecule(built(a).base)
    _B.set(b | {"steps": deepcopy(_OPENING_CHEMISTRY if is_chemical else _OPENING_B["steps"])})


def send_to(side: str, graph: Graph | Recipe) -> None:
    """Make this graph A or B. A B that follows A goes on doing so when A is replaced."""
    recipe, old, steps, followed = _as_recipe(graph), _under_b(), _B.get()["steps"], b_follows_a()
    SIDES[side].set(recipe)
    if side == "b":
        _FOLLOWS.set(False)
    if followed:
        _carry_edits(old, steps)
    if b_follows_a() and recipe["source"] != old[0]:
        _suit_changes_to_a()


def follow_a() -> None:
    """Make B the graph A with B's changes."""
    old, steps = _under_b(), _B.get()["steps"]
    _FOLLOWS.set(True)
    _carry_edits(old, steps)
    _suit_changes_to_a()


def _set_pair(a: Recipe, b: Recipe, may_follow: bool = True) -> None:
    shared = len(a["steps"])
    follows = may_follow and b | {"steps": b["steps"][:shared]} == a
    _A.set(a)
    _B.set(_B.get() | {"steps": b["steps"][shared:]} if follows else b)
    _FOLLOWS.set(follows)


def keep_edited(pair: list[Recipe]) -> str:
    """Take over A and B from the editor. Returns a sentence if that parts B from A.

    An edit of A leaves B as it was, so that the distance shows the edit.
    """
    (a, b), old, followed = pair, _A.get(), b_follows_a()
    added = {step["perturbation"] for step in a["steps"][len(old["steps"]) :]}
    if followed and added == {"move-node"} and b == side_recipe("b"):
        _A.set(a)
    else:
        _set_pair(a, b, may_follow=followed or a != old)
    return "B stays as it was, and follows A no more." if followed and not b_follows_a() else ""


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
