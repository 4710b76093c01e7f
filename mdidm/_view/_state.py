"""The view's state as it comes back from a browser or a link: `State` in types.js, checked."""

from typing import Any, TypeAlias

from mdidm._distances import DEPTH, METRICS
from mdidm._errors import InputError
from mdidm._limits import max_depth
from mdidm._params import Param, look_up

State: TypeAlias = dict[str, Any]
Edit: TypeAlias = dict[str, Any]

DEFAULT_STATE: State = {
    "edits": [],
    "depth": DEPTH.default,
    "metric": "mean-didm",
    "strength": None,
    "increment": False,
    "path": [],
}

_MOST_EDITS = 1000
_MOST_CELLS = 40
_MOST_LETTERS = 1000

_ID = Param("A node's id", "Id", 0, -(2**53), 2**53)
_SIDE = Param("An edit's side", "Side", 0, 0, 1)
_STRENGTH = Param("strength", "Strength", 0.0)
_INCREMENT = Param("increment", "Increment", False)
_METRIC = Param("metric", "Distance", "mean-didm", choices=tuple(METRICS))
_NAME = Param("name", "Name", "")
_PLACE = (Param("x", "x", 0.0, -100, 100), Param("y", "y", 0.0, -100, 100))
#: By kind of edit, how many nodes it may name, and its other fields.
_KINDS: dict[str, tuple[tuple[int, ...], tuple[Param, ...]]] = {
    "edge": ((2,), (Param("weight", "Weight", 1.0, 0, 1e6),)),
    "bond": ((2,), (Param("order", "Order", 1, 1, 3),)),
    "drop": ((1,), ()),
    "add": ((0, 1), (Param("id", "Id", -1, -(10**6), -1),)),
    "label": ((1,), (_NAME, Param("label", "Label", ""))),
    "number": ((1,), (_NAME, Param("value", "Value", 0.0, -1e100, 1e100))),
    "move": ((1,), (*_PLACE, Param("both", "In both graphs", False))),
}


def _check_edit(edit: Any) -> Edit:
    if not isinstance(edit, dict):
        raise InputError("An edit must be a JSON object that says what to do.")
    counts, fields = look_up(_KINDS, edit.get("do"), "edit")
    nodes = edit.get("nodes")
    if not isinstance(nodes, list) or len(nodes) not in counts:
        raise InputError("An edit names too few or too many nodes.")
    if edit["do"] == "add" and "x" in edit:
        fields += _PLACE
    values = {field.name: field.check(edit.get(field.name)) for field in fields}
    if any(len(str(value)) > _MOST_LETTERS for value in values.values()):
        raise InputError("An edit holds a name that is too long.")
    ids = [_ID.check(node) for node in nodes]
    return {"side": _SIDE.check(edit.get("side")), "nodes": ids, "do": edit["do"], **values}


def check_edits(edits: Any) -> list[Edit]:
    """Return a checked copy of a list of edits."""
    if not isinstance(edits, list) or len(edits) > _MOST_EDITS:
        raise InputError(f"The edits must be a list of at most {_MOST_EDITS}.")
    return [_check_edit(edit) for edit in edits]


def check_path(path: Any) -> list[list[int]]:
    """Return a checked copy of the cells that were taken apart, each as [layer, node, node]."""
    if not isinstance(path, list) or len(path) > _MOST_CELLS:
        raise InputError("No such cell.")
    for cell in path:
        if not isinstance(cell, list) or [type(n) for n in cell] != [int] * 3 or cell[0] < 0:
            raise InputError("No such cell.")
    return [list(cell) for cell in path]


def check_state(state: Any) -> State:
    """Return a checked copy of a state."""
    if not isinstance(state, dict):
        raise InputError("The view's state must be a JSON object.")
    depth = DEPTH.check(state.get("depth"))
    if depth > max_depth():
        raise InputError(f"The depth is limited to {max_depth()} here.")
    strength = state.get("strength")
    return {
        "edits": check_edits(state.get("edits")),
        "depth": depth,
        "metric": _METRIC.check(state.get("metric")),
        "strength": None if strength is None else _STRENGTH.check(strength),
        "increment": _INCREMENT.check(state.get("increment")),
        "path": check_path(state.get("path")),
    }
