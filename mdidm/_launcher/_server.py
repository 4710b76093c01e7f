"""What every way of starting the app shares, and the way that the shell uses."""

import runpy
import sys
from pathlib import Path
from typing import Any

from mdidm._errors import InputError
from mdidm._models import Forward, Transform, prepare, raw_graphs, with_inputs
from mdidm._ui import HOSTS, Hosted


def _script() -> Path:
    """app.py is inside an installed package, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_app" / "app.py"
    return installed if installed.is_file() else package.parent / "app.py"


def load_app() -> Any:
    """Run app.py, and return its `st.App`."""
    return runpy.run_path(str(_script()), run_name="_mdidm_app")["app"]


def checked(
    graphs: Any,
    model: Any,
    transform: Transform | None = None,
    forward: Forward | None = None,
    fixed_features: bool = False,
) -> Hosted:
    """Return the raw graphs and the model, either of which may be None.

    A model that cannot take the graphs should fail where it was given, not in the browser.
    """
    if model is None:
        if transform is not None or forward is not None:
            raise InputError("transform and forward belong to a model, and none was given.")
        raw = None if graphs is None else raw_graphs(graphs, strict=False)[0]
        return Hosted(raw, fixed_features=fixed_features)
    if graphs is None:
        subject, raw = with_inputs(model, transform, forward, fixed_features), None
    else:
        subject, raw = prepare(model, graphs, transform, forward, fixed_features)
    code = {"model": ""}
    if subject.preprocessing:
        code["transform"] = ""
    if forward is not None:
        code["forward"] = ""
    return Hosted(raw, subject, code=code, fixed_features=subject.fixed_features)


def serve(host: str, port: int | None, hosted: Hosted) -> bool:
    """Serve the app until it is interrupted, and say whether it ended well."""
    if hosted.graphs is not None or hosted.model is not None:
        HOSTS[""] = hosted
    flags = {"server.address": host} | ({} if port is None else {"server.port": port})
    sys.argv = [str(_script())]  # Streamlit looks for its configuration beside this
    try:
        load_app().run(config=flags)
    except SystemExit as stopped:
        return not stopped.code
    return True
