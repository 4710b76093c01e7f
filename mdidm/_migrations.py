"""Bring what earlier releases stored up to date, as it is opened.

- Digests, in links, recipes, workspaces and checkpoints. The second release left out two attributes
  of atoms, and the first also had other columns, names and labels.
- Recipes of version 1, whose steps derived no features and whose molecules had one feature.
- Workspaces of version 1, which have their own layout of arrays.
- Links and workspaces whose files were read under other defaults, or whose pages have changed.

The first release is c01d46a, and the second is 60cfa68.
"""

import hashlib
import json
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._drafts import Choice, is_incidental
from mdidm._errors import InputError
from mdidm._graphs import (
    ATOM_FEATURES,
    NODE_LABEL,
    NODE_SPLIT,
    ArrayReader,
    Collection,
    Graph,
    draw_order,
    is_molecule,
    molecule_text,
    select_shared_features,
    tensors_of,
    unpack,
    with_atom_features,
)
from mdidm._limits import require_memory
from mdidm._types import Floats

__all__ = [
    "apply_map_atoms",
    "approximation_settings",
    "current_note",
    "current_step",
    "earlier_graph_digests",
    "earlier_reading",
    "find_collection",
    "graphs_for_recipe",
    "had_digest",
    "recipe_version_2",
    "replace_digests",
    "unpack_collection",
    "update_digests",
    "update_setting",
]

JSON: TypeAlias = Any
#: Returns the next floats of a workspace file, in the shape that its arguments give.
ReadFloats: TypeAlias = Callable[..., Floats]

#: The options under which a file of molecules reads as it did for recipes of version 1.
_FORMER_MOLECULES = {"features": "element", "hydrogens": "keep"}
#: The readers' options whose defaults have changed.
_CHANGED_DEFAULTS = ("label", "node-label", "relation", "codes")
#: A molecule's node attributes in the second release, whose digests covered the first three.
_ATOM_ATTRIBUTES = ("element", "charge", "aromatic", "hydrogens", "ring")
_EARLIER_DIGESTS: WeakKeyDictionary[Collection, set[str]] = WeakKeyDictionary()


def _graph_digest(graph: Graph, release: int, name: str) -> str:
    """Return the digest that the first or the second release gave a graph called `name`."""
    attributes = dict(graph.node_attributes)
    if tuple(attributes) == _ATOM_ATTRIBUTES:
        del attributes["hydrogens"], attributes["ring"]
    tables = [graph.features, graph.edge_features]
    columns = [graph.feature_names, graph.edge_feature_names]
    if release == 1:
        attributes.pop(NODE_LABEL, None)
        attributes.pop(NODE_SPLIT, None)
        for k, (table, names) in enumerate(zip(tables, columns, strict=True)):
            if table is not None and names is not None:
                order = draw_order(graph, of_edges=k == 1)  # its order of columns
                tables[k] = table[:, order]
                columns[k] = tuple(names[column] for column in order)
    nodes, edges = tables
    parts = [*graph.edges, graph.weights, nodes, graph.masses, graph.relation_weights, edges]
    arrays = [array for array in parts if array is not None]
    texts = [
        [array.shape for array in arrays],
        name,
        graph.node_names,
        *columns,
        graph.relation_names,
        {key: column.tolist() for key, column in attributes.items()},
    ]
    digest = hashlib.sha256(json.dumps(texts, sort_keys=True).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array, dtype="<f8").ravel().data)
    if release == 2 and (tensors := tensors_of(graph)) is not None:
        digest = hashlib.sha256((digest.hexdigest() + tensors.digest).encode())
    return digest.hexdigest()


def earlier_graph_digests(graphs: Sequence[Graph]) -> list[list[str]]:
    """Return each list of digests that an earlier release may have given these graphs."""
    found = [[_graph_digest(graph, release, graph.name) for graph in graphs] for release in (2, 1)]
    # The first release overlooked some columns of names, and called a molecule by its SMILES.
    smiles = [molecule_text(graph) or graph.name for graph in graphs]
    if smiles != [graph.name for graph in graphs]:
        found.append([_graph_digest(g, 1, name) for g, name in zip(graphs, smiles, strict=True)])
    return found


