"""Tiles on the workers of a Dask cluster. Dask runs a lost worker's tiles again elsewhere."""

import time
from collections.abc import Generator, Sequence
from typing import Any

from mdidm._distances._tiles import Tile
from mdidm._errors import InputError, missing_extra
from mdidm._transport import Meter
from mdidm._types import Floats
from mdidm._version import __version__

#: Seconds to wait for a scheduler to answer.
CONNECT_TIMEOUT = 10


def _dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise missing_extra("A cluster needs Dask", "cluster") from None
    return distributed


def connect(address: str) -> Any:
    """A client for the scheduler at `address`, which the caller closes."""
    dask = _dask()
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("The scheduler's address is empty.")
    try:
        return dask.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


def _solve_on_worker(tile: Tile, version: str) -> Floats:
    # A tile is the engine's private data, which another release may read differently.
    if version != __version__:
        raise InputError(
            f"A worker has mdidm {__version__} and this program has {version}. Install the same "
            "release everywhere."
        )
    return tile.solve()


def solve_tiles(
    tiles: Sequence[Tile], client: Any, meter: Meter
) -> Generator[tuple[Tile, Floats], None, None]:
    """Each tile with its values, as they finish. Closing the generator cancels the rest."""
    dask = _dask()
    if not isinstance(client, dask.Client) or client.asynchronous:
        raise InputError(
            f"client must be a synchronous dask.distributed.Client, not {repr(client)[:60]}."
        )
    waiting = sorted(tiles, key=lambda tile: tile.effort.work)  # the longest start first
    running: dict[Any, Tile] = {}
    try:
        while waiting or running:
            # A short queue bounds the memory of the scheduler, and follows a cluster that grows.
            room = max(16, 2 * sum(client.nthreads().values())) - len(running)
            for _ in range(min(room, len(waiting))):
                tile = waiting.pop()
                running[client.submit(_solve_on_worker, tile, __version__, pure=False)] = tile
            # Dask's own `wait` works only for the default client.
            while not (finished := [future for future in running if future.done()]):
                time.sleep(0.02)
                meter.advance(0)
            for future in finished:
                values, tile = future.result(), running.pop(future)
                future.release()
                yield tile, values
                meter.advance(tile.effort.work)
    finally:
        for future in running:
            future.release()
