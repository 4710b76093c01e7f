"""Choose and scale the features, of one graph or of its whole collection."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from mdidm._drafts import DERIVED
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, rescaled, select_features, shared_scaling
from mdidm._io import describe
from mdidm._text import count, number
from mdidm._ui import _collections, _jobs, _show, _state, _widgets
from mdidm._ui.compare._inputs import SCALINGS
from mdidm._ui.graphs import _subject, _tables
from mdidm._ui.graphs._subject import Subject


def _choose(subject: Subject, chosen: Sequence[str], categorical: Sequence[str] = ()) -> None:
    """Nothing chosen means the source's own features. Edits of the old ones cannot carry over."""
    recipe = _subject.stored()
    steps = [
        step | {"params": step["params"] | {"values": ""}} if "values" in step["params"] else step
        for step in recipe["steps"]
        if step["perturbation"] not in ("set-features", "set-label")
    ]
    choice = {"chosen": list(chosen), "categorical": [n for n in categorical if n in chosen]}
    changed = recipe | {"features": choice if chosen else None, "steps": steps}
    if _subject.accepts(subject, changed):
        _subject.replace(changed)
        if steps != recipe["steps"]:
            _subject.say("The edits of the old features were left out; the other edits stay.")


def _own_choice(graph: Graph, offered: Sequence[str]) -> list[str]:
    """The attributes that the source's features were made from, if they were."""
    stems = {part for name in graph.feature_names or () for part in (name, name.split("=")[0])}
    chosen = [name for name in offered if name in stems]
    try:
        again = select_features(graph, chosen)
    except InputError:
        return []
    return chosen if np.array_equal(again.features, graph.features) else []


def _attributes(subject: Subject) -> None:
    base = subject.built.base
    offered = list(dict.fromkeys([*base.node_attributes, *DERIVED]))
    own = {"chosen": _own_choice(base, offered), "categorical": []}
    choice = subject.recipe.get("features", own)
    chosen, categorical = choice["chosen"], choice["categorical"]
    with st.container(horizontal=True, gap="xsmall"):
        for name in DERIVED:
            st.button(name.capitalize(), on_click=partial(_choose, subject, [name]))
        reset = partial(_choose, subject, [])
        st.button("As it came", on_click=reset, disabled="features" not in subject.recipe)
    _widgets.bound(
        st.multiselect,
        "graphs.chosen",
        chosen,
        lambda names: _choose(subject, names, categorical),
        label="Attributes that are features",
        options=offered,
        placeholder="The features that it came with",
    )
    texts = {name for name, values in base.node_attributes.items() if values.dtype == object}
    numbers = [name for name in chosen if name not in texts]
    _widgets.bound(
        st.multiselect,
        "graphs.categorical",
        [name for name in categorical if name in numbers],
        partial(_choose, subject, chosen),
        label="Numbers that are categories",
        options=numbers,
        placeholder="None",
        disabled=not numbers,
        help="Each value gets a column of its own, so 1 is no closer to 2 than to 9.",
    )


def _scaling_sentence(subject: Subject, kind: str) -> str:
    table = subject.graph.features
    text = (
        f"{count(table.shape[1], 'feature')}, from {number(table.min())} to {number(table.max())}."
    )
    if kind == "none":
        return text
    if "scaling" not in subject.scaled_recipe:
        return f"{text} Nothing is scaled: one-hot and constant columns stay as they are."
    pool = len(subject.collection or [subject.graph])
    over = f"all {pool:,} graphs of the collection" if pool > 1 else "this graph's nodes"
    return f"{text} Scaled over {over}. Once it is sent, Compare scales A and B together instead."


def prepared(subject: Subject, collection: Collection, kind: str) -> Collection:
    """The whole collection with the chosen features and scaling, but without the edits."""
    chosen = _subject.with_features(collection, subject.recipe)
    scaling = shared_scaling(chosen, kind)
    choice = subject.recipe.get("features", {"chosen": [], "categorical": []})
    parts = [f"{n} as categories" if n in choice["categorical"] else n for n in choice["chosen"]]
    parts = (parts if len(parts) <= 3 else [count(len(parts), "attribute")]) + ["scaled"] * bool(
        scaling
    )
    if not parts:
        return collection
    graphs = [rescaled(graph, **scaling) if scaling else graph for graph in chosen]
    name = f"{collection.name} ({', '.join(parts)})"
    return Collection(graphs, chosen.labels, attributes=chosen.attributes, name=name)


def _give_to_map(subject: Subject, collection: Collection, kind: str) -> None:
    source = subject.recipe["source"]
    try:
        inputs = "prepared", collection, subject.recipe.get("features"), kind
        ready = _jobs.cached(inputs, partial(prepared, subject, collection, kind))
        if ready.digest != collection.digest:
            report = describe(ready, "a collection with chosen features", []).as_dict()
            source = {"digest": _state.workspace().add(ready, {"report": report})}
    except InputError as error:
        _subject.say(str(error), "error")
        return
    _collections.choose(source)
    _subject.say(
        f"The Map now uses {ready.name or 'this collection'}: {count(len(ready), 'graph')}."
    )


def show(subject: Subject) -> None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        _attributes(subject)
        kind = _widgets.choice("Scale the numbers", SCALINGS, _subject.SCALING)
        if subject.collection is not None and subject.is_one_of_several:
            st.button(
                f"Use for all {len(subject.collection):,} graphs on the Map",
                on_click=partial(_give_to_map, subject, subject.collection, kind),
                help="Keeps a copy of the collection with these features and this scaling.",
            )
    with right:
        graph = subject.graph
        names = graph.feature_names or [f"column {k}" for k in range(graph.features.shape[1])]
        _show.sentence(_scaling_sentence(subject, kind))
        _tables.by_node(graph, dict(zip(names, graph.features.T, strict=True)), "features")
