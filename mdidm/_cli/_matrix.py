"""`mdidm matrix` and `mdidm nearest`. Both save each tile in OUT.checkpoint, and resume from it."""

import os
import shutil
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdidm._cli import _inputs
from mdidm._cli._outputs import Outputs, reporting, tell
from mdidm._disk import Unwritable, writing
from mdidm._distances import (
    Checkpoint,
    Metric,
    NeighbourSearch,
    Tiling,
    connect,
    feature_notes,
    fill,
    locked_folder,
    restore,
)
from mdidm._errors import InputError
from mdidm._graphs import Collection, require_read_alike
from mdidm._text import count

_RESUME = "Any finished tiles are saved: run the same command again to resume."
#: Bytes on disk for each entry: the matrix, its saved tiles, and for CSV the text as well.
_BYTES = {".npy": 16, ".csv": 40}


class _Task(NamedTuple):
    """What both commands work with. `client` is that of a Dask cluster, or None."""

    graphs: Collection
    others: Collection | None
    metric: Metric
    outputs: Outputs
    checkpoint: Checkpoint
    client: Any


def _add_flags(parser: ArgumentParser, others: str, output: str) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help=_inputs.INPUT_HELP)
    add("others", metavar="OTHERS", nargs="?", help=others)
    about = f"{output}; an interrupted run resumes from OUT.checkpoint"
    add("-o", "--output", required=True, metavar="OUT", help=about)
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    _inputs.add_metric_flags(parser, "mean-didm", several=False)
    _inputs.add_reader_flags(parser)


@contextmanager
def _resumable(arguments: Namespace, suffixes: list[str], k: int | None = None) -> Iterator[_Task]:
    """Check the output, lock its checkpoint and read the graphs. Success removes the checkpoint."""
    (metric,) = _inputs.chosen_metrics(arguments, ["mean-didm"])
    inputs = _inputs.input_paths(arguments.data, arguments.others)
    outputs = Outputs([arguments.output], suffixes, inputs)
    path = outputs.paths[arguments.output]
    if path.exists() and not path.is_file():
        raise InputError(f"{arguments.output} exists and is not a file.")
    with locked_folder(Path(f"{path}.checkpoint")) as folder, ExitStack() as stack:
        graphs = _inputs.read_collection(arguments.data, arguments)
        others = client = None
        if arguments.others is not None:
            others = _inputs.read_collection(arguments.others, arguments, like=graphs)
            require_read_alike(graphs, others)
        every = [*graphs, *(others or ())]
        tell(*feature_notes(every), *metric.caveats(every))
        checkpoint = Checkpoint.of(folder, graphs, others, metric, k)
        if any(folder.glob("*.npz")) and not checkpoint.files():
            tell(f"The tiles in {folder} are of other data or settings, and are not used.")
        if arguments.scheduler is not None:
            client = stack.enter_context(connect(arguments.scheduler))
            stack.enter_context(warnings.catch_warnings())
            warnings.showwarning = lambda text, *_, **__: tell(str(text))
            warnings.filterwarnings("always", "The Dask cluster")
        try:
            yield _Task(graphs, others, metric, outputs, checkpoint, client)
        except Unwritable as error:
            raise InputError(f"{error} {_RESUME}") from None
        except BaseException:
            if checkpoint.files():
                tell(_RESUME)
            raise
        checkpoint.discard()


def _tell_resumed(left: Sequence[Any], tiling: Tiling) -> None:
    if done := len(tiling.tiles) - len(left):
        tell(f"Resuming with {done:,} of {count(len(tiling.tiles), 'tile')} done.")


def configure_matrix(parser: ArgumentParser) -> None:
    _add_flags(parser, "the columns, if they are other graphs", "a .npy or .csv file")


