"""The graph that the page shows: its settings, and the sidebar in which it is chosen."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, select_shared_features, shared_scaling
from mdidm._recipes import Recipe, check_recipe, of_source
from mdidm._ui._controls import bound
from mdidm._ui._forms import is_by_hand
from mdidm._ui._picker import pick_graph
from mdidm._ui._settings import TYPED, History, Setting
from mdidm._ui._show import guard, stack
from mdidm._ui._sides import SCALING, SCALING_TITLES, edit_side, side_recipe, without_scaling
from mdidm._ui._sources import built, collection_of
from mdidm._ui._visitor import tell
from mdidm._ui._work import cached, compute

#: The source, features and edits. The scaling's numbers are worked out from its kind.
RECIPE = Setting(
    "graphs.recipe",
    of_source({"example": "karate"}),
    lambda value: without_scaling(check_recipe(value)),
    "The graph",
)
#: The graph of Compare that the page shows and changes, or "" if the page has its own.
SIDE = Setting.choice("graphs.side", "Work on", {"": "", "a": "A", "b": "B"})
_SCALING = Setting.choice("graphs.scaling", "Scale the numeric features", SCALING_TITLES)


def scaling_setting() -> Setting[str]:
    """Return the choice of scaling, which is Compare's while the page works on A or B."""
    return SCALING if SIDE.get() else _SCALING


def _has_edits() -> bool:
    return any(map(is_by_hand, RECIPE.get()["steps"]))


def _history() -> History:
    return History("graphs", [RECIPE], _has_edits)


def _keep_way_back(new: Recipe) -> None:
    """Remember the page's graph, if the new one leaves its edits behind."""
    old = RECIPE.get()
    if _has_edits() and (old["source"] != new["source"] or old["steps"] != new["steps"]):
        _history().remember()


def save_recipe(recipe: Recipe) -> None:
    """Keep a change of the page's graph, and make it in Compare too if the graph is A or B."""
    if (side := SIDE.get()) and recipe != RECIPE.get():
        edit_side(side, recipe)
    RECIPE.set(recipe)


def replace_recipe(recipe: Recipe) -> None:
    """Replace the page's graph. If that leaves edits behind, they can be brought back."""
    recipe = RECIPE.check(recipe)
    _keep_way_back(recipe)
    save_recipe(recipe)


def _go_back() -> None:
    _history().go_back()
    if SIDE.get():
        edit_side(SIDE.get(), RECIPE.get())


def _follow_side(side: str) -> None:
    """Bring the page's graph up to date with A or B."""
    try:
        recipe = RECIPE.check(side_recipe(side))
    except InputError as error:
        SIDE.set("")
        tell(f"Graph {side.upper()} cannot be edited here. {error}", "error")
        return
    _keep_way_back(recipe)
    RECIPE.set(recipe)


def sidebar() -> None:
    """Draw the picker, and the ways to A, B and graphs that were edited before."""
    with st.sidebar, stack():
        with st.container(), guard():
            if SIDE.get():
                _follow_side(SIDE.get())
        side = SIDE.get()
        bound(
            st.segmented_control,
            SIDE.key,
            side or None,
            lambda chosen: SIDE.set(chosen or ""),
            label="Edit one of Compare's two graphs",
            options=["a", "b"],
            format_func=lambda each: f"Work on {each.upper()}",
            width="stretch",
        )
        _history().button(_go_back)
        pick_graph(RECIPE, f"Graph {side.upper()}".strip(), save=replace_recipe)
        if "generator" in RECIPE.get()["source"]:
            TYPED.draw()


@dataclass(frozen=True, eq=False)
class ShownGraph:
    """The page's graph after scaling. `collection` is None for a graph that stands alone."""

    graph: Graph
    collection: Collection | None
    is_scaled: bool


def with_features(collection: Collection, choice: dict[str, Any] | None) -> Collection:
    """Return the collection with a recipe's choice of features."""
    if choice is None:
        return collection
    return collection.with_graphs(select_shared_features(collection, **choice))


def _pooled_scaling(graph: Graph, collection: Collection, recipe: Recipe, kind: str) -> Any:
    pool = list(cached(with_features, collection, recipe.get("features")))
    pool[recipe["source"]["index"]] = graph  # an edit may have brought a new category
    return shared_scaling(pool, kind)


def shown_graph() -> ShownGraph:
    """Build the page's graph, scaled over its collection if it has one."""
    recipe = RECIPE.get()
    kind = scaling_setting().get()
    graph = built(recipe).graph
    collection = collection_of(recipe["source"])
    scaling = None
    if collection is None or len(collection) == 1:
        collection = None
        scaling = cached(shared_scaling, [graph], kind)
    elif kind != "none":
        with guard():  # the graph is still worth showing if its collection cannot be scaled
            inputs = (graph, collection, recipe, kind)
            scaling = compute("Scaling", _pooled_scaling, *inputs, seconds=len(collection) / 10_000)
    if scaling is not None:
        graph = built(recipe | {"scaling": scaling}).graph
    return ShownGraph(graph, collection, scaling is not None)
