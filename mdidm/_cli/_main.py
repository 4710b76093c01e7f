"""Parse the arguments of the `mdidm` command, and turn failures into exit statuses."""

import io
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from mdidm._errors import InputError
from mdidm._version import __version__

#: Each command's module and summary. For the command NAME, the module has `configure_NAME(parser)`
#: and `run_NAME(arguments)`, which returns the exit status.
COMMANDS = {
    "app": ("_app", "serve the app"),
    "lessons": ("_app", "write the lessons as web pages that need no server"),
    "info": ("_graphs", "show what is read from graph files"),
    "distance": ("_graphs", "distances between two graphs"),
    "matrix": ("_matrix", "the distance matrix of a collection"),
    "nearest": ("_matrix", "each graph's nearest neighbours"),
    "audit": ("_models", "which small edits flip a model's predictions"),
    "stability": ("_models", "how a model's output moves with the distance"),
    "report": ("_datasets", "a data set's copies, conflicts and shift, as HTML or JSON"),
    "shift": ("_datasets", "whether two collections differ"),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def _run(words: Sequence[str]) -> int:
    parser = _Parser(prog="mdidm", description="Distances between attributed graphs.")
    parser.add_argument("--version", action="version", version=f"mdidm {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        # An abbreviated flag would break as soon as a later release adds a similar one.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in words[:1]:  # importing every command would slow each of them
            module = import_module(f"mdidm._cli.{module_name}")
            getattr(module, f"configure_{name}")(command)
            command.set_defaults(run=getattr(module, f"run_{name}"))
    arguments = parser.parse_args(words)
    return int(arguments.run(arguments))


def _fail(message: str, status: int) -> int:
    print("mdidm:", " ".join(message.splitlines()), file=sys.stderr)
    return status


def main(words: Sequence[str] | None = None) -> int:
    """Return 0 when done, 1 past a threshold, 2 for bad input and 3 for any other failure."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # the console's encoding may lack a character
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(sys.argv[1:] if words is None else words)
    except InputError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return _fail("stopped", 3)
    except Exception as error:
        return _fail(f"{type(error).__name__}: {error}", 3)
