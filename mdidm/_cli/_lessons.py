"""`mdidm lessons`: write the lessons as static files."""

import argparse
from pathlib import Path

from mdidm._cli._console import printable
from mdidm._cli._progress import reporting
from mdidm._disk import writable, write_atomically, writing
from mdidm._errors import InputError
from mdidm._lessons import SITE_FILES, site_file

#: Every index.html that this command writes holds this.
_MARK = b'<meta name="generator" content="mdidm lessons" />'


def configure(parser: argparse.ArgumentParser) -> None:
    about = "the folder to write; an earlier copy of the lessons in it is replaced"
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER", help=about)


def _prepare(folder: Path) -> None:
    """Make the folder. Raises an InputError if writing there would replace someone's file."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    index = folder / "index.html"
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        is_ours = index.is_file() and _MARK in index.read_bytes()
    for name in SITE_FILES:
        if (folder / name).exists() and not is_ours:
            raise InputError(
                f"{folder / name} exists, and is not from `mdidm lessons`. Name a new folder."
            )
        writable(folder / name)


def run(arguments: argparse.Namespace) -> int:
    folder = Path(arguments.output)
    _prepare(folder)
    files = {}
    with reporting("Computing the lessons") as progress:
        for name in SITE_FILES:
            files[name] = site_file(name)
            progress(len(files) / len(SITE_FILES))
    for name, content in files.items():
        write_atomically(folder / name, content)
    print(printable(str(folder / "index.html")))
    return 0