def _first_numeric_column(collection: Collection) -> NDArray[Any] | None:
    """Return the labels that the first release guessed for a table of molecules."""
    for name, column in collection.attributes.items():
        if column.dtype != object and np.isfinite(column).all() and not is_incidental(name, ()):
            is_whole = ((column % 1 == 0) & (abs(column) < 2**53)).all()
            return column.astype(np.int64) if is_whole else column
    return None


def _collection_digest(
    collection: Collection, digests: list[str], labels: NDArray[Any] | None
) -> str:
    content = [
        collection.name,
        digests,
        None if labels is None else labels.tolist(),
        {key: column.tolist() for key, column in collection.attributes.items()},
    ]
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def had_digest(collection: Collection, digest: str) -> bool:
    """Return whether an earlier release gave this digest to the same file."""
    if collection not in _EARLIER_DIGESTS:
        _EARLIER_DIGESTS[collection] = {
            _collection_digest(collection, digests, labels)
            for digests in earlier_graph_digests(collection)
            for labels in (collection.labels, _first_numeric_column(collection))
        }
    return digest in _EARLIER_DIGESTS[collection]


def _has_digest(collection: Collection, digest: str) -> bool:
    """Return whether the collection has this digest, or had it in an earlier release."""
    return digest == collection.digest or had_digest(collection, digest)


def find_collection(data: Mapping[str, Collection], digest: str) -> Collection | None:
    """Return the collection that has this digest, or had it in an earlier release."""
    if digest in data:
        return data[digest]
    return next((each for each in data.values() if had_digest(each, digest)), None)


def earlier_reading(
    collection: Collection,
    choices: Sequence[Choice],
    digests: Sequence[str],
    read: Callable[[dict[str, str]], Collection],
) -> tuple[dict[str, str], str]:
    """Return the options under which an earlier release gave some files one of these digests.

    Today the files give `collection` and offer `choices`, and `read` reads them with other options.
    Returns the options and that digest, or no options and "" if there is none.
    """
    if not digests or collection.digest in digests:
        return {}, ""
    changes = [
        {choice.option: value}
        for choice in choices
        if choice.option in _CHANGED_DEFAULTS
        for value in choice.readings.keys() - {choice.chosen}
    ]
    if is_molecule(collection[0]):
        changes = [dict(_FORMER_MOLECULES)]
    for change in [{}, *changes]:
        with suppress(InputError):
            former = read(change) if change else collection
            for digest in digests:
                if had_digest(former, digest):
                    return change, digest
    return {}, ""


def replace_digests(settings: dict[str, JSON], renamed: Mapping[str, str]) -> None:
    """Replace each key of `renamed` in the settings by its value, in place."""
    text = before = json.dumps(settings)
    for old, new in renamed.items():
        text = text.replace(old, new)
    if text != before:
        settings.update(json.loads(text))


def update_digests(settings: dict[str, JSON], data: Mapping[str, Collection]) -> None:
    """Replace each earlier digest of a collection in `data` by today's, in place."""
    renamed = {}
    for digest in set(re.findall(r'"([0-9a-f]{64})"', json.dumps(settings))) - data.keys():
        if (collection := find_collection(data, digest)) is not None:
            renamed[digest] = collection.digest
    replace_digests(settings, renamed)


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
    """Migrate a step, which derived nothing again and could list `values` in another order."""
    if not isinstance(step, dict) or not isinstance(step.get("params", {}), dict):
        return step
    params = dict(step.get("params", {}))
    if step.get("perturbation") != "move-node":
        params.setdefault("fixed_features", True)
    if params.pop("text_order", True) and params.get("values"):
        # Reordering them takes the graph, whose file may not be loaded yet: see `current_step`.
        return step | {"params": params, "version": 1}
    return step | {"params": params}


