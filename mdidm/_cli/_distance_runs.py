"""What `matrix` and `nearest` share: their inputs, the checkpoint beside the output, a cluster."""

import argparse
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from mdidm._cli import _inputs, _settings
from mdidm._cli._console import tell
from mdidm._cli._outputs import Outputs
from mdidm._disk import Unwritable
from mdidm._distances import Checkpoint, Metric, connect, feature_notes, locked_folder
from mdidm._errors import InputError
from mdidm._graphs import Collection, require_read_alike
from mdidm._text import count

_RESUME = "Any finished tiles are saved: run the same command again to resume."


class Run(NamedTuple):
    graphs: Collection
    others: Collection | None
    metric: Metric
    outputs: Outputs
    checkpoint: Checkpoint
    client: Any

    def announce(self, left: int, tiles: int) -> None:
        """Say what the checkpoint holds."""
        folder = self.checkpoint.folder
        if left < tiles:
            tell(f"Resuming with {tiles - left:,} of {count(tiles, 'tile')} done.")
        elif any(folder.glob("*.npz")) and not self.checkpoint.files():
            tell(f"The tiles in {folder} are of other data or settings, and are not used.")


def add_run_flags(parser: argparse.ArgumentParser, others: str, output: str) -> None:
    parser.add_argument("data", metavar="DATA", help=_inputs.INPUT_HELP)
    parser.add_argument("others", metavar="OTHERS", nargs="?", help=others)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help=f"{output}; an interrupted run resumes from OUT.checkpoint",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    _settings.add_metric_flags(parser, "mean-didm", several=False)
    _inputs.add_reader_flags(parser)


@contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    """Connect to the Dask cluster, if there is one, and print its warnings as notes."""
    if address is None:
        yield None
        return
    with connect(address) as client, warnings.catch_warnings():
        warnings.showwarning = lambda text, *_, **__: tell(str(text))
        warnings.filterwarnings("always", "The Dask cluster")
        yield client


@contextmanager
def started(
    arguments: argparse.Namespace, suffixes: Sequence[str], k: int | None = None
) -> Iterator[Run]:
    """Check the output before any work. The checkpoint goes once the block has written it."""
    (metric,) = _settings.chosen_metrics(arguments, ["mean-didm"])
    outputs = Outputs([arguments.output], suffixes, [arguments.data, arguments.others])
    path = outputs.paths[arguments.output]
    if path.exists() and not path.is_file():
        raise InputError(f"{arguments.output} exists and is not a file.")
    with locked_folder(Path(f"{path}.checkpoint")) as folder:
        graphs = _inputs.read_collection(arguments.data, arguments)
        others = None
        if arguments.others is not None:
            others = _inputs.read_collection(arguments.others, arguments, like=graphs)
            require_read_alike(graphs, others)
        every = [*graphs, *(others or ())]
        tell(*feature_notes(every), *metric.caveats(every))
        checkpoint = Checkpoint.of(folder, graphs, others, metric, k)
        try:
            with _cluster(arguments.scheduler) as client:
                yield Run(graphs, others, metric, outputs, checkpoint, client)
        except Unwritable as error:
            raise InputError(f"{error} {_RESUME}") from None
        except BaseException:
            if checkpoint.files():
                tell(_RESUME)
            raise
        checkpoint.discard()
