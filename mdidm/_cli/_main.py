"""The `mdidm` command: parses arguments, and turns failures into exit statuses."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from mdidm._cli._console import escape_unencodable
from mdidm._errors import InputError
from mdidm._version import __version__

#: Each is a module `_<name>` here, with `configure(parser)` and `run(arguments) -> exit status`.
COMMANDS = {
    "app": "serve the app",
    "lessons": "write the lessons as web pages that need no server",
    "info": "show what is read from graph files",
    "distance": "distances between two graphs",
    "matrix": "the distance matrix of a collection",
    "nearest": "each graph's nearest neighbours",
    "audit": "which small edits flip a model's predictions",
    "stability": "how a model's output moves with the distance",
    "report": "a data set's copies, conflicts and shift, as HTML or JSON",
    "shift": "whether two collections differ",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def _run(words: Sequence[str]) -> int:
    parser = _Parser(prog="mdidm", description="Distances between attributed graphs.")
    parser.add_argument("--version", action="version", version=f"mdidm {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        # An abbreviated flag would break as soon as a later release adds a similar one.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in words[:1]:  # importing every command would slow each of them
            module = import_module(f"mdidm._cli._{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    return int(arguments.run(arguments))


def _fail(message: str, status: int) -> int:
    print("mdidm:", " ".join(message.splitlines()), file=sys.stderr)
    return status


def main(words: Sequence[str] | None = None) -> int:
    """Return 0 when done, 1 past a threshold, 2 for bad input and 3 for any other failure."""
    escape_unencodable()
    try:
        return _run(sys.argv[1:] if words is None else words)
    except InputError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return _fail("stopped", 3)
    except Exception as error:
        return _fail(f"{type(error).__name__}: {error}", 3)
