"""Copy as Python: write the public calls that a page has made as a script.

All text passes through `repr`, so none of it can become code.
"""

import inspect
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from mdidm._distances import Metric
from mdidm._generators import GENERATORS, generate
from mdidm._graphs import Collection, Graph
from mdidm._io import PASTED, load_collection
from mdidm._models import Model
from mdidm._params import SEED, Param
from mdidm._perturbations import PERTURBATIONS, perturb
from mdidm._recipes import BUILT_IN, Recipe, check_recipe, from_recipe
from mdidm._ui._calls import Call, CallLog, Code, Loaded, call_log
from mdidm._ui._controls import menu
from mdidm._ui._hosted import hosted
from mdidm._ui._show import copyable, download, guard, stack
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
_NO_FILE = "export-the-graphs-and-put-that-file-here"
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


def _is_public(function: Any) -> bool:
    if inspect.ismethod(function):
        return function.__name__ == "__getitem__" or not function.__name__.startswith("_")
    return bool(_public_name(function))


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
        return repr({**value.source, "index": 0})
    if isinstance(value, np.ndarray):  # a collection hands out new views of its columns
        return str(value.__array_interface__)
    return repr(value) if isinstance(value, Metric) or _is_recipe(value) else id(value)


def _parts(whole: Any, levels: int) -> Iterator[tuple[str, Any]]:
    """Yield the public attributes and items so many levels down, each after its selector."""
    found: list[tuple[str, Any]] = []
    if isinstance(whole, list | tuple | Collection):
        found = [(f"[{k}]", item) for k, item in enumerate(whole)]
    elif not isinstance(whole, Graph):
        attributes = getattr(whole, "__dict__", {})
        found = [(f".{name}", item) for name, item in attributes.items() if name[0] != "_"]
    if isinstance(whole, Collection):
        found += [(f".attributes[{name!r}]", item) for name, item in whole.attributes.items()]
        found.append((".labels", whole.labels))
    for path, item in found:
        if levels == 1:
            yield path, item
        else:
            yield from ((path + rest, part) for rest, part in _parts(item, levels - 1))


def _joined(opening: str, items: list[str], closing: str) -> str:
    """Join the items with commas: on one line if they fit or are short, else each on its own."""
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= _LINE_LENGTH or max(map(len, items), default=0) < 12:
        return line
    return (
        opening + "".join(f"\n{item}," for item in items).replace("\n", "\n    ") + f"\n{closing}"
    )


def _loading(source: Mapping[str, Any]) -> Call | Code:
    """Return what loads the collection behind a source."""
    if "builtin" in source:
        return Call(BUILT_IN[source["builtin"]])
    if "dataset" in source:
        return Call(load_collection, f"tu:{source['dataset']}")
    digest = source["digest"]
    if (host := hosted()) and host.graphs is not None and host.graphs.digest == digest:
        if host.files:
            return Call(load_collection, *host.files)
        return Code("# `graphs` is the list or data set that the app was started on.", "graphs")
    names, options = origin_of(digest)
    text = Code(f"io.StringIO({pasted_text(digest)!r})") if pasted_text(digest) else _NO_FILE
    files = [text if name == PASTED else name for name in names] or [_NO_FILE]
    return Call(load_collection, *files, **({"options": options} if options else {}))


def _chosen(step: Mapping[str, Any], params: Sequence[Param]) -> dict[str, Any]:
    """Return the settings of a generator or a step that are not at their defaults."""
    defaults = {param.name: param.default for param in (*params, SEED)}
    values = {**step["params"], "seed": step["seed"]}
    return {name: value for name, value in values.items() if value != defaults[name]}


def _recipe_calls(recipe: Recipe, graph: Code) -> Iterator[Call]:
    """Yield the calls that make a recipe's graph, each from the `graph` of the one before."""
    source = recipe["source"]
    start = {"version": recipe["version"], "source": source}

    def following(part: str, value: Any) -> Call:
        """Return the call that applies one part of a recipe to any graph."""
        return Call(
            from_recipe, Code(repr(start | {"source": {"dataset": "g"}, part: value})), graph
        )

    if "generator" in source:
        name = source["generator"]
        yield Call(generate, name, **_chosen(source, GENERATORS[name].params))
    elif "index" in source:
        yield Call(Loaded(source).__getitem__, source["index"])
    else:
        yield Call(from_recipe, Code(repr(start)))
    if "features" in recipe:
        yield following("features", recipe["features"])
    for step in recipe["steps"]:
        name = step["perturbation"]
        if "version" in step:  # only a recipe can follow a step that a migration has marked
            yield following("steps", [step])
        else:
            yield Call(perturb, graph, name, **_chosen(step, PERTURBATIONS[name].settings))
    if "scaling" in recipe:
        yield following("scaling", recipe["scaling"])


