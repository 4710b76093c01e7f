"""Copy as Python: write the public calls that a page has made as a script."""

import inspect
import math
import re
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import numpy as np
import streamlit as st

from mdidm._distances import Metric
from mdidm._graphs import Collection, Graph
from mdidm._io import PASTED
from mdidm._models import Model
from mdidm._recipes import NO_FILE, PastedText, collection_lines, graph_lines
from mdidm._ui._calls import Call, CallLog, Code, Loaded, call_log
from mdidm._ui._hosted import hosted
from mdidm._ui._show import copyable, download, guard
from mdidm._ui._sources import built
from mdidm._ui._uploaded import origin_of, pasted_text

#: The import that a script needs if it uses the module.
_IMPORTS = {
    "mdidm": "import mdidm",
    "io": "import io",
    "np": "import numpy as np",
    "analysis": "from mdidm import analysis",
    "plots": "from mdidm import plots",
}
_LINE_LENGTH = 88


def _public_name(function: Any) -> str:
    """Return a function's or a class's name in a script, or "" if it is not public."""
    package = import_module("mdidm")
    name = getattr(function, "__name__", "")
    if name in package.__all__ and getattr(package, name) is function:
        return f"mdidm.{name}"
    for prefix in ("analysis", "plots"):
        module = getattr(package, prefix)
        for name in module.__all__:
            if getattr(module, name) is function:
                return f"{prefix}.{name}"
    return ""


def _is_public(call: Call) -> bool:
    if inspect.ismethod(call.function):
        return re.match("_(?!_getitem__)", call.function.__name__) is None
    return bool(_public_name(call.function))


def _is_recipe(value: Any) -> bool:
    return isinstance(value, dict) and {"version", "source"} <= value.keys()


def _is_figure(value: Any) -> bool:
    if isinstance(value, Call):
        return _public_name(value.function).startswith("plots.")
    return hasattr(value, "to_plotly_json")


def _identity(value: Any) -> Any:
    """Return what tells values apart: the content of graphs and distances, and else the object."""
    if isinstance(value, Graph | Collection):
        return value.digest
    if isinstance(value, Loaded):
        return repr({key: part for key, part in value.source.items() if key != "index"})
    return repr(value) if isinstance(value, Metric) or _is_recipe(value) else id(value)


def _kind(value: Any) -> str:
    """Return the name of a value's variable where the page gives none."""
    if isinstance(value, Collection):
        return "graphs"
    if isinstance(value, Model):
        return "model"
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", type(value).__name__).lower().lstrip("_")


def _parts(whole: Any, levels: int) -> Iterator[tuple[str, Any]]:
    """Yield the public attributes and items of a value, each after the text that selects it."""
    found: list[tuple[str, Any]] = []
    if isinstance(whole, list | tuple | Collection):
        found = [(f"[{k}]", item) for k, item in enumerate(whole)]
    elif isinstance(whole, Mapping):
        found = [(f"[{key!r}]", item) for key, item in whole.items()]
    elif not isinstance(whole, Graph):
        attributes = getattr(whole, "__dict__", {})
        found = [(f".{name}", item) for name, item in attributes.items() if name[0] != "_"]
    if isinstance(whole, Collection):
        found += [(f".attributes[{name!r}]", item) for name, item in whole.attributes.items()]
        found.append((".labels", whole.labels))
    yield from found
    for path, item in found if levels > 1 else ():
        yield from ((path + rest, part) for rest, part in _parts(item, levels - 1))


def _is_same(part: Any, value: Any) -> bool:
    if isinstance(part, np.ndarray) and isinstance(value, np.ndarray):
        layout = (part.shape, part.dtype) == (value.shape, value.dtype)
        return layout and np.shares_memory(part, value)
    return type(part) is type(value) and _identity(part) == _identity(value)


def _joined(opening: str, items: list[str], closing: str) -> str:
    """Join the items with commas: on one line if they fit, and else each on its own."""
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= _LINE_LENGTH and "\n" not in line:
        return line
    if max(map(len, items), default=0) < 12:
        items = [", ".join(items[k : k + 10]) for k in range(0, len(items), 10)]
    lines = "".join(f"\n{item}," for item in items).replace("\n", "\n    ")
    return f"{opening}{lines}\n{closing}"


def _loading(variable: str, source: Mapping[str, Any]) -> Code:
    """Return the statements that load the collection behind a source."""
    host = hosted()
    digest = source.get("digest", "")
    files, options = origin_of(digest)
    if host and host.graphs is not None and host.graphs.digest == digest:
        if not host.files:
            return Code("# `graphs` is the list or data set that the app was started on.", "graphs")
        files = list(host.files)
        options = {}
    elif PASTED in files:
        text = pasted_text(digest)
        files = [PastedText(text) if name == PASTED else name for name in files] if text else []
    return Code(collection_lines(variable, source, files, options), variable)


