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
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mdidm._disk import write_atomically, writing
from mdidm._distances._metric import Metric
from mdidm._errors import InputError
from mdidm._graphs import Graph, plain_digest
from mdidm._types import Floats, Ints

VERSION = 1


class Piece(NamedTuple):
    """Some rows and columns of a matrix. In a square matrix it stands for its mirror image too."""

    rows: Ints
    columns: Ints
    values: Floats


def matrix_key(
    graphs: Sequence[Graph], others: Sequence[Graph] | None, metric: Metric, former: bool = False
) -> str:
    """Names a matrix. Options at their defaults are left out, so a new option orphans nothing."""
    usual = type(metric)(metric.depth)
    changed = {name: value for name, value in vars(metric).items() if value != getattr(usual, name)}
    data = [
        None if each is None else [g.former_digest if former else plain_digest(g) for g in each]
        for each in (graphs, others)
    ]
    content = json.dumps([metric.name, metric.depth, changed, data], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:32]


class Checkpoint:
    """The tiles of one matrix, in a folder that may also hold those of others."""

    def __init__(self, folder: Path, key: str) -> None:
        self.folder, self.key = folder, key

    @classmethod
    def of(
        cls,
        folder: Path,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None,
        metric: Metric,
        k: int | None = None,
    ) -> "Checkpoint":
        """For a matrix, or a search with `k`. Tiles saved under the former digests count too."""
        found = cls(folder, matrix_key(graphs, others, metric) + ("" if k is None else f"k{k}"))
        if k is None and any(folder.glob("*.npz")) and not found.files():
            former = cls(folder, matrix_key(graphs, others, metric, former=True))
            return former if former.files() else found
        return found

    def files(self) -> list[Path]:
        return sorted(self.folder.glob(f"{self.key}-*.npz"))

    def save(self, rows: Ints, columns: Ints, values: Floats) -> None:
        place = json.dumps([rows.tolist(), columns.tolist()])
        name = f"{self.key}-{hashlib.sha256(place.encode()).hexdigest()[:16]}.npz"
        buffer = io.BytesIO()
        np.savez(buffer, version=VERSION, key=self.key, rows=rows, columns=columns, values=values)
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self.folder / name, buffer.getvalue())

    def pieces(self, shape: tuple[int, int]) -> Iterator[Piece]:
        """What is saved of a matrix of this shape."""
        return (piece for piece in self.load() if _fits(piece, shape))

    def load(self) -> Iterator[Piece]:
        """What is saved. A file that is damaged, or from a later format, is passed over."""
        for path in self.files():
            piece = None
            # The zip's checksums catch damage, which then surfaces as almost any exception.
            with suppress(Exception), path.open("rb") as stream, np.load(stream) as saved:
                if saved["version"] == VERSION and saved["key"] == self.key:
                    piece = Piece(*(saved[name] for name in Piece._fields))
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


def _fits(piece: Piece, shape: tuple[int, int]) -> bool:
    rows, columns, values = piece
    return (
        all(
            numbers.ndim == 1 and numbers.dtype.kind == "i" and np.isin(numbers, np.r_[:size]).all()
            for numbers, size in zip((rows, columns), shape, strict=True)
        )
        and values.shape == (len(rows), len(columns))
        and values.dtype.kind == "f"
        and bool(((values >= 0) & (values < np.inf)).all())
    )
