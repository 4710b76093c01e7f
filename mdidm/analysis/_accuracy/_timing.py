"""Time a run on this host, beside what the app would have predicted."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

_Result = TypeVar("_Result")

#: A run shorter than this is repeated, since one interruption could double its time.
_SHORT = 0.05


@dataclass(frozen=True)
class Timing:
    """Wall-clock seconds."""

    measured: float
    estimated: float


def timed(function: Callable[[], _Result], estimated: float) -> tuple[_Result, Timing]:
    """The result, and the time of the best of up to three runs."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < _SHORT:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, Timing(min(times), estimated)
