"""Bring what earlier releases stored up to date, as it is opened.

Recipes of version 1 come alone, in links and in workspaces. Workspaces of version 1 have their own
layout of arrays, and those of version 2 only lack fields that `_packing` may find empty.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._graphs import (
    Collection,
    Graph,
    former_columns,
    had_digest,
    is_molecule,
    select_shared_features,
)
from mdidm._limits import require_memory
from mdidm._recipes._json import JSON
from mdidm._recipes._packing import Cursor
from mdidm._types import Floats

#: The options under which a file of molecules reads as it did for recipes of version 1.
_FORMER_MOLECULES = {"features": "element", "hydrogens": "keep"}


def recipe_version_2(recipe: dict[str, JSON]) -> dict[str, JSON]:
    """Return a version 1 recipe as the version 2 recipe of the same graph.

    What is malformed is left as it is, for the checks that follow to name.
    """
    migrated = recipe | {"version": 2}
    source = recipe.get("source")
    if isinstance(source, dict) and "smiles" in source:
        migrated["source"] = {"hydrogens": "keep"} | source
        if recipe.get("features") is None:
            migrated["features"] = {"chosen": ["element"]}
    if isinstance(recipe.get("steps"), list):
        migrated["steps"] = [_step_version_2(step) for step in recipe["steps"]]
    return migrated


def _step_version_2(step: JSON) -> JSON:
    """A step of version 1 derived nothing again, and could list `values` in another order."""
    if not isinstance(step, dict) or not isinstance(step.get("params", {}), dict):
        return step
    params = dict(step.get("params", {}))
    if step.get("perturbation") != "move-node":
        params.setdefault("fixed_features", True)
    if params.pop("text_order", True) and params.get("values"):
        # Reordering them takes the graph, whose file may not be loaded yet: see `step_params`.
        return step | {"params": params, "version": 1}
    return step | {"params": params}


def step_params(step: Mapping[str, JSON], graph: Graph) -> dict[str, JSON]:
    """Return a step's settings, with its `values` in the order of the graph's columns.

    A step that is marked as version 1 lists them with numbered labels sorted as text.
    """
    params = dict(step["params"])
    if "version" in step:
        listed = params.get("values", "").replace(",", " ").split()
        columns = former_columns(graph)
        if len(listed) == len(columns):
            by_column = dict(zip(columns, listed, strict=True))
            params["values"] = " ".join(by_column.get(k, "0") for k in range(graph.n_features))
    return params


def _has_digest(collection: Collection, digest: str) -> bool:
    return digest == collection.digest or had_digest(collection, digest)


def graphs_for_recipe(recipe: Mapping[str, JSON], graphs: Any) -> Any:
    """Return the loaded file of a version 1 recipe with the features that it had for the recipe."""
    digest = recipe["source"].get("digest")
    if recipe["version"] != 1 or not digest or not isinstance(graphs, Collection):
        return graphs
    if not all(map(is_molecule, graphs)) or _has_digest(graphs, digest):
        return graphs
    elements = graphs.with_graphs(select_shared_features(graphs, ["element"]))
    if _has_digest(elements, digest):
        return elements
    warnings.warn(
        "These molecules are not the ones that the recipe was made from. If the file is the same, "
        f"load it with options={_FORMER_MOLECULES}.",
        stacklevel=3,
    )
    return graphs


_LABEL_TYPES = {
    np.dtype(code).name: np.dtype(code) for code in ("?", *"bhiqBHIQ", "e", "f", "d", "O")
}


def _unpack_columns(columns: JSON, count: int, cursor: Cursor) -> dict[str, Any]:
    return {key: cursor.floats(count) if texts is None else texts for key, texts in columns.items()}


def _unpack_graph(entry: JSON, cursor: Cursor) -> Graph:
    n, entries, relations = entry["nodes"], entry["entries"], entry["relations"]
    features, masses = cursor.floats(n, entry["features"]), cursor.floats(n)
    ends = cursor.floats(2, entries)
    if not ((ends >= 0) & (ends < n)).all():
        raise ValueError("an edge leads to an unknown node")
    source, target = ends.astype(np.int64)

    def matrix(weights: Floats) -> Any:
        return sparse.csr_array((weights, (source, target)), shape=(n, n))

    adjacency, shares = matrix(cursor.floats(entries)), cursor.floats(entries, len(relations))
    if not shares.any(axis=0).all():
        raise ValueError("a relation has no edge")
    require_memory(16 * n * len(relations), "Reading the relations", "Open it on a larger machine.")
    width = entry["edge_features"]
    return Graph(
        adjacency,
        features,
        masses=masses,
        feature_names=entry["feature_names"],
        node_names=entry["node_names"],
        relations=dict(zip(relations, map(matrix, shares.T), strict=True)) or None,
        edge_features=cursor.floats(entries, width) if width else None,
        edge_feature_names=entry["edge_feature_names"],
        node_attributes=_unpack_columns(entry["attributes"], n, cursor),
        name=entry["name"],
    )


def _unpack_labels(values: JSON, type_name: str) -> NDArray[Any]:
    if any(isinstance(value, list | dict) for value in values):
        raise ValueError("a label is neither a number nor text")
    if type_name in _LABEL_TYPES:
        with np.errstate(over="ignore"):  # the digest check refuses what does not fit
            return np.array(values, dtype=_LABEL_TYPES[type_name])
    texts = [str(value) for value in values]
    size = 8 * len(texts) * max(map(len, texts))  # NumPy pads each to the longest
    require_memory(size, "Reading the labels", "Open it on a larger machine.")
    return np.array(texts)


def unpack_version_1(description: JSON, cursor: Cursor) -> Collection:
    """Read a collection of a version 1 workspace: a JSON description and a run of 64-bit floats.

    A malformed description raises whatever Python makes of it.
    """
    graphs = [_unpack_graph(entry, cursor) for entry in description["graphs"]]
    labels = description["labels"]
    return Collection(
        graphs,
        None if labels is None else _unpack_labels(labels, description["label_type"]),
        attributes=_unpack_columns(description["attributes"], len(graphs), cursor),
        name=description["name"],
    )
