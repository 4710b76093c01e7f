"""What commands put out: notes and progress on standard error, and the files of `-o`."""

import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mdidm._disk import move_into_place, writable, write_atomically
from mdidm._errors import InputError
from mdidm._io import table_csv
from mdidm._text import time_left
from mdidm._transport import is_compiled
from mdidm._types import Progress


def printable(text: str) -> str:
    """Escape control characters, so that a file's text cannot steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def tell(*lines: str) -> None:
    """Print the lines that are not empty to standard error."""
    for line in filter(None, lines):
        print(printable(line), file=sys.stderr)


@contextmanager
def reporting(label: str) -> Iterator[Progress]:
    """Yield a callback that prints the progress after a second, less often to a log."""
    if not is_compiled():
        tell("Compiling the solver. This happens once, and takes some seconds.")
    is_terminal = sys.stderr.isatty()
    start = time.monotonic()
    due = start + 1.0

    def report(done: float) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due = now + (0.25 if is_terminal else 10)
            line = f"{label}: {time_left(done, now - start)}"
            print(f"{line:<60}", end="\r" if is_terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if is_terminal:
            print(f"{'':<60}", end="\r", file=sys.stderr)


def add_output_flag(parser: ArgumentParser, suffixes: Sequence[str]) -> None:
    """Add `-o`, for reports with these suffixes."""
    about = f"write the report as {' or '.join(suffixes)}; may be repeated"
    parser.add_argument("-o", "--output", action="append", default=[], metavar="FILE", help=about)


class Outputs:
    """A command's output files, checked before any work so that none of `inputs` is replaced."""

    def __init__(self, names: Sequence[str], suffixes: Sequence[str], inputs: Sequence[str]):
        for name in names:
            if Path(name).suffix.lower() not in suffixes:
                raise InputError(f"{name}: the output must end in {' or '.join(suffixes)}.")
        #: The real path of each output, by the name that was given.
        self.paths = {name: writable(name, inputs) for name in names}

    def write(self, by_suffix: Mapping[str, Callable[[], Any]]) -> None:
        """Write each output in one step, from the function for its suffix.

        A function returns text, a pandas frame, or the path of a finished file on the same disk.
        A frame becomes CSV in which no text is a formula.
        """
        for name in self.paths:
            content = by_suffix[Path(name).suffix.lower()]()
            if isinstance(content, Path):
                move_into_place(content, name)
            elif isinstance(content, str):
                write_atomically(name, content.encode(errors="replace") + b"\n")
            else:
                write_atomically(name, table_csv(content))
