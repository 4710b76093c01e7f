"""The graph's nodes and edges as tables."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
import streamlit as st

from mdidm._graphs import NODE_LABEL, NODE_SPLIT, Names
from mdidm._perturbations import EdgeTable, unused_names
from mdidm._types import Floats
from mdidm._ui import guard, table
from mdidm._ui.graphs._shown import Shown

_MAX_COLUMNS = 100


def wide_table(first: Mapping[str, Any], more: Mapping[str, Any], key: str) -> None:
    """`more` has users' names, which may repeat those of `first`."""
    titles = unused_names(first, islice(more, _MAX_COLUMNS))
    table({**first, **dict(zip(titles, more.values(), strict=False))}, key, height=250)
    if len(more) > _MAX_COLUMNS:
        st.caption(f"The first {_MAX_COLUMNS} of {len(more):,} columns. An export has them all.")


def named(columns: Floats, names: Names) -> dict[str, Floats]:
    return dict(
        zip(names or [f"column {k}" for k in range(columns.shape[1])], columns.T, strict=True)
    )


def tables_view(shown: Shown) -> None:
    """The nodes with their labels, splits and attributes, and the edges."""
    graph = shown.graph
    left, right = st.columns(2, gap="medium")
    with left:
        masses = {} if graph.equal_masses else {"mass": graph.masses}
        own = {"node": graph.node_names, "degree": graph.degrees} | masses
        attributes = dict(graph.node_attributes)
        own |= {key: attributes.pop(key) for key in (NODE_LABEL, NODE_SPLIT) if key in attributes}
        wide_table(own, attributes, "nodes")
    with right, guard():
        edges = EdgeTable.of(graph)
        source, target = np.array(graph.node_names, dtype=object)[edges.pairs.T]
        more = named(edges.features, graph.edge_feature_names)
        more |= named(edges.relations, tuple(f"relation {name}" for name in graph.relation_names))
        wide_table({"source": source, "target": target, "weight": edges.weights}, more, "edges")
