"""`mdidm matrix`: the distance matrix of a collection, built on disk and resumable."""

import argparse
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from mdidm._cli import _inputs, _settings
from mdidm._cli._progress import reporting
from mdidm._distances import Checkpoint, Tiling, connect, fill, matrix_key, restore
from mdidm._errors import InputError
from mdidm._text import count

#: Bytes on disk for each entry: the matrix, its saved tiles, and for CSV the text as well.
_BYTES = {".npy": 16, ".csv": 40}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=_inputs.INPUT_HELP)
    parser.add_argument(
        "others", metavar="OTHERS", nargs="?", help="the columns, if they are other graphs"
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="a .npy or .csv file; an interrupted run resumes from OUT.checkpoint",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    _settings.add_metric_flags(parser, "mean-didm", several=False)
    _inputs.add_reader_flags(parser)


def _note(text: str) -> None:
    print(_inputs.printable(text), file=sys.stderr)


def _output(arguments: argparse.Namespace) -> tuple[Path, str]:
    """Where the matrix goes and in which format, checked before any work is done."""
    name = arguments.output
    path, suffix = Path(os.path.realpath(name)), Path(name).suffix.lower()
    if suffix not in _BYTES:
        raise InputError(f"{name}: the output must end in .npy or .csv.")
    if not path.parent.is_dir():
        raise InputError(f"{name}: its folder does not exist.")
    if path.exists() and not path.is_file():
        raise InputError(f"{name} exists and is not a file.")
    if path in [
        Path(os.path.realpath(word)) for word in (arguments.data, arguments.others) if word
    ]:
        raise InputError(f"{name} is the input. Write the matrix to another file.")
    return path, suffix


@contextmanager
def _scratch(checkpoint: Checkpoint, needed: int) -> Iterator[Path]:
    """A new folder inside the checkpoint's. What killed runs left half written goes first."""
    folder = checkpoint.folder
    scratch = folder / f"scratch-{secrets.token_hex(8)}"
    try:
        for stale in folder.glob("scratch-*"):
            shutil.rmtree(stale, ignore_errors=True)
        for stale in folder.glob(".*.part"):
            stale.unlink(missing_ok=True)
        needed -= sum(path.stat().st_size for path in checkpoint.files())
        # A full disk under a mapped file ends the process without a message.
        if needed > (free := shutil.disk_usage(folder.parent).free):
            raise InputError(
                f"This matrix needs about {needed / 1e9:,.1f} GB of disk while it is built, and "
                f"{free / 1e9:,.1f} GB is free in {folder.parent}."
            )
        scratch.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):
            folder.rmdir()


def _write_csv(matrix: Any, path: Path) -> None:
    """Numbers only, each with the digits that read back exactly."""
    with path.open("w", newline="") as stream, reporting("Writing") as progress:
        for done, row in enumerate(matrix):
            stream.write(",".join(map(repr, row.tolist())) + "\n")
            progress(done / len(matrix))


def _build(tiling: Tiling, checkpoint: Checkpoint, client: Any, scratch: Path, suffix: str) -> Path:
    out = np.lib.format.open_memmap(scratch / "matrix.npy", "w+", np.float64, tiling.shape)
    tiles = restore(out, tiling, checkpoint)
    if done := len(tiling.tiles) - len(tiles):
        _note(f"Resuming with {done:,} of {count(len(tiling.tiles), 'tile')} done.")
    elif any(checkpoint.folder.glob("*.npz")) and not checkpoint.files():
        _note(f"The tiles in {checkpoint.folder} are of other data or settings, and are not used.")
    with reporting("Matrix") as progress:
        fill(out, tiling, tiles, progress, client, checkpoint)
    out.flush()
    if suffix == ".csv":
        _write_csv(out, scratch / "matrix.csv")
    return scratch / f"matrix{suffix}"


def run(arguments: argparse.Namespace) -> int:
    (metric,) = _settings.chosen_metrics(arguments, ["mean-didm"])
    path, suffix = _output(arguments)
    graphs = _inputs.read_collection(arguments.data, arguments)
    others = (
        None if arguments.others is None else _inputs.read_collection(arguments.others, arguments)
    )
    for caveat in metric.caveats([*graphs, *(others or ())]):
        _note(caveat)
    tiling = Tiling(graphs, others, metric)
    rows, columns = tiling.shape
    checkpoint = Checkpoint(Path(f"{path}.checkpoint"), matrix_key(graphs, others, metric))
    with ExitStack() as stack:
        scratch = stack.enter_context(_scratch(checkpoint, _BYTES[suffix] * rows * columns))
        client = None
        if arguments.scheduler is not None:
            client = stack.enter_context(connect(arguments.scheduler))
            if not client.nthreads():
                _note("The scheduler has no workers yet. Waiting for one.")
        finished = _build(tiling, checkpoint, client, scratch, suffix)
        with finished.open("rb+") as stream:
            os.fsync(stream.fileno())
        finished.replace(path)  # one step, so the output is never partial
    checkpoint.discard()
    _note(f"Wrote {rows:,} × {columns:,} {metric.title} distances to {arguments.output}.")
    return 0
