"""Graphs from paths, folders, data set names and other libraries' objects.

This opens whatever it is given, so it is for the library and the command line, never for the app.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from mdidm._drafts import Reading, split_names, warn_of
from mdidm._errors import InputError
from mdidm._graphs import (
    Collection,
    Graph,
    as_collection,
    as_graph,
    from_pyg,
    is_one_graph,
    members,
    networkx_draft,
    pyg_label,
    select_features,
)
from mdidm._io._download import DownloadError, fetch_tu, is_tu_name
from mdidm._io._files import Source, is_clutter, natural
from mdidm._io._format import Found
from mdidm._io._layouts import from_array
from mdidm._io._options import checked
from mdidm._io._read import Import, finish, part_of_collection, read
from mdidm._limits import require_memory
from mdidm._types import Progress

#: The start and the stop of some graphs of a collection, as in a slice.
Span: TypeAlias = tuple[int, int | None]


def _sources(path: Path) -> list[Source]:
    try:
        files = [path]
        if path.is_dir():
            inside = [file for file in path.rglob("*") if file.is_file()]
            files = [file for file in inside if not is_clutter(str(file.relative_to(path)))]
            if not files:
                raise InputError(f"{path}: The folder holds no graph files.")
        size = sum(file.stat().st_size for file in files)
        require_memory(4 * size, f"Reading {path}", "Use a part of the data.")
        files.sort(key=lambda file: natural(str(file)))
        return [Source(file.as_posix(), file.read_bytes()) for file in files]
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}.") from None


def read_paths(
    paths: Sequence[str | os.PathLike[str]],
    options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    span: Span | None = None,
) -> Import:
    """Read files and folders. A lone name such as "MUTAG" that is no path is a TU data set.

    Only the graphs of `span` are returned, which saves time for molecules.
    """
    if len(paths) == 1 and is_tu_name(paths[0]) and not os.path.lexists(paths[0]):
        checked(options)
        try:
            result = fetch_tu(str(paths[0]), progress, options=options)
        except DownloadError as error:
            raise InputError(f"There is no file {paths[0]}, and the TU data set {error}") from None
    else:
        sources = [source for path in paths for source in _sources(Path(path))]
        if span and span[1] is not None and 0 <= span[0] < span[1]:
            return read(sources, options, wanted=range(span[0], span[1]), progress=progress)
        result = read(sources, options, progress=progress)
    if span is None:
        return result
    return replace(result, collection=part_of_collection(result.collection, *span))


def _is_from(item: Any, package: str) -> bool:
    return any(kind.__module__.partition(".")[0] == package for kind in type(item).__mro__)


def _is_matrix(item: Any) -> bool:
    return bool(sparse.issparse(item)) or isinstance(item, np.ndarray)


def _warned(result: Import) -> Collection:
    warn_of(result.doubts)
    return result.collection


def _converted(item: Any, options: Mapping[str, str]) -> Graph:
    reading = Reading(options)
    if _is_from(item, "networkx"):
        return _warned(finish([Found("", "object", networkx_draft(item))], "", reading))[0]
    if _is_matrix(item):
        return _warned(finish([Found("", "object", from_array(item, reading))], "", reading))[0]
    if not is_one_graph(item):
        raise InputError(
            f"Expected a path, a matrix or a graph object, not a {type(item).__name__}."
        )
    others = {k: v for k, v in options.items() if k not in ("features", "categories")}
    if _is_from(item, "torch_geometric"):
        item = from_pyg(item, others)
    elif others:
        raise InputError(f"The option {min(others)} does not apply to this kind of object.")
    chosen, categories = (split_names(options.get(k, "")) for k in ("features", "categories"))
    return select_features(as_graph(item), chosen, categories) if chosen else as_graph(item)


def _label(item: Any) -> Any:
    if _is_from(item, "networkx"):
        return item.graph.get("label")
    return pyg_label(item) if _is_from(item, "torch_geometric") else None


def _objects(given: Any, options: Mapping[str, str]) -> Collection:
    if isinstance(given, Collection):
        return given.with_graphs(_converted(graph, options) for graph in given)
    matrices = isinstance(given, list) and any(map(_is_matrix, given))
    if not options and not matrices:
        return as_collection(given, "sources")
    items = given if matrices else members([given] if is_one_graph(given) else given, "sources")
    return Collection([_converted(item, options) for item in items], list(map(_label, items)))


def gather(inputs: Sequence[Any], options: Mapping[str, Any], span: Span | None) -> Collection:
    """The graphs in paths, in objects, or in one sequence of either."""
    given = inputs[0] if len(inputs) == 1 else inputs
    if isinstance(given, list | tuple | Iterator):
        given = list(given)
    elif isinstance(given, str | os.PathLike) or _is_matrix(given):
        given = [given]
    if isinstance(given, list):
        paths = [isinstance(item, str | os.PathLike) for item in given]
        if all(paths):
            return _warned(read_paths(given, options, span=span))
        if any(paths):
            raise InputError("Give either paths or objects, not both.")
    graphs = _objects(given, checked(options))
    return graphs if span is None else part_of_collection(graphs, *span)
