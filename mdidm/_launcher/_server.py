"""What every way of starting the app shares, and the way that the shell uses."""

import sys
from pathlib import Path
from typing import Any

from mdidm._graphs import as_collection
from mdidm._models import TorchModel, as_model
from mdidm._ui import HOSTS, Hosted


def script() -> Path:
    """app.py is inside an installed package, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_app" / "app.py"
    return installed if installed.is_file() else package.parent / "app.py"


def checked(graphs: Any, model: Any, files: tuple[str, ...] = (), spec: str = "") -> Hosted:
    """A model that cannot take the graphs should fail where it was given, not in the browser."""
    collection = None if graphs is None else as_collection(graphs)
    subject = None if model is None else as_model(model, spec)
    if collection is not None and subject is not None:
        subject.require_fit(collection)
    bare = isinstance(subject, TorchModel) and subject is not model
    return Hosted(collection, subject, files, spec, bare)


def serve(
    host: str, port: int | None, graphs: Any, model: Any, files: tuple[str, ...], spec: str
) -> bool:
    """Serve the app until it is interrupted, and say whether it ended well.

    `graphs` and `model` may be None. `files` and `spec` are what they were loaded from.
    """
    from streamlit.web import cli

    if graphs is not None or model is not None:
        HOSTS[""] = checked(graphs, model, files, spec)
    flags = {"server.address": host} | ({} if port is None else {"server.port": port})
    sys.argv = ["streamlit", "run", str(script()), *(f"--{k}={v}" for k, v in flags.items())]
    try:
        cli.main()
    except SystemExit as stopped:
        return not stopped.code
    return True
