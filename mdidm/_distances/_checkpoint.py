"""Finished tiles on disk, so that an interrupted matrix or search resumes.

These files are users' data, and later releases must read them. Format 1 is one NumPy `.npz` file
for each tile, named `KEY-ANYTHING.npz`, with the arrays `version`, `key`, `rows`, `columns` and
`values`. A tile carries its own place in the matrix, so it outlives a change in the tiling.

A search's key ends in its k, and its `values` has three rows: a graph, a neighbour, their distance.
"""

import hashlib
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import product, starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mdidm._disk import write_atomically, writing
from mdidm._distances._metric import Metric
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._migrations import earlier_graph_digests
from mdidm._types import Floats, Ints

VERSION = 1


class SavedTile(NamedTuple):
    """Some rows and columns of a matrix. In a square matrix it stands for its mirror image too."""

    rows: Ints
    columns: Ints
    values: Floats

    def fits(self, shape: tuple[int, int]) -> bool:
        """Return whether this can be a part of a distance matrix of this shape."""
        rows, columns, values = self
        for numbers, size in zip((rows, columns), shape, strict=True):
            if numbers.ndim != 1 or numbers.dtype.kind != "i":
                return False
            if ((numbers < 0) | (numbers >= size)).any():
                return False
        is_table = values.shape == (len(rows), len(columns)) and values.dtype.kind == "f"
        return is_table and bool(((values >= 0) & (values < np.inf)).all())


def _matrix_key(rows: list[str], columns: list[str] | None, metric: Metric) -> str:
    """Return a name for the matrix between the graphs with these digests.

    Options at their defaults are left out, so that a new option leaves saved tiles valid.
    """
    usual = type(metric)(metric.depth)
    changed = {name: value for name, value in vars(metric).items() if value != getattr(usual, name)}
    content = json.dumps([metric.name, metric.depth, changed, [rows, columns]], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:32]


class Checkpoint:
    """The tiles of one matrix, in a folder that may also hold those of others."""

    def __init__(self, folder: Path, key: str) -> None:
        self.folder = folder
        self.key = key

    @classmethod
    def of(
        cls,
        folder: Path,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None,
        metric: Metric,
        k: int | None = None,
    ) -> "Checkpoint":
        """Return the checkpoint of a matrix, or of a search for the `k` nearest.

        If only an earlier release has saved tiles for these graphs, those are resumed.
        """

        def keyed(rows: list[str], columns: list[str] | None) -> "Checkpoint":
            return cls(folder, _matrix_key(rows, columns, metric) + ("" if k is None else f"k{k}"))

        columns = None if others is None else [graph.digest for graph in others]
        current = keyed([graph.digest for graph in graphs], columns)
        if current.files() or not any(folder.glob("*.npz")):
            return current
        earlier_columns = [None] if others is None else earlier_graph_digests(others)
        earlier = starmap(keyed, product(earlier_graph_digests(graphs), earlier_columns))
        return next((checkpoint for checkpoint in earlier if checkpoint.files()), current)

    def files(self) -> list[Path]:
        return sorted(self.folder.glob(f"{self.key}-*.npz"))

    def save(self, rows: Ints, columns: Ints, values: Floats) -> None:
        """Write one tile, whose `values` have the shape (rows, columns)."""
        place = json.dumps([rows.tolist(), columns.tolist()])
        name = f"{self.key}-{hashlib.sha256(place.encode()).hexdigest()[:16]}.npz"
        buffer = io.BytesIO()
        np.savez(buffer, version=VERSION, key=self.key, rows=rows, columns=columns, values=values)
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self.folder / name, buffer.getvalue())

    def load(self) -> Iterator[SavedTile]:
        """Yield the saved tiles. A file that is damaged, or from a later format, is skipped."""
        for path in self.files():
            piece = None
            # The zip's checksums catch damage, which then surfaces as almost any exception.
            with suppress(Exception), path.open("rb") as stream, np.load(stream) as saved:
                if saved["version"] == VERSION and saved["key"] == self.key:
                    piece = SavedTile(*(saved[name] for name in SavedTile._fields))
            if piece is not None:
                yield piece

    def discard(self) -> None:
        """Remove this matrix's tiles."""
        for path in self.files():
            path.unlink(missing_ok=True)


@contextmanager
def locked_folder(folder: Path) -> Iterator[Path]:
    """Keep other runs out of a checkpoint's folder, and remove it afterwards if it is empty.

    The system frees the lock of a killed run. What that run left half written is removed.
    """
    import filelock

    lock = filelock.FileLock(folder / "run.lock", blocking=False)
    with writing(folder):
        folder.mkdir(exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(
                f"Another run is using {folder}. Wait for it, or write to another file."
            ) from None
    try:
        with writing(folder):
            for stale in folder.glob(".*.part"):
                stale.unlink()
        yield folder
    finally:
        with suppress(OSError):  # before the release, or it might be the next run's lock
            Path(lock.lock_file).unlink()
        lock.release()
        with suppress(OSError):
            folder.rmdir()