def current_step(step: dict[str, JSON], graph: Graph) -> dict[str, JSON]:
    """Return a step with its `values` in the order of the graph's columns.

    A step that is marked as version 1 lists them with numbered labels sorted as text.
    """
    listed = step["params"].get("values", "").replace(",", " ").split()
    if "version" not in step or len(listed) != len(columns := draw_order(graph)):
        return step
    by_column = dict(zip(columns, listed, strict=True))
    values = " ".join(by_column.get(column, "0") for column in range(graph.n_features))
    return step | {"params": step["params"] | {"values": values}}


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


def current_note(note: JSON, collection: Collection, version: int) -> JSON:
    """Return a workspace's note on some files, with the options that read them as it has them."""
    is_outdated = version < 3 and is_molecule(collection[0])
    return _with_options(note, _FORMER_MOLECULES) if is_outdated else note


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


def _unpack_columns(columns: JSON, count: int, floats: ReadFloats) -> dict[str, Any]:
    return {key: floats(count) if texts is None else texts for key, texts in columns.items()}


def _unpack_graph(entry: JSON, floats: ReadFloats) -> Graph:
    """Return a graph of a version 1 workspace, in which every array is of 64-bit floats."""
    n = entry["nodes"]
    entries = entry["entries"]
    relations = entry["relations"]
    features = floats(n, entry["features"])
    masses = floats(n)
    ends = floats(2, entries)
    if not ((ends >= 0) & (ends < n)).all():
        raise ValueError("an edge leads to an unknown node")
    source, target = ends.astype(np.int64)

    def matrix(weights: Floats) -> Any:
        return sparse.csr_array((weights, (source, target)), shape=(n, n))

    adjacency = matrix(floats(entries))
    shares = floats(entries, len(relations))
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
        edge_features=floats(entries, width) if width else None,
        edge_feature_names=entry["edge_feature_names"],
        node_attributes=_unpack_columns(entry["attributes"], n, floats),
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


def unpack_collection(
    description: JSON, reader: ArrayReader, version: int
) -> tuple[Collection, str]:
    """Read a collection of a workspace, and return it with the digest that this version gave it."""
    collection = (_unpack_version_1 if version == 1 else unpack)(description, reader)
    if version > 2:
        return collection, collection.digest
    digests = [_graph_digest(graph, 2, graph.name) for graph in collection]
    return collection, _collection_digest(collection, digests, collection.labels)


def _unpack_version_1(description: JSON, reader: ArrayReader) -> Collection:
    """Read a collection that was saved graph by graph, with every array as 64-bit floats."""
    floats = reader.floats
    graphs = [_unpack_graph(entry, floats) for entry in description["graphs"]]
    labels = description["labels"]
    return Collection(
        graphs,
        None if labels is None else _unpack_labels(labels, description["label_type"]),
        attributes=_unpack_columns(description["attributes"], len(graphs), floats),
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


#: By setting, today's option for each former one.
_RENAMED_OPTIONS = {
    "compare.view": {"layers": "picture", "plan": "picture", "why": "picture"},
    "graphs.view": {"edit": "features"},
    "map.view": {"trust": "neighbours", "matrix": "clusters", "cover": "classify"},
    "stability.view": {"worst": "gaps", "lonely": "fragility"},
    "stability.model": {"random": "one"},
    "map.network": {"random": "one"},
    "collection.kind": {"paste": "upload"},
    "map.test.kind": {"paste": "upload"},
}


def update_setting(settings: dict[str, JSON], key: str) -> None:
    """Replace a setting's former option by today's, in place, and set what that option implied."""
    value = settings.get(key)
    if not isinstance(value, str) or value not in _RENAMED_OPTIONS.get(key, ()):
        return
    settings[key] = _RENAMED_OPTIONS[key][value]
    if value == "lonely":
        settings["stability.lonely"] = True
    if value == "why" and not settings.get("compare.path"):
        settings["compare.path"] = [[0, -2, -2]]  # no pair has this cell, so the costliest opens
