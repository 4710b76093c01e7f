"""A graph as the tables of an export."""

from typing import Any

import numpy as np

from mdidm._drafts import EXPORT_VERSION, FEATURE, Draft
from mdidm._graphs._stored import StoredGraph, structure_digest
from mdidm._types import Floats


def _spread(table: Floats, names: tuple[str, ...] | None) -> dict[str, Any]:
    labels = names or map(str, range(table.shape[1]))
    return {FEATURE + k: v.tolist() for k, v in zip(labels, table.T, strict=True)}


def tabulate(graph: StoredGraph, *, both_ways: bool = False) -> Draft:
    """The tables of `graph`. An undirected edge comes once, unless `both_ways`."""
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
