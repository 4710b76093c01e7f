"""Graphs from paths, folders and the names of data sets.

This opens whatever it is given, so it is for the library and the command line, never for the app.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from mdidm._errors import InputError
from mdidm._io._download import DownloadError, fetch_tu, is_known, is_tu_name
from mdidm._io._files import Source, is_clutter, natural
from mdidm._io._options import checked
from mdidm._io._read import Import, part_of_collection, read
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


def _data_set_name(path: str | os.PathLike[str]) -> str:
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
    paths: Sequence[str | os.PathLike[str]],
    options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    span: Span | None = None,
    like: Mapping[str, str] | None = None,
) -> Import:
    """Read files and folders, or a TU data set, as "tu:NAME" or by a known name like "MUTAG".

    Only the graphs of `span` are returned, which saves time for molecules.
    """
    if len(paths) == 1 and (name := _data_set_name(paths[0])):
        checked(options)
        try:
            result = fetch_tu(name, progress, options=options, like=like)
        except DownloadError as error:
            lead = f"There is no file {name}, and the" if name == paths[0] else "The"
            raise InputError(f"{lead} TU data set {error}") from None
    else:
        sources = [source for path in paths for source in _sources(Path(path))]
        if span and span[1] is not None and 0 <= span[0] < span[1]:
            return read(
                sources, options, like=like, wanted=range(span[0], span[1]), progress=progress
            )
        result = read(sources, options, like=like, progress=progress)
    if span is None:
        return result
    return replace(result, collection=part_of_collection(result.collection, *span))
