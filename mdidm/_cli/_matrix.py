"""`mdidm matrix`: the distance matrix of a collection, built on disk and resumable."""

import argparse
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mdidm._cli._console import tell
from mdidm._cli._distance_runs import Run, add_run_flags, started
from mdidm._cli._outputs import Outputs
from mdidm._cli._progress import reporting
from mdidm._disk import writing
from mdidm._distances import Checkpoint, Tiling, fill, restore
from mdidm._errors import InputError

#: Bytes on disk for each entry: the matrix, its saved tiles, and for CSV the text as well.
_BYTES = {".npy": 16, ".csv": 40}


def configure(parser: argparse.ArgumentParser) -> None:
    add_run_flags(parser, "the columns, if they are other graphs", "a .npy or .csv file")


@contextmanager
def _scratch(checkpoint: Checkpoint, needed: int) -> Iterator[Path]:
    """Make a private folder inside the checkpoint's, and remove those of killed runs."""
    folder = checkpoint.folder
    scratch = folder / "scratch"
    with writing(folder):
        for stale in folder.glob("scratch*"):
            shutil.rmtree(stale, ignore_errors=True)
        needed -= sum(path.stat().st_size for path in checkpoint.files())
        if needed > (free := shutil.disk_usage(folder.parent).free):
            raise InputError(
                f"This matrix needs about {needed / 1e9:,.1f} GB of disk while it is built, and "
                f"{free / 1e9:,.1f} GB is free in {folder.parent}."
            )
        scratch.mkdir(0o700)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _mapped(path: Path, shape: tuple[int, int]) -> Any:
    """A disk that fills up under a mapped file ends the process, so its room is taken first."""
    with writing(path):
        matrix = np.lib.format.open_memmap(path, "w+", np.float64, shape)
        if hasattr(os, "posix_fallocate"):
            with path.open("rb+") as stream:
                os.posix_fallocate(stream.fileno(), 0, path.stat().st_size)
    return matrix


def _write_csv(matrix: Any, path: Path) -> None:
    """Numbers only, each with the digits that read back exactly."""
    with path.open("w", newline="") as stream, reporting("Writing") as progress:
        for done, row in enumerate(matrix):
            stream.write(",".join(map(repr, row.tolist())) + "\n")
            progress(done / len(matrix))


def _build(job: Run, scratch: Path, suffix: str) -> Path:
    with reporting("Sorting the nodes") as progress:
        tiling = Tiling(job.graphs, job.others, job.metric, progress=progress)
    out = _mapped(scratch / "matrix.npy", tiling.shape)
    tiles = restore(out, tiling, job.checkpoint)
    job.announce(len(tiles), len(tiling.tiles))
    with reporting("Matrix") as progress:
        fill(out, tiling, tiles, progress, job.client, job.checkpoint)
    with writing(scratch):
        out.flush()
        if suffix == ".csv":
            _write_csv(out, scratch / "matrix.csv")
    return scratch / f"matrix{suffix}"


def _rows_table(job: Run) -> pd.DataFrame:
    """Return the row in the user's table for each row and each column of the matrix."""
    axes = {"rows": job.graphs, "columns": job.others or job.graphs}
    return pd.concat(
        pd.DataFrame(
            {
                "axis": axis,
                "graph": range(len(graphs)),
                "row": graphs.rows,
                "name": [graph.name for graph in graphs],
            }
        )
        for axis, graphs in axes.items()
    )


def run(arguments: argparse.Namespace) -> int:
    suffix = Path(arguments.output).suffix.lower()
    with started(arguments, list(_BYTES)) as job:
        rows, columns = len(job.graphs), len(job.others or job.graphs)
        table, name = _rows_table(job), f"{arguments.output}.rows.csv"
        # That of an earlier run would describe another matrix.
        needed = (table["graph"] != table["row"]).any() or os.path.exists(name)
        beside = Outputs([name] if needed else [], [".csv"], [arguments.data, arguments.others])
        with _scratch(job.checkpoint, _BYTES[suffix] * rows * columns) as scratch:
            finished = _build(job, scratch, suffix)
            job.outputs.write({suffix: lambda: finished})
        beside.write({".csv": lambda: table})
    tell(f"Wrote {rows:,} × {columns:,} {job.metric.title} distances to {arguments.output}.")
    if needed:
        tell(f"Wrote each graph's row in its own table to {name}.")
    return 0
