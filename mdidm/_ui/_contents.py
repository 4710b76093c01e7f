"""What a link or a saved workspace would give away, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from mdidm._text import count, listed
from mdidm._ui._forms import is_by_hand
from mdidm._ui._uploaded import digests_in, loaded_titles, missing_digests, origin_of


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    """Yield each JSON object inside a value, at any depth."""
    if isinstance(value, dict):
        yield value
        if "made" in value:  # an editor's history, whose edits are also steps of its recipe
            return
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from _objects(part)


def _is_hand_edit(part: Mapping[str, Any]) -> bool:
    """Another page's settings may be from a link, and not checked yet."""
    try:
        return part["do"] != "move" if "do" in part else is_by_hand(part)
    except (KeyError, TypeError):
        return False


def _in_recipes(settings: Mapping[str, Any]) -> Iterator[str]:
    parts = [part for value in settings.values() for part in _objects(value)]
    if smiles := dict.fromkeys(str(part["smiles"]) for part in parts if "smiles" in part):
        yield f"the SMILES {listed(smiles)}"
    if edits := sum(map(_is_hand_edit, parts)):
        yield f"{count(edits, 'edit')} by hand, with the features and values that were set"
    if any("chosen" in part for part in parts):
        yield "the names of the chosen features"
    if any("shift" in part and "unit" in part for part in parts):
        yield "the name, offset and scale of each scaled feature"


def _file_names(digests: list[str]) -> Iterator[str]:
    origins = [origin_of(digest) for digest in digests]
    if names := [name for files, _ in origins for name in files]:
        yield f"the file {'names' if len(names) > 1 else 'name'} {listed(names, 5)}"
    if any(options for _, options in origins):
        yield "the options for reading, which may name columns"


def _holds(subject: str, parts: list[str]) -> str:
    """Join the parts with semicolons, since they have commas of their own."""
    if len(parts) > 2:
        return f"{subject} holds {'; '.join(parts[:-1])}; and {parts[-1]}."
    return f"{subject} holds {', and '.join(parts)}."


def link_contents(view: Mapping[str, Any]) -> str:
    """Say what a link with these settings holds."""
    digests = digests_in(view)
    said = _holds("The link", ["this page's settings", *_in_recipes(view), *_file_names(digests)])
    if digests:
        said += " Whoever opens it must upload the same graphs, which are not in it."
    return said


def workspace_contents(settings: Mapping[str, Any]) -> list[str]:
    """List what goes into a saved workspace."""
    parts = ["every page's settings", *_in_recipes(settings), *_file_names(missing_digests())]
    lines = [_holds("The workspace", parts)]
    for digest, title in loaded_titles().items():
        names = origin_of(digest)[0]
        origin = f", from {listed(names, 3)}" if names else ""
        lines.append(f"It holds all of {title}{origin}.")
    return lines
