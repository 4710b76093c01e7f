"""Take the graph, or its collection, out again."""

import re
from functools import partial

import streamlit as st

from mdidm._graphs import Graph
from mdidm._io import SUFFIXES, graph_bytes, tu_zip
from mdidm._text import count
from mdidm._ui import cached, compute, copy_as_python, download, guard
from mdidm._ui.graphs._features import prepared
from mdidm._ui.graphs._shown import Shown, scaling_setting

_TITLES = {"graphml": "GraphML", "json": "Node-link JSON", "csv": "CSV tables"}


def _stem(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:60] or "graph"


def _require_xml(graph: Graph) -> None:
    """A download cannot report its own failure, so a graph without edges tries the names first."""
    bare = {"edge_features": None, "edge_feature_names": None, "relations": None}
    graph_bytes(graph.replace(adjacency=graph.adjacency * 0, **bare), "graphml")


def export_view(shown: Shown) -> None:
    """Downloads of the graph and of its collection, and the script that makes the graph."""
    graph = shown.graph
    collection = shown.collection
    st.markdown("**This graph**, with its edits, features and scaling")
    with st.container(horizontal=True, gap="xsmall"):
        for format, title in _TITLES.items():
            with guard():
                if format == "graphml":
                    cached(_require_xml, graph)
                name = _stem(graph.name) + SUFFIXES[format]
                download(title, partial(graph_bytes, graph, format), name)
        copy_as_python("print(graph)\nplots.graph(graph).show()", graph=shown.scaled_recipe)
    if collection is not None:
        st.markdown(f"**All {count(len(collection), 'graph')}**, with these features and scaling")
        with guard():
            inputs = collection, shown.recipe.get("features"), scaling_setting().get()
            ready = compute("Preparing them", prepared, *inputs, seconds=len(collection) / 10_000)
            download("TU zip", partial(tu_zip, ready), f"{_stem(collection.name)}.zip")
    st.caption(
        "Each file can be loaded again with the same edges, weights and features. To save all your "
        "graphs and settings in one file, use Share at the top."
    )
