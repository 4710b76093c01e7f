"""`mdidm app`: serve the app."""

import argparse
import os
import sys
from pathlib import Path

from mdidm import _limits
from mdidm._errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on; 0.0.0.0 serves a room"
    )
    parser.add_argument("--port", type=int, help="default: 8501, or the next free one")
    parser.add_argument(
        "--model", metavar="MODULE:CALLABLE", help="your own model, for the Stability page"
    )


def _script() -> Path:
    """app.py is inside an installed package, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_app" / "app.py"
    return installed if installed.is_file() else package.parent / "app.py"


def run(arguments: argparse.Namespace) -> int:
    if arguments.port is not None and not 1 <= arguments.port <= 65535:
        raise InputError(f"--port must be from 1 to 65535, not {arguments.port}.")
    if arguments.model:
        from mdidm._models import load_callable

        load_callable(arguments.model)  # a wrong name should fail here, not in the browser
        os.environ["MDIDM_MODEL"] = arguments.model
    flags = [
        f"--server.address={arguments.host}",
        f"--server.maxUploadSize={_limits.upload_bytes() // _limits.MB}",
    ]
    if arguments.port is not None:
        flags.append(f"--server.port={arguments.port}")

    from streamlit.web import cli

    sys.argv = ["streamlit", "run", str(_script()), *flags]
    try:
        cli.main()
    except SystemExit as stopped:
        return 3 if stopped.code else 0
    return 0
