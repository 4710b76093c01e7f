"""The notes on the collections that a visitor has loaded, and the files that they came from."""

import json
import re
from collections.abc import Mapping
from typing import Any

from mdidm._migrations import replace_digests
from mdidm._perturbations import unused_names
from mdidm._text import count
from mdidm._ui._show import sentence
from mdidm._ui._visitor import visitor, workspace

#: The setting that names the files behind each digest in the others, for whoever gets a link.
_FILES = "files"
MOST_NAMES = 5


def _part(note: object, part: str, kind: type) -> Any:
    """Return a part of a note, or an empty one: a link or a saved workspace may hold anything."""
    value = note.get(part) if isinstance(note, dict) else None
    return value if isinstance(value, kind) else kind()


def origin_of(digest: str) -> tuple[list[str], dict[str, str]]:
    """Return the names of the files behind a digest, loaded or not, and the reader's options."""
    note = workspace().notes.get(digest) or _part(workspace().settings, _FILES, dict).get(digest)
    options = {str(key): str(value) for key, value in _part(note, "options", dict).items()}
    return [str(name) for name in _part(note, "files", list)], options


def decision_of(digest: str) -> dict[str, str]:
    """Return how a loaded collection was read, even if it came from a saved workspace."""
    decision = _part(workspace().notes.get(digest), "decision", dict)
    return {str(key): str(value) for key, value in decision.items()}


def report_of(digest: str) -> dict[str, Any]:
    """Return the `Report.as_dict` of a loaded collection, which is empty if it has none."""
    return dict(_part(workspace().notes.get(digest), "report", dict))


def warnings_of(digest: str) -> list[str]:
    """Return what the reader guessed."""
    return [str(text) for text in _part(report_of(digest), "warnings", list)]


def pasted_text(digest: str) -> str:
    """Return the text that was pasted for a loaded collection, or ""."""
    return str(_part(workspace().notes.get(digest), "text", str))


def digests_in(value: Any) -> list[str]:
    """Return the digests of the collections that a JSON value names."""
    return list(dict.fromkeys(re.findall('"([0-9a-f]{64})"', json.dumps(value))))


def missing_digests() -> list[str]:
    """Return the digests that the settings use, and whose files are not loaded."""
    return [digest for digest in digests_in(workspace().settings) if digest not in workspace().data]


def replace_digest(old: str, new: str) -> None:
    """Let the settings, and their earlier values, use one collection in place of another."""
    replace_digests(workspace().settings, {old: new})
    replace_digests(visitor().storage.histories, {old: new})


def with_file_names(view: dict[str, Any]) -> dict[str, Any]:
    """Update the setting that names the files, and add to `view` the part of it that this uses."""
    settings = workspace().settings
    if not workspace().data and _FILES not in settings:
        return view
    named = {}
    for digest in digests_in(settings | {_FILES: None}):
        names, options = origin_of(digest)
        if names:
            named[digest] = {"files": names[:MOST_NAMES], "options": options}
    settings[_FILES] = named
    used = {digest: named[digest] for digest in digests_in(view) if digest in named}
    return view | {_FILES: used} if used else view


def loaded_titles() -> dict[str, str]:
    """Return a distinct title for each collection in the workspace, by digest."""
    titles = {}
    for digest, graphs in list(workspace().data.items()):
        name = (graphs.name or "Unnamed")[:60]
        titles[digest] = f"{name} ({count(len(graphs), 'graph')})" if len(graphs) > 1 else name
    return dict(zip(titles, unused_names((), titles.values()), strict=True))


def reading_report(found: str | Mapping[str, Any]) -> None:
    """Draw what was understood of a loaded collection, given its digest or a `Report.as_dict`."""
    report = report_of(found) if isinstance(found, str) else found
    try:
        features = list(map(str, report["features"]))
        more = f" and {len(features) - 8} more" if len(features) > 8 else ""
        sizes = ", ".join(count(report[f"{noun}s"], noun) for noun in ("graph", "node", "edge"))
        direction = "directed" if report["directed"] else "undirected"
        lines = [f"Read as {report['format']}: {sizes}, {direction}."]
        lines += [f"Features: {', '.join(features[:8])}{more}.", *map(str, report["notes"])]
    except (KeyError, TypeError, ValueError):
        return
    for line in lines:
        sentence(line)
