"""Restore a graph from an export: a node table, an edge table and a record of the columns' roles.

Saved files must open in all later releases, so a change to the record needs a new
`EXPORT_VERSION` and must keep reading the earlier ones.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import _columns
from mdidm._drafts._draft import Draft, Parts
from mdidm._drafts._reading import Reading
from mdidm._errors import InputError
from mdidm._text import shown
from mdidm._types import Floats

EXPORT_VERSION = 1
#: The graph attribute under which the record is stored.
ROLES_KEY = "mdidm"
_DAMAGED = "The description that mdidm saved with the graph is damaged."


def check_version(record: Any) -> None:
    """Refuse an export's record that is damaged, or from a later release."""
    version = record.get("version") if isinstance(record, dict) else None
    if not isinstance(version, int) or version < 1:
        raise InputError(_DAMAGED)
    if version > EXPORT_VERSION:
        raise InputError(
            f"This export has format version {version}, and this release reads up to "
            f"{EXPORT_VERSION}. Upgrade mdidm."
        )


def _numbers(draft: Draft, owner: str, names: Sequence[str], gap: float | None = None) -> Floats:
    """Return these columns of each "node" or "edge", shape (rows, len(names))."""
    table = draft.edges if owner == "edge" else draft.nodes
    found = np.zeros((len(draft.sources) if owner == "edge" else draft.n_nodes, len(names)))
    for index, name in enumerate(names):
        cells = table.get(name, [None] * len(found))
        values = [gap if cell is None else _columns.as_number(cell) for cell in cells]
        if None in values:
            place = getattr(draft, owner)(values.index(None))
            raise InputError(f"There is no number {shown(name)} for {place}.")
        found[:, index] = values
    return found


def _column_names(roles: dict[str, Any], kind: str) -> list[str] | None:
    names = [column.removeprefix(_columns.FEATURE) for column in roles[kind]]
    return names if roles[f"named_{kind}"] else None


def _edge_parts(draft: Draft, roles: dict[str, Any], reading: Reading) -> Parts:
    """Return the arguments of `Graph` for an export's edges, by the roles that it records."""
    weights = _numbers(draft, "edge", ["weight"], 1.0)[:, 0]
    shares = _numbers(draft, "edge", [f"relation:{name}" for name in roles["relations"]], 0.0)
    one_way = roles["directed"] if draft.directed is None else draft.directed
    if direction := reading.options.get("direction"):  # an undirected edge's ends have no order
        one_way = direction == "directed" and roles["directed"]
    kept = np.flatnonzero(weights)
    twice = np.flatnonzero(weights * ~np.asarray(one_way, bool) * (draft.sources != draft.targets))
    sources = np.append(draft.sources[kept], draft.targets[twice])
    targets = np.append(draft.targets[kept], draft.sources[twice])
    keys, first = np.unique(sources * draft.n_nodes + targets, return_index=True)
    for record in np.delete(np.append(kept, twice), first):
        edge = draft.edge(record)
        if direction == "undirected" and roles["directed"]:
            raise InputError(f"This export cannot be undirected, as {edge} has its own reverse.")
        raise InputError(f"An mdidm export cannot hold {edge} twice.")
    records = np.append(kept, twice)[first]
    scale = weights[records] if reading.options.get("weight") == "none" else 1

    def matrix(values: Floats) -> Any:
        entries = (values[records] / scale, np.divmod(keys, draft.n_nodes))
        return sparse.csr_array(entries, shape=(draft.n_nodes, draft.n_nodes))

    features = _numbers(draft, "edge", roles["edge_features"])[records]
    return {
        "adjacency": matrix(weights),
        "edge_features": features if roles["edge_features"] else None,
        "edge_feature_names": _column_names(roles, "edge_features"),
        "relations": dict(zip(roles["relations"], map(matrix, shares.T), strict=True)) or None,
    }


def _node_parts(draft: Draft, roles: dict[str, Any], reading: Reading) -> Parts:
    attributes = {}
    for name, column, kind in roles["attributes"]:
        attributes[name] = draft.nodes.get(column, [None] * draft.n_nodes)
        if kind == "number":
            attributes[name] = _numbers(draft, "node", [column], np.nan)[:, 0]
    known = {"label", "mass", *roles["features"], *(entry[1] for entry in roles["attributes"])}
    added = {name: column for name, column in draft.nodes.items() if name not in known}
    labels = draft.nodes.get("label")
    return {
        "features": _numbers(draft, "node", roles["features"]),
        "feature_names": _column_names(roles, "features"),
        "masses": _numbers(draft, "node", ["mass"])[:, 0] if "mass" in draft.nodes else None,
        "node_names": draft.ids if labels is None else ["" if v is None else v for v in labels],
        "node_attributes": attributes | _columns.typed([added], reading)[0],
        "name": roles["name"],
        "molecule": roles.get("molecule"),
    }


def restore(draft: Draft, reading: Reading) -> Parts:
    """Return the parts of the graph that `tabulate` took apart, with the features asked for."""
    try:
        roles = json.loads(draft.roles) if isinstance(draft.roles, str) else draft.roles
        check_version(roles)
        parts = _edge_parts(draft, roles, reading) | _node_parts(draft, roles, reading)
    except InputError:
        raise
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise InputError(_DAMAGED) from None
    reading.note("This is an mdidm export, so its columns have the roles that were saved with it.")
    if asked := _columns.split_names(reading.options.get("features", "")):
        offered = _columns.derived(np.bincount(parts["adjacency"].indices, minlength=draft.n_nodes))
        for name, values in parts["node_attributes"].items():
            offered[name] = values if isinstance(values, np.ndarray) else _columns.as_texts(values)
        categorical = _columns.split_names(reading.options.get("categories", ""))
        chosen = _columns.expand(asked, list(offered))
        parts["features"], parts["feature_names"] = _columns.encode(offered, chosen, categorical)
    return parts
