"""What a link or a saved workspace would give away, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from mdidm._text import count, listed
from mdidm._ui._forms import is_by_hand
from mdidm._ui._uploaded import digests_in, loaded_titles, origin_of


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    """Yield each JSON object inside a value, at any depth."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from _objects(part)


def _is_hand_edit(part: Mapping[str, Any]) -> bool:
    """Another page's settings may be from a link, and not checked yet."""
    try:
        return is_by_hand(part)
    except (KeyError, TypeError):
        return False


def _in_recipes(settings: Mapping[str, Any]) -> Iterator[str]:
    parts = [part for value in settings.values() for part in _objects(value)]
    if smiles := dict.fromkeys(str(part["smiles"]) for part in parts if "smiles" in part):
        yield f"the SMILES {listed(smiles)}"
    if edits := sum(map(_is_hand_edit, parts)):
        yield f"{count(edits, 'edit')} by hand, with the values that were set"
    if any("chosen" in part for part in parts):
        yield "the names of the chosen features"
    if any("shift" in part and "unit" in part for part in parts):
        yield "the name, offset and scale of each scaled feature"


def link_contents(view: Mapping[str, Any]) -> str:
    """Say what a link with these settings holds."""
    held = ["this page's settings", *_in_recipes(view)]
    digests = digests_in(view)
    if names := [name for digest in digests for name in origin_of(digest)[0]]:
        held.append(f"the file {'names' if names[1:] else 'name'} {listed(names, 5)}")
    if any(origin_of(digest)[1] for digest in digests):
        held.append("the options for reading, which may name columns")
    needs = " Whoever opens it needs the same graphs, which are not in it." if digests else ""
    return f"The link holds {'; '.join(held)}.{needs}"


def workspace_contents(settings: Mapping[str, Any]) -> list[str]:
    """List what goes into a saved workspace."""
    lines = [f"The settings of every page{''.join(f'; {s}' for s in _in_recipes(settings))}."]
    for digest, title in loaded_titles().items():
        names = origin_of(digest)[0]
        lines.append(f"All of {title}, from {listed(names, 3)}." if names else f"All of {title}.")
    return lines
