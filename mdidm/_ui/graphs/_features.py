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
from mdidm._recipes import change_features, of_source
from mdidm._text import count, number
from mdidm._ui import bound, built, cached, sentence, show_source, tell, workspace
from mdidm._ui.graphs._shown import RECIPE, Shown, scaling_setting, with_choice, work_on
from mdidm._ui.graphs._tables import named, wide_table

_COMPUTED = {"degree": "degree (computed)", "constant": "constant (1 for every node)"}


def _choose(chosen: Sequence[str], categorical: Sequence[str] = ()) -> None:
    """Make these attributes the features. None at all stands for the source's own."""
    recipe = RECIPE.get()
    choice = {"chosen": list(chosen), "categorical": [n for n in categorical if n in chosen]}
    try:
        source = built(of_source(recipe["source"])).graph
        changed, left_out = change_features(recipe, choice if chosen else None, source)
        built(changed)
    except InputError as error:
        tell(f"Nothing was changed. {error}", "error")
        return
    work_on(changed)
    if left_out:
        tell(
            f"That also removed {count(left_out, 'edit')} of the features that are gone. “Back to "
            "an edited graph” in the sidebar undoes it."
        )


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
    chosen = choice["chosen"]
    categorical = choice.get("categorical", [])
    bound(
        st.multiselect,
        "graphs.chosen",
        chosen,
        lambda names: _choose(names, categorical),
        label="Node attributes to use as features",
        options=list(dict.fromkeys([*offered, *chosen])),
        placeholder="The features that it was loaded with",
        format_func=lambda name: name if name in attributes else _COMPUTED.get(name, name),
    )
    numbers = [k for k in chosen if k not in attributes or attributes[k].dtype != object]
    if numbers:
        bound(
            st.multiselect,
            "graphs.categorical",
            [name for name in categorical if name in numbers],
            partial(_choose, chosen),
            label="Numbers to treat as categories, with a column for each value",
            options=numbers,
            placeholder="None",
        )
    if "features" in shown.recipe:
        label = "Go back to the features that it was loaded with"
        st.button(label, on_click=_choose, args=([],), type="tertiary", icon=":material/undo:")


def _scaling_sentence(shown: Shown, kind: str) -> str:
    table = shown.graph.features
    text = (
        f"A model gets {count(table.shape[1], 'number')} for each node, from "
        f"{number(table.min())} to {number(table.max())}."
    )
    if kind == "none":
        return text
    if "scaling" not in shown.scaled_recipe:
        return f"{text} Nothing is scaled: one-hot and constant columns stay as they are."
    pool = shown.collection
    over = f"all {len(pool):,} graphs of the data set" if pool else "this graph's nodes"
    return f"{text} They are scaled over {over}. Compare scales its two graphs together."


def prepared(collection: Collection, choice: dict[str, Any] | None, kind: str) -> Collection:
    """The whole collection with the chosen features and scaling, but without the edits."""
    chosen = with_choice(collection, choice)
    scaled = rescaled_together(chosen, kind)
    names = choice["chosen"] if choice else []
    parts = [f"{n} as categories" if choice and n in choice["categorical"] else n for n in names]
    parts = parts if len(parts) <= 3 else [count(len(parts), "attribute")]
    if scaled:
        parts.append("scaled")
    if not parts:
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
            report = describe(ready, "a data set with chosen features", []).as_dict()
            source = {"digest": workspace().add(ready, {"report": report})}
    except InputError as error:
        tell(str(error), "error")
        return
    show_source(source)
    tell(f"The page Map now shows {ready.name or 'this data set'}.")


def features_view(shown: Shown) -> None:
    """The choice of features and scaling, beside the table that it gives."""
    left, right = st.columns([2, 3], gap="medium")
    with left:
        _attributes(shown)
        kind = scaling_setting().draw()
        if shown.collection is not None:
            st.button(
                f"Give Map all {len(shown.collection):,} graphs with these features",
                on_click=partial(_give_to_map, shown, shown.collection, kind),
            )
    with right:
        graph = shown.graph
        sentence(_scaling_sentence(shown, kind))
        wide_table(
            {"node": graph.node_names}, named(graph.features, graph.feature_names), "features"
        )