class _Writer:
    """Writes each value's statements once, before the first statement that uses it."""

    def __init__(self, log: CallLog, names: Mapping[str, Any]) -> None:
        self.statements: list[str] = []
        self.origins: dict[Any, tuple[Any, Any]] = {}
        for value, origin in log.origins:
            # The first origin counts, since a later call may return its own argument.
            is_first = _identity(value) not in self.origins or isinstance(origin, Loaded)
            if is_first and (not isinstance(origin, Call) or _is_public(origin.function)):
                self.origins[_identity(value)] = (value, origin)
        self._wanted = {_identity(value): name for name, value in reversed(list(names.items()))}
        self._taken = {*_IMPORTS, "figure", "figures", *names}
        self._written: dict[Any, tuple[str, Any]] = {}  # a value that is held keeps its id
        self._begun: set[Any] = set()

    def expression(self, value: Any) -> str:
        """Return the expression for a value, after adding the statements that it needs."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or isinstance(value, str | int | float | range | slice):
            return repr(value)
        if (key := _identity(value)) not in self._written:
            self._begun.add(key)
            self._written[key] = (self._write(value, self._wanted.get(key, "")), value)
            self._begun.discard(key)
        return self._written[key][0]

    def assign(self, name: str, text: str) -> str:
        """Add the statement that gives `name` this value, and return the name."""
        if name != text:
            self.statements.append(f"{name} = {text}")
        return name

    def _new_name(self, value: Any) -> str:
        """Return an unused variable, named after the value's type."""
        kinds = {Collection: "graphs", Loaded: "graphs", Model: "model", dict: "graph"}
        kinds[np.ndarray] = "values"
        stem = re.sub("(?<=[a-z])(?=[A-Z])", "_", type(value).__name__).lower().lstrip("_")
        stem = next((name for kind, name in kinds.items() if isinstance(value, kind)), stem)
        candidates = [stem, *(f"{stem}_{k + 2}" for k in range(len(self._taken)))]
        name = next(name for name in candidates if name not in self._taken)
        self._taken.add(name)
        return name

    def _write(self, value: Any, name: str) -> str:
        """Return a value's variable, which is `name` if that is given, or else an expression."""
        _, origin = self.origins.get(_identity(value), (None, value))
        if isinstance(value, Loaded):
            origin = _loading(value.source)
        elif isinstance(origin, Loaded):
            self._wanted.setdefault(_identity(origin), name)
        if _is_recipe(origin):
            name = name or self._new_name(origin)
            for call in _recipe_calls(check_recipe(origin), Code(name)):
                self.assign(name, self._call(call))
            return name
        if isinstance(origin, Code):
            if origin.variable:
                self.statements.append(origin.text)
            text = origin.variable or origin.text
        elif isinstance(origin, Call):
            text = self._call(origin)
            if origin is not value and not _is_figure(value):
                name = name or self._new_name(value)
        else:
            text = self._by_content(value, name) if origin is value else self.expression(origin)
        return self.assign(name, text) if name else text

    def _call(self, call: Call) -> str:
        function: Any = call.function
        name = _public_name(function)
        if not name:
            owner = _public_name(function.__self__) or self.expression(function.__self__)
            if function.__name__ == "__getitem__":
                return f"{owner}[{self.expression(call.args[0])}]"
            name = f"{owner}.{function.__name__}"
        arguments = [self.expression(value) for value in call.args]
        arguments += [f"{key}={self.expression(value)}" for key, value in call.kwargs.items()]
        return _joined(f"{name}(", arguments, ")")

    def _by_content(self, value: Any, name: str) -> str:
        """Write a value of unknown origin: as a literal, or as a part of a known one."""
        if isinstance(value, Metric):
            return f"mdidm.{value!r}"
        if isinstance(value, Mapping):
            return _joined("{", [f"{k!r}: {self.expression(v)}" for k, v in value.items()], "}")
        if isinstance(value, list):
            return _joined("[", [self.expression(item) for item in value], "]")
        if isinstance(value, tuple):
            return f"({''.join(f'{self.expression(item)}, ' for item in value).rstrip()})"
        for levels in (1, 2, 3):
            for key, (whole, _) in self.origins.items():
                for path, part in () if key in self._begun else _parts(whole, levels):
                    if type(part) is type(value) and _identity(part) == _identity(value):
                        return self.expression(whole) + path
        if isinstance(value, np.ndarray):
            return f"np.array({self.expression(value.tolist())})"
        if isinstance(value, Collection):
            return self._call(Call(Collection, list(value), value.labels, name=value.name))
        name = name or self._new_name(value)
        self.statements.append(f"# `{name}` is your own, which the app cannot write down.")
        return name


def python_script(*more: Call, **names: Any) -> str:
    """Return the script that prints and draws what this run has shown. See `copy_as_python`."""
    log = call_log()
    writer = _Writer(log, names)
    for name, value in names.items():
        writer.assign(name, writer.expression(value))
    printed = [name for name, value in names.items() if isinstance(value, Call | dict)]
    figures = []
    for value in [*more, *(each for each in log.shown if _identity(each) in writer.origins)]:
        text = writer.expression(value)
        if _is_figure(value):
            figures.append(text)
        elif not isinstance(value, Graph | Collection | Model):
            printed.append(f"{text}.summary" if hasattr(value, "summary") else text)
    blocks = [writer.statements, [f"print({text})" for text in dict.fromkeys(printed or names)]]
    if figures:
        listed = _joined("figures = [", list(dict.fromkeys(figures)), "]")
        blocks.append([listed, "for figure in figures:", "    figure.show()"])
    code = "\n\n".join("\n".join(lines) for lines in blocks if lines)
    head = [line for name, line in _IMPORTS.items() if name == "mdidm" or f"{name}." in code]
    return "\n".join([*head, "", code, ""])


def copy_as_python(*more: Call, **names: Any) -> None:
    """Draw the button that shows the page as a script. Call it once, after all else.

    The script prints the public results of `compute`, `together` and `traced`, draws the figures
    of `chart` that came from a recorded call, and makes the calls in `more`. `names` gives
    variables to values, recipes and `Call`s; all other variables are named after their types.
    """
    if (popover := menu("Copy as Python", "python", icon=":material/code:")).open:
        with popover, stack(width=640), guard():
            names = {name: built(v).graph if _is_recipe(v) else v for name, v in names.items()}
            script = python_script(*more, **names)
            copyable(script, "Copy the script", "python")
            download("Download it", lambda: script, "mdidm_view.py", type="tertiary")
