"""The graph's nodes and edges as tables."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
import streamlit as st

from mdidm._graphs import Graph
from mdidm._perturbations import Edges, unused_names
from mdidm._ui import _show
from mdidm._ui.graphs._subject import Subject

_MAX_COLUMNS = 100


def _table(first: Mapping[str, Any], more: Mapping[str, Any], key: str) -> None:
    """`more` has users' names, which may repeat those of `first`."""
    titles = unused_names(first, islice(more, _MAX_COLUMNS))
    _show.table({**first, **dict(zip(titles, more.values(), strict=False))}, key, height=250)
    if len(more) > _MAX_COLUMNS:
        st.caption(f"The first {_MAX_COLUMNS} of {len(more):,} columns. An export has them all.")


def by_node(graph: Graph, columns: Mapping[str, Any], key: str) -> None:
    _table({"node": graph.node_names}, columns, key)


def show(subject: Subject) -> None:
    graph = subject.graph
    left, right = st.columns(2, gap="medium")
    with left:
        masses = {} if graph.equal_masses else {"mass": graph.masses}
        own = {"node": graph.node_names, "degree": graph.degrees} | masses
        _table(own, graph.node_attributes, "nodes")
    with right, _show.guard():
        edges = Edges.of(graph)
        source, target = np.array(graph.node_names, dtype=object)[edges.pairs.T]
        names = graph.edge_feature_names or [f"column {k}" for k in range(edges.features.shape[1])]
        more = dict(zip(names, edges.features.T, strict=True))
        more |= {
            f"relation {n}": w for n, w in zip(graph.relations, edges.relations.T, strict=True)
        }
        _table({"source": source, "target": target, "weight": edges.weights}, more, "edges")
