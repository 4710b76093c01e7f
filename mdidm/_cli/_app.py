"""`mdidm app`: serve the app."""

import argparse
import os
from dataclasses import replace

from mdidm._cli._inputs import INPUT_HELP, add_reader_flags, read_collection
from mdidm._cli._model_flags import add_model_flags, chosen_model, code_of
from mdidm._errors import InputError
from mdidm._launcher import checked, serve
from mdidm._ui import ALLOWED_HOSTS


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", nargs="*", help=f"graphs to open on Stability: {INPUT_HELP}")
    add("--host", default="127.0.0.1", help="the address to listen on; 0.0.0.0 serves a room")
    add(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a further host name to answer to, such as a proxy's; may be repeated",
    )
    add("--port", type=int, help="default: 8501, or the next free one")
    add("--model", metavar="MODULE:CALLABLE", help="your torch module, or a callable on a Graph")
    add_model_flags(parser)
    add_reader_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.port is not None and not 1 <= arguments.port <= 65535:
        raise InputError(f"--port must be from 1 to 65535, not {arguments.port}.")
    named = [os.environ.get(ALLOWED_HOSTS, ""), *arguments.allow_host]
    os.environ[ALLOWED_HOSTS] = ",".join(named)
    files = tuple(arguments.data)
    graphs = read_collection(files, arguments) if files else None
    # A script can name the files only if that alone gives the same graphs.
    flagged = any(value for key, value in vars(arguments).items() if key.startswith("read_"))
    files = files if all(map(os.path.exists, files)) and not flagged else ()
    model, inputs = chosen_model(arguments, graphs)
    host = replace(checked(graphs, model, **inputs), files=files, code=code_of(arguments))
    return 0 if serve(arguments.host, arguments.port, host) else 3
