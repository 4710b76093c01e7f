"""Conversion from and to the graph objects of other libraries."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._errors import InputError
from mdidm.graphs import _checks, _roles
from mdidm.graphs._assemble import assemble
from mdidm.graphs._draft import Draft, Reading, columns, positions, warn_of
from mdidm.graphs._graph import Graph


def networkx_draft(graph: Any) -> Draft:
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise InputError(f"Expected a NetworkX graph, not a {type(graph).__name__}.")
    nodes, edges = list(graph), list(graph.edges(data=True))
    if not nodes:
        raise InputError("The graph has no nodes.")
    return Draft(
        [len(nodes)],
        positions(nodes, [edge[0] for edge in edges]),
        positions(nodes, [edge[1] for edge in edges]),
        graph.is_directed(),
        [str(node) for node in nodes],
        columns([data for _, data in graph.nodes(data=True)]),
        columns([edge[2] for edge in edges]),
        multigraph=graph.is_multigraph(),
        names=[str(graph.name)],
        roles=graph.graph.get(_roles.KEY),
        own_ids=True,
    )


def from_networkx(graph: Any) -> Graph:
    """Features come from the node attributes, as for a file. Parallel edges add up."""
    reading = Reading()
    result = assemble(networkx_draft(graph), reading)[0]
    warn_of(reading.doubts)
    return result


def to_networkx(graph: Graph) -> Any:
    """Nodes are the graph's names where those are distinct, and else 0, 1, and so on."""
    import networkx as nx

    draft = _roles.tabulate(graph)
    keys: list[Any] = list(range(graph.n_nodes))
    if "label" in draft.nodes and len(set(graph.node_names)) == graph.n_nodes:
        keys = draft.nodes.pop("label")
    result = nx.DiGraph() if draft.directed else nx.Graph()
    result.graph.update({"name": graph.name, _roles.KEY: json.dumps(draft.roles)})
    result.add_nodes_from(zip(keys, _roles.records(draft.nodes, len(keys)), strict=True))
    ends = [keys[i] for i in draft.sources], [keys[i] for i in draft.targets]
    result.add_edges_from(zip(*ends, _roles.records(draft.edges, len(ends[0])), strict=True))
    return result


def matrix_draft(matrix: Any, reading: Reading) -> Draft:
    """The entries of a square matrix, dense or sparse, as edges from row to column."""
    reading.admit(matrix.shape[0])
    entries = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    sources, targets = (ends.astype(np.int64) for ends in entries.coords)
    return Draft([matrix.shape[0]], sources, targets, True, edges={"weight": entries.data})


def _array(data: Any, key: str) -> Any:
    value = getattr(data, key, None)
    if value is None or not hasattr(value, "detach"):
        return value
    value = value.detach().cpu().to_dense()
    return (value.double() if value.is_floating_point() else value).numpy()


def from_pyg(data: Any, options: Mapping[str, str] | None = None) -> Graph:
    """Use `x`, `edge_index`, `edge_weight`, `edge_attr` and `edge_type`.

    Features stay unnamed and as they are. Parallel edges add up, as their messages do.
    """
    if hasattr(data, "node_types") or not hasattr(data, "edge_index"):
        raise InputError(
            f"Expected a PyTorch Geometric Data object, not a {type(data).__name__}. "
            "For HeteroData, call to_homogeneous() first."
        )
    if getattr(data, "num_graphs", 1) > 1:
        raise InputError("This is a batch of graphs. Call to_data_list() and convert each.")
    n, ends = int(data.num_nodes or 0), _array(data, "edge_index")
    if ends is None and any(key in data for key in ("adj", "adj_t")):
        raise InputError("The edges must be in edge_index, not in adj or adj_t.")
    ends = np.zeros((2, 0), dtype=np.int64) if ends is None else np.asarray(ends, dtype=np.int64)
    if ends.ndim != 2 or len(ends) != 2 or ((ends < 0) | (ends >= n)).any():
        raise InputError(f"edge_index must have two rows of node numbers from 0 to {n - 1}.")
    reading = Reading(options)
    reading.admit(n)
    edges = {}
    for key, name in (("edge_weight", "weight"), ("edge_type", "type"), ("edge_attr", "attr")):
        values = _array(data, key)
        if values is None or not ends.size:
            continue
        table = _checks.numbers(values, key)
        if table.shape[:1] != ends.shape[1:] or (name != "attr" and table.size != len(table)):
            raise InputError(f"{key} has shape {table.shape}, but there are {ends.shape[1]} edges.")
        for index, column in enumerate(table.reshape(len(table), -1).T):
            edges[f"attr[{index}]" if name == "attr" else name] = column
    draft = Draft([n], ends[0], ends[1], True, edges=edges, multigraph=True)
    graph = assemble(draft, reading)[0]
    changes = {} if "type" in edges else {"edge_feature_names": None}
    if (features := _array(data, "x")) is not None:
        changes |= {"features": features, "feature_names": None}
    return graph._replace(**changes)


def pyg_label(data: Any) -> Any:
    """The graph's own `y`, or None if there is none or it is about the nodes."""
    label = _array(data, "y")
    return np.asarray(label).item() if label is not None and np.size(label) == 1 else None
