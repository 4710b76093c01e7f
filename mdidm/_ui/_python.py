"""Copy as Python: a script that reproduces a view through public names."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from mdidm._distances import Metric
from mdidm._io import PASTED
from mdidm._recipes import NO_FILE, PastedText, collection_lines, graph_lines
from mdidm._ui._calls import CallLog, call_log
from mdidm._ui._hosted import hosted
from mdidm._ui._script import python_script as recorded_script
from mdidm._ui._show import copyable, download, guard
from mdidm._ui._sources import Picked
from mdidm._ui._uploaded import origin_of, pasted_text


def _origin(source: Mapping[str, Any]) -> tuple[list[str], dict[str, str]]:
    host, digest = hosted(), source.get("digest", "")
    if host and host.graphs is not None and host.graphs.digest == digest:
        return list(host.files), {}
    names, options = origin_of(digest)
    if text := pasted_text(digest):
        return [PastedText(text) if name == PASTED else name for name in names], options
    return ([], {}) if PASTED in names else (names, options)


def _literal(value: Any) -> str:
    if isinstance(value, list | tuple) and value and isinstance(value[0], Metric):
        return "[\n" + "".join(f"    {_literal(item)},\n" for item in value) + "]"
    return f"mdidm.{value!r}" if isinstance(value, Metric) else repr(value)


def _lines(variable: str, value: Any) -> str:
    if isinstance(value, Picked):
        return collection_lines(variable, value.source, *_origin(value.source), value.samples)
    if isinstance(value, dict) and {"version", "source"} <= value.keys():
        return graph_lines(variable, value, *_origin(value["source"]))
    return f"{variable} = {_literal(value)}"


def python_script(body: str, **inputs: Any) -> str:
    """A script that assigns each input to a variable of its name, and then runs `body`.

    An input is a recipe, a `Picked`, a distance or a list of them, or a value with a `repr`.
    """
    code = "\n".join(_lines(*each) for each in inputs.items()) + f"\n\n{body.strip()}\n"
    head = ["import mdidm", *(["import numpy as np"] if "np." in code else [])]
    if "io.StringIO(" in code:
        head.append("import io")
    if used := [name for name in ("analysis", "plots") if f"{name}." in body]:
        head.append(f"from mdidm import {', '.join(used)}")
    if repr(NO_FILE) in code:
        head += ["", "# Export the graphs on the Graphs page, and give that file below."]
    return "\n".join([*head, "", code])


def copy_as_python(body: str | Callable[[], str], **inputs: Any) -> None:
    """Draw the button that shows `python_script(body, **inputs)`. A page has one."""
    menu = st.popover(
        "Copy as Python", icon=":material/code:", key="copy as python", on_change="rerun"
    )
    if menu.open:
        with menu, st.container(width=640, gap="xsmall"), guard():
            script = python_script(body() if callable(body) else body, **inputs)
            copyable(script, "Copy the script", "python")
            download("Download it", lambda: script, "mdidm_view.py", type="tertiary")


def model_lines(model: Any) -> str:
    """Return Python that assigns a model of the picker to `model`."""
    return recorded_script(CallLog(call_log().origins), (), {"model": model})
