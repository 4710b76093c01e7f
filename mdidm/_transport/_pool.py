"""One bounded pool of threads for the process, fed in small chunks."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numpy as np

from mdidm._limits import threads
from mdidm._types import Floats, Progress

#: Work is counted in estimated microseconds of one core. A chunk is about this much.
CHUNK = 10_000.0

#: A part of a table: first row, end of rows, first column, end of columns.
Block = tuple[int, int, int, int]
_Chunk = TypeVar("_Chunk")


class ProgressMeter:
    """Turns finished work into calls of a progress callback."""

    def __init__(self, total: float = 0, progress: Progress | None = None) -> None:
        self._total = total
        self._done = 0.0
        self._progress = progress

    def advance(self, work: float) -> None:
        """Count this much work as done, and report the progress."""
        self._done += work
        if self._progress is not None:
            self._progress(min(self._done / self._total, 1.0) if self._total else 1.0)

    def part(self, work: float) -> Progress:
        """Return the callback for the next step, which counts as this much work."""
        start = self._done
        return lambda share: self.advance(start + share * work - self._done)

    def finish(self) -> None:
        self._done = self._total
        self.advance(0)


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads(), thread_name_prefix="mdidm")


if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but not its threads
    os.register_at_fork(after_in_child=_executor.cache_clear)


def run(
    task: Callable[[_Chunk], None],
    chunks: Iterable[tuple[float, _Chunk]],
    total: float,
    meter: ProgressMeter,
) -> None:
    """Call `task` on each chunk, given with its work, and report from the calling thread.

    A job queues only a few chunks at a time, so other jobs get their turn between them, and it
    stops promptly when the callback raises.
    """
    if total <= CHUNK / 4:
        for _, chunk in chunks:
            task(chunk)
        meter.advance(total)
        return
    running: dict[Future[None], float] = {}

    def drain(down_to: int) -> None:
        while len(running) > down_to:
            finished, _ = wait(running, timeout=0.2, return_when=FIRST_COMPLETED)
            for future in finished:
                future.result()
            meter.advance(sum(running.pop(future) for future in finished))

    queue_length = 2 * threads()
    try:
        for work, chunk in chunks:
            drain(queue_length - 1)
            running[_executor().submit(task, chunk)] = work
        drain(0)
    finally:
        for future in running:
            future.cancel()


def chunk_size(total: float) -> float:
    """Return the work of one chunk: less in a short job, so that all threads finish together."""
    return min(CHUNK, max(CHUNK / 5, total / (4 * threads())))


def by_rows(
    count: int, total: float, task: Callable[[int, int], None], meter: ProgressMeter
) -> None:
    """Run `task(start, stop)` over `count` rows of equal work."""
    step = max(1, int(count * chunk_size(total) / max(total, 1.0)))
    spans = ((start, min(start + step, count)) for start in range(0, count, step))
    chunks = ((total * (stop - start) / count, (start, stop)) for start, stop in spans)
    run(lambda span: task(*span), chunks, total, meter)


def blocks(work: Floats, columns: int, symmetric: bool) -> Iterator[tuple[float, Block]]:
    """Cut a table with this work by row into chunks: several light rows, or part of a heavy one."""
    size = chunk_size(float(work.sum()))
    if work.sum() <= size:
        yield float(work.sum()), (0, len(work), 0, columns)
        return
    heavy = work > size
    cuts = np.flatnonzero((np.diff(np.cumsum(work) // size) > 0) | heavy[:-1] | heavy[1:]) + 1
    for start, stop in pairwise([0, *cuts.tolist(), len(work)]):
        amount = float(work[start:stop].sum())
        first = start + 1 if symmetric else 0
        width = columns - first
        parts = max(1, min(width, int(amount / size)))
        for part in range(parts):
            span = first + width * part // parts, first + width * (part + 1) // parts
            yield amount / parts, (start, stop, *span)
