"""`Graph`, `Collection`, their features, and conversion from NetworkX, PyG and RDKit."""

from mdidm._graphs._align import (
    Names,
    aligned_edge_features,
    aligned_node_features,
    in_columns,
    share_no_feature,
)
from mdidm._graphs._carry import carry_tensors
from mdidm._graphs._checks import frozen
from mdidm._graphs._collection import Collection, as_collection, as_graph, as_graphs
from mdidm._graphs._convert import matrix_draft, networkx_draft
from mdidm._graphs._features import SCALINGS, hot_columns, rescaled, select_features, shared_scaling
from mdidm._graphs._graph import Graph, from_pyg
from mdidm._graphs._pyg import pyg_label
from mdidm._graphs._tables import tabulate

__all__ = [
    "SCALINGS",
    "Collection",
    "Graph",
    "Names",
    "aligned_edge_features",
    "aligned_node_features",
    "as_collection",
    "as_graph",
    "as_graphs",
    "carry_tensors",
    "from_pyg",
    "frozen",
    "hot_columns",
    "in_columns",
    "matrix_draft",
    "networkx_draft",
    "pyg_label",
    "rescaled",
    "select_features",
    "share_no_feature",
    "shared_scaling",
    "tabulate",
]