class _Writer:
    """Writes each value's statements once, before the first statement that uses it."""

    def __init__(self, log: CallLog, names: Mapping[str, Any]) -> None:
        self.statements: list[str] = []
        self.origins: dict[Any, tuple[Any, Any]] = {}
        for value, origin in log.origins:
            # The first origin counts, since a later call may return its own argument.
            is_first = _identity(value) not in self.origins or isinstance(origin, Loaded)
            if is_first and (not isinstance(origin, Call) or _is_public(origin)):
                self.origins[_identity(value)] = (value, origin)
        self._wanted = {_identity(value): name for name, value in reversed(list(names.items()))}
        self._taken = {*_IMPORTS, "figure", "figures", *names}
        self._variables: dict[Any, tuple[str, Any]] = {}
        self._open: list[Any] = []  # the values that are being written

    def expression(self, value: Any) -> str:
        """Return the expression for a value, after adding the statements that it needs."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or isinstance(value, str | int | float | range | slice):
            return repr(value)
        key = _identity(value)
        if key not in self._variables:
            self._open.append(key)
            text = self._written(value, self._wanted.get(key, ""))
            self._open.pop()
            if key not in self.origins and key not in self._wanted and not text.isidentifier():
                return text
            self._variables[key] = (text, value)  # while it is held, no other value has its id
        return self._variables[key][0]

    def _new_name(self, stem: str) -> str:
        name = stem
        number = 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name

    def assign(self, name: str, text: str) -> str:
        """Add the statement that gives `name` this value, and return the name."""
        if name != text:
            self.statements.append(f"{name} = {text}")
        return name

    def _written(self, value: Any, name: str) -> str:
        """Return a value's variable, which is `name` if that is given, or else an expression."""
        origin = self.origins.get(_identity(value), (value, value))[1]
        if _is_recipe(origin):
            source = origin["source"]
            graphs = self.expression(Loaded(source)) if "index" in source else ""
            name = name or self._new_name("graph")
            self.statements.append(graph_lines(name, origin, collection=graphs))
            return name
        if isinstance(value, Loaded):
            origin = _loading(name or self._new_name("graphs"), value.source)
        elif isinstance(origin, Loaded):
            self._wanted.setdefault(_identity(origin), name)
        if isinstance(origin, Code):
            if origin.variable:
                self.statements.append(origin.text)
            text = origin.variable or origin.text
        elif isinstance(origin, Call):
            text = self._call(origin)
            if origin is not value and not _is_figure(value):
                name = name or self._new_name(_kind(value))
        else:
            text = self._literal(value, name) if origin is value else self.expression(origin)
        return self.assign(name, text) if name else text

    def _call(self, call: Call) -> str:
        function = call.function
        name = _public_name(function)
        if inspect.ismethod(function):
            owner = _public_name(function.__self__) or self.expression(function.__self__)
            if function.__name__ == "__getitem__":
                return f"{owner}[{self.expression(call.args[0])}]"
            name = f"{owner}.{function.__name__}"
        assert name, f"{function} has no public name"
        arguments = [self.expression(value) for value in call.args]
        arguments += [f"{key}={self.expression(value)}" for key, value in call.kwargs.items()]
        return _joined(f"{name}(", arguments, ")")

    def _literal(self, value: Any, name: str) -> str:
        """Write a value of unknown origin: as a part of a known one, or else by its content."""
        if isinstance(value, Metric):
            return f"mdidm.{value!r}"
        if isinstance(value, Mapping):
            items = [f"{key!r}: {self.expression(item)}" for key, item in value.items()]
            return _joined("{", items, "}")
        if isinstance(value, list):
            return _joined("[", [self.expression(item) for item in value], "]")
        if isinstance(value, tuple):
            closing = ",)" if len(value) == 1 else ")"
            return f"({', '.join(map(self.expression, value))}{closing}"
        for levels in (1, 2, 3):
            for key, (whole, _) in self.origins.items():
                for path, part in () if key in self._open else _parts(whole, levels):
                    if _is_same(part, value):
                        return self.expression(whole) + path
        if isinstance(value, np.ndarray):
            return f"np.array({self.expression(value.tolist())})"
        if isinstance(value, Collection):
            return self._call(Call(Collection, list(value), value.labels, name=value.name))
        name = name or self._new_name(_kind(value))
        self.statements.append(f"# `{name}` is your own, which the app cannot write down.")
        return name


def python_script(log: CallLog, more: tuple[Call, ...], names: Mapping[str, Any]) -> str:
    """Return the script that prints and draws what a page has shown. See `copy_as_python`."""
    names = {name: built(each).graph if _is_recipe(each) else each for name, each in names.items()}
    writer = _Writer(log, names)
    printed = []
    figures = []
    for name, value in names.items():
        writer.assign(name, writer.expression(value))
        if isinstance(value, Call | dict):
            printed.append(name)
    for value in [*more, *log.shown]:
        if not isinstance(value, Call) and _identity(value) not in writer.origins:
            continue
        text = writer.expression(value)
        if _is_figure(value):
            figures.append(text)
        elif not isinstance(value, Graph | Collection | Model):
            printed.append(f"{text}.summary" if hasattr(value, "summary") else text)
    blocks = [writer.statements, [f"print({text})" for text in dict.fromkeys(printed)]]
    if figures:
        listed = _joined("figures = [", list(dict.fromkeys(figures)), "]")
        blocks.append([listed, "for figure in figures:", "    figure.show()"])
    code = "\n\n".join("\n".join(lines) for lines in blocks if lines)
    head = [line for name, line in _IMPORTS.items() if name == "mdidm" or f"{name}." in code]
    if repr(NO_FILE) in code:
        head += ["", "# Export the graphs on the Graphs page, and give that file below."]
    return "\n".join([*head, "", code, ""])


def copy_as_python(*more: Call, **names: Any) -> None:
    """Draw the button that shows the page as a script. Call it once, after all else.

    The script prints the public results of `compute`, `together` and `traced`, draws the figures
    of `chart` that came from a recorded call, and makes the calls in `more`. `names` gives
    variables to values, recipes and `Call`s; all other variables are named after their types.
    """
    menu = st.popover(
        "Copy as Python", icon=":material/code:", key="copy as python", on_change="rerun"
    )
    if menu.open:
        with menu, st.container(width=640, gap="xsmall"), guard():
            script = python_script(call_log(), more, names)
            copyable(script, "Copy the script", "python")
            download("Download it", lambda: script, "mdidm_view.py", type="tertiary")