@contextmanager
def _scratch_folder(checkpoint: Checkpoint, needed: int) -> Iterator[Path]:
    """Yield a private folder inside the checkpoint's, if the disk has room for `needed` bytes."""
    scratch = checkpoint.folder / "scratch"
    with writing(checkpoint.folder):
        for stale in checkpoint.folder.glob("scratch*"):  # of killed runs
            shutil.rmtree(stale, ignore_errors=True)
        needed -= sum(path.stat().st_size for path in checkpoint.files())
        if needed > (free := shutil.disk_usage(checkpoint.folder).free):
            raise InputError(
                f"This matrix needs about {needed / 1e9:,.1f} GB of disk while it is built, and "
                f"{free / 1e9:,.1f} GB is free in {checkpoint.folder.parent}."
            )
        scratch.mkdir(0o700)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _build_matrix(task: _Task, path: Path) -> Path:
    """Compute the matrix in a memory-mapped file, and write it to `path`, which is returned."""
    with reporting("Sorting the nodes") as progress:
        tiling = Tiling(task.graphs, task.others, task.metric, progress=progress)
    mapped = path.with_suffix(".npy")
    with writing(mapped):
        matrix = np.lib.format.open_memmap(mapped, "w+", np.float64, tiling.shape)
        # A disk that fills up under a mapped file ends the process, so its room is taken first.
        if hasattr(os, "posix_fallocate"):
            with mapped.open("rb+") as file:
                os.posix_fallocate(file.fileno(), 0, mapped.stat().st_size)
    tiles = restore(matrix, tiling, task.checkpoint)
    _tell_resumed(tiles, tiling)
    with reporting("Matrix") as progress:
        fill(matrix, tiling, tiles, progress, task.client, task.checkpoint)
    with writing(path):
        matrix.flush()
        if path.suffix == ".csv":
            with path.open("w", newline="") as stream, reporting("Writing") as progress:
                for done, row in enumerate(matrix):
                    stream.write(",".join(map(repr, row.tolist())) + "\n")
                    progress(done / len(matrix))
    return path


def run_matrix(arguments: Namespace) -> int:
    suffix = Path(arguments.output).suffix.lower()
    rows_file = f"{arguments.output}.rows.csv"
    with _resumable(arguments, list(_BYTES)) as task:
        axes = {"rows": task.graphs, "columns": task.others or task.graphs}
        n, m = map(len, axes.values())
        records = [
            (axis, position, graphs.rows[position], graph.name)
            for axis, graphs in axes.items()
            for position, graph in enumerate(graphs)
        ]
        table = pd.DataFrame(records, columns=["axis", "graph", "row", "name"])
        # The table of an earlier run is replaced too, since it would describe another matrix.
        has_table = (table["graph"] != table["row"]).any() or os.path.exists(rows_file)
        inputs = _inputs.input_paths(arguments.data, arguments.others)
        beside = Outputs([rows_file] if has_table else [], [".csv"], inputs)
        with _scratch_folder(task.checkpoint, _BYTES[suffix] * n * m) as scratch:
            task.outputs.write({suffix: lambda: _build_matrix(task, scratch / f"matrix{suffix}")})
        beside.write({".csv": lambda: table})
    tell(f"Wrote {n:,} × {m:,} {task.metric.title} distances to {arguments.output}.")
    if has_table:
        tell(f"Wrote each graph's row in its own table to {rows_file}.")
    return 0


def configure_nearest(parser: ArgumentParser) -> None:
    _add_flags(parser, "the graphs to choose from, if not the rest of DATA", "a .csv file")
    parser.add_argument("-k", type=int, default=10, help="neighbours of each graph (default: 10)")


def run_nearest(arguments: Namespace) -> int:
    k = arguments.k
    with _resumable(arguments, [".csv"], k) as task:
        with reporting("Sorting the nodes") as progress:
            search = NeighbourSearch(task.graphs, task.others, task.metric, k, progress=progress)
        search.restore(task.checkpoint)
        _tell_resumed(search.tiles, search.tiling)
        with reporting("Neighbours") as progress:
            search.run(progress, task.client, task.checkpoint)
        distances, indices = search.result()
        graph, rank = np.indices(indices.shape).reshape(2, -1)
        others = task.others or task.graphs
        table = {
            "graph": graph,
            "name": np.array([g.name for g in task.graphs], object)[graph],
            "rank": rank + 1,
            "neighbour": indices.ravel(),
            "neighbour_name": np.array([g.name for g in others], object)[indices.ravel()],
            "distance": distances.ravel(),
            "row": task.graphs.rows[graph],
            "neighbour_row": others.rows[indices.ravel()],
        }
        task.outputs.write({".csv": lambda: pd.DataFrame(table)})
    what = f"{count(k, 'neighbour')} for each of {count(len(task.graphs), 'graph')}"
    tell(f"Wrote {what}, by {task.metric.title}, to {arguments.output}.")
    return 0
