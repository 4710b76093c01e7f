"""What a command writes: notes on standard error, and the files of `-o`."""

import argparse
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from mdidm._disk import writable, write_atomically
from mdidm._errors import InputError


def printable(text: str) -> str:
    """A file's text must not steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def tell(*lines: str) -> None:
    for line in filter(None, lines):
        print(printable(line), file=sys.stderr)


def _either(suffixes: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))


def add_output_flag(parser: argparse.ArgumentParser, suffixes: Sequence[str]) -> None:
    about = f"write the report as {_either(suffixes)}; may be repeated"
    parser.add_argument("-o", "--output", action="append", default=[], metavar="FILE", help=about)


def output_paths(
    names: Sequence[str], suffixes: Sequence[str], inputs: Sequence[str | None]
) -> list[Path]:
    """The real path of each output, checked before any work is done."""
    for name in names:
        if Path(name).suffix.lower() not in suffixes:
            raise InputError(f"{name}: the output must end in {_either(suffixes)}.")
    return [writable(name, inputs) for name in names]


def write_reports(names: Iterable[str], by_suffix: Mapping[str, Callable[[], str]]) -> None:
    for name in names:
        text = by_suffix[Path(name).suffix.lower()]()
        write_atomically(name, text.encode(errors="replace") + b"\n")
