"""How every command reads its graphs.

An input is a file, a folder or the name of a TU data set. `edges.csv+nodes.csv` joins the files
of one graph, `MUTAG.zip:0` is one graph of a collection, and `MUTAG.zip:0:50` is its first fifty.
"""

import argparse
import os
import re
from collections.abc import Sequence

from mdidm._cli._console import printable, tell
from mdidm._drafts import Ambiguous
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph
from mdidm._io import OPTIONS, Import, read_paths

INPUT_HELP = "a file, folder or tu:NAME; A+B joins files, DATA:3 is one graph, DATA:0:50 a range"
_PREFIX = "read_"


def add_reader_flags(parser: argparse.ArgumentParser) -> None:
    """A flag for each of the readers' options. They apply to all of a command's inputs."""
    group = parser.add_argument_group("reading graphs")
    for name, option in OPTIONS.items():
        group.add_argument(
            f"--{name}",
            dest=_PREFIX + name,
            choices=option.choices or None,
            metavar=None if option.choices else "NAMES" if name.endswith("s") else "NAME",
            help=option.help,
        )


def _paths(word: str) -> list[str]:
    return [word] if os.path.lexists(word) or "" in word.split("+") else word.split("+")


def _span(one: str | None, start: str | None, stop: str | None) -> tuple[int, int | None]:
    if one is not None:
        return int(one), int(one) + 1 or None
    return int(start or 0), int(stop) if stop else None


def paths_and_span(words: Sequence[str]) -> tuple[list[str], tuple[int, int | None] | None]:
    """Return the files and folders that an input names, and the range of its graphs, if any."""
    *words, last = words
    match = re.fullmatch(r"(.+?):(?:(-?\d{1,9})|(-?\d{1,9})?:(-?\d{1,9})?)", last)
    match = None if os.path.lexists(last) else match
    paths = [path for word in (*words, match[1] if match else last) for path in _paths(word)]
    return paths, match and _span(*match.groups()[1:])


def read_input(
    words: str | Sequence[str], arguments: argparse.Namespace, like: Collection | None = None
) -> Import:
    """Read one input, or several words as the files of one input. It prints nothing."""
    paths, span = paths_and_span([words] if isinstance(words, str) else words)
    options = {name: getattr(arguments, _PREFIX + name, None) for name in OPTIONS}
    try:
        return read_paths(paths, options, span=span, like=None if like is None else like.decision)
    except Ambiguous as error:
        choice = error.choice
        ways = " or ".join(f"--{choice.option} {k} ({v})" for k, v in choice.readings.items())
        raise InputError(printable(f"{error.place}{choice.question} Pass {ways}.")) from None


def read_collection(
    words: str | Sequence[str], arguments: argparse.Namespace, like: Collection | None = None
) -> Collection:
    """The graphs of an input, read by the decision of `like`. The notes go to standard error."""
    result = read_input(words, arguments, like)
    name = words if isinstance(words, str) else " ".join(words)
    tell(*(f"{name}: {note}" for note in result.report.notes))
    return result.collection


def read_graph(word: str, arguments: argparse.Namespace) -> Graph:
    """Likewise, for an input that must be one graph."""
    result = read_input(word, arguments)
    if len(graphs := result.collection) > 1:
        raise InputError(f"{word} holds {len(graphs):,} graphs. Choose one, as in {word}:0.")
    tell(*(f"{word}: {note}" for note in result.report.notes))
    return graphs[0]
