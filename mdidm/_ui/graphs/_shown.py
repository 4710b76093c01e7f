"""The graph that the page shows, and the settings that describe it."""

from dataclasses import dataclass
from typing import Any

from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, select_shared_features, shared_scaling
from mdidm._recipes import Recipe, check_recipe, of_source
from mdidm._ui import (
    SCALING,
    SCALING_TITLES,
    Setting,
    built,
    cached,
    collection_of,
    compute,
    edit_side,
    guard,
    is_by_hand,
    key_of,
    side_recipe,
    tell,
    visitor,
    without_scaling,
)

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
_EDITED = "graphs.edited "


@dataclass(frozen=True, eq=False)
class Shown:
    """`scaled_recipe` makes `graph`. `collection` is None for a graph that stands alone."""

    recipe: Recipe
    collection: Collection | None
    scaled_recipe: Recipe
    graph: Graph


def scaling_setting() -> Setting[str]:
    """Return the choice of scaling, which is Compare's while the page works on A or B."""
    return SCALING if SIDE.get() else _SCALING


def edited_earlier() -> dict[str, Recipe]:
    """Return the graphs with edits by hand that this page has left, the latest first."""
    aside = visitor().storage.set_aside
    now = RECIPE.get()
    return {k: aside[k] for k in reversed(aside) if k.startswith(_EDITED) and aside[k] != now}


def _set_edits_aside(new: Recipe) -> None:
    aside = visitor().storage.set_aside
    old = RECIPE.peek()
    is_kept = (old["source"], old["steps"]) == (new["source"], new["steps"])
    if any(map(is_by_hand, old["steps"])) and not is_kept:
        aside[_EDITED + key_of(old)] = old
    aside.pop(_EDITED + key_of(new), None)


def save_recipe(recipe: Recipe) -> None:
    """Keep a change of the page's graph, and make it in Compare too if the graph is A or B."""
    if (side := SIDE.get()) and recipe != RECIPE.get():
        edit_side(side, recipe)
    RECIPE.set(recipe)


def work_on(recipe: Recipe) -> None:
    """Replace the page's graph. If that leaves edits behind, they can be brought back."""
    recipe = RECIPE.check(recipe)
    _set_edits_aside(recipe)
    save_recipe(recipe)


def follow_side() -> None:
    """Bring the page's graph up to date with A or B, if it works on one of them."""
    if not (side := SIDE.get()):
        return
    try:
        recipe = RECIPE.check(side_recipe(side))
    except InputError as error:
        SIDE.set("")
        tell(f"Graph {side.upper()} cannot be edited here. {error}", "error")
        return
    _set_edits_aside(recipe)
    RECIPE.set(recipe)


def with_choice(collection: Collection, choice: dict[str, Any] | None) -> Collection:
    """Every graph of the collection with a recipe's choice of features."""
    if choice is None:
        return collection
    return collection.with_graphs(select_shared_features(collection, **choice))


def _pooled_scaling(graph: Graph, collection: Collection, recipe: Recipe, kind: str) -> Any:
    pool = list(cached(with_choice, collection, recipe.get("features")))
    pool[recipe["source"]["index"]] = graph  # an edit may have brought a new category
    return shared_scaling(pool, kind)


def shown_graph() -> Shown:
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
            inputs = graph, collection, recipe, kind
            scaling = compute("Scaling", _pooled_scaling, *inputs, seconds=len(collection) / 10_000)
    scaled = recipe if scaling is None else recipe | {"scaling": scaling}
    return Shown(recipe, collection, scaled, built(scaled).graph)
