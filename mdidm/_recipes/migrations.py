"""Bring what earlier releases stored up to date, as it is opened.

Recipes of version 1 come alone, in links and in workspaces. Workspaces of version 1 have their own
layout of arrays. Those of versions 1 and 2 hold molecules that were read under other defaults.
"""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._graphs import (
    ATOM_FEATURES,
    Collection,
    Graph,
    former_columns,
    had_digest,
    is_molecule,
    select_shared_features,
    with_atom_features,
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


def _with_options(note: JSON, defaults: dict[str, str], **chosen: str) -> JSON:
    if not isinstance(note, dict) or not isinstance(note.get("options"), dict):
        return note
    return note | {"options": defaults | note["options"] | chosen}


def note_version_3(note: JSON, collection: Collection) -> JSON:
    """Return a workspace's note on some files, with the options that read them as it has them."""
    return _with_options(note, _FORMER_MOLECULES) if is_molecule(collection[0]) else note


def apply_map_atoms(
    settings: dict[str, JSON],
    data: Mapping[str, Collection],
    notes: Mapping[str, JSON],
    add: Callable[[Collection, JSON], str],
) -> None:
    """Replace the setting "map.atoms", a switch that gave the Map's molecules all five features.

    The Map gets such a copy of each of its collections, kept by `add`. For a link that has to wait
    until the files are loaded.
    """
    if settings.pop("map.atoms", None) is not True:
        return
    for key in ("collection.digest", "map.test.digest"):
        digest = str(settings.get(key, ""))
        if digest and digest not in data:
            settings["map.atoms"] = True
        elif digest and _lacks_atom_features(data[digest]):
            note = _with_options(notes.get(digest), {}, features=",".join(ATOM_FEATURES))
            settings[key] = add(with_atom_features(data[digest]), note)


def _lacks_atom_features(collection: Collection) -> bool:
    first = collection[0]
    stems = {name.partition("=")[0] for name in first.feature_names or ()}
    return first.node_attributes.keys() >= set(ATOM_FEATURES) and not stems >= set(ATOM_FEATURES)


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


def approximation_settings(settings: Mapping[str, JSON]) -> dict[str, JSON]:
    """Return the settings of the former page "Accuracy and cost" as those of Compare's view."""
    migrated = {**settings, "compare.view": "approximation"}
    if settings.get("accuracy.graphs") == "own":
        return migrated
    p = settings.get("accuracy.p", 0.5)
    q = p / 5 if isinstance(p, int | float) else p
    params = {"nodes": settings.get("accuracy.nodes", 40), "p": p, "q": q, "features": "noisy"}
    for seed, side in enumerate("ab"):
        source = {"generator": "block-model", "params": params, "seed": seed}
        migrated[side] = {"version": 2, "source": source, "steps": []}
    return migrated | {"b.follows": False, "compare.scaling": "none"}
