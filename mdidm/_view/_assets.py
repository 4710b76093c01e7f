"""The JavaScript modules of assets/ as one script, which also runs from a file on a disk."""

import json
import posixpath
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(\.[\w./-]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function\*?|class|const) (\w+))", re.MULTILINE)
#: Indentation and whole-line comments are a third of the source.
_LAYOUT = re.compile(r"^\s*(?://.*|/\*\*(?:(?!\*/)[\s\S])*\*/)?\s*", re.MULTILINE)


def assets() -> Path:
    """Return the folder of the assets, which is beside the package or, once installed, in it."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_app" / "assets"
    return installed if installed.is_dir() else package.parent / "assets"


def _linked(name: str) -> tuple[str, list[str]]:
    """Return a module as a statement that fills `modules[name]`, and the modules that it needs."""
    source = (assets() / name).read_text(encoding="utf-8")
    needs = []

    def link(found: re.Match[str]) -> str:
        needs.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), found[2])))
        return f"const {found[1].replace(' as ', ': ')} = modules[{json.dumps(needs[-1])}];"

    exported = ", ".join(found[2] for found in _EXPORT.finditer(source))
    body = _LAYOUT.sub("", _EXPORT.sub(r"\1", _IMPORT.sub(link, source)))
    return f"modules[{json.dumps(name)}] = (() => {{\n{body}\nreturn {{{exported}}};\n}})();", needs


@cache
def bundle(entry: str) -> str:
    """Return a JavaScript expression for the exports of a module, such as "view/main.js".

    The modules may use named imports and exports only, and must not import in a circle.
    """
    statements: dict[str, str] = {}
    needs: dict[str, list[str]] = {}
    waiting = [entry]
    while waiting:
        if (name := waiting.pop()) not in statements:
            statements[name], needs[name] = _linked(name)
            waiting += needs[name]
    body = "\n".join(statements[name] for name in TopologicalSorter(needs).static_order())
    last = f"return modules[{json.dumps(entry)}];"
    return f'(() => {{\n"use strict";\nconst modules = {{}};\n{body}\n{last}\n}})()'


def script() -> str:
    """Return the view as a script that defines `mdidm`, with the exports of view/main.js."""
    return f"var mdidm = {bundle('view/main.js')};\n"


@cache
def style() -> str:
    """Return the view's style sheet."""
    return (assets() / "view" / "view.css").read_text(encoding="utf-8")
