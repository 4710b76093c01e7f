"""A graph as a node table, an edge table and a record of each column's role; and back.

Every export is these three in some syntax. Saved files must open in all later releases, so a
change to the record needs a new `EXPORT_VERSION` and must keep reading the earlier ones.
"""

import json
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import _attributes
from mdidm._drafts._draft import Draft, Parts, Reading
from mdidm._drafts._encoding import derived, encode
from mdidm._errors import InputError
from mdidm._text import shown
from mdidm._types import Floats

EXPORT_VERSION = 1
#: The graph attribute under which the record is stored.
ROLES_KEY = "mdidm"
_DAMAGED = "The description that mdidm saved with the graph is damaged."


def records(table: dict[str, Any], rows: int) -> list[dict[str, Any]]:
    """Return the rows of a table, without their gaps."""
    return [{k: v[row] for k, v in table.items() if v[row] is not None} for row in range(rows)]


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


def _numbers(draft: Draft, owner: str, names: list[str], gap: float | None = None) -> Floats:
    table = draft.nodes
    rows = draft.n_nodes
    place = draft.node
    if owner == "edge":
        table = draft.edges
        rows = len(draft.sources)
        place = draft.edge
    result = np.zeros((rows, len(names)))
    for index, name in enumerate(names):
        raw = table.get(name, [None] * rows)
        values = [gap if v is None else _attributes.as_number(v) for v in raw]
        if None in values:
            raise InputError(f"There is no number {shown(name)} for {place(values.index(None))}.")
        result[:, index] = values
    return result


def _restore(draft: Draft, roles: dict[str, Any], reading: Reading) -> Parts:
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
    sources = sources[order]
    targets = targets[order]
    records = records[order]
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
    added = {name: column for name, column in draft.nodes.items() if name not in known}
    attributes |= _attributes.typed([added], reading)[0]
    shares = _numbers(draft, "edge", [f"relation:{name}" for name in roles["relations"]], 0.0)
    edge_features = _numbers(draft, "edge", roles["edge_features"])[records]
    labels = draft.nodes.get("label")
    weightless = reading.options.get("weight") == "none"
    if weightless:
        shares = shares / np.where(weights == 0, 1, weights)[:, None]
    return {
        "adjacency": matrix(np.ones_like(weights) if weightless else weights),
        "features": _numbers(draft, "node", roles["features"]),
        "masses": _numbers(draft, "node", ["mass"])[:, 0] if "mass" in draft.nodes else None,
        "feature_names": names("features"),
        "node_names": draft.ids if labels is None else ["" if v is None else v for v in labels],
        "node_attributes": attributes,
        "edge_features": edge_features if roles["edge_features"] else None,
        "edge_feature_names": names("edge_features"),
        "relations": dict(zip(roles["relations"], map(matrix, shares.T), strict=True)) or None,
        "name": roles["name"],
        "molecule": roles.get("molecule"),
    }


def restore(draft: Draft, reading: Reading) -> Parts:
    """Return the parts of the graph that `tabulate` took apart."""
    try:
        roles = json.loads(draft.roles) if isinstance(draft.roles, str) else draft.roles
        check_version(roles)
        parts = _restore(draft, roles, reading)
    except InputError:
        raise
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise InputError(_DAMAGED) from None
    reading.note("This is an mdidm export, so its columns have the roles that were saved with it.")
    asked = _attributes.split_names(reading.options.get("features", ""))
    if not asked:
        return parts
    offered = derived(np.bincount(parts["adjacency"].indices, minlength=draft.n_nodes))
    for name, values in parts["node_attributes"].items():
        offered[name] = values if isinstance(values, np.ndarray) else _attributes.as_texts(values)
    categorical = _attributes.split_names(reading.options.get("categories", ""))
    table, names = encode(offered, _attributes.expand(asked, list(offered)), categorical)
    return parts | {"features": table, "feature_names": names}
