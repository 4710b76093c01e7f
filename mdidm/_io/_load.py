"""Graphs from paths, names of data sets and the objects of other libraries.

This opens whatever it is given, so it is for the library and the command line, never for the app.
"""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from mdidm._drafts import Reading, join_names, split_names, warn_of
from mdidm._errors import InputError
from mdidm._graphs import (
    ATOM_FEATURES,
    Collection,
    Graph,
    as_collection,
    as_graph,
    from_pyg,
    from_rdkit,
    is_networkx,
    is_one_graph,
    is_rdkit,
    members,
    networkx_draft,
    own_label,
    select_features,
    select_shared_features,
)
from mdidm._io._download import fetch_tu, is_known, is_tu_name
from mdidm._io._files import Source, is_clutter, natural_key
from mdidm._io._layouts import from_array
from mdidm._io._read import Import, build_collection, checked_options, part_of_collection, read
from mdidm._limits import require_memory
from mdidm._types import Progress

#: The start and the stop of some graphs of a collection, as in a slice.
Span: TypeAlias = tuple[int, int | None]
#: What is read as a file.
_FILE = (str, os.PathLike, io.StringIO)
#: The name of text that is in no file.
PASTED = "Pasted text"


def _sources(given: str | os.PathLike[str] | io.StringIO) -> list[Source]:
    if isinstance(given, io.StringIO):
        return [Source(PASTED, given.getvalue().encode(errors="replace"))]
    path = Path(given)
    try:
        files = [path]
        if path.is_dir():
            inside = [file for file in path.rglob("*") if file.is_file()]
            files = [file for file in inside if not is_clutter(str(file.relative_to(path)))]
            if not files:
                raise InputError(f"{path}: The folder holds no graph files.")
        size = sum(file.stat().st_size for file in files)
        require_memory(4 * size, f"Reading {path}", "Use a part of the data.")
        files.sort(key=lambda file: natural_key(str(file)))
        return [Source(file.as_posix(), file.read_bytes()) for file in files]
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}.") from None


def _data_set_name(path: object) -> str:
    """Return the TU data set that a word names, or "". A mistyped path is sent to no server."""
    if not isinstance(path, str) or os.path.lexists(path):
        return ""
    if path.startswith("tu:"):
        return path.removeprefix("tu:")
    if is_tu_name(path) and not is_known(path):
        raise InputError(
            f"{path}: No such file or folder. To download a TU data set, write tu:{path}."
        )
    return path if is_tu_name(path) else ""


def read_paths(
    paths: Sequence[str | os.PathLike[str] | io.StringIO],
    options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    span: Span | None = None,
    like: Mapping[str, str] | None = None,
) -> Import:
    """Read files and folders, or a TU data set, as "tu:NAME" or by a known name like "MUTAG".

    Only the graphs of `span` are returned, which saves time for molecules.
    """
    wanted = None
    if len(paths) == 1 and (name := _data_set_name(paths[0])):
        result = fetch_tu(name, progress, options=options, like=like)
    else:
        sources = [source for path in paths for source in _sources(path)]
        if span and span[1] is not None and 0 <= span[0] < span[1]:
            wanted = range(span[0], span[1])
        result = read(sources, options, like=like, wanted=wanted, progress=progress)
    if span is None or wanted:
        return result
    return replace(result, collection=part_of_collection(result.collection, *span))


def _is_matrix(item: Any) -> bool:
    return bool(sparse.issparse(item)) or isinstance(item, np.ndarray)


def _with_options(item: Any, options: Mapping[str, str]) -> Graph:
    """Return one graph object as a Graph, with the features that the options name."""
    if _is_matrix(item) or is_networkx(item):
        return _from_objects([item], options, {})[0]
    others = {k: v for k, v in options.items() if k not in ("features", "categories")}
    if hasattr(item, "edge_index"):
        item = from_pyg(item, others)
    elif others:
        raise InputError(f"The option {min(others)} does not apply to a {type(item).__name__}.")
    chosen, categories = (split_names(options.get(k, "")) for k in ("features", "categories"))
    return select_features(as_graph(item), chosen, categories) if chosen else as_graph(item)


