"""Write reference.md from the docstrings, the registries and the commands: `make docs`."""

import contextlib
import inspect
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import mdidm
from mdidm import analysis, plots
from mdidm._cli._main import COMMANDS, main
from mdidm._generators._families import FEATURE_PARAMS, GENERATORS
from mdidm._params import Param
from mdidm._perturbations import PERTURBATIONS

PAGE = Path(__file__).with_name("reference.md")

#: The other members of a model are for mdidm's own analyses, and may change.
MODEL_MEMBERS = (
    "random",
    "fit",
    "switch",
    "outputs",
    "hidden",
    "embeddings",
    "depth",
    "metric",
    "misfit",
    "bound",
    "bounds",
    "looseness",
    "why_unbounded",
)

INTRODUCTION = """<!-- Written by make_reference.py. Change the docstrings, and run `make docs`. -->
# Reference

`help()` on a name, and `--help` on a command, explain every argument. These names keep working
in later releases, as do the commands' flags and JSON keys. A name or module that starts with an
underscore is private. `__version__` is the release.

`metric` is a name or a settings object, and `depth` defaults to 2. Slow calls take `progress`,
which is called with the fraction of the work that is done, and stops the work if it raises. An
analysis returns a frozen result with a `summary`, and a plot makes a Plotly figure of it."""

COMMAND_RULES = """Commands that read graphs also take [the readers'
options](loading.md#options). The JSON of `info` has `graphs`, `nodes` and `edges`, and that of
`distance` has `distances`, `depth`, `settings` and `notes`.

Results go to standard output, and progress and notes to standard error. The exit status is 0
when done, 1 past a threshold that you set, 2 for bad input and 3 for any other failure. A file
of `-o` is checked before any work, is never one of the inputs, and is replaced in one step. In
CSV, text that a spreadsheet would run as a formula gets a leading apostrophe."""


def summary(thing: Any) -> str:
    """Return the first paragraph of a docstring as a cell of a table."""
    paragraph = (inspect.getdoc(thing) or "").split("\n\n")[0]
    return " ".join(paragraph.split()).replace("|", "\\|")


def signature(function: Any) -> str:
    """Return a function's parameters with their defaults, and without their types."""
    parameters = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(plain))


def members(kind: type) -> list[str]:
    """Return the names of the public methods and properties that mdidm gives a class."""
    wanted = (property, cached_property, classmethod, FunctionType)
    return [
        name
        for name, member in inspect.getmembers_static(kind)
        if not name.startswith("_") and isinstance(member, wanted) and not hasattr(Sequence, name)
    ]


def name_rows(module: ModuleType, prefix: str) -> Iterator[list[str]]:
    """Yield a row for each function, and then for each class, of a public module."""
    things = {name: getattr(module, name) for name in module.__all__}
    for name, function in things.items():
        if inspect.isfunction(function):
            yield [f"`{prefix}{name}{signature(function)}`", summary(function)]
    for name, kind in things.items():
        if inspect.isclass(kind):
            made_by_mdidm = module is analysis or issubclass(kind, (Exception, mdidm.MPNN))
            arguments = "" if made_by_mdidm else signature(kind)
            yield [f"`{prefix}{name}{arguments}`", summary(kind)]


def member_rows(kind: type, names: Iterable[str]) -> Iterator[list[str]]:
    for name in names:
        member = getattr(kind, name)
        arguments = signature(member) if callable(member) else ""
        yield [f"`{kind.__name__}.{name}{arguments}`", summary(member)]


def settings(params: Iterable[Param]) -> str:
    return "<br>".join(f"`{param.name}={param.default!r}`: {param.help}" for param in params)


def flags(command: str) -> list[str]:
    """Return the flags in a command's usage."""
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.suppress(SystemExit):
        main([command, "--help"])
    usage = output.getvalue().split("\n\n")[0]
    return re.findall(r"(?<![\w-])--?[a-z][\w-]*", usage)


def command_rows() -> Iterator[list[str]]:
    """Yield a row for each command, without the readers' options, which most of them share."""
    shared = set(flags("info")) - {"--json"}
    for name, (_, purpose) in COMMANDS.items():
        own = [f"`{flag}`" for flag in flags(name) if flag not in shared]
        yield [f"`mdidm {name}`", purpose, " ".join(own)]


def registry_rows(registry: Mapping[str, Any]) -> Iterator[list[str]]:
    for name, entry in registry.items():
        own = [param for param in entry.params if param not in FEATURE_PARAMS]
        yield [f"`{name}`", summary(entry.function), settings(own)]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def reference() -> str:
    """Return the text of the page."""
    names = ("Name", "Summary")
    entries = ("Name", "Summary", "Settings and defaults")
    methods = [
        *member_rows(mdidm.Graph, members(mdidm.Graph)),
        *member_rows(mdidm.Collection, members(mdidm.Collection)),
        *member_rows(mdidm.MPNN, MODEL_MEMBERS),
    ]
    parts = [
        INTRODUCTION,
        "## `mdidm`",
        table(names, name_rows(mdidm, "")),
        table(("Member", "Summary"), methods),
        "## `mdidm.analysis`",
        table(names, name_rows(analysis, "analysis.")),
        "## `mdidm.plots`",
        table(names, name_rows(plots, "plots.")),
        "## Generators",
        table(entries, registry_rows(GENERATORS)),
        f"Every generator also takes:<br>{settings(FEATURE_PARAMS)}",
        "## Perturbations",
        table(entries, registry_rows(PERTURBATIONS)),
        "## Commands",
        table(("Command", "Summary", "Flags"), command_rows()),
        COMMAND_RULES,
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
