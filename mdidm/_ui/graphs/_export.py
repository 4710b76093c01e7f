"""Take the graph, or its collection, out again."""

import re
from functools import partial

import streamlit as st

from mdidm._graphs import Graph
from mdidm._io import SUFFIXES, graph_bytes, tu_zip
from mdidm._recipes import graph_code
from mdidm._text import count
from mdidm._ui import _jobs, _show, _uploads
from mdidm._ui.graphs import _choose_features, _subject
from mdidm._ui.graphs._subject import Subject

_TITLES = {"graphml": "GraphML", "json": "Node-link JSON", "csv": "CSV tables"}


def _stem(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:60] or "graph"


def _require_xml(graph: Graph) -> None:
    """A download cannot report its own failure, so a graph without edges tries the names first."""
    bare = {"edge_features": None, "edge_feature_names": None, "relations": None}
    graph_bytes(graph.replace(adjacency=graph.adjacency * 0, **bare), "graphml")


def script(subject: Subject) -> str:
    digest = subject.recipe["source"].get("digest", "")
    files, options = (
        _uploads.note_of(digest, "files", list),
        _uploads.note_of(digest, "options", dict),
    )
    code = graph_code("graph", subject.scaled_recipe, files, options)
    return f'import mdidm\n\n{code}\n\nprint(graph.n_nodes, "nodes,", graph.n_edges, "edges")\n'


def show(subject: Subject) -> None:
    graph, collection = subject.graph, subject.collection
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**This graph**, with its edits, features and scaling")
        with st.container(horizontal=True, gap="xsmall"):
            for format, title in _TITLES.items():
                with _show.guard():
                    if format == "graphml":
                        _jobs.cached(("fits XML", graph), partial(_require_xml, graph))
                    name = _stem(graph.name) + SUFFIXES[format]
                    _show.download(title, partial(graph_bytes, graph, format), name)
        if collection is not None and subject.is_one_of_several:
            st.markdown(
                f"**All {count(len(collection), 'graph')}**, with these features and scaling"
            )
            with _show.guard():
                _subject.with_features(collection, subject.recipe)
                ready = partial(
                    _choose_features.prepared, subject, collection, _subject.scaling_kind()
                )
                _show.download("TU zip", lambda: tu_zip(ready()), f"{_stem(collection.name)}.zip")
        st.caption(
            "Each file reads back here with the same structure, weights and features. For a "
            "figure, point at it and press its camera button. Share saves the whole workspace."
        )
    with right:
        st.markdown("**Copy as Python**")
        st.code(script(subject), language="python", height=250)
