"""The files that a command writes its report to."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from mdidm._disk import writable
from mdidm._errors import InputError


def _either(suffixes: Sequence[str]) -> str:
    return f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"


def add_output_flag(parser: argparse.ArgumentParser, suffixes: Sequence[str]) -> None:
    about = f"write the report as {_either(suffixes)}; may be repeated"
    parser.add_argument("-o", "--output", action="append", default=[], metavar="FILE", help=about)


def output_paths(arguments: argparse.Namespace, suffixes: Sequence[str]) -> list[Path]:
    """The real path for each `-o`, checked before any work is done."""
    for name in arguments.output:
        if Path(name).suffix.lower() not in suffixes:
            raise InputError(f"{name}: a report is an {_either(suffixes)} file.")
    return [writable(name, arguments.data) for name in arguments.output]
