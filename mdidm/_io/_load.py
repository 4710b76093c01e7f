"""The public readers, which take paths and the objects of other libraries."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import Reading, join_names, split_names, warn_of
from mdidm._errors import InputError
from mdidm._graphs import (
    Collection,
    Graph,
    as_collection,
    as_graph,
    from_pyg,
    is_networkx,
    is_one_graph,
    members,
    networkx_draft,
    own_label,
    select_features,
)
from mdidm._io._format import Found
from mdidm._io._layouts import from_array
from mdidm._io._options import checked
from mdidm._io._paths import Span, read_paths
from mdidm._io._read import Import, finish, part_of_collection


def _is_matrix(item: Any) -> bool:
    return bool(sparse.issparse(item)) or isinstance(item, np.ndarray)


def _warned(result: Import) -> Collection:
    warn_of(result.doubts)
    return result.collection


def _drafted(items: Sequence[Any], reading: Reading) -> Collection:
    """Matrices and NetworkX graphs, read by one decision."""
    found = []
    for item in items:
        draft = from_array(item, reading) if _is_matrix(item) else networkx_draft(item)
        draft.labels = [own_label(item)]
        found.append(Found("", "object", draft))
    return _warned(finish(found, "", reading))


def _converted(item: Any, options: Mapping[str, str]) -> Graph:
    if _is_matrix(item) or is_networkx(item):
        return _drafted([item], Reading(options))[0]
    if not is_one_graph(item):
        raise InputError(
            f"Expected a path, a matrix or a graph object, not a {type(item).__name__}."
        )
    others = {k: v for k, v in options.items() if k not in ("features", "categories")}
    if hasattr(item, "edge_index"):
        item = from_pyg(item, others)
    elif others:
        raise InputError(f"The option {min(others)} does not apply to this kind of object.")
    chosen, categories = (split_names(options.get(k, "")) for k in ("features", "categories"))
    return select_features(as_graph(item), chosen, categories) if chosen else as_graph(item)


def _objects(given: Any, options: Mapping[str, str], like: Mapping[str, str]) -> Collection:
    if isinstance(given, Collection):
        return given.with_graphs(_converted(graph, options) for graph in given)
    items = [given] if is_one_graph(given) else given
    if isinstance(items, list) and items and all(_is_matrix(x) or is_networkx(x) for x in items):
        return _drafted(items, Reading(options, like=like))
    matrices = isinstance(given, list) and any(map(_is_matrix, given))
    if not options and not matrices:
        return as_collection(given, "sources")
    items = given if matrices else members(items, "sources")
    return Collection([_converted(item, options) for item in items], list(map(own_label, items)))


def _gather(
    inputs: Sequence[Any], span: Span | None, options: Any, like: Any, *values: Any
) -> Collection:
    """The graphs in paths, in objects, or in one sequence of either."""
    options = dict(options or {})
    for name, value in zip(("features", "categories", "direction", "weight"), values, strict=True):
        if value is not None:
            options[name] = value if isinstance(value, str) else join_names(value)
    if not isinstance(like, Collection | Mapping | None):
        raise InputError(f"like must be a collection or its decision, not a {type(like).__name__}.")
    like = checked(like.decision if isinstance(like, Collection) else like)
    given = inputs[0] if len(inputs) == 1 else inputs
    if isinstance(given, list | tuple | Iterator):
        given = list(given)
    elif isinstance(given, str | os.PathLike) or _is_matrix(given):
        given = [given]
    if isinstance(given, list):
        paths = [isinstance(item, str | os.PathLike) for item in given]
        if all(paths):
            return _warned(read_paths(given, options, span=span, like=like))
        if any(paths):
            raise InputError("Give either paths or objects, not both.")
    graphs = _objects(given, checked(options), like)
    return graphs if span is None else part_of_collection(graphs, *span)


def load_collection(
    *sources: Any,
    features: str | Sequence[str] | None = None,
    categories: str | Sequence[str] | None = None,
    direction: str | None = None,
    weight: str | None = None,
    options: Mapping[str, str] | None = None,
    like: Collection | Mapping[str, str] | None = None,
) -> Collection:
    """Read a sequence of graphs, with their `labels` where the data has any.

    Parameters
    ----------
    sources
        Files, whose content decides the format; folders; NetworkX, SciPy, NumPy, PyTorch
        Geometric or RDKit objects; or "tu:NAME" for a TU data set, which is downloaded once.
        Common ones such as "MUTAG" need no prefix.
    features : names, optional
        The node attributes that become features, or "degree" or "constant". By default, all
        but ids, names, free text and drawing details.
    categories : names, optional
        Attributes whose numbers are categories.
    direction : "directed" or "undirected", optional
    weight : str, optional
        The edge attribute that holds the weights, or "none".
    options : mapping, optional
        Any other option that `mdidm info --help` lists, such as `{"header": "yes"}`.
        An ambiguous file raises an `InputError` that names the option to set.
    like : Collection or its `decision`, optional
        Files and NetworkX graphs are read as that collection was: with its direction, features,
        categories and so on. Read a test set like its training set. Options go before it.
    """
    return _gather(sources, None, options, like, features, categories, direction, weight)


def load(
    *sources: Any,
    index: int | None = None,
    features: str | Sequence[str] | None = None,
    categories: str | Sequence[str] | None = None,
    direction: str | None = None,
    weight: str | None = None,
    options: Mapping[str, str] | None = None,
    like: Collection | Mapping[str, str] | None = None,
) -> Graph:
    """Read one graph from one or more files, such as `load("edges.csv", "nodes.csv")`.

    `index` chooses a graph of a collection. The rest is as for `load_collection`.
    """
    is_index = isinstance(index, int | np.integer) and not isinstance(index, bool)
    if index is not None and not is_index:
        raise InputError(f"There is no graph {index!r}: the index must be a whole number.")
    span = None if index is None else (int(index), int(index) + 1 or None)
    graphs = _gather(sources, span, options, like, features, categories, direction, weight)
    if len(graphs) > 1:
        raise InputError(
            f"{graphs.name or 'The input'} holds {len(graphs):,} graphs. Choose one with index=0, "
            "or use load_collection."
        )
    return graphs[0]
