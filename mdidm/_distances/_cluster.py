"""Run tiles here, or on a Dask cluster, which runs a lost worker's tiles again elsewhere."""

import time
import warnings
from collections.abc import Callable, Generator, Iterator
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from mdidm._distances._recursion import MatrixTile
from mdidm._errors import InputError, missing_extra
from mdidm._transport import ProgressMeter
from mdidm._types import Progress
from mdidm._version import __version__

#: Seconds to wait for a scheduler to answer.
CONNECT_TIMEOUT = 10
#: Seconds without a worker after which the user is told. A restart takes less.
PATIENCE = 5.0

_Result = TypeVar("_Result")
#: A tile, its estimated work, and the call that does it, which can be sent to another process.
Task: TypeAlias = tuple[MatrixTile, float, Callable[[ProgressMeter], _Result]]


def _dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise missing_extra("A cluster needs Dask", "cluster") from None
    return distributed


def connect(address: str) -> Any:
    """Return a client for the scheduler at `address`, which the caller closes."""
    dask = _dask()
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("The scheduler's address is empty.")
    try:
        return dask.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


def _solve_on_worker(call: Callable[[ProgressMeter], _Result], version: str) -> _Result:
    # A tile is the engine's private data, which another release may read differently.
    if version != __version__:
        raise InputError(
            f"A worker has mdidm {__version__} and this program has {version}. Install the same "
            "release everywhere."
        )
    return call(ProgressMeter())


def finished(
    tasks: Iterator[Task[_Result]], work: float, progress: Progress | None, client: Any
) -> Generator[tuple[MatrixTile, _Result], None, None]:
    """Yield each tile with its result, as they finish. Closing the generator cancels the rest."""
    meter = ProgressMeter(work, progress)
    if client is None:
        yield from ((tile, call(meter)) for tile, _, call in tasks)
    else:
        yield from _on_cluster(tasks, client, meter)
    meter.finish()


def _on_cluster(
    tasks: Iterator[Task[_Result]], client: Any, meter: ProgressMeter
) -> Iterator[tuple[MatrixTile, _Result]]:
    """Yield each tile with its result, in the order in which Dask's workers finish them."""
    dask = _dask()
    if not isinstance(client, dask.Client) or client.asynchronous:
        raise InputError(
            f"client must be a synchronous dask.distributed.Client, not {repr(client)[:60]}."
        )
    running: dict[Any, tuple[MatrixTile, float]] = {}
    deadline = time.monotonic() + PATIENCE
    try:
        while True:
            if workers := sum(client.nthreads().values()):
                deadline = time.monotonic() + PATIENCE
            elif time.monotonic() > deadline:
                deadline = float("inf")
                warnings.warn(
                    "The Dask cluster has no workers: all have died or left, or none has joined. "
                    "The run waits, and goes on when one joins.",
                    stacklevel=2,
                )
            # A short queue bounds the memory of the scheduler, and follows a cluster that grows.
            for tile, work, call in islice(tasks, max(0, 2 * workers + 2 - len(running))):
                running[client.submit(_solve_on_worker, call, __version__, pure=False)] = tile, work
            if not running:
                return
            # Dask's own `wait` works only for the default client.
            if not (done := [future for future in running if future.done()]):
                time.sleep(0.05)
                meter.advance(0)
            for future in done:
                result = future.result()
                tile, work = running.pop(future)
                future.release()
                yield tile, result
                meter.advance(work)
    except dask.KilledWorker as error:
        raise RuntimeError(
            "Several Dask workers died on the same tile, perhaps for lack of memory."
        ) from error
    finally:
        for future in running:
            future.release()
