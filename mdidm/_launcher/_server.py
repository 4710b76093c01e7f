"""What every way of starting the app shares, and the way that the shell uses."""

import runpy
import sys
from pathlib import Path
from typing import Any

from mdidm._graphs import as_collection
from mdidm._models import TorchModel, as_model
from mdidm._ui import HOSTS, Hosted


def _script() -> Path:
    """app.py is inside an installed package, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_app" / "app.py"
    return installed if installed.is_file() else package.parent / "app.py"


def load_app() -> Any:
    """Run app.py, and return its `st.App`."""
    return runpy.run_path(str(_script()), run_name="_mdidm_app")["app"]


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
    if graphs is not None or model is not None:
        HOSTS[""] = checked(graphs, model, files, spec)
    flags = {"server.address": host} | ({} if port is None else {"server.port": port})
    sys.argv = [str(_script())]  # Streamlit looks for its configuration beside this
    try:
        load_app().run(config=flags)
    except SystemExit as stopped:
        return not stopped.code
    return True
