"""`Graph`, `Collection`, their features, and conversion from NetworkX, PyG and RDKit."""

from mdidm._graphs._align import (
    Names,
    aligned_edge_features,
    aligned_node_features,
    coded_node_features,
    in_columns,
    share_no_feature,
)
from mdidm._graphs._carry import carry_tensors
from mdidm._graphs._checks import frozen
from mdidm._graphs._chemistry import (
    ATOM_FEATURES,
    lacks_atom_features,
    molecule_picture,
    with_atom_features,
)
from mdidm._graphs._collection import Collection, as_collection
from mdidm._graphs._convert import matrix_draft, networkx_draft
from mdidm._graphs._features import (
    SCALINGS,
    hot_columns,
    rescaled,
    select_features,
    shared_scaling,
    with_unused_labels,
)
from mdidm._graphs._foreign import as_graph, as_graphs, is_one_graph
from mdidm._graphs._graph import Graph, former_columns, from_pyg, tensors_of
from mdidm._graphs._molecules import from_smiles
from mdidm._graphs._order import numeric_order
from mdidm._graphs._pyg import pyg_label
from mdidm._graphs._stored import NODE_LABEL, NODE_SPLIT
from mdidm._graphs._tables import tabulate
from mdidm._graphs._tensors import Tensors

__all__ = [
    "ATOM_FEATURES",
    "NODE_LABEL",
    "NODE_SPLIT",
    "SCALINGS",
    "Collection",
    "Graph",
    "Names",
    "Tensors",
    "aligned_edge_features",
    "aligned_node_features",
    "as_collection",
    "as_graph",
    "as_graphs",
    "carry_tensors",
    "coded_node_features",
    "former_columns",
    "from_pyg",
    "from_smiles",
    "frozen",
    "hot_columns",
    "in_columns",
    "is_one_graph",
    "lacks_atom_features",
    "matrix_draft",
    "molecule_picture",
    "networkx_draft",
    "numeric_order",
    "pyg_label",
    "rescaled",
    "select_features",
    "share_no_feature",
    "shared_scaling",
    "tabulate",
    "tensors_of",
    "with_atom_features",
    "with_unused_labels",
]
