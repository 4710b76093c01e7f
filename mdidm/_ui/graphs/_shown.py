"""The graph that the page shows, and the settings that describe it."""

from dataclasses import dataclass
from typing import Any

from mdidm._graphs import Collection, Graph, select_shared_features, shared_scaling
from mdidm._recipes import Recipe, check_recipe, of_source
from mdidm._ui import (
    SCALING_TITLES,
    Setting,
    built,
    cached,
    collection_of,
    compute,
    guard,
    is_by_hand,
    key_of,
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
SCALING_KIND = Setting.choice("graphs.scaling", "Scale the numbers", SCALING_TITLES)
_EDITED = "graphs.edited "


@dataclass(frozen=True, eq=False)
class Shown:
    """`scaled_recipe` makes `graph`. `collection` is None for a graph that stands alone."""

    recipe: Recipe
    collection: Collection | None
    scaled_recipe: Recipe
    graph: Graph


def edited_earlier() -> dict[str, Recipe]:
    """The graphs with edits by hand that this page has left, the latest first."""
    aside, now = visitor().storage.set_aside, RECIPE.get()
    return {k: aside[k] for k in reversed(aside) if k.startswith(_EDITED) and aside[k] != now}


def work_on(recipe: Recipe) -> None:
    """Show another graph. If that leaves edits behind, they can be brought back."""
    aside, old, new = visitor().storage.set_aside, RECIPE.get(), RECIPE.check(recipe)
    kept = (old["source"], old["steps"]) == (new["source"], new["steps"])
    if any(map(is_by_hand, old["steps"])) and not kept:
        aside[_EDITED + key_of(old)] = old
    aside.pop(_EDITED + key_of(new), None)
    RECIPE.set(new)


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
    recipe, kind, scaling = RECIPE.get(), SCALING_KIND.get(), None
    graph, collection = built(recipe).graph, collection_of(recipe["source"])
    if collection is None or len(collection) == 1:
        collection, scaling = None, cached(shared_scaling, [graph], kind)
    elif kind != "none":
        with guard():  # the graph is still worth showing if its collection cannot be scaled
            inputs = graph, collection, recipe, kind
            scaling = compute("Scaling", _pooled_scaling, *inputs, seconds=len(collection) / 10_000)
    scaled = recipe if scaling is None else recipe | {"scaling": scaling}
    return Shown(recipe, collection, scaled, built(scaled).graph)
