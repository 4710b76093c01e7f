"""A graph as a node table, an edge table and a record of each column's role; and back.

Every export is these three in some syntax. Saved files must open in all later releases, so a
change to the record needs a new `VERSION` and must keep reading the earlier ones.
"""

import json
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._errors import InputError
from mdidm._types import Floats
from mdidm.graphs import _attributes
from mdidm.graphs._draft import Draft, Reading, shown
from mdidm.graphs._features import DERIVED, select
from mdidm.graphs._graph import Graph

VERSION = 1
#: The graph attribute under which the record is stored.
KEY = "mdidm"


def _spread(table: Floats, names: tuple[str, ...] | None) -> dict[str, Any]:
    labels = names or map(str, range(table.shape[1]))
    return {_attributes.FEATURE + k: v.tolist() for k, v in zip(labels, table.T, strict=True)}


def tabulate(graph: Graph, *, both_ways: bool = False) -> Draft:
    """The tables of `graph`. An undirected edge comes once, unless `both_ways`."""
    sources, targets = graph._edges
    directed = both_ways or graph.directed
    kept = np.flatnonzero(directed | (sources <= targets))
    features = _spread(graph.features, graph.feature_names)
    nodes = dict(features)
    if graph.node_names != tuple(map(str, range(graph.n_nodes))):
        nodes = {"label": list(graph.node_names)} | nodes
    if not graph._uniform:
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
    edges = {"weight": graph.adjacency.data[kept].tolist()} if graph._weighted else {}
    edges |= edge_features
    for name, share in zip(graph._relation_names, graph._relation_weights.T, strict=True):
        edges[f"relation:{name}"] = share[kept].tolist()
    roles = {
        "version": VERSION,
        "name": graph.name,
        "directed": directed,
        "features": list(features),
        "named_features": graph.feature_names is not None,
        "attributes": attributes,
        "edge_features": list(edge_features),
        "named_edge_features": graph.edge_feature_names is not None,
        "relations": list(graph._relation_names),
    }
    sizes = [graph.n_nodes]
    return Draft(sizes, sources[kept], targets[kept], directed, None, nodes, edges, roles=roles)


def records(table: dict[str, Any], rows: int) -> list[dict[str, Any]]:
    """The rows of a table, without their gaps."""
    return [{k: v[row] for k, v in table.items() if v[row] is not None} for row in range(rows)]


def check_version(record: Any) -> None:
    version = record.get("version") if isinstance(record, dict) else None
    if not isinstance(version, int) or version < 1:
        raise InputError("The description that mdidm saved with the graph is damaged.")
    if version > VERSION:
        raise InputError(
            f"This export has format version {version}, and this release reads up to {VERSION}. "
            "Upgrade mdidm."
        )


def _numbers(draft: Draft, owner: str, names: list[str], gap: float | None = None) -> Floats:
    table, rows, place = draft.nodes, draft.n_nodes, draft.node
    if owner == "edge":
        table, rows, place = draft.edges, len(draft.sources), draft.edge
    result = np.zeros((rows, len(names)))
    for index, name in enumerate(names):
        raw = table.get(name, [None] * rows)
        values = [gap if v is None else _attributes.as_number(v) for v in raw]
        if None in values:
            raise InputError(f"There is no number {shown(name)} for {place(values.index(None))}.")
        result[:, index] = values
    return result


def _restore(draft: Draft, roles: dict[str, Any], reading: Reading) -> Graph:
    def names(kind: str) -> list[str] | None:
        found = [column.removeprefix(_attributes.FEATURE) for column in roles[kind]]
        return found if roles[f"named_{kind}"] else None

    n = draft.n_nodes
    weights = _numbers(draft, "edge", ["weight"], 1.0)[:, 0]
    direction = reading.options.get("direction")
    one_way = direction == "directed" if direction else draft.directed
    one_way = np.asarray(roles["directed"] if one_way is None else one_way, dtype=bool)
    if direction == "directed" and not roles["directed"]:
        one_way = np.asarray(False)  # the order of an undirected edge's ends means nothing
    mirrored = np.flatnonzero(~one_way & (draft.sources != draft.targets))
    sources = np.concatenate([draft.sources, draft.targets[mirrored]])
    targets = np.concatenate([draft.targets, draft.sources[mirrored]])
    records = np.concatenate([np.arange(len(weights)), mirrored])
    order = np.lexsort((targets, sources))
    order = order[weights[records[order]] != 0]
    sources, targets, records = sources[order], targets[order], records[order]
    if (twice := np.flatnonzero(np.diff(sources * n + targets) == 0)).size:
        edge = draft.edge(records[twice[0]])
        if direction == "undirected" and roles["directed"]:
            raise InputError(f"This export cannot be undirected, as {edge} has its own reverse.")
        raise InputError(f"An mdidm export cannot hold {edge} twice.")

    def matrix(values: Floats) -> Any:
        return sparse.csr_array((values[records], (sources, targets)), shape=(n, n))

    attributes = {}
    known = {"label", "mass", *roles["features"], *(entry[1] for entry in roles["attributes"])}
    for name, column, kind in roles["attributes"]:
        attributes[name] = draft.nodes.get(column, [None] * n)
        if kind == "number":
            attributes[name] = _numbers(draft, "node", [column], np.nan)[:, 0]
    for name in [name for name in draft.nodes if name not in known]:  # added after the export
        attributes[name] = _attributes.typed(name, draft.nodes[name], reading)
    shares = _numbers(draft, "edge", [f"relation:{name}" for name in roles["relations"]], 0.0)
    edge_features = _numbers(draft, "edge", roles["edge_features"])[records]
    labels = draft.nodes.get("label")
    weightless = reading.options.get("weight") == "none"
    if weightless:
        shares = shares / np.where(weights == 0, 1, weights)[:, None]
    return Graph(
        matrix(np.ones_like(weights) if weightless else weights),
        _numbers(draft, "node", roles["features"]),
        masses=_numbers(draft, "node", ["mass"])[:, 0] if "mass" in draft.nodes else None,
        feature_names=names("features"),
        node_names=draft.ids if labels is None else ["" if v is None else v for v in labels],
        node_attributes=attributes,
        edge_features=edge_features if roles["edge_features"] else None,
        edge_feature_names=names("edge_features"),
        relations=dict(zip(roles["relations"], map(matrix, shares.T), strict=True)) or None,
        name=roles["name"],
    )


def restore(draft: Draft, reading: Reading) -> Graph:
    """The graph that `tabulate` took apart."""
    try:
        roles = json.loads(draft.roles) if isinstance(draft.roles, str) else draft.roles
        check_version(roles)
        graph = _restore(draft, roles, reading)
    except InputError:
        raise
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise InputError("The description that mdidm saved with the graph is damaged.") from None
    reading.note("This is an mdidm export, so its columns have the roles that were saved with it.")
    asked = _attributes.split_names(reading.options.get("features", ""))
    if not asked:
        return graph
    chosen = _attributes.expand(asked, [*DERIVED, *graph.node_attributes])
    return select(graph, chosen, _attributes.split_names(reading.options.get("categories", "")))
