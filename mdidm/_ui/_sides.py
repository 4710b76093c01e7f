"""The graphs A and B, which follow the visitor from page to page."""

import streamlit as st

from mdidm import _limits
from mdidm._distances import Metric
from mdidm._graphs import Collection, Graph
from mdidm._params import Param
from mdidm._recipes import Built, Recipe, build, check_recipe, generated, with_step
from mdidm._ui import _collections, _jobs, _metrics, _state

#: Whether B is A after B's steps. B's own source is then unused.
FOLLOWS = Param("follows", "B follows A", True)

_DEFAULTS = {
    "a": generated("block-model"),
    "b": with_step(generated("block-model", seed=1), "rewire", share=0.3),
}


def stored(side: str) -> Recipe:
    """The recipe kept for side "a" or "b"."""
    return _state.setting(side, check_recipe(_DEFAULTS[side]), check_recipe)


def b_follows_a() -> bool:
    return bool(_state.setting("b.follows", True, FOLLOWS.check))


def recipe_of(side: str) -> Recipe:
    """The whole recipe of a side."""
    if side == "b" and b_follows_a():
        a = stored("a")
        return a | {"steps": a["steps"] + stored("b")["steps"]}
    return stored(side)


def built(recipe: Recipe) -> Built:
    """Follow a recipe within this visitor's workspace and the app's limits."""
    source, data = recipe["source"], _state.workspace().data
    if "dataset" in source:
        _collections.data_set(source["dataset"])  # shows the download's progress
    # Without the second part, a digest from a link would reach another visitor's cached upload.
    inputs = "graph", recipe, source.get("digest") in data
    return _jobs.cached(inputs, lambda: build(recipe, data, max_nodes=_limits.app_nodes()))


def as_recipe(graph: Graph | Recipe) -> Recipe:
    """A graph without a recipe is put in the workspace, and so cannot go into a link."""
    if not isinstance(graph, Graph):
        return check_recipe(graph)
    digest = _state.workspace().add(Collection([graph], name=graph.name))
    return check_recipe({"version": 1, "source": {"digest": digest}})


def send(side: str, graph: Graph | Recipe) -> None:
    """Make this graph A or B. A B that follows A goes on doing so when A is replaced."""
    _state.store(side, as_recipe(graph))
    if side == "b":
        _state.store("b.follows", False)


def set_pair(a: Graph | Recipe, b: Graph | Recipe) -> None:
    first, second = as_recipe(a), as_recipe(b)
    shared = len(first["steps"])
    follows = second | {"steps": second["steps"][:shared]} == first
    _state.store("a", first)
    _state.store("b", second | {"steps": second["steps"][shared:]} if follows else second)
    _state.store("b.follows", follows)
    _state.store("compare.scaling", "none")


def open_in_compare(
    a: Graph | Recipe, b: Graph | Recipe, key: str, *metrics: Metric, label: str = "Open in Compare"
) -> None:
    """A button that shows this pair on the Compare page, with these distances' settings."""
    if st.button(label, key=f"compare:{key}", icon=":material/compare_arrows:"):
        set_pair(a, b)
        for metric in metrics:
            _metrics.adopt(metric)
        _state.ask_for_compare()
        st.rerun()
