"""Runs take turns. A hundred at once would fight over the interpreter, and all end late."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

#: The seconds after which the next run starts anyway, so that none waits for a slow one.
LEASE = 0.25


class _Turn:
    def __init__(self) -> None:
        self.begun, self.ended, self.until = threading.Event(), threading.Event(), 0.0


_LOCK, _THREAD = threading.Lock(), threading.local()
_last: list[_Turn] = []


@contextmanager
def turn() -> Iterator[None]:
    """Wait for the runs that were asked for before this one."""
    mine = _THREAD.turn = _Turn()
    with _LOCK:
        before, _last[:] = _last[:], [mine]
    for other in before:
        other.begun.wait()
        other.ended.wait(other.until - time.monotonic())
    mine.until = time.monotonic() + LEASE
    mine.begun.set()
    try:
        yield
    finally:
        mine.ended.set()


def end_turn() -> None:
    """Let the next run start, since this one is about to wait for something else."""
    if hasattr(_THREAD, "turn"):
        _THREAD.turn.ended.set()
