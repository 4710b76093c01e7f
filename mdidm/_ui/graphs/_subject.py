"""The graph that the page is about, and the settings that describe it.

"graphs.recipe" holds its source, features and edits, and never a scaling. "graphs.scaling" names
the kind of scaling, whose numbers are worked out from the graph or its collection.
"""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from mdidm import _limits
from mdidm._charts import inherited
from mdidm._errors import InputError
from mdidm._graphs import SCALINGS, Collection, Graph, select_features, shared_scaling
from mdidm._params import Param
from mdidm._perturbations import changes
from mdidm._recipes import Built, Recipe, build, check_recipe, of_source
from mdidm._ui import _collections, _jobs, _show, _state
from mdidm.plots._pair._editor import Edited, carried_along, packed_layout

RECIPE, SCALING = "graphs.recipe", "graphs.scaling"
NODE, OTHER_NODE = "graphs.node", "graphs.other-node"
SCALING_KIND = Param("scaling", "Scaling", "none", choices=SCALINGS)
#: The perturbations that edits are made of. Each is about particular nodes of one graph.
EDITS = (
    *("add-node", "drop-node", "add-edge", "drop-edge"),
    *("set-features", "set-label", "recompute-degree"),
)


@dataclass(frozen=True, eq=False)
class Subject:
    """`recipe` makes `built`; `scaled_recipe` makes `graph`, which is on screen."""

    recipe: Recipe
    collection: Collection | None
    built: Built
    scaled_recipe: Recipe
    graph: Graph

    @property
    def is_one_of_several(self) -> bool:
        return self.collection is not None and len(self.collection) > 1


def _unscaled(value: object) -> Recipe:
    return {key: part for key, part in check_recipe(value).items() if key != "scaling"}


def stored() -> Recipe:
    return _state.setting(RECIPE, of_source({"example": "karate"}), _unscaled)


def scaling_kind() -> str:
    return str(_state.setting(SCALING, "none", SCALING_KIND.check))


def select(node: int | None = None, other: int | None = None) -> None:
    _state.store(NODE, node)
    _state.store(OTHER_NODE, other)


def replace(recipe: Recipe) -> None:
    """Work on another graph. If that loses edits, they can be brought back."""
    old = stored()
    if old["steps"] and old["steps"] != recipe["steps"]:
        st.session_state["graphs:set aside"] = old
    st.session_state.pop("graphs:undone", None)
    _state.store(RECIPE, _unscaled(recipe))
    select()


def say(text: str, kind: str = "info") -> None:
    """From a callback: a message for the run that follows."""
    st.session_state["graphs:message"] = text, kind


def show_message() -> None:
    if message := st.session_state.pop("graphs:message", None):
        _show.notice(*message)


def follow(recipe: Recipe, collection: Collection | None) -> Built:
    """Build from the collection in hand, so that an edit does not read a data set again."""
    data = {}
    if collection is not None:
        data[collection.digest] = collection
        source = {"digest": collection.digest, "index": recipe["source"]["index"]}
        recipe = recipe | {"source": source}
    work = partial(build, recipe, data, max_nodes=_limits.app_nodes())
    return _jobs.cached(("graph", recipe, bool(data)), work)


def accepts(subject: Subject, recipe: Recipe) -> bool:
    """Whether the recipe can be followed. If not, the visitor is told why."""
    try:
        follow(check_recipe(recipe), subject.collection)
    except InputError as error:
        say(f"Nothing was changed. {error}", "error")
        return False
    return True


def with_features(collection: Collection, recipe: Recipe) -> Collection:
    """Every graph of the collection with the recipe's choice of features."""
    if "features" not in recipe:
        return collection

    def each(index: int, graph: Graph) -> Graph:
        try:
            return select_features(graph, **recipe["features"])
        except InputError as error:
            raise InputError(f"Graph {index} of the collection: {error}") from None

    return _jobs.cached(
        ("features", collection, recipe["features"]),
        lambda: collection.with_graphs([each(*pair) for pair in enumerate(collection)]),
    )


def _scaled(recipe: Recipe, collection: Collection | None, graph: Graph, kind: str) -> Recipe:
    pool = [graph]
    if collection is not None and kind != "none":
        pool = list(with_features(collection, recipe))
        pool[recipe["source"]["index"]] = graph  # an edit may have brought a new category
    scaling = shared_scaling(pool, kind)
    return recipe if scaling is None else recipe | {"scaling": scaling}


def current() -> Subject:
    recipe, kind = stored(), scaling_kind()
    collection = _collections.behind(recipe["source"])
    built, scaled = follow(recipe, collection), recipe
    with _show.guard():  # the graph is still worth showing if its collection cannot be scaled
        work = partial(_scaled, recipe, collection, built.graph, kind)
        scaled = _jobs.cached(("scaled", recipe, built.graph, kind), work)
    return Subject(recipe, collection, built, scaled, follow(scaled, collection).graph)


def _edited(subject: Subject) -> Edited:
    steps, built = subject.recipe["steps"], subject.built
    first = max((k for k, s in enumerate(steps, 1) if s["perturbation"] not in EDITS), default=0)
    start = follow(subject.recipe | {"steps": steps[:first]}, subject.collection)
    points = _jobs.cached(("packed layout", start.base), partial(packed_layout, start.base))
    points = inherited(points, start.origin, start.graph)
    edits = [
        (done.origin, step["params"].get("like", 0))
        for step, done in zip(steps[first:], built.steps[first:], strict=True)
    ]
    changed = changes(start.graph, built.graph, built.origin_after(first))
    return Edited((start.graph, subject.graph), (points, carried_along(points, edits)), changed)


def edited(subject: Subject) -> Edited:
    """The graph beside what it was before the edits at the end of its recipe."""
    inputs = "edited", subject.scaled_recipe, subject.graph
    return _jobs.cached(inputs, partial(_edited, subject))
