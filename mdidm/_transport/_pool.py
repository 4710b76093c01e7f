"""One bounded pool of threads for the process, fed in small chunks."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache, partial

from mdidm._limits import threads
from mdidm._types import Progress

#: Work is counted in estimated microseconds of one core. A chunk is about this much.
CHUNK = 10_000.0

Chunk = tuple[float, Callable[[], None]]


class ProgressMeter:
    """Turns finished work into calls of a progress callback."""

    def __init__(self, total: float, progress: Progress | None) -> None:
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


def run(chunks: Iterable[Chunk], total: float, meter: ProgressMeter) -> None:
    """Run the chunks, whose work adds up to `total`, and report from the calling thread.

    A job queues only a few chunks at a time, so other jobs get their turn between them, and it
    stops promptly when the callback raises.
    """
    if total <= CHUNK / 4:
        for _, task in chunks:
            task()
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
        for work, task in chunks:
            drain(queue_length - 1)
            running[_executor().submit(task)] = work
        drain(0)
    finally:
        for future in running:
            future.cancel()


def chunk_size(total: float) -> float:
    """Return the work of one chunk.

    A short job gets smaller chunks, so that all threads finish at about the same time.
    """
    return min(CHUNK, max(CHUNK / 5, total / (4 * threads())))


def by_rows(
    count: int, total: float, task: Callable[[int, int], None], meter: ProgressMeter
) -> None:
    """Run `task(start, stop)` over `count` rows of equal work."""
    step = max(1, int(count * chunk_size(total) / max(total, 1.0)))
    spans = ((start, min(start + step, count)) for start in range(0, count, step))
    run(((total * (b - a) / count, partial(task, a, b)) for a, b in spans), total, meter)
