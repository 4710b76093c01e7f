"""`Graph`, `Collection`, their features, and conversion from NetworkX, PyG and RDKit."""

from mdidm._graphs._align import (
    Names,
    aligned_edge_features,
    aligned_node_features,
    coded_node_features,
    in_columns,
)
from mdidm._graphs._carry import carry_tensors, copied_row
from mdidm._graphs._checks import frozen
from mdidm._graphs._chemistry import (
    atomic_numbers,
    is_molecule,
    molecule_of,
    molecule_picture,
    with_atom_features,
)
from mdidm._graphs._coded import Coded
from mdidm._graphs._codes import are_codes, one_hot_codes
from mdidm._graphs._collection import Collection, as_collection, bytes_held
from mdidm._graphs._convert import matrix_draft, networkx_draft
from mdidm._graphs._features import (
    hot_columns,
    rescaled,
    rescaled_together,
    select_features,
    select_shared_features,
    shared_scaling,
    with_unused_labels,
)
from mdidm._graphs._foreign import (
    as_graph,
    as_graphs,
    is_networkx,
    is_one_graph,
    is_pyg_data,
    is_rdkit,
    members,
    own_label,
)
from mdidm._graphs._graph import (
    Graph,
    draw_order,
    from_pyg,
    molecule_text,
    tensors_of,
    with_molecule_text,
    with_tensors,
)
from mdidm._graphs._molecule_text import parse_smiles, quiet_rdkit, rdkit
from mdidm._graphs._molecules import (
    Molecules,
    canonical_smiles,
    from_rdkit,
    from_smiles,
    has_own_features,
    like_molecules,
    to_rdkit,
    with_molecule,
)
from mdidm._graphs._order import numeric_order
from mdidm._graphs._pyg import matrix_name, with_edge_index
from mdidm._graphs._source import (
    are_molecules,
    edited_networkx,
    remembering,
    source_of,
    with_source,
)
from mdidm._graphs._stack import Stack, check_stack, stacks, unstack
from mdidm._graphs._stored import ATOM_ATTRIBUTES, ATOM_FEATURES, NODE_LABEL, NODE_SPLIT
from mdidm._graphs._tables import tabulate
from mdidm._graphs._tensors import Tensors, disjoint_union
from mdidm._graphs._to_pyg import data_list, input_tensors, lacks_x, node_inputs, require_pyg
from mdidm._graphs._two_sets import (
    as_train_and_test,
    as_two_sets,
    has_test_part,
    require_read_alike,
)

__all__ = [
    "ATOM_ATTRIBUTES",
    "ATOM_FEATURES",
    "NODE_LABEL",
    "NODE_SPLIT",
    "Coded",
    "Collection",
    "Graph",
    "Molecules",
    "Names",
    "Stack",
    "Tensors",
    "aligned_edge_features",
    "aligned_node_features",
    "are_codes",
    "are_molecules",
    "as_collection",
    "as_graph",
    "as_graphs",
    "as_train_and_test",
    "as_two_sets",
    "atomic_numbers",
    "bytes_held",
    "canonical_smiles",
    "carry_tensors",
    "check_stack",
    "coded_node_features",
    "copied_row",
    "data_list",
    "disjoint_union",
    "draw_order",
    "edited_networkx",
    "from_pyg",
    "from_rdkit",
    "from_smiles",
    "frozen",
    "has_own_features",
    "has_test_part",
    "hot_columns",
    "in_columns",
    "input_tensors",
    "is_molecule",
    "is_networkx",
    "is_one_graph",
    "is_pyg_data",
    "is_rdkit",
    "lacks_x",
    "like_molecules",
    "matrix_draft",
    "matrix_name",
    "members",
    "molecule_of",
    "molecule_picture",
    "molecule_text",
    "networkx_draft",
    "node_inputs",
    "numeric_order",
    "one_hot_codes",
    "own_label",
    "parse_smiles",
    "quiet_rdkit",
    "rdkit",
    "remembering",
    "require_pyg",
    "require_read_alike",
    "rescaled",
    "rescaled_together",
    "select_features",
    "select_shared_features",
    "shared_scaling",
    "source_of",
    "stacks",
    "tabulate",
    "tensors_of",
    "to_rdkit",
    "unstack",
    "with_atom_features",
    "with_edge_index",
    "with_molecule",
    "with_molecule_text",
    "with_source",
    "with_tensors",
    "with_unused_labels",
]
