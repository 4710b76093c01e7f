"""The collections that a visitor has loaded, and the files that they came from."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from mdidm._graphs import Collection
from mdidm._perturbations import unused_names
from mdidm._text import count
from mdidm._ui._show import sentence
from mdidm._ui._visitor import workspace

#: The setting that names the files behind each digest in the others, for whoever gets a link.
_FILES = "files"
MOST_NAMES = 5


def _part(note: object, part: str, kind: type) -> Any:
    """A note from a link or a saved workspace may hold anything."""
    value = note.get(part) if isinstance(note, dict) else None
    return value if isinstance(value, kind) else kind()


def _linked() -> dict[str, Any]:
    return dict(_part(workspace().settings, _FILES, dict))


def origin_of(digest: str) -> tuple[list[str], dict[str, str]]:
    """The names of the files behind a digest, loaded or not, and the options of their reading."""
    note = workspace().notes.get(digest) or _linked().get(digest)
    options = {str(key): str(value) for key, value in _part(note, "options", dict).items()}
    return [str(name) for name in _part(note, "files", list)], options


def decision_of(digest: str) -> dict[str, str]:
    """How a loaded collection was read. The note outlives saving and opening the workspace."""
    decision = _part(workspace().notes.get(digest), "decision", dict)
    return {str(key): str(value) for key, value in decision.items()}


def digests_in(value: Any) -> list[str]:
    """Return the digests of the collections that a JSON value names."""
    return list(dict.fromkeys(re.findall('"([0-9a-f]{64})"', json.dumps(value))))


def missing_digests() -> list[str]:
    """The digests that the link's settings use, and whose files are not loaded."""
    return [digest for digest in digests_in(workspace().settings) if digest not in workspace().data]


def with_file_names(view: dict[str, Any]) -> dict[str, Any]:
    """Add to some of the settings the names of the files that they use."""
    named = _linked()
    files = {digest: named[digest] for digest in digests_in(view) if digest in named}
    return view | {_FILES: files} if files else view


def name_files() -> None:
    """Bring the setting that names the files up to date."""
    settings, digests = workspace().settings, [*workspace().data, *_linked()]
    if digests:
        text = json.dumps([value for key, value in settings.items() if key != _FILES])
        origins = {digest: origin_of(digest) for digest in digests if digest in text}
        settings[_FILES] = {
            digest: {"files": names[:MOST_NAMES], "options": options}
            for digest, (names, options) in origins.items()
            if names
        }


def replace_digest(old: str, new: str) -> None:
    """Let every setting that uses one collection use another, with its indices and edits."""
    settings = workspace().settings
    settings.update(json.loads(json.dumps(settings).replace(old, new)))


def report_of(digest: str) -> dict[str, Any]:
    """Return the `Report.as_dict` of a loaded collection, which is empty if it has none."""
    return dict(_part(workspace().notes.get(digest), "report", dict))


def pasted_text(digest: str) -> str:
    """Return the text that was pasted for a loaded collection, or ""."""
    return str(_part(workspace().notes.get(digest), "text", str))


def warnings_of(digest: str) -> list[str]:
    """Return what the reader guessed or doubted."""
    return [str(text) for text in _part(report_of(digest), "warnings", list)]


def split_sentence(collection: Collection) -> str:
    """Say how many graphs each part of a collection's own split has, if it has a split."""
    sizes = Counter(map(str, collection.attributes.get("split", ())))
    words = {"train": "training", "val": "validation", "test": "testing"}
    parts = [f"{sizes[part]:,} for {word}" for part, word in words.items() if sizes[part]]
    if len(parts) < 2:
        return ""
    return f"Its graphs are split: {', '.join(parts[:-1])} and {parts[-1]}."


def loaded_titles() -> dict[str, str]:
    """A title for each collection in the workspace, by digest."""
    data = dict(workspace().data)
    titles = (
        (collection.name or "Unnamed")[:60]
        + (f" ({count(len(collection), 'graph')})" if len(collection) > 1 else "")
        for collection in data.values()
    )
    return dict(zip(data, unused_names((), titles), strict=True))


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
