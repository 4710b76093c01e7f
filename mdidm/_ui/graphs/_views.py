"""The views below the graph: its features, its tables, its export, and the visitor's files."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import streamlit as st

from mdidm import _limits, plots
from mdidm._drafts import DERIVED
from mdidm._errors import InputError
from mdidm._graphs import NODE_LABEL, NODE_SPLIT, Collection, Graph, Names, rescaled_together
from mdidm._io import SUFFIXES, graph_bytes, tu_zip
from mdidm._perturbations import EdgeTable, unused_names
from mdidm._recipes import change_features, of_source
from mdidm._text import count, number
from mdidm._types import Floats
from mdidm._ui._calls import Call
from mdidm._ui._controls import bound, confirmed_button
from mdidm._ui._picker import show_collection
from mdidm._ui._script import copy_as_python
from mdidm._ui._settings import WAY_BACK, Setting
from mdidm._ui._show import download, guard, row, sentence, table
from mdidm._ui._sides import SIDES, follow_a
from mdidm._ui._sources import built
from mdidm._ui._uploaded import loaded_titles
from mdidm._ui._visitor import tell, workspace
from mdidm._ui._work import cached, compute
from mdidm._ui.graphs._graph import (
    RECIPE,
    ShownGraph,
    replace_recipe,
    scaling_setting,
    with_features,
)

_VIEWS = {
    "features": "Features",
    "tables": "Nodes and edges",
    "export": "Export",
    "workspace": "My files",
}
_FORMATS = {"graphml": "GraphML", "json": "Node-link JSON", "csv": "CSV tables"}
_COMPUTED = {"degree": "degree (computed)", "constant": "constant (1 for every node)"}
_MOST_COLUMNS = 100


def _wide_table(first: Mapping[str, Any], more: Mapping[str, Any], key: str) -> None:
    """Draw columns as a table. `more` has users' names, which may repeat those of `first`."""
    titles = unused_names(first, islice(more, _MOST_COLUMNS))
    table({**first, **dict(zip(titles, more.values(), strict=False))}, key, height=250)
    if len(more) > _MOST_COLUMNS:
        st.caption(f"The first {_MOST_COLUMNS} of {len(more):,} columns. An export has them all.")


def _named(columns: Floats, names: Names) -> dict[str, Floats]:
    titles = names or [f"column {k}" for k in range(columns.shape[1])]
    return dict(zip(titles, columns.T, strict=True))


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
    replace_recipe(changed)
    if left_out:
        tell(f"That also removed {count(left_out, 'edit')} of them. “{WAY_BACK}” undoes it.")


def _feature_choice() -> None:
    """Draw the choice of the node attributes that become features."""
    recipe = RECIPE.get()
    base = built(recipe).base
    attributes = base.node_attributes
    offered = [name for name in [*attributes, *DERIVED] if name not in (NODE_LABEL, NODE_SPLIT)]
    stems = {part for name in base.feature_names or () for part in (name, name.split("=")[0])}
    own = [name for name in dict.fromkeys(offered) if name in stems]
    choice = recipe.get("features") or {"chosen": own, "categorical": []}
    chosen = choice["chosen"]
    bound(
        st.multiselect,
        "graphs.chosen",
        chosen,
        lambda names: _choose(names, choice["categorical"]),
        label="Node attributes to use as features",
        options=list(dict.fromkeys([*offered, *chosen])),
        placeholder="The features that it was loaded with",
        format_func=lambda name: name if name in attributes else _COMPUTED.get(name, name),
    )
    if numbers := [k for k in chosen if k not in attributes or attributes[k].dtype != object]:
        bound(
            st.multiselect,
            "graphs.categorical",
            [name for name in choice["categorical"] if name in numbers],
            partial(_choose, chosen),
            label="Numbers to treat as categories, with a column for each value",
            options=numbers,
            placeholder="None",
        )
    if "features" in recipe:
        label = "Go back to the features that it was loaded with"
        st.button(label, on_click=_choose, args=([],), type="tertiary", icon=":material/undo:")


def _prepared(collection: Collection, choice: dict[str, Any] | None, kind: str) -> Collection:
    """Return the whole collection with the chosen features and scaling, but without the edits."""
    chosen = with_features(collection, choice)
    scaled = rescaled_together(chosen, kind)
    return chosen.with_graphs(scaled) if scaled else chosen


def _give_to_map(graphs: Collection) -> None:
    choice = RECIPE.get().get("features")
    try:
        ready = _prepared(graphs, choice, scaling_setting().get())
        name = f"{graphs.name} ({', '.join(choice['chosen']) if choice else 'scaled'})"
        ready = Collection(
            ready, ready.labels, attributes=ready.attributes, name=name, rows=ready.rows
        )
        show_collection(f"digest:{workspace().add(ready)}")
        tell(f"The page Map now shows {name}.")
    except InputError as error:
        tell(str(error), "error")


