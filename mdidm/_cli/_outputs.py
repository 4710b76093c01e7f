"""The files of `-o`. Every command writes them through `Outputs`."""

import argparse
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mdidm._cli._inputs import paths_and_span
from mdidm._disk import move_into_place, writable, write_atomically
from mdidm._errors import InputError
from mdidm._io import table_csv


def _either(suffixes: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))


def add_output_flag(parser: argparse.ArgumentParser, suffixes: Sequence[str]) -> None:
    about = f"write the report as {_either(suffixes)}; may be repeated"
    parser.add_argument("-o", "--output", action="append", default=[], metavar="FILE", help=about)


def _source_file(spec: str) -> str:
    """Return the file that MODULE:NAME or FILE.py:NAME names in the working folder."""
    module = spec.rpartition(":")[0]
    return module if module.endswith(".py") else module.replace(".", os.sep) + ".py"


class Outputs:
    """A command's output files, checked before any work is done.

    `inputs` are the words that name what the command reads, such as `edges.csv+nodes.csv` or
    `data.zip:0:50`, and `code` those that name the user's functions. None of it is overwritten.
    """

    def __init__(
        self,
        names: Sequence[str],
        suffixes: Sequence[str],
        inputs: Iterable[str | None],
        code: Iterable[str | None] = (),
    ) -> None:
        for name in names:
            if Path(name).suffix.lower() not in suffixes:
                raise InputError(f"{name}: the output must end in {_either(suffixes)}.")
        read = [path for word in inputs if word for path in paths_and_span([word])[0]]
        read += [_source_file(spec) for spec in code if spec]
        #: The real path of each output, by the name that was given.
        self.paths = {name: writable(name, read) for name in names}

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