def _from_objects(given: Any, options: Mapping[str, str], like: Mapping[str, str]) -> Collection:
    """Return objects as graphs. Matrices and NetworkX graphs are read by one decision."""
    if isinstance(given, Collection):
        return given.with_graphs(_with_options(graph, options) for graph in given)
    items = given if isinstance(given, list) else []
    if items and all(_is_matrix(item) or is_networkx(item) for item in items):
        reading = Reading(options, like=like)
        drafts = [from_array(x, reading) if _is_matrix(x) else networkx_draft(x) for x in items]
        for draft, item in zip(drafts, items, strict=True):
            draft.labels = [own_label(item)]
        result = build_collection(drafts, "", reading)
        warn_of(result.warnings)
        return result.collection
    if items and options and all(map(is_rdkit, items)):  # they share their columns, as in a file
        if others := options.keys() - {"features", "categories", "hydrogens"}:
            raise InputError(f"The option {min(others)} does not apply to RDKit's molecules.")
        graphs = from_rdkit(items, hydrogens=options.get("hydrogens", "fold"))
        chosen, categories = (split_names(options.get(k, "")) for k in ("features", "categories"))
        return Collection(select_shared_features(graphs, chosen or ATOM_FEATURES, categories))
    if not any(map(_is_matrix, items)):
        if not options:
            return as_collection(given, "sources")
        items = list(members(given, "sources"))
    return Collection([_with_options(item, options) for item in items], list(map(own_label, items)))


def _load(sources: Any, span: Span | None, options: Any, like: Any, **named: Any) -> Collection:
    """Return the graphs in paths, in objects, or in one sequence of either."""
    options = dict(options or {})
    for name, value in named.items():
        if value is not None:
            options[name] = value if isinstance(value, str) else join_names(value)
    if not isinstance(like, Collection | Mapping | None):
        raise InputError(f"like must be a collection or its decision, not a {type(like).__name__}.")
    like = checked_options(like.decision if isinstance(like, Collection) else like)
    given = sources[0] if len(sources) == 1 else sources
    if isinstance(given, _FILE) or _is_matrix(given) or is_one_graph(given):
        given = [given]
    elif isinstance(given, tuple | Iterator):
        given = list(given)
    are_paths = [isinstance(item, _FILE) for item in given] if isinstance(given, list) else [False]
    if all(are_paths):
        result = read_paths(given, options, span=span, like=like)
        warn_of(result.warnings)
        return result.collection
    if any(are_paths):
        raise InputError("Give either paths or objects, not both.")
    graphs = _from_objects(given, checked_options(options), like)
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
        Files, whose content decides the format; folders; text in an `io.StringIO`; NetworkX,
        SciPy, NumPy, PyTorch Geometric or RDKit objects; or "tu:NAME" for a TU data set, which is
        downloaded once. Common ones such as "MUTAG" need no prefix.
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

    Returns
    -------
    Collection
        Its `decision` holds the options by which it was read.
    """
    named = {"features": features, "categories": categories, "direction": direction}
    return _load(sources, None, options, like, weight=weight, **named)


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

    Parameters
    ----------
    index : int, optional
        The graph to take, if the sources hold several.
    sources, features, categories, direction, weight, options, like
        As for `load_collection`.

    Returns
    -------
    Graph
    """
    is_index = isinstance(index, int | np.integer) and not isinstance(index, bool)
    if index is not None and not is_index:
        raise InputError(f"There is no graph {index!r}: the index must be a whole number.")
    span = None if index is None else (int(index), int(index) + 1 or None)
    named = {"features": features, "categories": categories, "direction": direction}
    graphs = _load(sources, span, options, like, weight=weight, **named)
    if len(graphs) > 1:
        raise InputError(
            f"{graphs.name or 'The input'} holds {len(graphs):,} graphs. Choose one with index=0, "
            "or use load_collection."
        )
    return graphs[0]
