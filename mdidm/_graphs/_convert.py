"""Conversion from and to the graph objects of other libraries."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from mdidm._drafts import (
    ROLES_KEY,
    Draft,
    Parts,
    Reading,
    assemble_all,
    columns,
    positions,
    records,
    warn_of,
)
from mdidm._errors import InputError
from mdidm._graphs._stored import StoredGraph
from mdidm._graphs._tables import tabulate

if TYPE_CHECKING:
    import networkx as nx


def networkx_draft(graph: nx.Graph) -> Draft:
    """The nodes and edges of a NetworkX graph, with all their attributes."""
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
        roles=graph.graph.get(ROLES_KEY),
        own_ids=True,
    )


def networkx_parts(graphs: Sequence[nx.Graph]) -> list[Parts]:
    """Return each graph's parts. Their attributes are read by one decision, as those of files."""
    reading, drafts = Reading(), list(map(networkx_draft, graphs))
    for index, draft in enumerate(drafts if len(drafts) > 1 else ()):
        draft.origin = f"graph {index}"
    found = [parts for (parts,) in assemble_all(drafts, reading)]
    warn_of(reading.doubts)
    return found


def to_networkx(graph: StoredGraph) -> nx.Graph:
    """Nodes are the graph's names where those are distinct, and else 0, 1, and so on."""
    import networkx as nx

    draft = tabulate(graph)
    keys: list[Any] = list(range(graph.n_nodes))
    if "label" in draft.nodes and len(set(graph.node_names)) == graph.n_nodes:
        keys = draft.nodes.pop("label")
    result = nx.DiGraph() if draft.directed else nx.Graph()
    result.graph.update({"name": graph.name, ROLES_KEY: json.dumps(draft.roles)})
    result.add_nodes_from(zip(keys, records(draft.nodes, len(keys)), strict=True))
    ends = [keys[i] for i in draft.sources], [keys[i] for i in draft.targets]
    result.add_edges_from(zip(*ends, records(draft.edges, len(ends[0])), strict=True))
    return result


def matrix_draft(matrix: Any, reading: Reading) -> Draft:
    """The entries of a square matrix, dense or sparse, as edges from row to column."""
    reading.admit(matrix.shape[0])
    entries = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    sources, targets = (ends.astype(np.int64) for ends in entries.coords)
    return Draft([matrix.shape[0]], sources, targets, True, edges={"weight": entries.data})