def _features(shown: ShownGraph) -> None:
    """Draw the choice and the scaling of the features, beside the table that they give."""
    graph = shown.graph
    graphs = shown.collection
    left, right = st.columns([2, 3], gap="medium")
    with left:
        _feature_choice()
        kind = scaling_setting().draw()
        if graphs is not None and (shown.is_scaled or "features" in RECIPE.get()):
            label = f"Give Map all {len(graphs):,} graphs with these features"
            st.button(label, on_click=_give_to_map, args=(graphs,))
    text = (
        f"A model gets {count(graph.n_features, 'number')} for each node, from "
        f"{number(graph.features.min())} to {number(graph.features.max())}."
    )
    if shown.is_scaled:
        over = f"all {len(graphs):,} graphs of the data set" if graphs else "this graph's nodes"
        text += f" They are scaled over {over}. Compare scales its two graphs together."
    elif kind != "none":
        text += " Nothing is scaled: one-hot and constant columns stay as they are."
    with right:
        sentence(text)
        columns = _named(graph.features, graph.feature_names)
        _wide_table({"node": graph.node_names}, columns, "features")


def _tables(shown: ShownGraph) -> None:
    graph = shown.graph
    left, right = st.columns(2, gap="medium")
    with left:
        masses = {} if graph.equal_masses else {"mass": graph.masses}
        own = {"node": graph.node_names, "degree": graph.degrees} | masses
        attributes = dict(graph.node_attributes)
        own |= {key: attributes.pop(key) for key in (NODE_LABEL, NODE_SPLIT) if key in attributes}
        _wide_table(own, attributes, "nodes")
    with right, guard():
        edges = EdgeTable.of(graph)
        source, target = np.array(graph.node_names, dtype=object)[edges.pairs.T]
        more = _named(edges.features, graph.edge_feature_names)
        more |= _named(edges.relations, tuple(f"relation {name}" for name in graph.relation_names))
        _wide_table({"source": source, "target": target, "weight": edges.weights}, more, "edges")


def _file_stem(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:60] or "graph"


def _require_xml(graph: Graph) -> None:
    """Check that GraphML can hold the graph's names, since a download cannot report a failure."""
    bare = {"edge_features": None, "edge_feature_names": None, "relations": None}
    graph_bytes(graph.replace(adjacency=graph.adjacency * 0, **bare), "graphml")


def _export(shown: ShownGraph) -> None:
    """Draw the downloads of the graph and of its data set."""
    graph = shown.graph
    st.markdown("**This graph**, with its edits, features and scaling")
    with row():
        for format, title in _FORMATS.items():
            with guard():
                if format == "graphml":
                    cached(_require_xml, graph)
                name = _file_stem(graph.name) + SUFFIXES[format]
                download(title, partial(graph_bytes, graph, format), name)
        copy_as_python(Call(plots.graph, graph), graph=graph)
    if (graphs := shown.collection) is not None:
        st.markdown(f"**All {count(len(graphs), 'graph')}**, with these features and scaling")
        with guard():
            inputs = (graphs, RECIPE.get().get("features"), scaling_setting().get())
            ready = compute("Preparing them", _prepared, *inputs, seconds=len(graphs) / 10_000)
            download("TU zip", partial(tu_zip, ready), f"{_file_stem(graphs.name)}.zip")
    st.caption(
        "Each file can be loaded again with the same edges, weights and features. To save all your "
        "graphs and settings in one file, use Share at the top."
    )


def _remove(digest: str, title: str) -> None:
    workspace().remove(digest)
    tell(f"Removed {title}.")
    for setting in (RECIPE, *SIDES.values()):
        if setting.peek()["source"].get("digest") == digest:
            setting.reset()
            tell("An example takes its place where it was in use.")
            if setting is SIDES["b"]:
                follow_a()


def _size(size: float) -> str:
    return f"{number(size / _limits.MB, digits=3)} MB"


def _files() -> None:
    held = workspace()
    for digest, title in loaded_titles().items():
        with row(border=True):
            sentence(f"{title} takes {_size(held.size_of(digest))}.")
            question = "Remove it from the server, with its edits? This cannot be undone."
            remove = partial(_remove, digest, title)
            confirmed_button("Remove", digest, question, "Remove it", remove)
    st.caption(
        f"Your files take {_size(held.size)} of the {_size(_limits.workspace_bytes())} that the "
        "server keeps for this browser. Share, at the top, saves them to a file."
    )


def views(shown: ShownGraph | None) -> None:
    """Draw the row of views, and the open one."""
    view = Setting.choice("graphs.view", "View", _VIEWS).tabs()
    if view == "workspace":
        _files()
    elif shown is not None:
        {"features": _features, "tables": _tables, "export": _export}[view](shown)
