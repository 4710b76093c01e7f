"""`mdidm app`, which serves the app, and `mdidm lessons`, which writes the lessons as files."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from mdidm._cli._inputs import INPUT_HELP, add_reader_flags, read_collection
from mdidm._cli._models import add_model_flags, code_specs, load_model
from mdidm._cli._outputs import printable, reporting
from mdidm._disk import writable, write_atomically, writing
from mdidm._errors import InputError
from mdidm._launcher import checked, serve
from mdidm._lessons import SITE_FILES, site_file
from mdidm._ui import ALLOWED_HOSTS

#: Every index.html that `mdidm lessons` writes holds this.
_MARK = b'<meta name="generator" content="mdidm lessons" />'


def configure_app(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", nargs="*", help=f"graphs to open on Stability: {INPUT_HELP}")
    add("--host", default="127.0.0.1", help="the address to listen on; 0.0.0.0 serves a room")
    about = "a further host name to answer to, such as a proxy's; may be repeated"
    add("--allow-host", action="append", default=[], metavar="NAME", help=about)
    add("--port", type=int, help="default: 8501, or the next free one")
    add_model_flags(parser)
    add_reader_flags(parser)


def run_app(arguments: Namespace) -> int:
    if arguments.port is not None and not 1 <= arguments.port <= 65535:
        raise InputError(f"--port must be from 1 to 65535, not {arguments.port}.")
    os.environ[ALLOWED_HOSTS] = ",".join([os.environ.get(ALLOWED_HOSTS, ""), *arguments.allow_host])
    files = tuple(arguments.data)
    graphs = read_collection(files, arguments) if files else None
    has_options = any(value for key, value in vars(arguments).items() if key.startswith("read_"))
    if has_options or not all(map(os.path.exists, files)):
        files = ()  # in "Copy as Python", their names alone would give other graphs
    model, inputs = load_model(arguments, graphs)
    host = replace(checked(graphs, model, **inputs), files=files, code=code_specs(arguments))
    return 0 if serve(arguments.host, arguments.port, host) else 3


def configure_lessons(parser: ArgumentParser) -> None:
    about = "the folder to write; an earlier copy of the lessons in it is replaced"
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FOLDER", help=about)


def run_lessons(arguments: Namespace) -> int:
    folder = arguments.output
    index = folder / "index.html"
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        is_ours = index.is_file() and _MARK in index.read_bytes()
    for path in (folder / name for name in SITE_FILES):
        if path.exists() and not is_ours:
            raise InputError(f"{path} exists, and is not from `mdidm lessons`. Name a new folder.")
        writable(path)
    files = {}
    with reporting("Computing the lessons") as progress:
        for name in SITE_FILES:
            files[name] = site_file(name)
            progress(len(files) / len(SITE_FILES))
    for name, content in files.items():
        write_atomically(folder / name, content)
    print(printable(str(index)))
    return 0
