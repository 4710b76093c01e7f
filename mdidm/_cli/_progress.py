"""Progress and time left, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mdidm._text import time_left
from mdidm._transport import is_compiled
from mdidm._types import Progress


@contextmanager
def reporting(label: str) -> Iterator[Progress]:
    """A callback that stays silent for quick work. A log gets fewer lines than a terminal."""
    if not is_compiled():
        print("Compiling the solver. This happens once, and takes some seconds.", file=sys.stderr)
    terminal = sys.stderr.isatty()
    start = time.monotonic()
    due, shown = start + 1.0, False

    def report(done: float) -> None:
        nonlocal due, shown
        now = time.monotonic()
        if now >= due:
            due, shown = now + (0.25 if terminal else 10), True
            line = f"{label}: {time_left(done, now - start)}"
            print(f"{line:<60}", end="\r" if terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if shown and terminal:
            print(" " * 60, end="\r", file=sys.stderr)
