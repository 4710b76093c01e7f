"""Choose and scale the features, of one graph or of its whole collection."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm._drafts import DERIVED
from mdidm._errors import InputError
from mdidm._graphs import (
    NODE_LABEL,
    NODE_SPLIT,
    Collection,
    Graph,
    rescaled_together,
    select_features,
)
from mdidm._io import describe
from mdidm._recipes import check_recipe
from mdidm._text import count, number
from mdidm._ui import bound, built, cached, sentence, show_source, tell, workspace
from mdidm._ui.graphs._shown import RECIPE, SCALING_KIND, Shown, with_choice, work_on
from mdidm._ui.graphs._tables import named, wide_table


def _choose(chosen: Sequence[str], categorical: Sequence[str] = ()) -> None:
    """Nothing chosen means the source's own features. Edits of the old ones cannot carry over."""
    recipe = RECIPE.get()
    steps = [
        step | {"params": step["params"] | {"values": ""}} if "values" in step["params"] else step
        for step in recipe["steps"]
        if step["perturbation"] != "set-features"
        and (step["perturbation"] != "set-label" or step["params"]["attribute"] in chosen)
    ]
    choice = {"chosen": list(chosen), "categorical": [n for n in categorical if n in chosen]}
    try:
        changed = check_recipe(recipe | {"features": choice if chosen else None, "steps": steps})
        built(changed)
    except InputError as error:
        tell(f"Nothing was changed. {error}", "error")
        return
    work_on(changed)
    if steps != recipe["steps"]:
        tell("The edits of the old features were left out; the other edits stay.")


def _own_choice(graph: Graph, offered: Sequence[str]) -> list[str]:
    """The attributes that the source's features were made from, if they were."""
    names = graph.feature_names or ()
    stems = {part for name in names for part in (name, name.split("=")[0])}
    chosen = [name for name in offered if name in stems]
    try:
        again = select_features(graph, chosen)
    except InputError:
        return []
    # A collection's graphs also have columns for the categories of the others.
    mine, made = (g.features[:, g.features.any(axis=0)] for g in (graph, again))
    return chosen if np.array_equal(mine, made) else []


def _attributes(shown: Shown) -> None:
    base = built(shown.recipe).base
    attributes = base.node_attributes
    offered = [
        k for k in dict.fromkeys([*attributes, *DERIVED]) if k not in (NODE_LABEL, NODE_SPLIT)
    ]
    choice = shown.recipe.get("features") or {"chosen": cached(_own_choice, base, offered)}
    chosen, categorical = choice["chosen"], choice.get("categorical", [])
    with st.container(horizontal=True, gap="xsmall"):
        for name in DERIVED:
            st.button(name.capitalize(), on_click=_choose, args=([name],))
        st.button(
            "As it came", on_click=_choose, args=([],), disabled="features" not in shown.recipe
        )
    bound(
        st.multiselect,
        "graphs.chosen",
        chosen,
        lambda names: _choose(names, categorical),
        label="Attributes that are features",
        options=list(dict.fromkeys([*offered, *chosen])),
        placeholder="The features that it came with",
    )
    numbers = [k for k in chosen if k not in attributes or attributes[k].dtype != object]
    if numbers:
        bound(
            st.multiselect,
            "graphs.categorical",
            [name for name in categorical if name in numbers],
            partial(_choose, chosen),
            label="Numbers that are categories",
            options=numbers,
            placeholder="None",
            help="Each value gets a column of its own, so 1 is no closer to 2 than to 9.",
        )


def _scaling_sentence(shown: Shown, kind: str) -> str:
    table = shown.graph.features
    text = (
        f"{count(table.shape[1], 'feature')}, from {number(table.min())} to {number(table.max())}."
    )
    if kind == "none":
        return text
    if "scaling" not in shown.scaled_recipe:
        return f"{text} Nothing is scaled: one-hot and constant columns stay as they are."
    pool = shown.collection
    over = f"all {len(pool):,} graphs of the collection" if pool else "this graph's nodes"
    return f"{text} Scaled over {over}. Once it is sent, Compare scales A and B together instead."


def prepared(collection: Collection, choice: dict[str, Any] | None, kind: str) -> Collection:
    """The whole collection with the chosen features and scaling, but without the edits."""
    chosen = with_choice(collection, choice)
    scaled = rescaled_together(chosen, kind)
    names = choice["chosen"] if choice else []
    parts = [f"{n} as categories" if choice and n in choice["categorical"] else n for n in names]
    parts = parts if len(parts) <= 3 else [count(len(parts), "attribute")]
    if not (parts := parts + ["scaled"] * bool(scaled)):
        return collection
    name = f"{collection.name} ({', '.join(parts)})"
    return Collection(
        scaled or chosen, chosen.labels, attributes=chosen.attributes, name=name, rows=chosen.rows
    )


def _give_to_map(shown: Shown, collection: Collection, kind: str) -> None:
    source = shown.recipe["source"]
    try:
        ready = prepared(collection, shown.recipe.get("features"), kind)
        if ready is not collection:
            report = describe(ready, "a collection with chosen features", []).as_dict()
            source = {"digest": workspace().add(ready, {"report": report})}
    except InputError as error:
        tell(str(error), "error")
        return
    show_source(source)
    tell(f"The Map now uses {ready.name or 'this collection'}: {count(len(ready), 'graph')}.")


def features_view(shown: Shown) -> None:
    """The choice of features and scaling, beside the table that it gives."""
    left, right = st.columns([2, 3], gap="medium")
    with left:
        _attributes(shown)
        kind = SCALING_KIND.draw()
        if shown.collection is not None:
            st.button(
                f"Use for all {len(shown.collection):,} graphs on the Map",
                on_click=partial(_give_to_map, shown, shown.collection, kind),
                help="Keeps a copy of the collection with these features and this scaling.",
            )
    with right:
        graph = shown.graph
        sentence(_scaling_sentence(shown, kind))
        wide_table(
            {"node": graph.node_names}, named(graph.features, graph.feature_names), "features"
        )
