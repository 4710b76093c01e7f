"""Conversion between graphs, the tables of a draft, NetworkX graphs and matrices."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mdidm._drafts import (
    EXPORT_VERSION,
    FEATURE,
    ROLES_KEY,
    Ambiguous,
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
from mdidm._graphs._storage import StoredGraph, structure_digest
from mdidm._types import Floats


def _spread(table: Floats, names: tuple[str, ...] | None) -> dict[str, Any]:
    labels = names or map(str, range(table.shape[1]))
    return {FEATURE + k: v.tolist() for k, v in zip(labels, table.T, strict=True)}


def tabulate(graph: StoredGraph, *, both_ways: bool = False) -> Draft:
    """Return the tables of `graph`. An undirected edge comes once, unless `both_ways`."""
    sources, targets = graph.edges
    directed = both_ways or graph.directed
    kept = np.flatnonzero(directed | (sources <= targets))
    features = _spread(graph.features, graph.feature_names)
    nodes = dict(features)
    if graph.node_names != tuple(map(str, range(graph.n_nodes))):
        nodes = {"label": list(graph.node_names)} | nodes
    if not graph.equal_masses:
        nodes["mass"] = graph.masses.tolist()
    attributes = []
    for name, values in graph.node_attributes.items():
        taken = name.lower() in ("", "id", "label", "mass") or ":" in name
        column = f"attribute:{name}" if taken else name
        nodes[column] = [None if value != value else value for value in values.tolist()]
        attributes.append([name, column, "text" if values.dtype == object else "number"])
    edge_features = {}
    if graph.edge_features is not None:
        edge_features = _spread(graph.edge_features[kept], graph.edge_feature_names)
    edges = {"weight": graph.weights[kept].tolist()} if graph.weighted else {}
    edges |= edge_features
    for name, share in zip(graph.relation_names, graph.relation_weights.T, strict=True):
        edges[f"relation:{name}"] = share[kept].tolist()
    roles = {
        "version": EXPORT_VERSION,
        "name": graph.name,
        "directed": directed,
        "features": list(features),
        "named_features": graph.feature_names is not None,
        "attributes": attributes,
        "edge_features": list(edge_features),
        "named_edge_features": graph.edge_feature_names is not None,
        "relations": list(graph.relation_names),
    }
    if graph._molecule is not None:
        roles["molecule"] = {"smiles": graph._molecule, "graph": structure_digest(graph)}
    sizes = [graph.n_nodes]
    return Draft(sizes, sources[kept], targets[kept], directed, None, nodes, edges, roles=roles)


if TYPE_CHECKING:
    import networkx as nx


def networkx_draft(graph: nx.Graph) -> Draft:
    """Return the nodes and edges of a NetworkX graph, with all their attributes."""
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise InputError(f"Expected a NetworkX graph, not a {type(graph).__name__}.")
    nodes = list(graph)
    edges = list(graph.edges(data=True))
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
    reading = Reading()
    drafts = list(map(networkx_draft, graphs))
    for index, draft in enumerate(drafts if len(drafts) > 1 else ()):
        draft.origin = f"graph {index}"
    try:
        found = [parts for (parts,) in assemble_all(drafts, reading)]
    except Ambiguous as question:
        advice = "To set it, convert the graphs with mdidm.load_collection(graphs, options={...})."
        raise InputError(f"{question} {advice}") from None
    warn_of(reading.warnings)
    return found


def to_networkx(graph: StoredGraph) -> nx.Graph:
    """Return a NetworkX graph, keyed by the node names if distinct and else by 0, 1, …."""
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
