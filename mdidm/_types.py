"""Type aliases used across the package."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Sparse: TypeAlias = Any  # a scipy.sparse array; SciPy ships no types

#: Called in the caller's own thread with the share of the work done, from 0 to 1.
#: An exception that it raises stops the work.
Progress: TypeAlias = Callable[[float], None]


def part_of(progress: Progress | None, start: float, stop: float) -> Progress | None:
    """Return the callback for a step that covers `start` to `stop` of a larger job."""
    if progress is None:
        return None
    return lambda done: progress(start + done * (stop - start))


def split_progress(progress: Progress | None, work: Sequence[float]) -> list[Progress | None]:
    """Return a callback for each step of a job, given the steps' amounts of work."""
    marks = np.cumsum([0, *work]) / (sum(work) or 1)
    return [part_of(progress, start, stop) for start, stop in pairwise(marks.tolist())]
